"""The figure check, for a draft that an assistant wrote. The checked draft is the answer of its run."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.events import Answered
from tallyclaw.agent.stages import ToolOutput
from tallyclaw.agent.tools import Toolset
from tallyclaw.data.aggregates import HIDDEN, shareable_rows
from tallyclaw.data.events import FiguresChecked
from tallyclaw.data.grid import MOST_ROWS
from tallyclaw.data.placeholders import filled
from tallyclaw.errors import UsageError
from tallyclaw.evidence.figures.check import RESULTS_CHECKED
from tallyclaw.evidence.figures.figure import Figure, Status
from tallyclaw.evidence.marks import marked
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.models.messages import Text
from tallyclaw.settings import Privacy
from tallyclaw.threads import in_thread
from tallyclaw.wording import counted

LONGEST_DRAFT = 20_000
LONGEST_QUESTION = 2000

tools = Toolset("drafts")
_MEND = "Query what is missing, correct or drop what is unverified, and check the draft again."
_IN_THE_CONSOLE = "The user can read the draft, filled in and marked, in this chat of Tallyclaw's console."


@tools.add(effect="read")
async def figures_check(
    run: RunContext,
    draft: Annotated[str, Field(pattern=r"\S", max_length=LONGEST_DRAFT)],
    question: Annotated[str, Field(max_length=LONGEST_QUESTION)] = "",
) -> ToolOutput:
    """Have code check each figure in a draft of your answer against this chat's results. `question` is the user's, in
    their words. For a value that the privacy setting hides, write a placeholder: {{result_1.city[1]}} is that column
    in row 1, {{result_1.share[2]:%}} a fraction as a percentage, and {{result_1}} the whole table.
    """
    evidence = run.service(Evidence)
    results = evidence.results()
    text, faults = await in_thread(filled, draft.strip(), results)
    if faults:
        raise UsageError(" ".join(faults))
    figures = await in_thread(evidence.check, text, [question])
    mend = [_MEND] * any(each.status is Status.UNVERIFIED for each in figures)
    full = "\n".join([*_verdicts(figures, results), *mend, "The draft with its marks:", marked(text, figures)])
    # A verdict on a hidden cell would confirm a guess at it, hundreds of guesses a call.
    partly = blind = f"It is checked, but the privacy setting hides the verdicts. {_IN_THE_CONSOLE}"
    if run.settings.privacy is Privacy.AGGREGATES:
        partly = await in_thread(_by_what_is_shown, draft, question, evidence)
    return ToolOutput(
        Text(full=full, under_aggregates=partly, under_schema=blind),
        shown=(FiguresChecked(figures=tuple(figures)), Answered(text=text)),
    )


def _by_what_is_shown(draft: str, question: str, evidence: Evidence) -> str:
    """A second check, of the draft as it was written, against only those results of which nothing is withheld."""

    def is_shown(result: Result) -> bool:
        rows = shareable_rows(result, evidence.catalog.router, MOST_ROWS)
        return rows is not None and len(rows) == result.row_count and not any(HIDDEN in row for row in rows)

    shown = [*filter(is_shown, evidence.results()[-RESULTS_CHECKED:])]
    figures = evidence.check(draft, [question], [each.id for each in shown])
    scope = "These verdicts leave out placeholders, and results of which the privacy setting hides any part."
    return "\n".join([*_verdicts(figures, shown, with_reasons=False), scope, _IN_THE_CONSOLE])


def _verdicts(figures: Sequence[Figure], results: Sequence[Result], *, with_reasons: bool = True) -> list[str]:
    """The unverified come first, since a long reply is cut at its end."""
    sources = {each.id: f", by {each.name} ({each.id})" for each in results}
    tally = ", ".join(f"{count} {status}" for status, count in Counter(each.status for each in figures).items())
    lines = [f"{counted(len(figures), 'figure')}: {tally}." if figures else "The draft has no figure."]
    for figure in sorted(figures, key=lambda each: each.status is not Status.UNVERIFIED):
        reason = f": {figure.reason}" * bool(with_reasons and figure.reason)
        lines.append(f"- {figure.text} is {figure.status}{sources.get(figure.result_id or '', '')}{reason}.")
    return lines
