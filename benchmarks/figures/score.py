"""Scores the figure check on labelled cases: `python benchmarks/figures/score.py CASES.jsonl [TABLES_FOLDER]`.

A case is `{source, question, sql, answer, true, false}`. Without a folder, its source is one of the demo's tables.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tallyclaw.app import App
from tallyclaw.evidence.figures.figure import Status
from tallyclaw.evidence.record import Evidence
from tallyclaw.settings import load_settings
from tallyclaw.sources.finding import parse_source


def score(cases: Path, tables: Path, home: Path) -> tuple[Counter[str], list[str]]:
    """The counts, and a line for each figure that got the wrong status."""
    app = App(load_settings(home=home))
    counts: Counter[str] = Counter()
    misses = []
    for case in map(json.loads, cases.read_text(encoding="utf-8").splitlines()):
        catalog = app.catalog([parse_source(tables / case["source"])])
        evidence = Evidence(catalog, app.records, app.records.chats.save(None, "", []).id)
        for sql in [case["sql"]] if isinstance(case["sql"], str) else case["sql"] or []:
            evidence.query(sql)
        figures = evidence.check(case["answer"], [case["question"]])
        counts["cases"] += 1
        for label in ("true", "false"):
            for text in case[label]:
                found = [figure for figure in figures if figure.text.lstrip("-−") == text.lstrip("-−")]
                if label == "true":
                    is_right = all(figure.status is not Status.UNVERIFIED for figure in found) and bool(found)
                else:
                    is_right = not any(figure.status.is_ticked for figure in found)
                counts[label] += 1
                counts[f"{label} right"] += is_right
                if not is_right:
                    why = "; ".join(figure.reason or figure.status for figure in found) or "not found"
                    misses.append(f"{label} {text} ({why}) in {case['answer']!r}")
    return counts, misses


def main(cases: str, tables: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if tables is None:
            from tallyclaw.demo.scenarios import SCENARIOS

            for scenario in SCENARIOS.values():
                scenario.write(Path(folder))
        counts, misses = score(Path(cases), Path(tables or folder), Path(folder) / "home")
    print(*misses, sep="\n")
    print(
        f"{counts['cases']} cases: {counts['true right']} of {counts['true']} true figures pass, "
        f"{counts['false'] - counts['false right']} of {counts['false']} false figures are ticked"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
