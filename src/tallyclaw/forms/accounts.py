"""What people and models are told about a form and its filling. Names stand in backticks, since they are no figures."""

from collections.abc import Iterable, Sequence

from tallyclaw.forms.fields import Field
from tallyclaw.forms.filling import Fault, Filling
from tallyclaw.forms.phrases import shortened, spelling
from tallyclaw.query.tables import Table
from tallyclaw.wording import counted, listed, numbered, quoted

MOST_FIELDS = 60
MOST_FAULTS = 20


def label(field: Field) -> str:
    return shortened(field.labels[0]) if field.labels else ""


def takes(field: Field) -> str:
    if field.kind == "choice":
        options = listed((quoted(option.label, 50) for option in field.options), 30)
        return f"{'any' if field.takes_several else 'one'} of {options}{', or other text' * field.takes_any}"
    if field.kind == "text":
        return f"text of at most {counted(field.longest, 'character')}" if field.longest else "text"
    return "yes or no" if field.kind == "box" else "a signature, by hand"


def described(field: Field) -> str:
    """As an item of a list."""
    taken = _ticked(takes(field), 600) if any(map(str.isdigit, takes(field))) else takes(field)
    return f"- {_in_full(field, True)}: {taken}" + f", now {_ticked(field.preset)}" * bool(field.preset)


def mapping(filling: Filling, *, with_labels: bool = True) -> list[str]:
    def named(fields: Iterable[Field], most: int = MOST_FIELDS) -> str:
        return listed((_ticked(field.title if with_labels else field.name) for field in fields), most)

    matches, order = filling.matches, [each for field in filling.form.fields for each in (field, *field.parts)]
    lines = [
        f"- {' + '.join(map(_ticked, columns))} → {_in_full(field, with_labels)}"
        for field in order
        if (columns := matches.columns.get(field))
    ]
    empty, preset = ([field for field in filling.unfilled if bool(field.preset) is has] for has in (False, True))
    notes = [
        *[f"Left empty: {named(empty)}."] * bool(empty),
        *[f"Left as the form had them: {named(preset)}."] * bool(preset),
        *[f"Not used: {listed(map(_ticked, filling.unused), MOST_FIELDS)}."] * bool(filling.unused),
        *(
            f"{_ticked(column)} may be meant for {' or '.join(_in_full(each, with_labels) for each in fields[:4])}."
            for column, fields in matches.doubts.items()
        ),
    ]
    return ["\n".join(lines), *notes]


def rows_left_out(table: Table) -> list[str]:
    """Those of the reader's notes that bear on which rows get a form."""
    return [f"{table.name}: {note}" for note in table.notes if not note.startswith("Read ")]


def blanks(filling: Filling) -> list[str]:
    rows: dict[Field, list[int]] = {}
    for row in range(1, filling.row_count + 1):
        for field in (field for field, value in filling.values(row).items() if not value.text):
            rows.setdefault(field, []).append(row)
    titles: dict[tuple[int, ...], list[str]] = {}
    for field, found in rows.items():
        titles.setdefault(tuple(found), []).append(f'"{field.title}"')
    return [f"Blank in {numbered('row', found)}, so left empty: {listed(each, 20)}." for found, each in titles.items()]


def misfits(faults: Sequence[Fault], most: int | None = MOST_FAULTS) -> list[str]:
    rows: dict[tuple[Field, str], list[int]] = {}
    for fault in faults:
        rows.setdefault((fault.field, fault.cause), []).append(fault.row)
    lines = [f'"{field.title}" in {numbered("row", found)}: {cause}.' for (field, cause), found in rows.items()]
    rest = len(lines) - (most or len(lines))
    return lines[:most] + [f"{counted(rest, 'more value')} did not fit."] * (rest > 0)


def _in_full(field: Field, with_label: bool) -> str:
    if not with_label or spelling(label(field)) in ("", spelling(field.name)):
        return _ticked(field.name)
    return _ticked(f"{quoted(label(field), 70)[1:-1]} ({field.name})", 200)


def _ticked(name: str, longest: int = 70) -> str:
    line = " ".join(name.replace("`", "'").split())
    return f"`{line if len(line) <= longest else f'{line[:longest]}…'}`"
