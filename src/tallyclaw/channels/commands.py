"""What a message may say other than a question. A button's value is one of these too. Each may safely run twice."""

import re
from collections.abc import Awaitable, Callable
from functools import partial

from tallyclaw.app import App
from tallyclaw.channels.autopilots import autopilots
from tallyclaw.channels.conversation import UNTITLED, Conversation
from tallyclaw.channels.files import described, doubts_in, offer_doubts
from tallyclaw.channels.planning import edit_steps, list_plans, set_mode
from tallyclaw.channels.progress import VERBOSITIES
from tallyclaw.channels.protocol import Button
from tallyclaw.channels.text import prose
from tallyclaw.errors import Conflict, UsageError
from tallyclaw.evidence.marks import LIGHT_TICK, TICK, WARNING
from tallyclaw.query.catalog import Catalog
from tallyclaw.store.approvals import Approval
from tallyclaw.teams.definitions import Agent, Team
from tallyclaw.threads import in_thread

HELP = "\n".join(
    [
        "Send me a spreadsheet, a PDF or a photo of a table, and ask about it. "
        "I can also make a report, clean a file, edit a workbook and fill forms.",
        "",
        f"{TICK} after a figure means that it was checked against your data, {LIGHT_TICK} that Python computed it, "
        f"and {WARNING} that it could not be checked.",
        "",
        "/new starts over",
        "/stop stops what I am doing",
        "/files lists what I can see",
        "/verbosity sets how much I show while I work",
        "/plan on has me run nothing until you approve a plan",
        "/auto on has me approve my own plans, and carry on",
        "/plans shows how far they have got",
        "/agent: NAME or /team: NAME gives the chat to one",
        '/autopilots lists and pauses what I send by myself, as after "Send me this every Monday at 9"',
        "/help shows this",
        "",
        "Each works without its slash too.",
    ]
)
_SETTLED = "That has been settled already."
_COMMAND = re.compile(
    r"/[a-z]+:?(\s.*)?|new|stop|help|files( clear)?|verbosity( \w+)?|"
    r"(plan|auto) (on|off)|plans|steps( *\n.*)?|(agent|team):( [\w-]+)?|autopilots( (pause|resume) .+)?",
    re.IGNORECASE | re.DOTALL,
)


def is_command(text: str) -> bool:
    return bool(_COMMAND.fullmatch(text))


async def obey(conversation: Conversation, key: str, text: str) -> str:
    """Gives the reply, if it has one that is only words."""
    name, *words = text.removeprefix("/").lower().split()
    if command := _OF_TEXT.get(name.removesuffix(":")):
        return command(conversation, key, text.removeprefix("/")[len(name) :].strip())
    if name not in _COMMANDS:
        return "I do not know that command. /help lists them."
    return await _COMMANDS[name](conversation, key, words)


def may_decide(conversation: Conversation, approval: Approval) -> bool:
    app = conversation.office.supervisor.app_of(approval.run_id)
    if app.needs_the_owner(approval):
        return conversation.speaker.is_the_owner_in_private
    return app.records.principal == conversation.app.records.principal


def is_still_to_decide(app: App, value: str) -> bool:
    """Whether a button's value settles something that is waiting."""
    principals = app.store.principals_with_open_runs()
    pending = (each for principal in principals for each in app.store.of(principal).approvals.pending())
    return any(value.startswith(f"/choose {approval.id} ") for approval in pending)


async def _help(_conversation: Conversation, _key: str, _words: list[str]) -> str:
    return HELP


async def _new(conversation: Conversation, _key: str, _words: list[str]) -> str:
    _stop_all(conversation)
    conversation.begin_anew()
    return "This is a new chat. Send a file, or ask a question."


async def _stop(conversation: Conversation, _key: str, _words: list[str]) -> str:
    return "Stopped." if _stop_all(conversation) else "Nothing is under way."


async def _files(conversation: Conversation, _key: str, words: list[str]) -> str:
    if words == ["clear"]:
        if conversation.speaker.is_the_owner_in_private:
            return "Your files are in the console's catalog, where you can delete them."
        _stop_all(conversation)
        await in_thread(conversation.office.people.delete_files, conversation.speaker.holder)
        conversation.begin_anew()
        return "The files that were sent here are deleted."
    lines = described(await _catalog(conversation))
    return "\n".join(["I can see:", *lines]) if lines else "I can see no file yet. Send me one."


