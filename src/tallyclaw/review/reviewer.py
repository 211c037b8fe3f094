"""The independent reviewer: a run of its own, which sees only the subject and can only read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Annotated, Protocol

from pydantic import BaseModel, Field

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.stages import SystemPrompt, ToolOutput
from tallyclaw.agent.tools import Toolset
from tallyclaw.data import tools as data
from tallyclaw.errors import UsageError
from tallyclaw.findings.ledger import Severity
from tallyclaw.models.messages import Text
from tallyclaw.review.remarks import Remark, Subject, remarks_told
from tallyclaw.settings import Privacy


class Apart(Protocol):
    async def __call__(self, question: str, toolsets: Sequence[Toolset]) -> str:
        """Runs a model over the chat's data, with only these tools and none of its messages. Gives why it failed."""


class Raised(BaseModel, defer_build=True):
    severity: Severity
    text: Annotated[str, Field(pattern=r"\S", max_length=2000)]


@dataclass
class Verdict:
    model: str = ""
    """Set only once it has read all of the subject and submitted."""
    failure: str = ""
    remarks: list[Remark] = field(default_factory=list)
    fixed: list[str] = field(default_factory=list)


async def reviewed(subject: Subject, earlier: Sequence[Remark], apart: Apart) -> Verdict:
    verdict, unread = Verdict(), {1}
    text = Text.join([subject.text, "Earlier reviews left these open:" * bool(earlier), remarks_told(earlier)])
    tools = Toolset("reviewing", hooks=[*data.tools.hooks])
    tools.tools |= {name: tool for name, tool in data.tools.tools.items() if name != "result_save"}

    @tools.after(SystemPrompt)
    async def instruct(run: RunContext, prompt: SystemPrompt) -> None:
        prompt.parts.insert(0, Text.plain(files("tallyclaw.review").joinpath("prompt.md").read_text("utf-8").strip()))

    @tools.add(effect="own")
    async def subject_read(run: RunContext, part: int = 1) -> ToolOutput:
        """Read the work under review."""
        size, sees = await run.room() * 2 // 3, (await run.model.traits()).sees
        parts = -(-len(text.at(sees)) // size)
        unread.update(range(1, parts + 1) if unread == {1} == {part} else ())
        unread.discard(part)
        piece = Text.of({level: text.at(level)[(part - 1) * size : part * size] for level in Privacy})
        return ToolOutput(Text.join([f"Part {part} of {parts}.", piece]))

    @tools.add(effect="own")
    async def review_submit(
        run: RunContext, remarks: Annotated[list[Raised], Field(max_length=30)], fixed: tuple[str, ...] = ()
    ) -> ToolOutput:
        """Hand in your review. `fixed` has the ids of earlier remarks that this version has put right."""
        if unread:
            raise UsageError(f"Read all of it first: subject_read, part {min(unread)}.")
        verdict.model, verdict.fixed = (await run.model.traits()).name, [*fixed]
        verdict.remarks += (Remark(source="reviewer", item="reviewer", **dict(each)) for each in remarks)
        return ToolOutput(Text.plain("It is handed in. Reply with one word."))

    failure = await apart("Review the work.", [tools])
    verdict.failure = (
        "" if verdict.model else f"The reviewer did not run to its end: {failure or 'it handed nothing in.'}"
    )
    return verdict
