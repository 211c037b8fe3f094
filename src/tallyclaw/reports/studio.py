"""One chat's reports: their versions, their reviews, and the gate to publishing. The same for a model and a person."""

import hashlib
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from tallyclaw.errors import Conflict, NotFound, TallyclawError
from tallyclaw.evidence.figures.figure import Status
from tallyclaw.evidence.freshness import with_inputs
from tallyclaw.evidence.passages import Passage, composed
from tallyclaw.evidence.record import Evidence, results_of
from tallyclaw.evidence.results import Result
from tallyclaw.evidence.saving import check_target
from tallyclaw.experiments.tracking import Tracking, is_installed
from tallyclaw.findings.ledger import Ledger
from tallyclaw.models.messages import Text
from tallyclaw.replay.recipe import recipe_of
from tallyclaw.reports.artifacts import UNCHECKED, Artifacts, Exhibit, Receipt
from tallyclaw.reports.bundles import Bundle
from tallyclaw.reports.checklist import cautions_for, checklist_of
from tallyclaw.reports.document import Note, Report
from tallyclaw.reports.formats.markdown import as_markdown
from tallyclaw.reports.formats.page import as_page
from tallyclaw.reports.formats.pdf import write_pdf
from tallyclaw.reports.formats.word import write_word
from tallyclaw.reports.formats.workbook import write_workbook
from tallyclaw.reports.printing import Printed, Printer
from tallyclaw.review.chats import CHAT, chat_subject, queries_told
from tallyclaw.review.looking import look_at
from tallyclaw.review.pages import Page
from tallyclaw.review.remarks import CHECKLIST_VERSION, Remark, Review, Standing, Subject, listed_as, standing_of
from tallyclaw.review.reviewer import Apart, Verdict, reviewed
from tallyclaw.settings import Privacy
from tallyclaw.store.database import new_id
from tallyclaw.store.files import sha256_of, written_whole
from tallyclaw.threads import in_thread
from tallyclaw.workspace.folders import Workspace

SUFFIXES = ".html", ".pdf", ".docx", ".xlsx", ".md", ".json"
PUBLISHED = "published:"
"""Before an artifact's id, it names that as the subject of a review."""
_WRITERS = {".pdf": write_pdf, ".docx": write_word, ".xlsx": write_workbook}


def check_report_path(path: Path) -> None:
    check_target(path, SUFFIXES, "a report")


def write_printed(
    report: Report, printed: Printed, known: Mapping[str, Result], path: Path, bundle: Bundle | None = None
) -> None:
    """In the format of its suffix. A page that has the `bundle` in it can be replayed."""
    if (suffix := path.suffix.lower()) in _WRITERS:
        _WRITERS[suffix](printed, path)
    else:
        path.write_bytes((as_markdown(printed) if suffix == ".md" else _page(report, printed, known, bundle)).encode())


