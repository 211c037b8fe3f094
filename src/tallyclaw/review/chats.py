"""A whole chat as the subject of a review."""

import hashlib
from collections.abc import Iterator
from typing import Any

from tallyclaw.agent.events import Answered, Asked
from tallyclaw.charts.events import ChartMade
from tallyclaw.data.events import FiguresChecked
from tallyclaw.evidence.figures.figure import Status
from tallyclaw.evidence.freshness import changed_tables, with_inputs
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.experiments.tracking import Experiment
from tallyclaw.findings.ledger import Finding, Ledger
from tallyclaw.findings.tools import in_words
from tallyclaw.models.messages import Text
from tallyclaw.review.remarks import Remark, Subject, listed_as
from tallyclaw.wording import listed

CHAT = "chat"
MANY_FINDINGS = 5


def chat_subject(evidence: Evidence, ledger: Ledger, experiments: list[Experiment]) -> Subject:
    spoken: list[Any] = ledger.records.events.of_chat(ledger.chat_id, Asked, Answered)
    turns = (
        Text.plain(f"User: {each.question}") if isinstance(each, Asked) else Text.cells(f"Analyst: {each.text}")
        for each in spoken
    )
    text = Text.join([*turns, in_words(evidence, ledger), queries_told(evidence.results()[-30:])], "\n\n")
    unrepeatable = [each.name for each in experiments if not each.data]
    remarks = [
        *_on_answers(evidence, ledger),
        *_on_hypotheses(ledger),
        *(remark for finding in ledger.findings().values() for remark in on_finding(finding, evidence, ledger)),
        *[listed_as("experiments", "warning", f"No data is recorded for {listed(unrepeatable)}.")] * bool(unrepeatable),
    ]
    return Subject(CHAT, hashlib.sha256(in_words(evidence, ledger).full.encode()).hexdigest(), text, remarks, True)


def queries_told(results: list[Result]) -> Text:
    """Code may quote a cell that its writer saw."""
    return Text.join(
        Text.cells(f"{each.name}: {each.code}", f"{each.name}: hidden, but you can query it.") for each in results
    )


def on_finding(finding: Finding, evidence: Evidence, ledger: Ledger) -> Iterator[Remark]:
    if tables := changed_tables(finding.claim.result_ids, evidence):
        yield listed_as("nothing stale", "blocker", f"{finding.name} is stale: {listed(tables)} has changed.")
    yield from blockers_of(finding, ledger)


def blockers_of(finding: Finding, ledger: Ledger) -> Iterator[Remark]:
    if finding.severity == "blocker":
        yield listed_as("no blocker", "blocker", f"{finding.name} is a blocker: {finding.claim.text}")
    for check in (each for each in ledger.checks_of(finding.name) if each.verdict == "blocker"):
        yield listed_as("no blocker", "blocker", f"{finding.name} fails its validation. {check.detail}")


def _on_answers(evidence: Evidence, ledger: Ledger) -> Iterator[Remark]:
    events, known = ledger.records.events, {each.id: each for each in evidence.results()}
    figures = [figure for each in events.of_chat(ledger.chat_id, FiguresChecked) for figure in each.figures]
    for figure in (each for each in figures if each.status is Status.UNVERIFIED):
        yield listed_as(
            "claims bound", "blocker", f"An answer has {figure.text}, which is unverified: {figure.reason}."
        )
    for made in (each for each in events.of_chat(ledger.chat_id, ChartMade) if each.chart.typed_in):
        yield listed_as("visuals bound", "blocker", f'The chart "{made.chart.title}" draws typed-in numbers.')
    cited = dict.fromkeys(figure.result_id for figure in figures if figure.result_id)
    if tables := changed_tables(cited, evidence):
        yield listed_as("nothing stale", "warning", f"Answers rest on an earlier {listed(tables)}.")
    behind = {each.id for finding in ledger.all(Finding) for each in with_inputs(finding.claim.result_ids, known)}
    if unrecorded := [known[each].name for each in cited if each not in behind and each in known]:
        yield listed_as("findings", "info", f"Answers quote {listed(unrecorded, 8)}, of which no finding is recorded.")


def _on_hypotheses(ledger: Ledger) -> Iterator[Remark]:
    findings = ledger.findings()
    for each in ledger.hypotheses().values():
        if each.state in ("open", "testing", "needs_domain_input"):
            yield listed_as(
                "hypotheses", "warning", f"{each.name} is still {each.state.replace('_', ' ')}: {each.text}"
            )
        elif each.finding and each.finding not in findings:
            yield listed_as("hypotheses", "warning", f"{each.name} rests on {each.finding}, which has been replaced.")
        elif each.state == "confirmed" and not ledger.checks_of(each.finding or ""):
            yield listed_as(
                "hypotheses", "warning", f"{each.name} is confirmed by {each.finding}, which is not validated."
            )
    compared = [name for name, each in findings.items() if each.topic in ("segments", "correlation")]
    if len(compared) >= MANY_FINDINGS and (raw := [name for name in compared if not ledger.checks_of(name)]):
        yield listed_as(
            "comparisons", "warning", f"Many comparisons were made, with no correction for {listed(raw, 8)}."
        )
