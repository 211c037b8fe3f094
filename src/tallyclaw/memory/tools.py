"""The tools and hooks of memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.events import Announced, Asked, CallFinished
from tallyclaw.agent.stages import AfterAnswer, Afterthought, Memory, ToolChoice, ToolOutput
from tallyclaw.agent.tools import Effect, Toolset
from tallyclaw.data.events import Tailored
from tallyclaw.errors import TallyclawError, UsageError
from tallyclaw.evidence.figures.vocabulary import any_of
from tallyclaw.evidence.figures.words import fold
from tallyclaw.evidence.record import Evidence
from tallyclaw.guided.turn import Guiding
from tallyclaw.memory import keeping
from tallyclaw.memory.archiving import archive_if_long
from tallyclaw.memory.choices import keep_choices
from tallyclaw.memory.entries import FACTS, STANDING, Kind
from tallyclaw.memory.extracting import extract
from tallyclaw.memory.findings import finding_in
from tallyclaw.memory.forgetting import SPEAKS_OF_FORGETTING, asked_to_forget, forget, means_everything
from tallyclaw.memory.in_a_run import bring_back_sources, recall_for
from tallyclaw.memory.keywords import coverage
from tallyclaw.memory.old_turns import make_unsearchable
from tallyclaw.memory.recalling import looks_back
from tallyclaw.memory.recollection import Recollection
from tallyclaw.memory.statements import classified, other_declarations_in, sentences_of, statements_in
from tallyclaw.memory.vetting import NOTHING_FOUND, retells_the_user, words_of_the_user
from tallyclaw.models.messages import Text
from tallyclaw.models.sizes import clipped
from tallyclaw.store.events import Event, Notice
from tallyclaw.threads import in_thread

MOST_HITS = 8
_NOT_KEPT = (
    "Only the user's own words and checked results can be remembered. "
    "Quote the user word for word, or give a result's figure with its row and measure."
)
_ASK_AGAIN = "Nothing was forgotten. The Memory page and `tallyclaw memory clear` forget everything."
_RETOLD = 0.6
"""The share of a statement's keywords from which the model has saved it in its own words."""
_SPEAKS_OF_MEMORY = any_of("remember[a-z]*, recall, from now on, keep in mind, note that, 记住, 记得, 以后")

tools = Toolset("memory", "remember, recall or forget across chats", lambda s: s.memory.enabled, for_children=False)


class Extracted(Event):
    """A model has been asked what of the user's message should last."""

    kind = "extracted"


@tools.add(effect="own")
async def memory_save(run: RunContext, text: str) -> ToolOutput:
    """Remember for later chats something that the user said, in their words, or a figure of a result."""
    memory, catalog = run.service(Recollection), run.service(Evidence).catalog
    if not await in_thread(retells_the_user, run, text):
        figures = await in_thread(run.service(Evidence).check, text, words_of_the_user(run))
        if not (found := await in_thread(finding_in, run.log.records, run.chat_id, text, figures)):
            raise UsageError(_NOT_KEPT)
        await in_thread(keeping.add_finding, memory, *found)
        return ToolOutput(Text.plain("Remembered, as its question and the cells of its result."))
    told = statements_in(text, catalog)
    statement = told[0] if [each.sentence for each in told] == [text.strip()] else classified(text.strip(), catalog)
    return ToolOutput(Text.plain(await in_thread(keeping.keep_statement, memory, run.log, statement)))


@tools.add(effect="own")
async def memory_search(run: RunContext, query: str) -> ToolOutput:
    """Search what the user said, what was found and what was asked in earlier chats."""
    memory, recall = run.service(Recollection), recall_for(run, query)
    with _reported(run):
        await in_thread(memory.fetch_model)
    entries = [hit.entry for hit in await in_thread(memory.search_widely, query)][:MOST_HITS]
    if not entries and looks_back(f"{query} {_question(run)}"):
        entries = (await in_thread(recall.likeliest_findings))[:MOST_HITS]
    for finding in [each for each in entries[:3] if each.kind is Kind.FINDING][:1]:
        await in_thread(bring_back_sources, run, finding)
    run.recalled_words += [each.in_full for each in entries if each.kind in (*STANDING, *FACTS)]
    shown = await in_thread(lambda: [*map(recall_for(run, query).shown, entries)])
    text = clipped(Text.join(shown), await run.room()) if shown else Text.plain(NOTHING_FOUND)
    return ToolOutput(text, Text.plain("Search again to see this."))


async def _forgets(run: RunContext, arguments: dict[str, Any]) -> Effect:
    if not any(SPEAKS_OF_FORGETTING.search(fold(each)) for each in words_of_the_user(run)[-2:]):
        raise UsageError("The user has not asked to forget anything.")
    return "workspace" if means_everything(arguments["about"]) else "own"


