"""Markdown as a file of the format that its name asks for."""

import re
from pathlib import Path

from tallyclaw.charts.fonts import without_glyph
from tallyclaw.documents.page import as_page
from tallyclaw.documents.parsing import Finder, parse
from tallyclaw.documents.pdf import write_pdf
from tallyclaw.documents.text import as_text
from tallyclaw.documents.word import write_word
from tallyclaw.errors import SourceError, UsageError
from tallyclaw.evidence.saving import check_target
from tallyclaw.sources.decoding import text_file
from tallyclaw.sources.reading import Unreadable
from tallyclaw.store.files import written_whole
from tallyclaw.wording import counted, listed, quoted

SUFFIXES = (".pdf", ".docx", ".html", ".txt", ".md")
MAX_BYTES = 20 * 1024**2
"""Of a Markdown file, with any pictures inside it."""
MAX_CHARACTERS = 2_000_000
"""Of its text, which is about 700 pages."""


def read_markdown(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise Unreadable(f"it is larger than {MAX_BYTES // 1024**2} MB")
        return text_file(path, None).read()
    except (OSError, UnicodeError, Unreadable) as error:
        raise SourceError(f"Cannot read {path.name}: {getattr(error, 'strerror', None) or error}.") from error


def convert_file(source: Path, target: Path) -> list[str]:
    """Its pictures are those in its own folder, or below it."""
    markdown, folder = read_markdown(source), source.resolve().parent
    if target.exists() and target.samefile(source):
        raise UsageError(f"{target.name} is the file being converted. Give the document another name.")

    def find(address: str) -> bytes | None:
        path = (folder / address).resolve()
        return path.read_bytes() if path.is_relative_to(folder) and path.is_file() else None

    return write_document(markdown, target, find)


def write_document(markdown: str, path: Path, find: Finder) -> list[str]:
    """Gives what the user should be told."""
    check_target(path, SUFFIXES, "a document")
    if not 0 < len(re.sub(r"base64,[\w+/=]+", "", markdown).strip()) <= MAX_CHARACTERS:
        raise UsageError(f"A document needs some text, and takes {MAX_CHARACTERS:,} characters at most.")
    document, suffix = parse(markdown, find), path.suffix.lower()
    with written_whole(path) as draft:
        if write := {".pdf": write_pdf, ".docx": write_word}.get(suffix):
            write(document, draft)
        else:
            text = as_page(document) if suffix == ".html" else as_text(document) if suffix == ".txt" else markdown
            draft.write_text(text, "utf-8", errors="replace")
    cautions = []
    if document.missing and suffix not in (".md", ".txt"):
        cautions.append(
            f"Left out {counted(len(document.missing), 'picture')}: {listed(map(quoted, document.missing))}. "
            "Only PNG, JPEG, GIF and WebP files that came with the text are used, and nothing is downloaded."
        )
    if suffix == ".pdf" and (boxes := without_glyph("".join(block.plain for block in document.blocks))):
        cautions.append(
            f"No installed font has {listed(f'U+{ord(each):04X}' for each in boxes)}, so the PDF may show a box there. "
            "Install a font for that script, or save the document as .docx or .html."
        )
    return cautions