async def _verbosity(conversation: Conversation, key: str, words: list[str]) -> str:
    office, place = conversation.office, conversation.place
    if words and words[0] in VERBOSITIES:
        office.mail.memos.set("verbosity", place.room, to=words[0])
        return f"From now on I show: {VERBOSITIES[words[0]].lower()}."
    choices = [Button(label=label, value=f"/verbosity {name}") for name, label in VERBOSITIES.items()]
    office.post.offer(place, key, [prose("How much should I show while I work?")], choices)
    return ""


def _give_to(mode: str, conversation: Conversation, _key: str, name: str) -> str:
    chat = conversation.chat or conversation.open(UNTITLED)
    if name and mode == "agent":
        conversation.app.roster(chat.id).get(Agent, name)
    elif name:
        conversation.app.roster(chat.id).get(Team, name)
    conversation.change_modes({"agent": None, "team": None, mode: name or None})
    return f"{name} answers in this chat from now on." if name else "I answer in this chat myself."


async def _choose(conversation: Conversation, _key: str, words: list[str]) -> str:
    approval_id, choice = [*words, "", ""][:2]
    store = conversation.app.store
    approval = store.of(store.principal_of_approval(approval_id)).approvals.get(approval_id)
    if not may_decide(conversation, approval):
        raise UsageError("That is not yours to decide.")
    feedback = _answer(approval, choice) if approval.kind == "question" else ""
    try:
        conversation.office.supervisor.settle(approval.id, approve=choice == "yes" or bool(feedback), feedback=feedback)
    except Conflict:
        return "That has expired, so nothing was done." if approval.status == "expired" else _SETTLED
    run = conversation.office.supervisor.app_of(approval.run_id).records.runs.get(approval.run_id)
    goes_on_elsewhere = run.is_a_firing or store.principal_of_run(run.id) != conversation.app.records.principal
    return ("Approved." if choice == "yes" else "Denied.") * goes_on_elsewhere


async def _read(conversation: Conversation, _key: str, words: list[str]) -> str:
    name, choice = [*words, "", ""][:2]
    table, doubt = doubts_in(await _catalog(conversation)).get(name, (None, None))
    if not (table and doubt and choice in dict(doubt.choices) and (chat := conversation.chat)):
        return _SETTLED
    conversation.app.library.remember(table, doubt, choice)
    offer_doubts(conversation.office.post, conversation.place, chat.id, await _catalog(conversation))
    return f"I read it as {dict(doubt.choices)[choice]} from now on. If an answer needed it, ask again."


def _answer(question: Approval, number: str) -> str:
    """An option's number, unless that is one of the options too."""
    options = {str(at): each for at, each in enumerate(question.options, 1)}
    return str(options.get(number, number)) if number in options.values() else number


def _stop_all(conversation: Conversation) -> bool:
    """The reply to the command stands for those of the runs."""
    runs = conversation.open_runs
    for run in reversed(runs):
        conversation.office.mail.errands.finish(run.id)
        conversation.office.supervisor.stop(run.id)
    return bool(runs)


async def _catalog(conversation: Conversation) -> Catalog:
    own, lent = conversation.scope()
    return await in_thread(conversation.app.library.catalog_of_what_is_left, [*own, *lent])


_COMMANDS: dict[str, Callable[[Conversation, str, list[str]], Awaitable[str]]] = {
    "start": _help,
    "help": _help,
    "new": _new,
    "stop": _stop,
    "files": _files,
    "verbosity": _verbosity,
    "choose": _choose,
    "read": _read,
}
_OF_TEXT: dict[str, Callable[[Conversation, str, str], str]] = {
    "plan": partial(set_mode, "plan"),
    "auto": partial(set_mode, "auto"),
    "plans": lambda conversation, *_: list_plans(conversation),
    "steps": edit_steps,
    "autopilots": autopilots,
    "agent": partial(_give_to, "agent"),
    "team": partial(_give_to, "team"),
}
"""These get what follows their name as it was typed."""
