"""What is wrong with a report's data, and where that data is from."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from tallyclaw.errors import QueryError
from tallyclaw.evidence.cells import adds_up
from tallyclaw.evidence.freshness import with_inputs
from tallyclaw.evidence.passages import Cell, Passage
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.query.findings import FAR
from tallyclaw.quoting import quote_name, quote_text
from tallyclaw.replay.recipe import origin_name
from tallyclaw.reports.document import Origin
from tallyclaw.reports.exploring import Exploration, spoken
from tallyclaw.reports.phrases import Phrases
from tallyclaw.reports.sections import Writer

MOST_NAMED = 3
MOST_BLANK_COLUMNS = 12
MOST_REMARKS = 12


def blanks_of(writer: Writer) -> Result | None:
    say, profiles = writer.say, (each.profile for each in writer.look.found.columns)
    worst = sorted((each for each in profiles if each.blanks), key=lambda each: -each.blanks)[:MOST_BLANK_COLUMNS]
    column, count, share = (quote_name(say(each)) for each in ("Column", "Blanks", "Share (%)"))
    lines = [
        f"SELECT {quote_text(each.column.name)} AS {column}, {blank} AS {count}, "
        f"100.0 * ({blank}) / count(*) AS {share} FROM {writer.look.rows}"
        for each in worst
        for blank in [f"count(*) - count({quote_name(each.column.name)})"]
    ]
    return writer.plain("\nUNION ALL ".join(lines) + "\nORDER BY 2 DESC, 1") if lines else None


def most_blanks(writer: Writer) -> Passage:
    if not (blanks := blanks_of(writer)):
        return writer.sentence("No column had a blank when this was first written.")
    cells = {"column": Cell(blanks, 0), "count": Cell(blanks, 1), "share": Cell(blanks, 2, is_share=True)}
    return writer.sentence("{column} has the most blanks: {count}, or {share} of the rows.", **cells)


def repeated_rows(writer: Writer) -> Passage:
    distinct = f"(SELECT count(*) FROM (SELECT DISTINCT * FROM {writer.look.rows}) AS different)"
    repeats = writer.query({writer.say("Repeated rows"): f"count(*) - {distinct}"})
    return writer.sentence("Rows that repeat another in every column: {count}.", count=Cell(repeats, 0))


def quality_of(writer: Writer) -> Passage:
    sentences = []
    for tell in (most_blanks, repeated_rows):
        with suppress(QueryError):
            sentences.append(tell(writer))
    with suppress(QueryError):
        sentences += _odd_values(writer)
    return Passage.joined(sentences, "\n\n")


def _odd_values(writer: Writer) -> Iterator[Passage]:
    look, say = writer.look, writer.say
    found = {each.profile.column.name: each for each in look.columns}
    far = [
        each
        for each in look.measures
        if any(value > found[each.column].profile.median for value in found[each.column].farthest)
    ]
    for each in far[:MOST_NAMED]:
        low, high = (f"quantile_cont(CAST({each.sql} AS DOUBLE), {share})" for share in (0.25, 0.75))
        fence = f"WHERE {each.sql} > (SELECT {high} + {FAR} * ({high} - {low}) FROM {look.rows})"
        odd = writer.query(
            {
                say("Outliers of {name}", name=each.name): "count(*)",
                f"{say('Highest')} {each.name}": f"max({each.sql})",
            },
            fence,
        )
        yield writer.sentence(
            "Values of {name} far above the rest: {count}, up to {top}.",
            name=each.name,
            count=Cell(odd, 0),
            top=Cell(odd, 1),
        )
    for each in [
        each for each in look.measures if adds_up(each.column) and (found[each.column].profile.minimum or 0) < 0
    ][:MOST_NAMED]:
        below = writer.query({say("Negative {name}", name=each.name): "count(*)"}, f"WHERE {each.sql} < 0")
        yield writer.sentence("Negative values of {name}: {count}.", name=each.name, count=Cell(below, 0))


def origins_of(
    result_ids: Sequence[str], evidence: Evidence, say: Phrases, looked_at: Sequence[Exploration] = ()
) -> tuple[Origin, ...]:
    results = with_inputs(result_ids, {each.id: each for each in evidence.results()})
    reads = {read.name: read for result in results for read in result.reads if read.kind == "source"}
    origins = []
    for read in reads.values():
        table = evidence.catalog.by_name.get(read.name)
        look = next((each for each in looked_at if each.table.name == read.name), None)
        remarks = [*(table.all_notes if table else ()), *(_oddities(look, say) if look else ())]
        file = origin_name(read.origin or (table.origin if table else ""))
        origins.append(
            Origin(table=read.name, file=file, fingerprint=read.fingerprint[:12], remarks=(*remarks[:MOST_REMARKS],))
        )
    return (*origins,)


def _oddities(look: Exploration, say: Phrases) -> Iterator[str]:
    for each in look.found.columns:
        name = spoken(each.profile.column.name)
        for usual, rare in each.spellings[:2]:
            yield say('{name} has "{usual}" and "{rare}", which may be one value.', name=name, usual=usual, rare=rare)
        for before, after in each.gaps[:1]:
            yield say("{name} has nothing between {before} and {after}.", name=name, before=before, after=after)
        if each.profile.distinct == 0 or (
            each.profile.distinct == 1 and not each.profile.blanks and look.table.row_count > 1
        ):
            yield say("{name} is the same in every row." if each.profile.distinct else "{name} is empty.", name=name)
