"""Runs a recipe's steps over the tables of today, and says what has changed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from difflib import get_close_matches
from typing import Literal

from tallyclaw.errors import QueryError, TallyclawError
from tallyclaw.evidence.figures.words import fold, words_of
from tallyclaw.evidence.freshness import digest_of
from tallyclaw.evidence.passages import Passage
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Read, Result
from tallyclaw.notebooks.lab import Lab, Ran
from tallyclaw.replay.readings import Reading, readings_of
from tallyclaw.replay.recipe import Recipe, Step, labels_in, order_of
from tallyclaw.replay.refilling import refilled
from tallyclaw.replay.wording import Movement, doubts_about
from tallyclaw.wording import listed

_FLOAT_NOISE = Decimal("1e-10")


@dataclass(frozen=True)
class Comparison:
    label: str
    before: Decimal
    after: Decimal | None
    is_changed: bool


@dataclass(frozen=True)
class Replayed:
    results: dict[str, Result]
    """By the ids of those that they replace."""
    passages: tuple[Passage, ...]
    figures: tuple[Comparison, ...]
    """With the row count of each changed table that no figure shows to have changed."""
    doubts: tuple[str, ...]
    faults: tuple[str, ...]
    """Why it is not reproducible."""

    @property
    def status(self) -> Literal["same", "changed", "not_reproducible"]:
        if self.faults:
            return "not_reproducible"
        return "changed" if any(each.is_changed for each in self.figures) else "same"


def replay(recipe: Recipe, evidence: Evidence, lab: Lab) -> Replayed:
    """The lab must be of the same evidence."""
    runner = _Runner(evidence, lab)
    for step in recipe.steps:
        runner.run(step)
    results = runner.results
    changed = [step for step in recipe.steps if step.id in results and runner.digests[step.id] != step.digest]
    movements = {step.id: _movement(step, results[step.id]) for step in changed}
    passages, figures, shown = [], dict[tuple[str, Decimal], Comparison](), set[str | None]()
    for passage, before in zip(recipe.passages, recipe.readings, strict=True):
        after = readings_of(passage, results)
        doubts = (*passage.doubts, *doubts_about(passage, before, after, movements))
        passages.append(refilled(passage, before, after, results).model_copy(update={"doubts": doubts}))
        for figure, old, new in zip(passage.figures, before, after, strict=True):
            if old and figure.result_id in results:
                figures[old.label, old.value] = compared = _compared(old, new)
                shown |= {figure.result_id} if compared.is_changed else set()
    unshown = [
        Comparison(
            f"rows of {step.name} ({listed([each.name for each in results[step.id].columns], 3)}), whose cells differ",
            Decimal(step.row_count),
            Decimal(results[step.id].row_count),
            True,
        )
        for step in changed
        if step.id not in shown
    ]
    warnings = (warning for step in changed for warning in results[step.id].warnings)
    doubts = (*(doubt for passage in passages for doubt in passage.doubts), *warnings)
    return Replayed(results, (*passages,), (*figures.values(), *unshown), (*dict.fromkeys(doubts),), (*runner.faults,))


def _compared(old: Reading, new: Reading | None) -> Comparison:
    if new is None:
        return Comparison(old.label, old.value, None, True)
    is_changed = abs(new.value - old.value) > abs(old.value) * _FLOAT_NOISE or new.row != old.row
    return Comparison(old.label + f", now {new.row}" * (new.row != old.row), old.value, new.value, is_changed)


def _movement(step: Step, result: Result) -> Movement:
    labels = {*map(fold, labels_in(result))}
    gone = tuple(each for each in step.mentioned if fold(each) not in labels)
    return Movement(order_of(result) != step.order, gone, frozenset(labels))


class _Runner:
    def __init__(self, evidence: Evidence, lab: Lab) -> None:
        self.results: dict[str, Result] = {}
        self.digests: dict[str, str] = {}
        self.faults: dict[str, None] = {}
        self._evidence = evidence
        self._lab = lab
        self._unchanged: set[str] = set()
        self._ran: dict[str, Ran] = {}
        self._in_kernel: list[str] = []

    def run(self, step: Step) -> None:
        try:
            result = self._query(step) if step.language == "sql" else self._compute(step)
        except _InputMissing:
            return
        except TallyclawError as error:
            self.faults |= dict.fromkeys([*self._missing_columns(step)] or [f"{step.name} fails: {error}"])
            return
        finally:
            self._evidence.stand_ins = {}
        self.results[step.id] = result
        self.digests[step.id] = digest_of(result.path, result.columns, self._evidence.catalog.engine)
        if self.digests[step.id] == step.digest:
            self._unchanged.add(step.id)
        elif step.language == "python" and all(self._is_unchanged(each, result) for each in step.reads):
            self.faults[f"Python gives other figures for {step.name}, from the same data."] = None

    def _is_unchanged(self, read: Read, result: Result) -> bool:
        if read.kind == "result":
            return read.fingerprint in self._unchanged
        return any(each.fingerprint == read.fingerprint for each in result.reads)

    def _query(self, step: Step) -> Result:
        self._stand_in(step.reads)
        return self._evidence.query(self._evidence.translated(step.code))

    def _compute(self, step: Step) -> Result:
        if not step.cells:
            raise QueryError("it was made of logged experiments, which are not run again.")
        if not self._lab.desk.level.confines:
            raise QueryError("it needs Python, and nothing confines code here.")
        wanted = [cell.id for cell in step.cells]
        if wanted[-1] not in self._ran:
            if wanted[: len(self._in_kernel)] != self._in_kernel or not self._in_kernel:
                self._lab.kernels.end(self._lab.desk.chat_id)
                self._in_kernel = []
            for cell in step.cells[len(self._in_kernel) :]:
                self._stand_in(cell.reads)
                self._ran[cell.id] = self._lab.run(cell.code, self._lab.desk.settings.sandbox.max_timeout)
                self._in_kernel.append(cell.id)
        for ran in (self._ran[each] for each in wanted if self._ran[each].cell.failed):
            errors = (f"{each['ename']}: {each['evalue']}" for each in ran.cell.outputs if "ename" in each)
            raise QueryError(ran.cell.cause or next(errors, "a cell failed."))
        if step.place >= len(made := self._ran[wanted[-1]].results):
            raise QueryError("its cell no longer shows it.")
        return made[step.place]

    def _stand_in(self, reads: Sequence[Read]) -> None:
        inputs: Mapping[str, str] = {read.name: read.fingerprint for read in reads if read.kind == "result"}
        if not {*inputs.values()} <= self.results.keys():
            raise _InputMissing
        self._evidence.stand_ins = {name: self.results[old] for name, old in inputs.items()}

    def _missing_columns(self, step: Step) -> Iterator[str]:
        used = {*words_of(" ".join([step.code, *(cell.code for cell in step.cells)]))}
        for read in step.reads:
            if table := self._evidence.catalog.by_name.get(read.name):
                old, now = ([column.name for column in each.columns] for each in (read, table))
                added = [name for name in now if name.lower() not in map(str.lower, old)]
                for name in old:
                    if name.lower() not in map(str.lower, now) and used.issuperset(words_of(name)):
                        likely = get_close_matches(name, added, 1, 0.4) or added
                        advice = f" It may have been renamed: new are {listed(map(repr, likely), 5)}." * bool(likely)
                        yield f'{read.name} no longer has the column "{name}".{advice}'.replace("'", '"')


class _InputMissing(Exception):
    """Its cause is among the faults already."""
