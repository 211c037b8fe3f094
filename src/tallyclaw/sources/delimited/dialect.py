"""A file's separator and quote, and its lines as rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import StringIO
from typing import TYPE_CHECKING

from tallyclaw.sources.options import ReadOptions
from tallyclaw.sources.reading import Unreadable
from tallyclaw.sources.values.kinds import kind_of

if TYPE_CHECKING:
    from _csv import Reader

MAX_ROW_BYTES = 16 * 1024**2
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_NO_SEPARATOR = "\x1f"
_SNIFFED = 12_000


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str
    escape: str


def find_dialect(lines: list[str], options: ReadOptions) -> Dialect:
    """Blanks out the `sep=;` line by which a file may name its separator."""
    separator = options.separator
    if lines and (named := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):
        separator, lines[0] = separator or named[1], "\n"
    sample = "".join(lines[:100])[:_SNIFFED]
    sample = sample[: sample.rfind("\n") + 1] if len(sample) == _SNIFFED and "\n" in sample else sample
    sniffed = _sniffed(sample, [separator] if separator else [each for each in SEPARATORS if each in sample])
    quote = sniffed.quote if options.quote is None else options.quote
    separator = separator or _checked(sniffed.separator, sample.splitlines(keepends=True), quote)
    return Dialect(separator, quote, sniffed.escape if f"\\{quote}" in sample else "")


def _sniffed(sample: str, separators: list[str]) -> Dialect:
    usual = Dialect(separators[0] if separators else ",", '"', "")
    # Loading the sniffer takes longer than reading most files, and mostly there is nothing to choose between.
    if len(separators) < 2 and '\\"' not in sample and not _quotes_fields(sample):
        return usual
    from clevercsv import Sniffer

    if (found := Sniffer().sniff(sample, delimiters=separators or [","])) is None:
        return usual
    quote = "'" if found.quotechar == "'" and _quotes_fields(sample) else '"'
    return Dialect(found.delimiter or "", quote, "\\" * (found.escapechar == "\\"))


def _quotes_fields(sample: str) -> bool:
    """An apostrophe is a quote only where whole fields stand between two of them."""
    starts = len(re.findall(r"(?m)(?:^|[,;\t|]) ?'", sample))
    return len(re.findall(r"(?m)(?:^|[,;\t|]) ?'[^\n]*?'(?=$|[,;\t|])", sample)) >= 0.95 * starts > 0


def _checked(sniffed: str, lines: list[str], quote: str) -> str:
    """The sniffer looks for evenness, which a single column of `1,5` or of `Smith, Al` has too."""

    def evidence(separator: str) -> tuple[bool, bool, bool]:
        rows = [cells for _, cells in Records(lines, Dialect(separator, quote, "")) if any(cells)]
        [(width, count)] = Counter(len(row) for row in rows if len(row) > 1).most_common(1) or [(0, 0)]
        wordy = [row for row in rows if not any(kind_of(cell.strip()).is_value for cell in row)]
        has_header = any(len(row) >= width for row in wordy)
        is_even = count > len(rows) / 3 or (separator == sniffed and count > 0)
        if separator == "," and width == 2 and len(rows[0]) == 1:
            is_names = len(wordy) == len(rows) and not re.search(r",\S", "".join(lines))
            is_even = is_even and not is_names and (has_header or not re.search(r"\d,\d", "".join(lines)))
        return is_even, has_header, separator == sniffed

    is_separated, _, _ = evidence(best := max(SEPARATORS, key=evidence))
    return best if is_separated else _NO_SEPARATOR


class Records:
    """Each record with the number of its first line."""

    def __init__(self, lines: Sequence[str], dialect: Dialect) -> None:
        csv.field_size_limit(MAX_ROW_BYTES)
        self._lines = lines
        self._dialect = dialect
        self.stray_quotes: list[int] = []
        """Lines with a quote that is never closed, or has text after it."""

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        done = 0
        while done < len(self._lines):
            start = done
            records = self._reader(self._lines[at] for at in range(start, len(self._lines)))
            try:
                for cells in records:
                    yield done + 1, cells
                    done = start + records.line_num
            except csv.Error as error:
                if len(self._lines[done]) > MAX_ROW_BYTES:
                    raise Unreadable(f"line {done + 1:,} is longer than the limit of 16 MB") from error
                # Were it let through, a quote left open would swallow the rows after it.
                length, cells = self._despite_its_quotes(done)
                yield done + 1, cells
                done += length

    def _despite_its_quotes(self, at: int) -> tuple[int, list[str]]:
        quote, separator = map(re.escape, (self._dialect.quote, self._dialect.separator))
        text = ""
        # Spaces after a closing quote are no fault.
        for length, line in enumerate(self._lines[at : at + 20], 1):
            text += re.sub(rf"(?<={quote}) +(?={separator}|$)", "", line)
            try:
                return length, next(self._reader(iter(StringIO(text))))
            except csv.Error:
                continue
        self.stray_quotes.append(at + 1)
        fields = re.findall(
            rf"(?:^|{separator})(?: *{quote}(.*?){quote}(?={separator}|$)|([^{separator}]*))",
            self._lines[at].rstrip("\n"),
        )
        return 1, [bare or inner.replace(self._dialect.quote * 2, self._dialect.quote) for inner, bare in fields]

    def _reader(self, lines: Iterator[str]) -> "Reader":
        dialect = self._dialect
        return csv.reader(
            lines,
            delimiter=dialect.separator,
            quotechar=dialect.quote or None,
            quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
            escapechar=dialect.escape or None,
            skipinitialspace=dialect.separator != " ",
            strict=True,
        )
