"""Putting messages in the outbox. Each has a key, so that work which is done again says nothing twice."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tallyclaw.channels.protocol import Adapter, Button, Place, Stored
from tallyclaw.channels.splitting import split
from tallyclaw.channels.text import Block, Part, Span, length, prose
from tallyclaw.store.mail import Mail

_PICTURES = (".png", ".jpg", ".jpeg")


class Outgoing(Stored):
    place: Place
    part: Part = ()
    buttons: tuple[Button, ...] = ()
    file: Path | None = None
    as_picture: bool = False


class Post:
    def __init__(self, mail: Mail, adapter: Adapter) -> None:
        self._mail = mail
        self._adapter = adapter
        self._limits = adapter.limits

    def parts(self, blocks: Sequence[Block], limit: int | None = None) -> list[Part]:
        """A figure and its mark are bound together only until the cuts are made."""
        return [(*map(_unbound, part),) for part in split(blocks, self._adapter.size, limit or self._limits.text)]

    def say(self, place: Place, key: str, *blocks: Block | str) -> None:
        self.send(place, key, self.parts([prose(each) if isinstance(each, str) else each for each in blocks]))

    def send(self, place: Place, key: str, parts: Sequence[Part], buttons: Sequence[Button] = ()) -> None:
        for at, part in enumerate(parts, 1):
            self._add(f"{key} {at}", Outgoing(place=place, part=part, buttons=(*buttons,) * (at == len(parts))))

    def attach(self, place: Place, key: str, path: Path) -> None:
        size = path.stat().st_size
        if size > self._limits.file:
            most = f"{self._limits.file / 1e6:.0f} MB"
            self.say(place, key, f"{path.name} is larger than the {most} that can be sent here. Ask for a part of it.")
        else:
            as_picture = path.suffix.lower() in _PICTURES and size <= self._limits.picture
            self._add(key, Outgoing(place=place, file=path, as_picture=as_picture))

    def show(self, place: Place, key: str, blocks: Sequence[Block]) -> None:
        """One message that changes. Where none can be edited, it is sent once."""
        message = Outgoing(place=place, part=self.parts(blocks)[-1])
        self._mail.outbox.add(key, place.room, message.model_dump_json(), revises=self._limits.edits)

    def offer(self, place: Place, key: str, blocks: Sequence[Block], choices: Sequence[Button]) -> None:
        """As buttons where they fit. A number in reply chooses too."""
        if self._mail.outbox.has(f"{key} 1"):
            return
        has_buttons = 0 < len(choices) <= self._limits.buttons
        labels = {each.label for each in choices if 0 < length(each.label.strip()) <= self._limits.button_label}
        is_listed = not has_buttons or len(labels) < len(choices)
        # Numbers go on from those of any open offer, so that a "1" meant for that can never settle this.
        earlier = self._mail.memos.get("choices", place.room, place.thread, default=[])
        numbered = [*enumerate(choices, len(earlier) + 1)]
        self._mail.memos.set(
            "choices", place.room, place.thread, to=[*earlier, *([key, each.value, is_listed] for each in choices)]
        )
        if is_listed and choices:
            lines = [*(f"{number}. {each.label}" for number, each in numbered), "Reply with the number."]
            blocks = [*blocks, prose("\n".join(lines[: len(choices) + (not has_buttons)]))]
        buttons = [Button(label=str(at) if is_listed else each.label, value=each.value) for at, each in numbered]
        limit = self._limits.text_with_buttons if has_buttons else None
        self.send(place, key, self.parts(blocks, limit), buttons * has_buttons)

    def meaning(self, place: Place, text: str, lasts: Callable[[str], bool]) -> str:
        """For the number of an open choice, its value. Any message closes the offers, but for listed ones that last."""
        choices = self._mail.memos.get("choices", place.room, place.thread, default=[])
        if not choices:
            return text
        by_number = {str(at): each for at, each in enumerate(choices, 1) if each}
        chosen, value, _ = by_number.get(text.rstrip("."), (None, text, False))
        left = [each if each and each[0] != chosen and each[2] and lasts(each[1]) else None for each in choices]
        self._mail.memos.set("choices", place.room, place.thread, to=left * any(left))
        return str(value)

    def _add(self, key: str, message: Outgoing) -> None:
        self._mail.outbox.add(key, message.place.room, message.model_dump_json())


def _unbound(block: Block) -> Block:
    spans = (Span(text=span.text.replace("\xa0", " "), styles=span.styles) for span in block.spans)
    return Block(spans=tuple(spans), is_code=block.is_code)
