"""Bytes as text."""

import codecs
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from tallyclaw.sources.reading import Unreadable
from tallyclaw.threads import checkpoint

_BLOCK = 64 * 1024
# Those that spreadsheets save in. Among all that exist, a few bytes would often match a rare one best.
_USUAL = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("gb18030", "big5", "cp932", "euc-jp", "cp949"),
)


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str

    @property
    def is_utf8(self) -> bool:
        return self.encoding == "utf-8-sig"

    @property
    def notes(self) -> list[str]:
        return [] if self.is_utf8 else [f"Read the text as {self.encoding}; --encoding names another."]

    def open(self) -> TextIO:
        """Any kind of line end arrives as a line feed."""
        return self.path.open(encoding=self.encoding)

    def read(self) -> str:
        return self.path.read_text(self.encoding)

    def copy_to(self, copy: Path, skipped_lines: int = 0) -> Path:
        """As UTF-8, for DuckDB."""
        with self.open() as source, copy.open("w", encoding="utf-8", newline="\n") as target:
            for _ in range(skipped_lines):
                source.readline()
            while block := source.read(1024**2):
                checkpoint()
                target.write(block)
        return copy


def text_file(path: Path, encoding: str | None) -> TextFile:
    if encoding is None:
        import chardet

        encoding = chardet.detect(_sample(path), include_encodings=_USUAL, compat_names=False)["encoding"]
    if encoding is None:
        raise Unreadable("it is a binary file, of no kind that can be read")
    try:
        "".encode(encoding)
        name = codecs.lookup(encoding).name
    except LookupError as error:
        raise Unreadable(f'there is no encoding "{encoding}"') from error
    return TextFile(path, "utf-8-sig" if name in ("ascii", "utf-8") else name)


def _sample(path: Path) -> bytes:
    """Whole lines from where the text first leaves ASCII, which says nothing of its encoding."""
    with path.open("rb") as file:
        first = block = file.read(_BLOCK) + file.readline(_BLOCK)
        while block.isascii() and block and b"\0" not in first:
            block = file.read(_BLOCK) + file.readline(_BLOCK)
    return block or first