@dataclass(frozen=True)
class Studio:
    ledger: Ledger
    workspace: Workspace
    evidence: Callable[[], Evidence]
    """Over the sources as they are at that moment, so that a file which changes during a run is noticed."""
    apart: Apart

    @property
    def artifacts(self) -> Artifacts:
        return Artifacts(self.ledger.records)

    @property
    def results(self) -> dict[str, Result]:
        return {each.id: each for each in results_of(self.ledger.records, self.ledger.chat_id)}

    def report(self, report_id: str | None = None, version: int | None = None) -> Report:
        """By default the latest."""
        found = [
            each
            for each in self.ledger.all(Report)
            if report_id in (None, each.report_id) and version in (None, each.version)
        ]
        if not found:
            raise NotFound("This chat has no such report.")
        return found[-1]

    def save(self, report: Report, revising: Report | None = None) -> Report:
        """With what code holds against each section."""
        known = self.results
        sections = tuple(
            each.model_copy(
                update={"cautions": (*dict.fromkeys([*each.cautions, *cautions_for(each, known, self.ledger)]),)}
            )
            for each in report.sections
        )
        changes: dict[str, object] = {"sections": sections, "at": time.time()}
        with self.ledger.records.transaction():
            if revising:
                if (latest := self.report(revising.report_id).version) != revising.version:
                    raise Conflict(f"The latest version is {latest}, and only that can be revised. Read it first.")
                changes |= {"id": new_id("entry"), "report_id": revising.report_id, "version": latest + 1}
                changes["notes"] = report.notes or revising.notes
            return self.ledger.add(report.model_copy(update=changes))

    def add_note(self, report: Report, text: Passage) -> Report:
        note = Note(at=time.time(), text=text, by_the_user=not text.by_model)
        return self.save(report.model_copy(update={"notes": (*report.notes, note)}), report)

    def subject(self, key: str, *, asks_servers: bool = False) -> Subject:
        """`key` is a report's id, `chat`, or that of a published page."""
        if key == CHAT:
            return chat_subject(self.evidence(), self.ledger, Tracking(self.workspace).all() if is_installed() else [])
        if key.startswith(PUBLISHED):
            return self._published(key, self.artifacts.receipt(key.removeprefix(PUBLISHED)))
        return self._of_report(self.report(key), asks_servers=asks_servers)

    def standing(self, report: Report) -> Standing:
        return standing_of(self._of_report(report), self.ledger)

    async def review(self, key: str) -> Standing:
        """No model is asked about what the checklist already refuses outright."""
        subject, review_id = await in_thread(self.subject, key, asks_servers=True), new_id("review")
        seen, screenshots = list[Remark](), list[str]()
        if key != CHAT:
            seen, screenshots = await in_thread(lambda: look_at(self._page_of(key), self.screenshots(review_id)))
        verdict = Verdict()
        if subject.needs_reviewer and all(each.can_be_accepted for each in (*subject.checklist, *seen)):
            earlier = [each for each in standing_of(subject, self.ledger).open if each.source == "reviewer"]
            verdict = await reviewed(subject, earlier, self.apart)
        elif subject.needs_reviewer:
            verdict.failure = "The reviewer waits until the checklist's faults are put right."
        review = Review(
            id=review_id,
            subject=key,
            digest=subject.digest,
            remarks=(*subject.checklist, *seen, *verdict.remarks),
            fixed=(*verdict.fixed,),
            reviewer=verdict.model,
            failure=verdict.failure,
            screenshots=(*screenshots,),
        )
        self.ledger.add(review)
        return standing_of(subject, self.ledger)

    def screenshots(self, review_id: str) -> Path:
        return self.workspace.folder / "reviews" / review_id

    def publish(self, report: Report) -> Receipt:
        """Every gate is worked out again, and the page is made here, so nothing can change between the two."""
        if report.version != (latest := self.report(report.report_id).version):
            raise Conflict(f"The latest version is {latest}, and only that can be published.")
        standing = standing_of(self._of_report(report, asks_servers=True), self.ledger)
        if standing.obstacles or not standing.review:
            refusal = "It cannot be published."
            raise TallyclawError(" ".join([refusal, *standing.obstacles]), without_values=f"{refusal} Review it.")
        earlier = self.artifacts.receipts(report.report_id)
        risks = tuple(each.remark.text for each in standing.risks)
        if earlier and (earlier[-1].draft, earlier[-1].accepted_risks) == (report.version, risks):
            return earlier[-1]
        printed = self._printed(report, standing, len(earlier) + 1)
        receipt = Receipt(
            artifact_id=report.report_id,
            version=len(earlier) + 1,
            title=report.title.text,
            chat_id=self.ledger.chat_id,
            is_checked=True,
            draft=report.version,
            checklist=CHECKLIST_VERSION,
            review_id=standing.review.id,
            reviewer=standing.review.reviewer,
            evidence=(*map(_exhibit, with_inputs(report.result_ids, self.results)),),
            accepted_risks=risks,
        )
        return self.artifacts.add(receipt, self._page(report, printed).encode())

    def export(self, report: Report, path: Path, receipt: Receipt | None = None) -> None:
        """Of what is published, the HTML is the very bytes that the receipt is for."""
        check_report_path(path)
        suffix = path.suffix.lower()
        with written_whole(path) as draft:
            if receipt and suffix == ".html":
                draft.write_bytes(self.artifacts.page(receipt))
                return
            printed = self._printed(report, self.standing(report), receipt.version if receipt else None)
            if suffix == ".json":
                draft.write_text(self._bundle(report).model_dump_json(indent=1), "utf-8")
            else:
                write_printed(report, printed, self.results, draft, self._bundle(report) if suffix == ".html" else None)

    def in_words(self, report: Report) -> str:
        return as_markdown(Printer(report, self.results).printed((), is_draft=False), with_pictures=False)

    def _printed(self, report: Report, standing: Standing, published_as: int | None) -> Printed:
        is_cleared = not any(each.obstructs for each in standing.open) and (standing.is_reviewed or not report.by_model)
        return Printer(report, self.results).printed(
            standing.risks, is_draft=not (is_cleared or published_as), published_as=published_as
        )

    def _page(self, report: Report, printed: Printed) -> str:
        return _page(report, printed, self.results, self._bundle(report))

    def _page_of(self, key: str) -> str:
        if key.startswith(PUBLISHED):
            page = self.artifacts.page(self.artifacts.receipt(key.removeprefix(PUBLISHED))).decode()
        else:
            page = self._page(report := self.report(key), self._printed(report, self.standing(report), None))
        # The review has a policy of its own, which lets its one script run.
        return page.replace('http-equiv="Content-Security-Policy"', "", 1)

    def _bundle(self, report: Report) -> Bundle:
        return Bundle(
            report=report, recipe=recipe_of(report.passages, report.result_ids, self.evidence(), self.ledger.records)
        )

    def _of_report(self, report: Report, *, asks_servers: bool = False) -> Subject:
        checklist = checklist_of(report, self.evidence(), self.ledger, asks_servers=asks_servers)
        known = self.results
        results = with_inputs(report.result_ids, known)
        brief = (
            f"For: {report.reader}. Their question: {report.question}. They asked for: {'; '.join(report.requests)}."
        )
        words = f"{brief}\n\n{self.in_words(report)}" if {*report.result_ids} <= known.keys() else brief
        words += f"\nIts own layout says: {' '.join(Page(report.layout.html).words)}" if report.layout else ""
        names = f"The queries are, in order, {', '.join(each.name for each in results)}."
        blind = Text.join(
            ["The privacy setting hides the report's text. Review its results.", queries_told(results)]
        ).at(Privacy.SCHEMA)
        return Subject(
            report.report_id, report.digest, Text.cells(f"{words}\n{names}", blind), checklist, report.by_model
        )

    def _published(self, key: str, receipt: Receipt) -> Subject:
        page = self.artifacts.page(receipt)
        if receipt.draft and receipt.chat_id == self.ledger.chat_id:
            of_report = self._of_report(self.report(receipt.artifact_id, receipt.draft), asks_servers=True)
            return Subject(key, receipt.sha256, of_report.text, of_report.checklist, of_report.needs_reviewer)
        text = "\n".join(Page(page.decode()).words)[:100_000]
        figures = (each for each in self.evidence().check(text, []) if each.status is Status.UNVERIFIED)
        remarks = [
            listed_as("1 claims bound", "warning", f"{each.text} is unverified: {each.reason}.") for each in figures
        ]
        return Subject(
            key, receipt.sha256, Text.cells(text), [listed_as("1 claims bound", "info", UNCHECKED), *remarks[:20]], True
        )


def _page(report: Report, printed: Printed, known: Mapping[str, Result], bundle: Bundle | None) -> str:
    printer = Printer(report, known)
    return as_page(
        printed,
        report.layout,
        known,
        lambda cell: printer.paragraphs(composed("{cell}", cell=cell))[0].runs,
        bundle and bundle.model_dump(mode="json"),
    )


def _exhibit(result: Result) -> Exhibit:
    return Exhibit(
        result_id=result.id,
        rows_sha256=sha256_of(result.path),
        code_sha256=hashlib.sha256(result.code.encode()).hexdigest(),
        read={read.name: read.fingerprint for read in result.reads},
    )
