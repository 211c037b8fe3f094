"""Forms in a chat: which of its files are meant, and how the copies reach its user."""

import csv
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.events import Asked
from tallyclaw.agent.stages import ToolOutput
from tallyclaw.data.files import file_named, given_files, made_files
from tallyclaw.data.outputs import handed_over, new_output
from tallyclaw.data.scope import Scope
from tallyclaw.errors import UsageError
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Computation, Result
from tallyclaw.evidence.saving import save_result
from tallyclaw.forms import accounts
from tallyclaw.forms.collecting import Collected, collected
from tallyclaw.forms.fields import SUFFIXES, Form, NoFields
from tallyclaw.forms.filling import Fault, Filling, planned
from tallyclaw.forms.opening import likeliest_form, open_form
from tallyclaw.forms.phrases import spelling
from tallyclaw.forms.rows import Columns, columns_of_result, columns_of_table, table_for
from tallyclaw.forms.values import said
from tallyclaw.models.messages import Text
from tallyclaw.quoting import quote_name
from tallyclaw.sources.finding import Source
from tallyclaw.sources.options import ReadOptions
from tallyclaw.store.events import Event, Notice
from tallyclaw.store.files import private_folder, scratch_folder, written_whole
from tallyclaw.wording import counted, listed, quoted

MOST_LOOSE_FILES = 5
"""More reach the user as one zip."""
MOST_LISTED = 120
_AS_WE_WRITE = ReadOptions(encoding="utf-8", separator=",", skip=0, header_rows=1, skip_end=0, keep_totals=True)


def list_fields(run: RunContext, name: str) -> ToolOutput:
    form = _form(run, name)
    fields, heading = form.fields[:MOST_LISTED], f"The fields of `{form.path.name}`:\n"
    more = "\nThere are more than are listed here." * (len(form.fields) > MOST_LISTED)
    full = "\n".join([heading, *map(accounts.described, fields), more]).strip()
    blind = "\n".join([heading, *(f"- {field.name}: {field.kind}" for field in fields), more]).strip()
    return ToolOutput(Text.cells(full, f"{blind}\nThe privacy setting hides their labels."))


def fill(
    run: RunContext,
    name: str,
    table: str | None,
    values: Mapping[str, str],
    chosen: Mapping[str, str],
    *,
    is_answer: bool,
) -> ToolOutput:
    """`is_answer` says that the reply goes to the user as it is, and not to a model that may leave parts out."""
    form = _form(run, name)
    columns, notes = ({}, []) if values and table is None else _rows(run, form, table or "")
    row_count = len(next(iter(columns.values()), [None]))
    columns = {column: cells for column, cells in columns.items() if spelling(column) not in map(spelling, values)}
    filling = planned(form, columns | {key: [said(text)] * row_count for key, text in values.items()}, chosen)
    files, faults = _saved(run, filling)
    mapping, misfits = accounts.mapping(filling), accounts.misfits(faults)
    warnings = [*form.warnings, *misfits, *_not_the_users(run, filling, values)]
    notes += [f"Filled {counted(row_count, 'form')}.", *accounts.blanks(filling)]
    notes += [each.replace("`", '"') for each in mapping if not is_answer]
    heading = f"Filled `{form.path.name}`{' for each row' * bool(columns)}:"
    blind = [heading, *accounts.mapping(filling, with_labels=False), "The user is told of values that did not fit."]
    told = ["Some values did not fit, as the warnings say."] * bool(faults) if is_answer else warnings
    return ToolOutput(
        Text.cells("\n\n".join([heading, *mapping, *told]), "\n\n".join(blind[: None if faults else -1])),
        shown=(
            *(Notice(text=note) for note in notes),
            *(Notice(text=warning, warning=True) for warning in warnings),
            *map(handed_over, files),
        ),
    )


