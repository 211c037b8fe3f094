"""Filled forms read back into a table: a row for each file, and a column for each field."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import pyarrow

from tallyclaw.errors import SourceError
from tallyclaw.forms.fields import SUFFIXES, Form, FormError, NoFields
from tallyclaw.forms.opening import open_form
from tallyclaw.forms.values import NO, gathered
from tallyclaw.sources.archives import open_zip
from tallyclaw.sources.reading import Unreadable, distinct_names
from tallyclaw.threads import checkpoint
from tallyclaw.wording import listed

_NEEDS_ITS_BLANK = "A filled template can only be read beside the blank one, so give that too."


@dataclass(frozen=True)
class Collected:
    table: pyarrow.Table
    """All text, as the forms have it."""
    sources: set[Path]
    """The files and archives that gave a row."""
    notes: list[str]


def collected(paths: Sequence[Path], blank: Form | None = None) -> Collected:
    """Forms of several kinds share the columns that they have in common."""
    known = [blank] if blank else []
    rows: list[dict[str, str | None]] = []
    sources, notes = set(), []
    for source, path in _unpacked([path for path in paths if not (blank and path.samefile(blank.path))]):
        checkpoint()
        try:
            form, held = _read(path, known, blank)
        except SourceError as error:
            advice = f" {_NEEDS_ITS_BLANK}" * (isinstance(error, NoFields) and path.suffix.lower() != ".pdf")
            notes.append(f"Left out {error}{advice}")
            continue
        if doubtful := [f'"{field.title}"' for field in form.fields if held.get(field.key, "") is None]:
            notes.append(f"{path.name}: left {listed(doubtful)} empty, since its text does not show what that is.")
        titles = distinct_names(["file", *(field.title for field in form.fields)])
        cells = [path.name, *(gathered(field, held) or None for field in form.fields)]
        rows.append(dict(zip(titles, cells, strict=True)))
        sources.add(source)
    if not rows:
        cause = notes[0].removeprefix("Left out ") if notes else "There is no filled form to read."
        raise SourceError(cause, without_values="No filled form could be read.")
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: pyarrow.array([row.get(name) for row in rows], pyarrow.string()) for name in names}
    return Collected(pyarrow.table(columns), sources, notes)


def _read(path: Path, known: list[Form], blank: Form | None) -> tuple[Form, dict[str, str | None]]:
    """A PDF's labels are found once, and its copies are only read."""
    copies = ((each, each.read(path)) for each in known if each.path.suffix.lower() == path.suffix.lower())
    form, held = next(((each, held) for each, held in copies if held is not None), (None, None))
    if form is None and blank:
        raise FormError(path, f"it is not a copy of {blank.path.name}")
    if form is None:
        form = open_form(path)
        held = form.read(path)
        known += [form] * (path.suffix.lower() == ".pdf")
    if not held or {*held.values()} <= {"", NO.text}:
        raise FormError(path, "nothing in it is filled in")
    return form, held


def _unpacked(paths: Sequence[Path]) -> Iterator[tuple[Path, Path]]:
    """Each form, after the file that it came as."""
    for path in paths:
        if path.suffix.lower() != ".zip":
            yield path, path
            continue
        try:
            with open_zip(path) as archive, TemporaryDirectory() as folder:
                for member in sorted(archive.namelist()):
                    # Only the last part of its name, since the whole may point anywhere.
                    file = Path(folder, PurePosixPath(member.replace("\\", "/")).name[-60:])
                    if file.suffix.lower() in SUFFIXES and not file.name.startswith((".", "~$")):
                        file.write_bytes(archive.read(member))
                        yield path, file
        except Unreadable as error:
            raise FormError(path, str(error)) from error
