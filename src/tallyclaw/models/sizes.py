"""How many tokens some text takes. No tokenizer fits every model, so this errs on the high side for all."""

import json

from tallyclaw.models.messages import Message, Reply, Request, Text
from tallyclaw.settings import Privacy

_NO_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalpha() and byte != ord(" "))
_PER_MESSAGE = 12
CUT = "\n[cut: too long for the model's window]"


def tokens_in(text: str) -> int:
    """Digits and punctuation are often a token each, and other scripts more than one a character."""
    encoded = text.encode(errors="replace")
    single = len(encoded) - len(encoded.translate(None, _NO_LETTERS))
    return round((len(text) - single) / 3.5 + single * 0.9 + (len(encoded) - len(text)) * 0.6)


def clipped(text: Text, tokens: int) -> Text:
    return Text.of({level: _clipped(text.at(level), tokens) for level in Privacy})


def ends_of(text: str, tokens: int) -> str:
    """For output, whose last lines matter as much as its first."""
    if (size := tokens_in(text)) <= tokens:
        return text
    kept = max(len(text) * tokens // size // 2 - 40, 1)
    return f"{text[:kept]}\n[PARTIAL: {len(text) - 2 * kept:,} characters are left out here]\n{text[-kept:]}"


def size_of(request: Request) -> int:
    tools = sum(len(tool.description) + len(json.dumps(tool.parameters)) + 80 for tool in request.tools) // 3
    return tools + tokens_in(request.instructions.full) + sum(map(size_of_message, request.messages))


def size_of_message(message: Message) -> int:
    if not isinstance(message, Reply):
        return _PER_MESSAGE + tokens_in(message.text.full)
    calls = (_PER_MESSAGE + tokens_in(json.dumps(call.arguments, ensure_ascii=False)) for call in message.calls)
    return _PER_MESSAGE + tokens_in(message.text) + sum(calls)


def _clipped(text: str, tokens: int) -> str:
    if tokens_in(text) <= tokens:
        return text
    while text and (size := tokens_in(text + CUT)) > tokens:
        text = text[: len(text) * tokens // (size + 1)]
    return text + CUT
