"""The one checklist. Code decides each item from the evidence, whatever a draft says of itself."""

import re
from collections.abc import Iterator, Mapping

from tallyclaw.evidence.figures.prose import Prose
from tallyclaw.evidence.freshness import changed_tables, with_inputs
from tallyclaw.evidence.lineage import lineage_of, typed_in_columns
from tallyclaw.evidence.passages import Passage
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.findings.ledger import Finding, Ledger
from tallyclaw.reports.document import Report, Section
from tallyclaw.reports.layouts import faults_in
from tallyclaw.review.chats import blockers_of
from tallyclaw.review.remarks import Remark, listed_as
from tallyclaw.wording import listed

MOST_TILES = 6
_TYPED_TABLE = re.compile(r"^\s*\|?\s*:?-{3,}:?\s*\|", re.MULTILINE)
_RAW_NAME = re.compile(r"^(?:column|col|count_star|\W*)\d*(?:\(\))?$", re.IGNORECASE)


def checklist_of(report: Report, evidence: Evidence, ledger: Ledger, *, asks_servers: bool = False) -> list[Remark]:
    known = {each.id: each for each in evidence.results()}
    if any(each not in known or not known[each].path.exists() for each in report.result_ids):
        return [_must("1 claims bound", "It rests on a result that does not exist.")]
    stale = changed_tables(report.result_ids, evidence, asks_servers=asks_servers)
    covered = {each for section in report.sections for each in section.covers}
    required = {
        "summary": report.summary,
        "method": report.method,
        "limits": report.limits,
        "data quality": report.quality,
    }
    return [
        *(remark for passage in report.passages for remark in _on_words(passage)),
        *_on_visuals(report, known),
        *(
            listed_as("3 requests covered", "blocker", f"No section covers this request: {text}")
            for at, text in enumerate(report.requests, 1)
            if at not in covered
        ),
        *_on_caveats(report, known, ledger),
        *[listed_as("6 nothing stale", "blocker", f"{listed(stale)} has changed since it was read.")] * bool(stale),
        *(_must("7 parts present", f"It has no {name}.") for name, each in required.items() if not each.text.strip()),
        *(
            remark
            for finding in findings_behind(report.result_ids, known, ledger)
            for remark in _numbered(blockers_of(finding, ledger))
        ),
        *(_must("9 layout", fault) for fault in faults_in(report, known)),
    ]


def findings_behind(result_ids: list[str], known: Mapping[str, Result], ledger: Ledger) -> list[Finding]:
    """Those on the same results, though replaced since, and those that block one of the same tables."""
    results, standing = with_inputs(result_ids, known), ledger.findings()
    codes, tables = {each.code for each in results}, _tables_of(results)

    def bears_on_them(finding: Finding) -> bool:
        if finding.severity == "blocker":
            return finding.name in standing and bool(tables & _tables_of(with_inputs(finding.claim.result_ids, known)))
        return any(known[each].code in codes for each in finding.claim.result_ids[:1])

    return [*filter(bears_on_them, ledger.all(Finding))]


def _tables_of(results: list[Result]) -> set[str]:
    return {read.name for each in results for read in each.reads if read.kind == "source"}


def cautions_for(section: Section, known: Mapping[str, Result], ledger: Ledger) -> tuple[str, ...]:
    """What its queries warned of, and what validation held against them."""
    warnings = (text for each in with_inputs(section.result_ids, known) for text in each.warnings)
    checks = (
        check for each in findings_behind(section.result_ids, known, ledger) for check in ledger.checks_of(each.name)
    )
    return (*dict.fromkeys([*warnings, *(each.detail for each in checks if each.verdict in ("warning", "blocker"))]),)


def _must(item: str, text: str) -> Remark:
    return listed_as(item, "blocker", text, can_be_accepted=False)


def _numbered(remarks: Iterator[Remark]) -> Iterator[Remark]:
    return (each.model_copy(update={"item": f"8 {each.item}"}) for each in remarks)


def _on_words(passage: Passage) -> Iterator[Remark]:
    yield from (_must("1 claims bound", f"{each.text} is unverified: {each.reason}.") for each in passage.unverified)
    yield from (listed_as("6 nothing stale", "blocker", doubt) for doubt in passage.doubts)
    if passage.by_model and _TYPED_TABLE.search(passage.text):
        yield _must("2 visuals bound", "A table is typed into the text. Make it the visual of a section.")


def _on_visuals(report: Report, known: Mapping[str, Result]) -> Iterator[Remark]:
    everything = [*known.values()]
    # Code's own queries are known to read what they show, though a count may equal a number in them.
    shown = [(known[each.result_id], each) for each in report.visuals] if report.by_model else []
    laid_out = [known[each] for each in report.layout.results.values()] if report.layout else []
    for result in dict.fromkeys([*(result for result, _ in shown), *laid_out]):
        if not lineage_of(result, everything).tables or (typed := typed_in_columns(result, everything)):
            columns = f" ({listed(sorted(typed))})" if lineage_of(result, everything).tables else ""
            yield _must(
                "2 visuals bound", f"{result.name} shows numbers that were typed in{columns}, not read from a table."
            )
    for result, visual in shown:
        if visual.kind == "tiles" and (result.row_count != 1 or len(result.columns) > MOST_TILES):
            yield _must(
                "2 visuals bound", f"Tiles need one row of at most {MOST_TILES} columns, which {result.name} is not."
            )
        if chart := visual.chart:
            if any(_RAW_NAME.match(name) for name in (chart.title, chart.x or "x", *chart.y)):
                yield listed_as(
                    "4 charts labelled",
                    "blocker",
                    f"The chart of {result.name} needs a title, and names for its columns.",
                )
            words = f"{chart.title} {chart.unit or ''}"
            if any(
                not (each.could_be_year or (each.is_bare and each.value <= result.row_count))
                for each in Prose(words, "").numerals
            ):
                yield _must(
                    "1 claims bound",
                    f'A figure in a chart\'s title cannot be bound: "{chart.title}". Put it in the text.',
                )


def _on_caveats(report: Report, known: Mapping[str, Result], ledger: Ledger) -> Iterator[Remark]:
    for number, section in enumerate(report.sections, 1):
        cautions = cautions_for(section, known, ledger)
        if unshown := [each for each in cautions if each not in section.cautions]:
            yield listed_as(
                "5 caveats beside claims",
                "blocker",
                f"Section {number} was written before this was known: {unshown[0]}",
            )
        elif cautions and section.body.by_model and not section.caveat.text:
            yield listed_as(
                "5 caveats beside claims", "blocker", f"Section {number} needs a caveat for this: {cautions[0]}"
            )
