import json
import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from wire import call, query

from tallyclaw.evidence.passages import Passage
from tallyclaw.findings.estimates import difference_of, slope_of
from tallyclaw.findings.ledger import Hypothesis, Ledger
from tallyclaw.findings.readiness import readiness_of
from tallyclaw.findings.validation import validate
from tallyclaw.sources.finding import parse_source

BY_BOROUGH = query("SELECT borough, sum(fare) AS fare FROM rides GROUP BY 1 ORDER BY 2 DESC")
BY_ARM = "SELECT arm, avg(recovered) AS rate FROM trial GROUP BY 1"


def trial(seed, *, reversal=False, leak=None, duplicates=0):
    """The new treatment helps. With `reversal` it is given mostly to severe cases, and so looks worse."""
    draw, rows = random.Random(seed), []
    for number in range(1500):
        is_severe = draw.random() < 0.5
        is_new = draw.random() < ((0.85 if is_severe else 0.15) if reversal else 0.5)
        recovered = draw.random() < (0.3 if is_severe else 0.75) + 0.15 * is_new
        other = {
            None: round(draw.gauss(5 + recovered, 2), 2),
            "amount": round(draw.uniform(10, 20) if recovered else draw.uniform(0, 9.9), 2),
            "label": draw.choice(["home", "work"]) if recovered else "ward",
            "blank": f"note {number}" * recovered,
        }[leak]
        cells = (
            number,
            "new" if is_new else "old",
            "severe" if is_severe else "mild",
            draw.choice("ABCD"),
            other,
            int(recovered),
        )
        rows.append(",".join(map(str, cells)))
    return "\n".join(["id,arm,severity,site,other,recovered", *rows, *draw.sample(rows, duplicates)])


@pytest.fixture
def verdicts(app, write):
    def verdicts(table, sql=BY_ARM, target="recovered"):
        scope = [parse_source(write("trial.csv", table))]
        evidence = app.evidence(app.catalog(scope), app.open_chat(None, "Trial", scope).id)
        checks = validate(Passage(result_ids=(evidence.query(sql).id,)), evidence, target=target)
        return {each.name: each.verdict for each in checks}

    return verdicts


@pytest.mark.parametrize("seed", range(3))
def test_each_planted_fault_is_found_and_a_clean_table_has_no_blocker(seed, verdicts):
    plants = [
        ({}, []),
        ({"reversal": True}, ["segments"]),
        ({"leak": ("amount", "label", "blank")[seed]}, ["leakage"]),
        ({"duplicates": 60}, ["duplicates"]),
    ]
    for plant, expected in plants:
        found = verdicts(trial(seed, **plant))
        assert [name for name, verdict in found.items() if verdict == "blocker"] == expected, plant
        assert "not_run" not in found.values()


def test_a_correlation_that_reverses_within_groups(verdicts):
    draw = random.Random(0)
    rows = [
        f"{'abc'[at % 3]},{at % 3 * 5 + (own := draw.gauss(0, 1)):.3f},{at % 3 * 5 - own + draw.gauss(0, 1):.3f}"
        for at in range(300)
    ]
    assert verdicts("\n".join(["kind,x,y", *rows]), "SELECT corr(x, y) AS r FROM trial", None)["segments"] == "blocker"


def test_chance_outliers_and_few_rows_are_warned_of(verdicts):
    draw = random.Random(1)
    rows = [f"{at},{'ab'[at % 2]},{draw.gauss(10, 1) + 900 * (at == 0):.2f}" for at in range(40)]
    found = verdicts("\n".join(["id,arm,recovered", *rows]), target=None)
    assert [found[name] for name in ("sample size", "interval", "outliers", "many comparisons")] == ["warning"] * 4


def test_rows_that_must_repeat_are_no_fault_and_what_cannot_be_checked_says_so(verdicts):
    table = "\n".join(["arm,recovered", *(f"{'ab'[at % 2]},{int(at % 3 == 0)}" for at in range(200))])
    found = verdicts(table, "SELECT arm, stddev(recovered) AS spread FROM trial GROUP BY 1", None)
    assert [(name.partition(",")[0], verdict) for name, verdict in found.items()] == [
        ("second route", "not_run"),
        ("duplicates", "passed"),
    ]


@given(st.integers(0, 10**6), st.integers(4, 60))
def test_estimates_agree_with_scipy(seed, count):
    values, along = np.random.default_rng(seed).normal(size=(2, count * 2))
    is_first = np.arange(count * 2) < count - 1
    ours, theirs = (
        difference_of(values, is_first * 1.0),
        stats.ttest_ind(values[is_first], values[~is_first], equal_var=False),
    )
    assert math.isclose(ours.p, theirs.pvalue, abs_tol=1e-4)
    assert ours.interval == pytest.approx(tuple(theirs.confidence_interval()), abs=1e-3)
    assert math.isclose(slope_of(values, along).p, stats.linregress(along, values).pvalue, abs_tol=1e-4)


@pytest.mark.slow
def test_readiness_comes_from_checks_that_ran(app, write, cli):
    catalog = app.catalog([parse_source(write("trial.csv", trial(0, leak="amount")))])

    def verdict(purpose, target=None):
        found = readiness_of(catalog.tables[0], purpose, target, catalog)
        return found.verdict, [each.name for each in found.checks if each.verdict != "passed"]

    assert verdict("querying") == ("ready", [])
    assert verdict("dashboard") == ("ready_with_caveats", ["time coverage"])
    assert verdict("modelling") == ("blocked", ["time coverage", "target", "leakage"])
    assert verdict("modelling", "recovered") == ("blocked", ["time coverage", "leakage"])
    done = cli("validate", "trial.csv", "--query", BY_ARM, "--target", "recovered", "--json")
    assert done.returncode == 3 and "other" in json.loads(done.stdout)["checks"][-1]["detail"]


def test_a_finding_needs_results_that_exist_and_figures_that_they_hold(use):
    def record(claim, *results):
        return call("finding_record", claim=claim, results=results)

    replies = use(
        BY_BOROUGH,
        record("The total is 9,999,999.", "result_7"),
        record("The total is 9,999,999.", "result_1"),
        query("SELECT 9999999 AS total"),
        record("The total is 9,999,999.", "result_2"),
        record("Bronx has a fare of 54.50.", "result_1"),
        call("ledger_read"),
    )
    assert 'no result "result_7"' in replies[1] and "Refused" in replies[2] and "no evidence" in replies[4]
    assert "another row" in replies[5] and replies[6] == "The ledger is empty."


def test_nothing_is_overwritten_and_a_finding_goes_stale(use, rides):
    replies = use(
        call("hypothesis_add", text="Queens earns least."),
        call("hypothesis_update", name="H1", state="confirmed"),
        BY_BOROUGH,
        call("finding_record", claim="Queens has a fare of 54.50.", results=["result_1"]),
        call("finding_record", claim="Bronx has the lowest fare, 11.25.", results=["result_1"], replaces="F1"),
        call("hypothesis_update", name="H1", state="rejected", finding="F2"),
        call("finding_validate", finding="F2"),
        call("ledger_read"),
    )
    assert "only by a finding" in replies[1] and "second route: passed" in replies[6]
    assert "F1" not in replies[7] and "F2 (result_1, info, validated)" in replies[7]
    assert [each.state for each in Ledger(use.app.records, "chat").all(Hypothesis)] == ["open", "rejected"]
    rides.write_text(rides.read_text().replace("11.25", "99"))
    ledger, again = use(call("ledger_read"), call("finding_validate", finding="F2"))
    assert "STALE" in ledger and "is stale" in again
