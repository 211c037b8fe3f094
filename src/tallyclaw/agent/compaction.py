"""Keeps a request inside the window: old previews go first, then old turns, then this turn's oldest steps."""

from dataclasses import replace

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.stages import Compaction, Summarising
from tallyclaw.agent.transcript import Transcript
from tallyclaw.errors import ModelError
from tallyclaw.models.messages import Message, Reply, Request, Text, ToolReply, UserMessage
from tallyclaw.models.sizes import clipped, size_of, size_of_message

SUMMARISE = (
    "Summarise this chat in under 200 words for whoever continues it. Keep the user's goals, definitions and "
    "preferences, the names of results and what each holds, and what is unfinished. Reply with the summary alone."
)


async def fitted(run: RunContext, request: Request) -> Request:
    """The request with the chat's messages in it."""
    window = await run.window()
    limit = int(window * run.settings.compact_at) - size_of(request)
    transcript = run.transcript()
    for shrink in (_shorten_previews, _summarise_turns):
        if _size(shown := transcript.compact()) <= limit:
            return replace(request, messages=tuple(shown))
        await shrink(run, transcript, limit)
        transcript = run.transcript()
    request = replace(request, messages=tuple(_squeezed(transcript.compact(), limit)))
    if size_of(request) > window:
        raise ModelError(f"The question is too long for the model's window of {window:,} tokens. Shorten it.")
    return request


async def _shorten_previews(run: RunContext, transcript: Transcript, _limit: int) -> None:
    last_step = max(_steps(transcript.messages), default=0)
    if any(transcript.compacted.shortened <= at < last_step for at in transcript.briefs):
        run.emit(transcript.compacted.model_copy(update={"shortened": last_step}))


async def _summarise_turns(run: RunContext, transcript: Transcript, limit: int) -> None:
    state, shown = transcript.compacted, transcript.compact()

    def size_from(start: int) -> int:
        return _size(shown[start - len(transcript.messages) :])

    starts = [start for start in transcript.turns if start > state.summarised]
    if not starts:
        return
    kept_from = next((start for start in starts if size_from(start) <= limit // 2), starts[-1])
    old = shown[: kept_from - len(transcript.messages)]
    summary = (await run.after(Compaction(await _summary(run, old)))).summary
    run.emit(state.model_copy(update={"summarised": kept_from, "summary": summary}))


async def _summary(run: RunContext, messages: list[Message]) -> Text:
    share = min(await run.window(), (await run.utility.traits()).window) * 6 // 10 // len(messages)
    digest = Text.join(clipped(_in_words(message), share) for message in messages)
    if not (summary := (await run.after(Summarising(digest))).summary):
        reply = await run.utility.request(Request(Text.plain(SUMMARISE), (UserMessage(text=digest),), draft=False))
        summary = Text.written_at(reply.saw, reply.text) if reply.text.strip() else digest
    return clipped(summary, await run.room() // 2)


def _in_words(message: Message) -> Text:
    if isinstance(message, Reply):
        calls = " ".join(f"{call.name}({call.arguments})" for call in message.calls)
        return Text.written_at(message.saw, f"Assistant: {message.text} {calls}")
    return Text.join(["Tool:" if isinstance(message, ToolReply) else "User:", message.text], " ")


def _squeezed(messages: list[Message], limit: int) -> list[Message]:
    """For one turn that is too long by itself. The log keeps what this leaves out."""
    while _size(messages) > limit and len(steps := _steps(messages)) > 1:
        messages = messages[: steps[0]] + messages[steps[1] :]
    replies: list[Message] = [message for message in messages if isinstance(message, ToolReply)]
    if _size(messages) <= limit or not replies:
        return messages
    share = max((limit - _size(messages) + _size(replies)) // len(replies) - 12, 40)
    return [
        message.model_copy(update={"text": clipped(message.text, share)}) if isinstance(message, ToolReply) else message
        for message in messages
    ]


def _steps(messages: list[Message]) -> list[int]:
    return [at for at, message in enumerate(messages) if isinstance(message, Reply)]


def _size(messages: list[Message]) -> int:
    return sum(map(size_of_message, messages))
