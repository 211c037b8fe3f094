"""Each document gives its tables, and then its text as one more table, of passages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tallyclaw.extras import advice_for
from tallyclaw.sources.decoding import text_file
from tallyclaw.sources.grids.grid import Grid
from tallyclaw.sources.grids.tables import read_grid
from tallyclaw.sources.reading import Found, Job, Unreadable
from tallyclaw.wording import numbered, quoted

if TYPE_CHECKING:
    from tallyclaw.sources.documents.markup import SpannedTable
    from tallyclaw.sources.documents.page import Page

PASSAGE_LENGTH = 600
Paragraph = tuple[int | None, str]
"""With its page, if the document has pages."""


def read_pdf(job: Job) -> Iterator[Found]:
    from tallyclaw.sources.documents.pdf import field_names, pdf_pages

    unread: list[int] = []
    found = list(_read_pages(job, pdf_pages(job.path, unread)))
    if not found and (names := field_names(job.path)):
        # A form with nothing printed on it can still be filled in.
        found = list(_stored(job, [], [(None, name) for name in names]))
    if unread and not found:
        raise Unreadable(f"it is a scan. {advice_for('ocr')}")
    if unread:
        job.notes.append(f"Left out {numbered('scanned page', unread)}. {advice_for('ocr')}.")
    yield from found


def read_image(job: Job) -> Iterator[Found]:
    from tallyclaw.sources.documents.ocr import image_pages

    return _read_pages(job, image_pages(job.path))


def read_docx(job: Job) -> Iterator[Found]:
    from tallyclaw.sources.documents.word import parse_docx

    return _read_marked_up(job, *parse_docx(job.path))


def read_html(job: Job) -> Iterator[Found]:
    return _read_as_html(job, str)


def read_markdown(job: Job) -> Iterator[Found]:
    from markdown_it import MarkdownIt

    return _read_as_html(job, MarkdownIt().enable("table").render)


def _read_as_html(job: Job, as_html: Callable[[str], str]) -> Iterator[Found]:
    from tallyclaw.sources.documents.markup import Markup

    text = text_file(job.path, job.options.encoding)
    job.notes.extend(text.notes)
    markup = Markup(as_html(text.read()))
    return _read_marked_up(job, markup.tables, [(None, each) for each in markup.paragraphs])


def _read_pages(job: Job, pages: Iterable["Page"]) -> Iterator[Found]:
    from tallyclaw.sources.documents.pages import tables_on

    paragraphs: list[Paragraph] = []

    def noting_the_text(page: "Page") -> "Page":
        paragraphs.extend((page.number, line.text) for line in page.lines)
        return page

    tables = tables_on(map(noting_the_text, pages))
    return _stored(job, [(table.grid, table.notes) for table in tables], paragraphs)


def _read_marked_up(job: Job, tables: Sequence["SpannedTable"], paragraphs: Sequence[Paragraph]) -> Iterator[Found]:
    # A table around another, or of one row, only lays out the page.
    grids = [(table.grid, table.caption) for table in tables if not table.holds_a_table]
    captioned = [
        (grid, [f"Under {quoted(caption, 120)}."] * bool(caption.strip()))
        for grid, caption in grids
        if len(grid.rows) > 1
    ]
    return _stored(job, captioned, paragraphs)


def _stored(job: Job, grids: Sequence[tuple[Grid, list[str]]], paragraphs: Sequence[Paragraph]) -> Iterator[Found]:
    import pyarrow

    tables = [found for grid, notes in grids for found in read_grid(job, grid, notes=notes)]
    for number, found in enumerate(tables, 1):
        yield replace(found, label=str(number) * (len(tables) > 1), is_grid=False)
    if passages := _passages(paragraphs):
        pages, texts = zip(*passages, strict=True)
        rows = job.connection.from_arrow(pyarrow.table({"page": pyarrow.array(pages, "int64"), "text": texts}))
        yield Found(
            job.store(rows), "text", notes=("Found no table, so this is its text.",) * (not tables), is_text=True
        )


def _passages(paragraphs: Iterable[Paragraph]) -> list[Paragraph]:
    passages: list[Paragraph] = []
    for page, paragraph in paragraphs:
        if not (text := " ".join(paragraph.replace("\0", "").split())):
            continue
        last = passages[-1][1] if passages and passages[-1][0] == page else ""
        # A passage ends with a sentence, if one ends soon enough.
        if last and len(last) < PASSAGE_LENGTH * (1 if last.endswith((".", "。")) else 2):
            passages[-1] = page, f"{last}\n{text}"
        else:
            passages.append((page, text))
    return passages
