"""Tallyclaw, PandasAI, smolagents and a single prompt, on the same model and the same questions.

python benchmarks/peers/compare.py databench/questions.jsonl spider/questions.jsonl --model local --out attempts.jsonl

Half of a suite's tables are for tuning, and the rest are held out. An attempt that is in `--out` is not made again.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
from dataclasses import asdict
from itertools import groupby, product
from pathlib import Path
from typing import Any

from contestants import CONTESTANTS, Contest
from endpoint import Endpoint

from tallyclaw.app import App
from tallyclaw.evals.suites import Case, load_suite
from tallyclaw.settings import load_settings

VERDICTS = ("right", "wrong", "declined")


def drawn(suite: Path, *, is_for_tuning: bool, most: int | None) -> list[Case]:
    """A larger sample holds every smaller one. A table's questions follow each other, as a user's would."""
    cases = load_suite(suite)
    tables = sorted({case.sources for case in cases})
    for_tuning = random.Random(0).sample(tables, len(tables) // 2)
    wanted = [case for case in cases if (case.sources in for_tuning) == is_for_tuning]
    random.Random(0).shuffle(wanted)
    return sorted(wanted[:most], key=lambda case: case.sources)


def report(attempts: list[dict[str, Any]]) -> None:
    print("| Suite | Contestant | Right | Wrong | Declined | Mean time | Tokens written |\n" + "|---" * 7 + "|")
    for (suite, contestant), group in groupby(attempts, lambda each: (each["suite"], each["contestant"])):
        own = list(group)
        right, wrong, declined = (sum(each["verdict"] == verdict for each in own) for verdict in VERDICTS)
        seconds, tokens = (statistics.fmean(each[name] for each in own) for name in ("seconds", "tokens"))
        counts = f"{right} ({right / len(own):.0%}) | {wrong} | {declined}"
        print(f"| {suite} | {contestant} | {counts} | {seconds:.1f} s | {tokens:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="+", type=Path)
    parser.add_argument("--model", default="local")
    parser.add_argument("--sample", type=int, help="questions of each suite; by default all")
    parser.add_argument("--tuning", action="store_true", help="ask about the tables that are for tuning")
    parser.add_argument("--only", nargs="+", choices=CONTESTANTS, default=[*CONTESTANTS])
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()

    given.out.touch()
    made = [json.loads(line) for line in given.out.read_text(encoding="utf-8").splitlines()]
    known = {(each["model"], each["suite"], each["contestant"], each["id"]): each for each in made}
    attempts = []
    with tempfile.TemporaryDirectory() as home, App(load_settings(home=Path(home), model=given.model)) as app:
        app.use(app.settings.for_a_trial())
        contest = Contest(app, Endpoint(app.settings))
        for suite, contestant in product(given.suites, given.only):
            name = suite.resolve().parent.name
            for case in drawn(suite, is_for_tuning=given.tuning, most=given.sample):
                if (key := (given.model, name, contestant, case.id)) not in known:
                    about = dict(zip(("model", "suite", "contestant", "id"), key, strict=True))
                    known[key] = about | asdict(contest.attempt(contestant, case, suite))
                    with given.out.open("a", encoding="utf-8") as out:
                        print(json.dumps(known[key]), file=out)
                    print(name, contestant, case.id, known[key]["verdict"], file=sys.stderr)
                attempts.append(known[key])
    report(attempts)


if __name__ == "__main__":
    main()
