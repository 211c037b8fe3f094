"""A chat as a folder with a notebook that runs from top to bottom anywhere, and the data that it read."""

import json
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tallyclaw.agent.events import Answered, Asked
from tallyclaw.data.events import FiguresChecked
from tallyclaw.errors import Conflict, NotFound, TallyclawError, UsageError
from tallyclaw.evidence.marks import marked
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Read, Result
from tallyclaw.notebooks.cells import Cell
from tallyclaw.notebooks.document import Notebook
from tallyclaw.notebooks.kernel import INSIDE, SEED
from tallyclaw.quoting import quote_name, without_embeds
from tallyclaw.store.files import write_tree
from tallyclaw.workspace.desk import Desk

NOTEBOOK = "chat.ipynb"
_INTRODUCTION = (
    "Exported from Tallyclaw, with the tables that it read in `data/`. It needs the packages in `requirements.txt`.\n\n"
    "**A model wrote this code, and here no sandbox confines it.** Read it before you run it."
)
_START = f"import tallyclaw_data\nimport tallyclaw_export\n\ntallyclaw_export.start(seed={SEED})"

Step = Asked | Answered | FiguresChecked | Result | Cell


def export_chat(desk: Desk, evidence: Evidence, folder: Path) -> None:
    steps = _steps(desk, evidence)
    cells = [each for each in steps if isinstance(each, Cell)]
    reads = [read for each in steps if isinstance(each, Result | Cell) for read in each.reads]
    for entry in desk.workspace.files.entries():
        with suppress(TallyclawError):
            (folder / entry.path).parent.mkdir(parents=True, exist_ok=True)
            desk.workspace.files.copy_out(entry.path, folder / entry.path)
    (data := folder / "data").mkdir(parents=True, exist_ok=True)
    manifest = {
        "tables": _copy_tables(reads, evidence, data),
        "queries": {given: portable for cell in cells for given, portable in cell.queries.items()},
        "time_zone": evidence.catalog.definitions.time_zone,
    }
    (data / "manifest.json").write_text(json.dumps(manifest, ensure_ascii=False, indent=1), "utf-8")
    for name in {name for cell in cells for name in cell.skills}:
        try:
            write_tree(data / "skills" / name, desk.skill_files(name))
        except (NotFound, UsageError) as error:
            raise UsageError(f"A cell of this chat needs a skill, so bring it back first. {error}") from error
    for module in ("tallyclaw_data.py", "tallyclaw_export.py"):
        shutil.copyfile(INSIDE / module, folder / module)
    pinned = [each for each in cells[-1].environment if not each.startswith("python=")] if cells else []
    (folder / "requirements.txt").write_text("\n".join(["duckdb", *(pinned or ["pandas", "pyarrow"]), ""]), "utf-8")
    (folder / NOTEBOOK).write_text(_notebook(desk.chat.title, steps).text(), "utf-8")


def _steps(desk: Desk, evidence: Evidence) -> list[Step]:
    records, results = desk.records, {each.id: each for each in evidence.results() if each.language == "sql"}
    spoken = records.events.entries_of_chat(desk.chat_id, Asked, FiguresChecked, Answered)
    timed: list[tuple[float, Any]] = [
        *((each.at, event) for each in spoken if (event := each.as_one_of(Asked, FiguresChecked, Answered))),
        *((row.created_at, results[row.id]) for row in records.results.of_chat(desk.chat_id) if row.id in results),
        *((at, Cell.model_validate_json(record)) for at, record in records.cells.of_chat(desk.chat_id)),
    ]
    return [step for _, step in sorted(timed, key=lambda each: each[0])]


def _copy_tables(reads: Sequence[Read], evidence: Evidence, data: Path) -> dict[str, str]:
    files: dict[str, str] = {}
    for read in dict.fromkeys(reads):
        table = evidence.catalog.by_name.get(read.name)
        if read.kind == "source" and (table is None or (not table.live and table.fingerprint != read.fingerprint)):
            raise Conflict(f"{read.name} has changed or gone since this chat read it, so the figures would differ.")
        if read.name in files:
            continue
        files[read.name] = name = f"{read.name[:60]}-{len(files) + 1}.parquet"
        if read.kind == "result":
            shutil.copyfile(evidence.result(read.fingerprint).path, data / name)
            continue
        everything = evidence.translated(f"SELECT * FROM {quote_name(read.name)}")
        if evidence.write(everything, data / name, finds_traps=False)["truncated"]:
            raise UsageError(f"{read.name} has more rows than an export may hold (the setting query.max_rows).")
    return files


def _notebook(title: str, steps: Sequence[Step]) -> Notebook:
    notebook, figures, kernel = Notebook(), FiguresChecked(figures=()), None
    notebook.insert(f"# {_inert(title)}\n\n{_INTRODUCTION}", "markdown")
    notebook.insert(_START)
    for step in steps:
        match step:
            case Asked():
                notebook.insert(f"## {_inert(' '.join(step.question.split()))}", "markdown")
            case FiguresChecked():
                figures = step
            case Answered():
                notebook.insert(_inert(marked(step.text, figures.figures)), "markdown")
            case Result():
                notebook.insert(f"tallyclaw_data.sql({_literal(step.duckdb_code)})  # {step.name}")
            case Cell():
                if kernel not in (None, step.kernel):
                    notebook.insert(f"# Python started anew here.\n%reset -f\n{_START}")
                kernel = step.kernel
                for code in step.what_ran():
                    number = notebook.insert(code)
                    if not step.failed:
                        notebook.show(number, step)
    return notebook


def _literal(sql: str) -> str:
    is_plain = all(char.isprintable() or char == "\n" for char in sql) and not re.search(r'"""|\\', sql)
    return f'"""\n{sql.strip()}\n"""' if is_plain else repr(sql)


def _inert(markdown: str) -> str:
    """Jupyter would read what stands between two dollar signs as mathematics."""
    return without_embeds(markdown, also=r"\$")
