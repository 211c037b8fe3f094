"""A replay in a terminal."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tallyclaw.app import App
from tallyclaw.cleaning.saving import Files
from tallyclaw.cli import screen
from tallyclaw.cli.exports import refuse_a_source
from tallyclaw.cli.reporting import show_passages
from tallyclaw.cli.steps import Steps
from tallyclaw.evidence.cells import json_cell, show_cell
from tallyclaw.replay.running import Comparison, Replayed
from tallyclaw.replays import original_of, replayed
from tallyclaw.reports.studio import check_report_path
from tallyclaw.sources.finding import Source

EXIT_CODES = {"same": 0, "changed": 3, "not_reproducible": 4}


def run_replay(app: App, named: str, given: Sequence[Source], out: Path | None, *, as_json: bool) -> int:
    original, steps = original_of(app, named), Steps()
    if out:
        check_report_path(out)
        refuse_a_source(out, [*given, *original.scope])
    with steps.shown(), replayed(app, original, given, steps) as again:
        if is_saved := out and not again.replayed.faults:
            studio = app.studio(again.chat_id)
            studio.export(studio.save(again.report().renamed()), out)
    found = again.replayed
    if as_json:
        screen.print_json(_as_json(found))
    else:
        _show(found, is_an_answer=original.report is None)
    for text in (*_uncleaned(original.scope, given), *found.doubts, *found.faults):
        screen.warn(text)
    if is_saved:
        screen.note(f"Saved {out}.")
    return EXIT_CODES[found.status]


def _uncleaned(old: Sequence[Source], given: Sequence[Source]) -> Iterator[str]:
    """`tallyclaw clean` leaves a recipe beside each file that it writes."""
    if recipe := next(filter(None, map(_recipe_beside, old)), None):
        for path in (Path(each.location) for each in given if not _recipe_beside(each)):
            if path.is_file():
                command = shlex.join(["tallyclaw", "clean", str(path), "--recipe", str(recipe), "--out", "FILE"])
                yield f"The original read a cleaned file. If {path.name} is not cleaned yet, first run: {command}"


def _recipe_beside(source: Source) -> Path | None:
    if source.is_live or not (path := Path(source.location)).is_file():
        return None
    return recipe if (recipe := Files.beside(path).recipe).is_file() else None


def _as_json(found: Replayed) -> dict[str, Any]:
    def described(each: Comparison) -> dict[str, Any]:
        before, after = (
            int(value) if value is not None and value % 1 == 0 else json_cell(value)
            for value in (each.before, each.after)
        )
        return {"label": each.label, "before": before, "after": after}

    return {
        "status": found.status,
        "changes": [described(each) for each in found.figures if each.is_changed],
        "figures": [*map(described, found.figures)],
        "warnings": found.doubts,
        "faults": found.faults,
    }


def _show(found: Replayed, *, is_an_answer: bool) -> None:
    if is_an_answer and not found.faults:
        show_passages(*found.passages)
    lines = [(show_cell(each.before), show_cell(each.after) or "gone", each) for each in found.figures]
    left, right = (max((len(str(line[at])) for line in lines), default=0) for at in (0, 1))
    for before, after, each in lines:
        text = f"{before:>{left}} {'→' if each.is_changed else '='} {after:>{right}}  {each.label}"
        screen.out().print(screen.plain(screen.spelled(text), "" if each.is_changed else "dim"), soft_wrap=True)
    screen.out().print(screen.plain(f"{found.status.replace('_', ' ').capitalize()}.", "bold"))
