"""A request as one model may see it. Nothing more sensitive survives in what this returns."""

from dataclasses import replace

from tallyclaw.models.messages import WITHHELD, Message, Reply, Request, Text, ToolCall
from tallyclaw.models.protocol import Traits
from tallyclaw.settings import Privacy


def rendered(request: Request, traits: Traits) -> Request:
    return replace(
        request,
        instructions=Text.plain(request.instructions.at(traits.sees)),
        messages=tuple(rendered_message(message, traits.sees) for message in request.messages),
        grammar=request.grammar if traits.takes_grammar else None,
    )


def rendered_message(message: Message, level: Privacy) -> Message:
    if not isinstance(message, Reply):
        return message.model_copy(update={"text": Text.plain(message.text.at(level))})
    if level.covers(message.saw):
        return message
    calls = tuple(ToolCall(id=call.id, name=call.name, arguments={}) for call in message.calls)
    return Reply(text=WITHHELD, calls=calls, saw=level)
