"""A room's autopilots: the command that lists, pauses and resumes them, and the files that are sent for them."""

from collections.abc import Iterator, Mapping, Sequence

from tallyclaw.app import App
from tallyclaw.autopilots.definition import ToChannel
from tallyclaw.autopilots.register import Register
from tallyclaw.autopilots.standing import Autopilot
from tallyclaw.autopilots.terms import named_among, standing_of
from tallyclaw.channels.conversation import Conversation
from tallyclaw.channels.protocol import Button
from tallyclaw.channels.text import Block, Span, prose
from tallyclaw.errors import UsageError
from tallyclaw.scheduler.letters import Letters
from tallyclaw.shelf import Shelf
from tallyclaw.sources.finding import Source

MOST_OFFERED = 10
"""Past this, one is paused by its name."""


def autopilots(conversation: Conversation, key: str, text: str) -> str:
    action, _, name = text.partition(" ")
    if action.lower() not in ("", "pause", "resume"):
        raise UsageError("Say /autopilots, /autopilots pause NAME or /autopilots resume NAME.")
    known = [*_within_reach(conversation)]
    if not known:
        return 'There is no autopilot here. After an answer, say "Send me this every Monday at 9".'
    if not action:
        _offer(conversation, key, known)
        return ""
    autopilot = named_among([each for each, _ in known], name)
    register = next(register for each, register in known if each is autopilot)
    if action.lower() == "pause":
        if not autopilot.state.is_paused:
            register.pause(autopilot.id)
        return f'"{autopilot.name}" is paused.'
    if not conversation.speaker.is_the_owner_in_private:
        raise UsageError('Only my owner can resume one. Say "Resume the autopilot", with its name, and I will ask.')
    return f'"{autopilot.name}" is on. {standing_of(register.resume(autopilot.id))}'


def follow_newer_files(conversation: Conversation, added: Sequence[Source]) -> str:
    """For those that write to this room, a file replaces an upload of its name, as it does in the chat. It blocks."""
    app, newer, lines = conversation.app, {each.name: each for each in added}, []
    here = (conversation.office.mail.channel, conversation.place.room)
    for autopilot in Register(app.records).all():
        if not any(
            isinstance(to, ToChannel) and (to.channel, to.room) == here for to in autopilot.definition.deliveries
        ):
            continue
        try:
            if _renewed(app, autopilot, newer):
                lines.append(f'The autopilot "{autopilot.name}" reads this from now on.')
        except UsageError as error:
            lines.append(f'The autopilot "{autopilot.name}" still reads the earlier file. {error}')
    return conversation.office.for_anyone("\n".join(lines))


def _renewed(app: App, autopilot: Autopilot, newer: Mapping[str | None, Source]) -> bool:
    from tallyclaw.scheduler import managing, work

    if not autopilot.state.is_prepared:
        autopilot = managing.prepare(app, autopilot)
    old = work.sources_of(app, autopilot.definition, app.records.autopilots.get(autopilot.id).original)
    new = [newer.get(each.name, each) if Shelf(app).is_upload(each) else each for each in old]
    if has_changed := [each.location for each in new] != [each.location for each in old]:
        managing.renew(app, autopilot, new)
    return has_changed


def _within_reach(conversation: Conversation) -> Iterator[tuple[Autopilot, Register]]:
    """The owner, in private, has everyone's."""
    store, is_the_owner = conversation.app.store, conversation.speaker.is_the_owner_in_private
    for principal in store.principals_with_autopilots() if is_the_owner else [conversation.app.records.principal]:
        register = Register(store.of(principal))
        yield from ((each, register) for each in register.all())


def _offer(conversation: Conversation, key: str, known: list[tuple[Autopilot, Register]]) -> None:
    office, is_the_owner = conversation.office, conversation.speaker.is_the_owner_in_private
    blocks, choices = [], []
    for autopilot, register in known:
        guest = office.app.store.members.find(register.records.principal.id) if is_the_owner else None
        whose = f" (for {guest.name or guest.address})" if guest else ""
        standing = office.for_anyone(f"{standing_of(autopilot)} {Letters(office.app.store).problem_of(autopilot.id)}")
        name = Span(text=autopilot.name, styles=("bold",))
        blocks.append(Block(spans=(name, Span(text=f"{whose}\n{standing.strip()}"))))
        action = "resume" if autopilot.state.is_paused else "pause"
        if is_the_owner or action == "pause":
            choices.append(
                Button(label=f"{action.title()} {autopilot.name}", value=f"/autopilots {action} {autopilot.id}")
            )
    if len(choices) > MOST_OFFERED:
        blocks.append(prose("To pause one, say /autopilots pause NAME."))
        choices = []
    office.post.offer(conversation.place, key, blocks, choices)
