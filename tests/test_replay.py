import csv
import json
from collections import Counter
from decimal import Decimal

import pytest
from conftest import RIDES
from hypothesis import given
from hypothesis import strategies as st
from wire import python, query

from tallyclaw.evidence.figures.figure import Format
from tallyclaw.evidence.figures.prose import Prose
from tallyclaw.evidence.passages import spelled
from tallyclaw.replays import original_of, replayed
from tallyclaw.reports.overview import overview_of
from tallyclaw.sources.finding import parse_source

BY_BOROUGH = query("SELECT borough, sum(fare) AS fare FROM rides GROUP BY 1 ORDER BY 2 DESC")


@pytest.fixture
def again(use, write, wire):
    """Replays the last answer on rides with some text replaced."""

    def again(old="", new=""):
        asked, given = len(wire.requests), [parse_source(write("april.csv", RIDES.replace(old, new)))]
        with replayed(use.app, original_of(use.app, use.outcome.run.id), given, lambda _: None) as found:
            assert len(wire.requests) == asked
        assert len(use.app.records.chats.recent(9)) == 1
        return found.replayed

    return again


def test_an_answer_is_filled_in_again_as_it_was_written(use, again):
    share = query("SELECT borough, fare, fare / sum(fare) OVER () AS share FROM result_1")
    use(BY_BOROUGH, share, answer="Queens has a fare of $54.50, a share of 4.4%. Bronx has 11.25, which is 43.25 less.")
    assert again().status == "same"
    found = again("30.5", "3000.5")
    assert (
        found.passages[0].text
        == "Queens has a fare of $3024.50, a share of 71.9%. Bronx has 11.25, which is 3013.25 less."
    )
    assert next((each.label, each.before, each.after) for each in found.figures) == (
        "fare for Queens",
        54.5,
        3024.5,
    )


@pytest.mark.parametrize(
    ("answer", "old", "new", "doubt"),
    [
        ("Manhattan has the highest fare, 1,168.25.", "900.0", "800", None),
        ("Manhattan has the highest fare, 1,168.25.", "11.25", "70", None),
        ("Manhattan has the highest fare, 1,168.25.", "30.5", "5000", 'check "highest"'),
        ("Manhattan earns the most.", "30.5", "5000", 'check "most"'),
        ("Queens has 54.50, more than Bronx with 11.25.", "11.25", "70", "the other way round"),
        ("Queens has 54.50, more than Bronx with 11.25.", "11.25", "12", None),
        ("Queens is ahead of Bronx.", "11.25", "70", "order of the rows"),
        ("Here is the fare by borough.", "11.25", "70", None),
        ("The table shows that it is Bronx.", "11.25", "70", "order of the rows"),
        ("Yes.", "11.25", "70", "order of the rows"),
        ("Bronx has a fare of 11.25.", "Bronx", "Queens", "Bronx is no longer in the result"),
        ("Queens has over 54.", "30.5", "30.9", '"over" was a judgement'),
        ("Manhattan has the majority, with 1,168.25.", "900.0", "800", '"majority" was a judgement'),
    ],
)
def test_wording_is_kept_in_silence_only_if_it_still_holds(answer, old, new, doubt, use, again):
    use(BY_BOROUGH, answer=answer)
    found = again(old, new)
    assert found.status == "changed"
    assert [doubt in each for each in found.doubts] == [True] * bool(doubt)


def test_a_figure_that_grows_past_a_thousand_is_grouped_as_its_neighbours_are(use, again):
    use(BY_BOROUGH, answer="Manhattan has 1,168.25, and Queens has 54.50.")
    assert again("30.5", "3000.5").passages[0].text == "Manhattan has 1,168.25, and Queens has 3,024.50."


def test_a_rise_that_has_become_a_fall_and_a_leader_that_is_another(use, again):
    months = query("SELECT monthname(day) AS month, sum(fare) AS fare FROM rides GROUP BY 1")
    use(months, answer="Fares rose by 1,102.50, from 65.75 in January to 1,168.25 in February.")
    assert "changed its sign" in again("30.5", "5000").doubts[0]
    use(
        query("SELECT borough, max(tip) AS tip FROM rides GROUP BY 1 ORDER BY 2 DESC LIMIT 1"),
        answer="Queens has the highest tip, 6.10.",
    )
    found = again("2.4", "9")
    assert "which now has Manhattan" in found.doubts[0] and found.passages[0].unverified
    assert (found.figures[0].label, found.figures[0].after) == ("tip for Queens, now Manhattan", 9)


