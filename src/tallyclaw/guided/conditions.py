"""A condition that a question sets, with the ways that it could be meant."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided.fields import Field

_OPPOSITES = {
    "=": "<>",
    "ILIKE": "NOT ILIKE",
    "IN": "NOT IN",
    "IS": "IS NOT",
    ">": "<=",
    "<": ">=",
    ">=": "<",
    "<=": ">",
}


@dataclass(frozen=True)
class Test:
    field: Field
    operator: str
    operand: str = ""
    """SQL."""
    others: "Others | None" = None
    against: Field | None = None
    """Either takes the place of an operand."""

    def negated(self) -> "Test":
        return replace(self, operator=_OPPOSITES.get(self.operator, f"NOT {self.operator}"))


@dataclass(frozen=True)
class Condition(Span):
    tests: tuple[Test, ...]
    """The model chooses one."""

    @property
    def fields(self) -> list[Field]:
        return [test.field for test in self.tests]

    def negated(self) -> "Condition":
        return replace(self, tests=tuple(test.negated() for test in self.tests))


@dataclass(frozen=True)
class Others:
    """A field's values in the rows that meet some conditions, or a statistic of those."""

    field: Field
    conditions: tuple[Condition, ...] = ()
    table: str = ""
    """That the rows must go with."""
    function: str = ""


@dataclass(frozen=True)
class Bound(Span):
    """A number that something is compared with: a column, a count or an average."""

    operator: str
    operand: str
    is_stated: bool = True
    """The question has a word for the comparison."""


def merged(conditions: Sequence[Condition], folded: str) -> list[Condition]:
    """Values of one column become a list, since no row could hold them all. Not so in "from Oslo to Rome"."""
    kept: list[Condition] = []
    for condition in conditions:
        for at, earlier in enumerate(kept):
            is_journey = earlier.fields == condition.fields and "to" in folded[earlier.end : condition.start].split()
            if is_journey and len(earlier.tests) > 1:
                kept[at : at + 1] = (
                    replace(earlier, tests=earlier.tests[:1]),
                    replace(condition, tests=condition.tests[1:]),
                )
                break
            is_listed = set(folded[earlier.end : condition.start].replace(",", " ").split()) <= {
                "and",
                "or",
                "nor",
                "the",
            }
            is_also_excluded = is_listed and earlier.tests[0].operator in ("<>", "NOT IN")
            if tests := _united(earlier, condition.negated() if is_also_excluded else condition):
                kept[at] = Condition(earlier.start, condition.end, tests)
                break
        else:
            kept.append(condition)
    return kept


def _united(first: Condition, second: Condition) -> tuple[Test, ...]:
    lists = {"=": "IN", "IN": "IN", "<>": "NOT IN", "NOT IN": "NOT IN"}
    return tuple(
        Test(one.field, lists[one.operator], f"({_items(one)}, {_items(other)})")
        for one in first.tests
        for other in second.tests
        if not (one.others or other.others)
        if one.field == other.field and one.operator in lists and lists[one.operator] == lists.get(other.operator)
    )


def _items(test: Test) -> str:
    return test.operand[1:-1] if test.operator.endswith("IN") else test.operand