@tools.add(effect=_forgets)
async def memory_forget(run: RunContext, about: str) -> ToolOutput:
    """When the user asks: forget the memories that have these words, or "everything"."""
    return ToolOutput(Text.plain(await in_thread(forget, run.service(Recollection), run.log, about)))


@tools.after(ToolChoice)
async def list_when_spoken_of(run: RunContext, choice: ToolChoice) -> None:
    folded = fold(_question(run))
    if looks_back(folded) or _SPEAKS_OF_MEMORY.search(folded) or SPEAKS_OF_FORGETTING.search(folded):
        choice.tools += [tool.spec for tool in tools.tools.values() if tool.spec not in choice.tools]


@tools.after(Memory)
async def remind(run: RunContext, prompt: Memory) -> None:
    run.recalled_words += [each.text for each in statements_in(_question(run), run.service(Evidence).catalog)]
    if (await run.model.traits()).calls_tools:
        prompt.parts += await _recalled(run)


@tools.after(Guiding)
async def act_for_the_model(run: RunContext, guiding: Guiding) -> None:
    from tallyclaw.memory.guiding import guide

    if not (await run.model.traits()).takes_grammar:
        guiding.notes += await _recalled(run)
    if guiding.steps is None:
        with _reported(run):
            await in_thread(guide, run, guiding)


@tools.after(AfterAnswer)
async def keep(run: RunContext, stage: AfterAnswer) -> None:
    if run.is_unattended:
        return
    await in_thread(_keep, run)
    stage.wants_afterthought |= bool(_undecided(run)) and await _can_extract(run)


@tools.after(Afterthought)
async def think_over(run: RunContext, _stage: Afterthought) -> None:
    await in_thread(keeping.follow_rating, run.service(Recollection), run.log, run.log.records.runs.get(run.log.run_id))
    if (sentences := _undecided(run)) and not run.log.events(Extracted) and await _can_extract(run):
        run.emit(Extracted())
        await extract(run, sentences)


async def _can_extract(run: RunContext) -> bool:
    return (await run.utility.traits()).calls_tools and (await run.model.traits()).calls_tools


def _keep(run: RunContext) -> None:
    memory, records, used = run.service(Recollection), run.log.records, _tools_used(run)
    this, message = records.runs.get(run.log.run_id), _question(run)
    about, statements = asked_to_forget(message), statements_in(message, run.service(Evidence).catalog)
    if _is_for_an_autopilot(run):
        statements = []
    if about or used & {"memory_search", "memory_forget"} or len(statements) == len(sentences_of(message)) > 0:
        # Such a turn only repeats what memory holds, and would outlive it.
        make_unsearchable(records, [this.id])
    if about and "memory_forget" not in used:
        news = _ASK_AGAIN if means_everything(about) else forget(memory, run.log, about)
        run.emit(Announced(text=news))
    saved = (
        " ".join(each.text for each in memory.entries() if each.origin.run == this.id) if "memory_save" in used else ""
    )
    for statement in (each for each in statements if coverage(each.text, saved) < _RETOLD):
        keeping.keep_statement(memory, run.log, statement)
    keep_choices(run, message)
    if not ("memory_forget" in used or looks_back(message)):
        keeping.keep_finding(memory, this)
    keeping.follow_verdict(memory, run.log, this)
    if memory.settings.user_model:
        memory.portraits.observe(this.id, _question(run))
        portrait = memory.portraits.newest()
        run.emit(Tailored(query=portrait.query, suggests_charts=portrait.wants_suggested_charts))
    archive_if_long(records, this.id, run.transcript(), memory.settings.archive_after)


async def _recalled(run: RunContext) -> list[Text]:
    recall, room, parts = recall_for(run, _question(run)), await run.room(), list[Text]()
    for part in (recall.wishes, recall.knowledge):
        with _reported(run):
            text, said = await in_thread(part, room)
            run.recalled_words += [each.in_full for each in said]
            parts.append(text)
    return parts


@contextmanager
def _reported(run: RunContext) -> Iterator[None]:
    """A question is answered even if memory cannot be read."""
    try:
        yield
    except TallyclawError as error:
        if (notice := Notice(text=f"Memory: {error}", warning=True)) not in run.log.events(Notice):
            run.emit(notice)


def _undecided(run: RunContext) -> list[str]:
    is_settled = "memory_save" in _tools_used(run) or asked_to_forget(_question(run)) or _is_for_an_autopilot(run)
    return [] if is_settled else other_declarations_in(_question(run), run.service(Evidence).catalog)


def _is_for_an_autopilot(run: RunContext) -> bool:
    """In "From now on, send me this every Monday" there is no instruction for other chats."""
    return any(each.reply.name == "autopilot_add" for each in run.log.events(CallFinished))


def _tools_used(run: RunContext) -> set[str]:
    return {each.reply.name for each in run.log.events(CallFinished) if not each.reply.failed}


def _question(run: RunContext) -> str:
    return "".join(each.question for each in run.log.events(Asked))