def test_a_renamed_column_is_named(use, again):
    use(BY_BOROUGH, answer="Queens has 54.50.")
    found = again(",fare,", ",fare_usd,")
    assert found.status == "not_reproducible"
    assert found.faults == ('rides no longer has the column "fare". It may have been renamed: new are "fare_usd".',)


@pytest.mark.slow
def test_python_is_run_again_with_the_cells_before_it(use, again):
    load = python("import tallyclaw_data, random, time\nfares = tallyclaw_data.result('result_1').fare")
    use(BY_BOROUGH, load, python("print('Spread', fares.std() + random.random())"), answer="The spread is 656.71.")
    assert [figure.status for figure in use.outcome.figures] == ["computed"]
    assert again().status == "same"
    assert float(again("900.0", "800").figures[0].after) == pytest.approx(599.01, abs=0.01)
    use(python("print('Luck', fares.sum() * (time.time() % 1))"), answer="It is luck.")
    assert "other figures" in again().faults[0]


@pytest.mark.slow
def test_a_colleague_replays_an_exported_report_on_another_file(cli, demo_tables, tmp_path, monkeypatch, wire):
    [sales] = demo_tables["sales"]
    report = json.loads(cli("report", sales, "--out", "sales.html", "--json").stdout)["report_id"]
    same = cli("replay", report, "--json")
    assert (same.returncode, json.loads(same.stdout)["changes"]) == (0, [])
    lines = sales.read_text().splitlines()
    (tmp_path / "april.csv").write_text("\n".join([lines[0], *lines[1::3]]))
    monkeypatch.setenv("TALLYCLAW_HOME", str(tmp_path / "colleague"))
    assert json.loads(cli("replay", "sales.html", "--json").stdout)["status"] == "not_reproducible"
    done = cli("replay", "sales.html", "april.csv", "--out", "april.md", "--json")
    after = {each["label"]: each["after"] for each in json.loads(done.stdout)["figures"]}
    rows, revenue = [*csv.DictReader((tmp_path / "april.csv").read_text().splitlines())], Counter()
    for row in rows:
        revenue.update({label: Decimal(row["revenue"]) for label in row.values()})
    totals = {
        label.split(" for ")[1].split(", now ")[-1]: value
        for label, value in after.items()
        if label.startswith("Total revenue for")
    }
    assert done.returncode == 3 and after["Rows"] == len(rows) == 200 and len(totals) == 2
    assert totals == {label: float(revenue[label]) for label in totals}
    assert "has 200 [q1] rows" in (tmp_path / "april.md").read_text() and not wire.requests


def test_what_code_said_of_rows_that_are_gone_is_left_out(app, rides, write):
    studio = app.studio(app.open_chat(None, "Rides", [parse_source(rides)]).id)
    report = studio.save(overview_of(studio.evidence()))
    with replayed(
        app, original_of(app, report.report_id), [parse_source(write("b.csv", RIDES.replace("900.0", "260")))], print
    ) as found:
        after = found.report()
    assert "far above the rest" in report.quality.text and "of fare far above" not in after.quality.text
    assert not any(each.unverified for each in after.passages)
    assert all(
        each.text[figure.start : figure.end] == figure.text for each in after.passages for figure in each.figures
    )


@given(st.decimals(-(10**9), 10**9, places=4), st.integers(0, 2), st.sampled_from([(".", ","), (",", "."), (".", "")]))
def test_a_figure_that_is_filled_in_reads_back_as_its_value(value, places, marks):
    sentence = ("der Wert ist {}" if marks[0] == "," else "the value is {}").format(
        spelled(value, Format(places, 0, *marks))
    )
    [numeral] = Prose(sentence, "").numerals
    assert abs(numeral.value - value) <= Decimal(1).scaleb(-places) / 2
