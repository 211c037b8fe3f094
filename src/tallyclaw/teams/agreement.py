"""Findings across tables. A model may word them and point at results, but only code gives a mark."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import sqlglot
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from sqlglot import exp

from tallyclaw.evidence.figures.figure import Status
from tallyclaw.evidence.passages import as_label, as_number
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.models.messages import WITHHELD, Text
from tallyclaw.settings import Privacy
from tallyclaw.teams.contracts import Contract
from tallyclaw.teams.handing import Contribution
from tallyclaw.teams.marks import CONSENSUS, UNCERTAIN, unmarked
from tallyclaw.wording import listed

SUMMARY = Contract(format="json", fields=["findings"])
MOST_RANKED = 1000


class _Claim(BaseModel, defer_build=True):
    claim: Annotated[str, Field(pattern=r"\S")]
    supported_by: Annotated[list[str], Field(min_length=1)]
    contradicted_by: list[str] = []


@dataclass(frozen=True)
class Insight:
    claim: Text
    supported_by: Sequence[str] = ()
    """The names of results."""
    contradicted_by: Sequence[str] = ()

    def mark(self, reports: Sequence[Contribution]) -> str:
        supporters, opponents, shaky = self._sides(reports)
        return UNCERTAIN if opponents or shaky else CONSENSUS * (len(supporters) * 2 > len(reports))

    def marked(self, reports: Sequence[Contribution]) -> Text:
        sides = zip(("For", "Against", "With caveats"), self._sides(reports), strict=True)
        named = " ".join(f"{side}: {', '.join(tables)}." for side, tables in sides if tables)
        mark = self.mark(reports)
        return Text.join([f"**{mark}**" * bool(mark), self.claim, f"({named})" * bool(named)], " ")

    def _sides(self, reports: Sequence[Contribution]) -> tuple[list[str], list[str], list[str]]:
        supporters, opponents, shaky = [], [], []
        for report in reports:
            if results := [each for each in report.results if each.name in self.supported_by and each.reads]:
                supporters.append(report.name)
                is_weak = any(each.warnings or not each.row_count for each in results)
                shaky += [report.name] * bool(is_weak or report.unverified or report.ended.failure)
            opponents += [report.name] * any(each.name in self.contradicted_by for each in report.results)
        return supporters, opponents, shaky


def faults_of_summary(
    reply: str, reports: Sequence[Contribution], evidence: Evidence, questions: Sequence[str]
) -> Iterator[str]:
    """It blocks."""
    if not (claims := _claims(reply)):
        yield '"findings" must be a list of objects, each with a "claim" and a list "supported_by"'
    known = {result.name: result.id for each in reports for result in each.results}
    for at, claim in enumerate(claims, 1):
        if (named := {*claim.supported_by, *claim.contradicted_by}) - known.keys():
            yield f"finding {at} may name only the specialists' results, which are {', '.join(known)}"
        elif any(
            each.status is Status.UNVERIFIED
            for each in evidence.check(claim.claim, questions, [known[name] for name in named])
        ):
            yield f"finding {at} has a figure that is not in the results that it names"


def insights_in(replies: Mapping[Privacy, str]) -> list[Insight]:
    """Of one summary, as each level of privacy has it."""
    claims = {level: _claims(reply) for level, reply in replies.items()}

    def words(at: int) -> Text:
        texts = {level: each[at].claim if each else WITHHELD for level, each in claims.items()}
        return Text.of({level: " ".join(unmarked(text).split()) for level, text in texts.items()})

    return [
        Insight(words(at), each.supported_by, each.contradicted_by) for at, each in enumerate(claims[Privacy.RESULTS])
    ]


def alike(reports: Sequence[Contribution]) -> dict[str, Result]:
    """Each table's last result, if they all have one shape."""
    last = {each.name: each.results[-1] for each in reports if each.results and each.results[-1].row_count}
    shapes = {tuple((column.name, column.is_numeric) for column in each.columns) for each in last.values()}
    return last if len(last) > 1 and len(shapes) == 1 else {}


def read_off(reports: Sequence[Contribution]) -> list[Insight]:
    """What needs no model to see."""
    if not (last := alike(reports)):
        return []
    firsts = {table: result.rows(1)[0] for table, result in last.items()}
    columns = next(iter(last.values())).columns
    name = columns[-1].name.replace("_", " ")
    if len(columns) == 1 and columns[0].is_numeric and all(each.row_count == 1 for each in last.values()):
        values = {table: value for table, [cell] in firsts.items() if (value := as_number(cell)) is not None}
        if len({*values.values()}) < 2:
            return []
        highest, lowest = ([t for t in values if values[t] == pick(values.values())] for pick in (max, min))
        return [
            Insight(Text.cells(f"The {name} is highest in {listed(highest, 10)}, and lowest in {listed(lowest, 10)}."))
        ]
    directions = {_direction_of(each, report) for report in reports if (each := last.get(report.name))}
    if columns[0].is_numeric or directions not in ({"highest"}, {"lowest"}):
        return []
    leaders = defaultdict(list)
    for table, row in firsts.items():
        leaders[as_label(row[0], columns[0].name)].append(last[table].name)
    leader = max(leaders, key=lambda each: len(leaders[each]))
    others = [name for each, names in leaders.items() if each != leader for name in names]
    claim = f"The {columns[0].name} with the {directions.pop()} {name} is {leader}."
    return [Insight(Text.cells(claim), leaders[leader], others)]


def _direction_of(result: Result, report: Contribution) -> str | None:
    """Told from the rows of a whole ranking by its last column, whose first must lead alone."""
    for ranking in reversed(report.results):
        rows = ranking.rows(MOST_RANKED) if ranking.columns == result.columns else []
        values = [value for row in rows if (value := as_number(row[-1])) is not None]
        if len(values) > 1 and rows[0] == result.rows(1)[0] and _is_ordered_by_its_last_column(ranking):
            return "highest" if values[0] > max(values[1:]) else "lowest" if values[0] < min(values[1:]) else None
    return None


def _is_ordered_by_its_last_column(result: Result) -> bool:
    query = sqlglot.parse_one(result.duckdb_code, dialect="duckdb")
    if not (isinstance(query, exp.Select) and (order := query.args.get("order"))):
        return False
    key, last = order.expressions[0].this, query.expressions[-1]
    return bool(
        key == last.unalias() or key.name.lower() in (str(len(result.columns)), result.columns[-1].name.lower())
    )


def _claims(reply: str) -> list[_Claim]:
    try:
        return TypeAdapter(list[_Claim]).validate_python((SUMMARY.fields_in(reply) or {}).get("findings"))
    except ValidationError:
        return []
