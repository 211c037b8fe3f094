"""Makes results of what a cell showed: one of each table, and one of all the numbers that it printed."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from tallyclaw.errors import TallyclawError
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Computation, Result
from tallyclaw.notebooks.dataflow import Trace, Traces, merged
from tallyclaw.notebooks.inside.tallyclaw_kernel import MOST_ROWS, MOST_TABLES
from tallyclaw.notebooks.kernel import Kernel
from tallyclaw.notebooks.printed import MOST_NUMBERS, numbers_printed
from tallyclaw.sources.reading import distinct_names
from tallyclaw.workspace.files import Files

TYPED_IN = "This table rests on nothing that tallyclaw_data read, so its figures are unverified."


class Shown(BaseModel, defer_build=True):
    line: int
    text: str = ""
    table: str | None = None
    is_cut: bool = False


class Report(BaseModel, defer_build=True):
    shown: list[Shown] = Field(default=[], max_length=100_000)
    failed_at: int | None = 0

    @classmethod
    def of(cls, sent: Any) -> "Report":
        with suppress(ValidationError):
            return cls.model_validate(sent)
        return cls()


def results_shown(
    report: Report, traces: Traces, kernel: Kernel, evidence: Evidence, code: str, cell_id: str
) -> Iterator[Result]:
    """The last thing shown comes last."""

    def how(trace: Trace, *warnings: str) -> Computation:
        return Computation(code, trace.reads, trace.steps, (*trace.warnings, *filter(None, warnings)), cell_id)

    texts = [each for each in report.shown if each.text and traces.at(each.line).reads]
    found = ((traces.at(each.line), each.text) for each in texts)
    numbers = [
        *islice(((trace, *each) for trace, text in found for each in numbers_printed(text, trace)), MOST_NUMBERS)
    ]
    if numbers:
        import pyarrow

        sources, labels, values = zip(*numbers, strict=True)
        row = pyarrow.table([[value] for value in values], names=distinct_names([*labels]))
        yield evidence.add_computed(row, how(merged(sources)))
    scratch, copy = Files(kernel.scratch), kernel.handed.with_name("shown.parquet")
    for each in [each for each in report.shown if each.table][:MOST_TABLES]:
        trace, name = traces.at(each.line), str(each.table)
        cut = f"Only the first {MOST_ROWS:,} rows were kept." * each.is_cut
        # A table that cannot be kept is still there as text.
        with suppress(TallyclawError, ValueError, OSError):
            with scratch.opened(name) as file, copy.open("wb") as target:
                shutil.copyfileobj(file, target)
            scratch.delete(name)
            yield evidence.add_computed(copy, how(trace, cut, TYPED_IN * (not trace.reads)), truncated=each.is_cut)
