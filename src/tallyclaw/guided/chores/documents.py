"""The recipe that puts an answer, a table or a Markdown file into a document."""

import re
from collections.abc import Sequence

from tallyclaw.evidence.figures.words import fold
from tallyclaw.guided import english
from tallyclaw.guided.chores.workbook_requests import (
    MAKE,
    THAT,
    Answer,
    answering,
    bare,
    calling,
    file_of,
    without_chart,
)
from tallyclaw.guided.turn import Steps, Turn, call
from tallyclaw.models.messages import Reply

LONGEST_REQUEST = 2_000

_FORMATS = {
    "pdf": r"pdf",
    "docx": r"(?:ms |microsoft )?word|docx",
    "html": r"html|web ?page",
    "md": r"markdown|md",
    "txt": r"plain text|text(?= file| document)|txt",
}
_DOCUMENT = (
    rf"(?:an? )?\.?(?P<format>{'|'.join(_FORMATS.values())}|document)(?: (?:document|doc|file|page|version|format))?"
)
_REQUESTS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:put|turn|convert|save|export|render|print|{MAKE}) (?P<subject>.+?) (?:in|into|to|as) {_DOCUMENT}",
        rf"{MAKE} {_DOCUMENT}(?: (?:of|from|with|out of|showing) (?P<subject>.+))?",
        rf"make (?P<subject>it|that|this) {_DOCUMENT}",
        rf"(?P<subject>\S+\.(?:md|markdown|txt) )?(?:as|to|in) {_DOCUMENT}",
        r"[把将] ?(?P<subject>.+?) ?(?:转换?[成为]|导出[成为]|保存[成为]|做成|放[到进]) ?"
        r"(?P<format>pdf|word|docx|html) ?(?:文档|文件)?里?",
    )
]
_A_TEXT = re.compile(r"\.(?:md|markdown|txt)$", re.IGNORECASE)
_THE_TEXT = re.compile(
    r"(?:the|my|this|these|that) (?:markdown )?(?:file|notes?|text|markdown|document)|它|这个|这份?文件", re.I
)


def recipe(turn: Turn) -> Steps | None:
    *earlier, request = turn.questions
    text, chart = without_chart(bare(request[: LONGEST_REQUEST + 1]))
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _REQUESTS)), None)
    if not found or len(request) > LONGEST_REQUEST or re.search(r"(?i)\breport\b(?!\.\w)|报告", text):
        return None
    file_type = next((name for name, cue in _FORMATS.items() if re.match(cue, f"{found['format']} file", re.I)), "docx")
    subject = (found["subject"] or "it").strip(" \"'`")
    texts = [name for name in map(file_of, turn.evidence.catalog.tables) if _A_TEXT.search(name)]
    points_back = bool(THAT.fullmatch(subject) or _THE_TEXT.fullmatch(subject))
    if _A_TEXT.search(subject):
        name = next((name for name in texts if name.lower() in subject.lower()), subject)
        return calling(turn, call("document_write", file_type=file_type, file=name))
    if points_back and texts and (_THE_TEXT.fullmatch(subject) or not turn.evidence.results()):
        return calling(turn, call("document_write", file_type=file_type, file=texts[-1]))
    if points_back and earlier and english.REPORT.search(fold(earlier[-1])) and file_type != "txt":
        return _report_again(earlier[-1], file_type)
    if points_back and earlier:
        return calling(turn, call("document_write", file_type=file_type))

    def written(answers: Sequence[Answer]) -> Reply:
        sections = (
            f"# {each.subject}\n\n{each.text}\n\n" + f"![]({each.result})\n\n" * bool(chart) + f"{{{{{each.result}}}}}"
            for each in answers
        )
        return call("document_write", file_type=file_type, markdown="\n\n".join(sections))

    return answering(turn, subject, written)


async def _report_again(question: str, file_type: str) -> Steps:
    reply = yield call("report_build", about=question[:1000], file_type=file_type)
    yield Reply(text=reply.text.full if reply.failed else "The report is ready.")
