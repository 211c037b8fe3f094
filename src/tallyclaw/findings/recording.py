"""What may go into a ledger."""

from collections.abc import Sequence

from tallyclaw.agent.events import Asked
from tallyclaw.data.placeholders import filled
from tallyclaw.errors import Conflict, NotFound, TallyclawError, UsageError
from tallyclaw.evidence.freshness import changed_tables
from tallyclaw.evidence.lineage import lineage_of
from tallyclaw.evidence.marks import without_ticks
from tallyclaw.evidence.passages import Passage
from tallyclaw.evidence.record import Evidence
from tallyclaw.findings.ledger import Finding, Hypothesis, Ledger, Severity, State, Topic


def bound(text: str, result_ids: Sequence[str], evidence: Evidence, ledger: Ledger) -> Passage:
    """A model's text, with its placeholders filled in and its figures checked against these results alone."""
    records, chat_id = ledger.records, ledger.chat_id
    questions = [
        *records.approvals.words_in(chat_id),
        *(each.question for each in records.events.of_chat(chat_id, Asked)),
    ]
    text, faults = filled(without_ticks(text.strip()), evidence.results())
    if faults:
        raise UsageError(" ".join(faults))
    figures = evidence.check(text, questions, result_ids)
    return Passage(text=text, figures=(*figures,), result_ids=(*result_ids,), by_model=True)


def evidence_named(names: Sequence[str], evidence: Evidence) -> list[str]:
    """Their ids. Each must exist, and must have read a source."""
    results, known = [*map(evidence.result, names)], evidence.results()
    for result in results:
        if not lineage_of(result, known).tables:
            raise UsageError(f"{result.name} reads no table, so it is no evidence.")
    return [*dict.fromkeys(result.id for result in results)]


def record_finding(
    claim: Passage, topic: Topic, severity: Severity, replaces: str | None, evidence: Evidence, ledger: Ledger
) -> Finding:
    if faults := [f"{figure.text}: {figure.reason}." for figure in claim.unverified]:
        refusal = "Refused, since a figure is not a cell of its results."
        raise TallyclawError(" ".join([refusal, *faults]), without_values=f"{refusal} Use placeholders.")
    if tables := changed_tables(claim.result_ids, evidence):
        raise Conflict(f"Refused: {', '.join(tables)} has changed since that result was made. Query it again.")
    with ledger.records.transaction():
        name, old = f"F{len(ledger.all(Finding)) + 1}", replaces and ledger.finding(replaces).name
        return ledger.add(Finding(name=name, claim=claim, topic=topic, severity=severity, replaces=old or None))


def move_hypothesis(name: str, state: State, note: str, finding: str | None, ledger: Ledger) -> Hypothesis:
    if (last := ledger.hypotheses().get(name.strip().upper())) is None:
        raise NotFound(f'There is no hypothesis "{name}". They are: {", ".join(ledger.hypotheses()) or "none"}.')
    if state in ("confirmed", "rejected") and not finding:
        raise UsageError(f"A hypothesis is {state} only by a finding. Record one, and name it.")
    found = ledger.finding(finding).name if finding else None
    return ledger.add(Hypothesis(name=last.name, text=last.text, state=state, note=note, finding=found))