def read_back(run: RunContext, names: Sequence[str], blank_name: str) -> tuple[Result, list[Event]]:
    given, blank = given_files(run), _form(run, blank_name) if blank_name else None
    kinds = SUFFIXES
    with suppress(NoFields, UsageError):
        form = blank or likeliest_form([path for path in given if path.suffix.lower() in SUFFIXES])
        blank, kinds = blank or (form if form.is_blank_template else None), (form.path.suffix.lower(),)
    sent, made = (
        [each for each in files if each.suffix.lower() in (*kinds, ".zip")] for files in (given, made_files(run))
    )
    # The one form of a chat that has made copies of it is their blank, whatever it has preset.
    paths = [file_named(run, name, (*SUFFIXES, ".zip")) for name in names] or (
        made if made and len(sent) == 1 else sent + made
    )
    found, evidence = collected(paths, blank), run.service(Evidence)
    if {*found.sources} <= {*given}:
        result = evidence.query(f"FROM {quote_name(_as_table(run, found))}", here=True)
    else:
        # A model could have typed what is in these, so they must not become a table that backs its figures.
        result = evidence.add_computed(found.table, Computation("", (), ()))
    save_result(result, path := new_output(run, "forms", ".xlsx"))
    return result, [*(Notice(text=note, warning=True) for note in found.notes), handed_over(path)]


def _form(run: RunContext, name: str) -> Form:
    if name:
        return open_form(file_named(run, name, SUFFIXES))
    return likeliest_form([path for path in given_files(run) if path.suffix.lower() in SUFFIXES])


def _rows(run: RunContext, form: Form, name: str) -> tuple[Columns, list[str]]:
    evidence = run.service(Evidence)
    if name not in evidence.catalog.by_name and name in (result.name for result in evidence.results()):
        return columns_of_result(evidence.result(name)), []
    table = evidence.catalog.table(name) if name else table_for(form, evidence.catalog)
    sources = [*map(Source.restored, run.log.records.runs.get(run.log.run_id).scope)]
    columns = columns_of_table(table, evidence.catalog, run.service(Scope).library, sources)
    return columns, [f"The rows are those of {table.name}."]


def _saved(run: RunContext, filling: Filling) -> tuple[list[Path], list[Fault]]:
    """A model may be told the names of a chat's files, so a person's name stands only inside a zip."""
    suffix = filling.form.path.suffix.lower()
    if filling.row_count <= MOST_LOOSE_FILES:
        return filling.write(lambda row: new_output(run, filling.stem(row, with_name=False), suffix))
    target = new_output(run, f"{filling.form.path.stem[:50]}-filled", ".zip")
    with scratch_folder(target.parent) as folder, written_whole(target) as draft:
        files, faults = filling.write(lambda row: folder / f"{filling.stem(row)}{suffix}")
        with ZipFile(draft, "w", ZIP_DEFLATED) as archive:
            for file in files:
                archive.write(file, file.name)
    return [target], faults


def _not_the_users(run: RunContext, filling: Filling, values: Mapping[str, str]) -> list[str]:
    """A model may complete an address from memory, or make one up."""
    records = run.log.records
    asked = [
        *(each.question for each in records.events.of_chat(run.chat_id, Asked)),
        *records.approvals.words_in(run.chat_id),
    ]
    words = spelling(" ".join(asked))
    texts = (
        values.get(key, "") for field, keys in filling.matches.columns.items() if field.kind == "text" for key in keys
    )
    foreign = [quoted(text) for text in texts if spelling(text) not in words]
    return [f"Check {listed(foreign, 10)}, which the model wrote and your messages do not have."] * bool(foreign)


def _as_table(run: RunContext, found: Collected) -> str:
    path = private_folder(new_output(run, "table", "")) / "forms.csv"
    with written_whole(path, private=True) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([found.table.column_names, *(row.values() for row in found.table.to_pylist())])
    return run.service(Scope).add(Source(str(path), options=_AS_WE_WRITE), "forms")[0].name
