"""Named datasets, the team's definitions, relevance, profiles and differences."""

import json
import sqlite3
from contextlib import closing
from datetime import date, timedelta

import pytest
from wire import call, query, say

from tallyclaw.app import App
from tallyclaw.data.differences import compare
from tallyclaw.data.remarks import remarks_on
from tallyclaw.errors import UsageError
from tallyclaw.query.findings import examine
from tallyclaw.query.links import found_links
from tallyclaw.settings import load_settings
from tallyclaw.sources.finding import parse_source
from tallyclaw.store.migrations import MIGRATIONS

SALES = (
    "day,at,region,revenue,profit\n2025-03-30,2025-03-30T23:30:00Z,N,100,10\n2025-04-05,2025-04-05T10:00:00Z,N,300,90\n"
)
METRICS = """
fiscal_year_start: April
week_start: Sunday
time_zone: Europe/Zurich
metrics:
  margin: {formula: profit / revenue, description: Before tax, aliases: [profitability]}
  cost: revenue - profit
  cost_share: cost / revenue
"""


@pytest.mark.slow
def test_a_name_stands_for_its_source_with_its_notes(wire, cli, write):
    write("raw export.csv", "day;net\n03/04/2025;5\n")
    write("about.md", "# Sales\n\nReturns are booked in the month after the sale.\n")
    described = ["--description", "One row per sale", "--note", "net=After discounts", "--docs", "about.md"]
    assert cli("catalog", "add", "sales", "raw export.csv", "--dates", "dmy", *described).returncode == 0
    assert 'no column "nett"' in cli("catalog", "add", "sales", "--note", "nett=x").stderr
    wire.script(call("document_search", words="returns"), query("SELECT max(day) AS day FROM sales"), say("In April."))
    assert json.loads(cli("ask", "When?", "--json").stdout)["results"][0]["rows"] == [["2025-04-03"]]
    for told in ("One row per sale", "[After discounts]", "booked in the month after"):
        assert told in json.dumps(wire.bodies[1])
    shown = json.loads(cli("catalog", "show", "sales", "--json").stdout)
    assert shown["tables"][0]["columns"][1] == {"name": "net", "type": "BIGINT", "note": "After discounts"}
    cli("catalog", "remove", "sales")
    assert json.loads(cli("catalog", "--json").stdout) == {"datasets": []}


@pytest.mark.parametrize(
    ("asked", "rows", "cited"),
    [
        ("SELECT region, margin FROM sales GROUP BY 1", [("N", 0.25)], "margin = profit / revenue"),
        ("SELECT revenue, margin FROM sales WHERE margin > 0.2", [(300, 0.3)], "margin ="),
        ("SELECT sum(profit) / nullif(sum(s.revenue), 0) AS m FROM sales s", [(0.25,)], "margin ="),
        ("SELECT cost_share FROM sales", [(0.75,)], "cost_share = (revenue - profit) / revenue"),
        ("SELECT fiscal_year(day), fiscal_quarter(day) FROM sales", [(2025, 4), (2026, 1)], "starts in April"),
        ("SELECT DISTINCT date_trunc('week', day)::DATE FROM sales", [(date(2025, 3, 30),)], "start on Sunday"),
        ("SELECT avg(cost) AS cost FROM sales GROUP BY region HAVING cost < 200", [(150,)], "revenue - profit"),
        ("SELECT cost + 1 FROM (SELECT max(cost) AS cost FROM sales)", [(211,)], "revenue - profit"),
        ('SELECT min("at")::DATE FROM sales', [(date(2025, 3, 31),)], "Europe/Zurich"),
    ],
)
def test_a_query_uses_the_definitions_and_cites_them(asked, rows, cited, sql, write):
    write("metrics.yaml", METRICS)
    result = sql(asked, write("sales.csv", SALES))
    assert (result.rows(), cited in " ".join(result.definitions)) == (rows, True)


@pytest.mark.slow
def test_an_answer_by_a_definition_is_checked_and_cites_it(wire, cli, write):
    write("home/metrics.yaml", "- margin = profit / revenue")
    wire.script(query("SELECT margin FROM sales"), say("The margin is 25%."))
    answered = cli("ask", "What is our margin?", write("data/sales.csv", SALES))
    assert "margin = profit / revenue" in wire.bodies[0]["messages"][0]["content"]
    for shown in ("25% ✓", "Uses margin = profit / revenue (metrics.yaml)", "SUM(profit) / SUM(revenue)"):
        assert shown in answered.stdout


@pytest.mark.parametrize(
    "content", ["a: [", "time_zone: Mars/Base", "margin: SELECT 1", "margin: a +", "week_start: 9"]
)
def test_a_definition_that_cannot_be_used_is_named(content, sql, write):
    write("metrics.yaml", content)
    assert "metrics.yaml cannot be used" in sql("FROM sales", write("sales.csv", SALES)).warnings[0]


def test_of_hundreds_of_tables_and_columns_the_relevant_ones_reach_the_prompt(wire, ask, tmp_path):
    wide = ", ".join(f"sensor_{at} INT" for at in range(400))
    with closing(sqlite3.connect(path := tmp_path / "erp.db")) as database:
        database.executescript("".join(f"CREATE TABLE log_{at} (id INT, note TEXT);" for at in range(110)))
        database.execute(f"CREATE TABLE warehouse_shipments ({wide}, freight_cost INT)")
    wire.script(say("Unknown."))
    ask("What did freight cost for shipments?", path)
    prompt = wire.bodies[0]["messages"][0]["content"]
    assert ("freight_cost" in prompt, "log_7" in prompt, "sensor_399" in prompt) == (True, False, False)


def test_joins_are_found_from_the_values(app, write):
    zones = write("zones.csv", "LocationID,zone\n" + "".join(f"{at},z{at}\n" for at in [*range(1, 40), 7]))
    trips = write("trips.csv", "id,PULocationID,passengers,DOLocationID\n1,3,1,900\n2,7,2,901\n3,7,1,902\n")
    catalog = app.catalog([parse_source(trips), parse_source(zones)])
    [link] = found_links(catalog, catalog.tables)
    assert str(link).startswith("trips.PULocationID refers to zones.LocationID (1 of its keys")


def test_old_imports_are_evicted_and_results_are_not(write, tmp_path):
    with App(load_settings(imports={"max_size": 1})) as app:
        first = app.sql("FROM a", [parse_source(write("a.csv", "n\n1\n"))])
        both = app.sql("FROM b, c", [parse_source(write(f"{name}.csv", f"{name}\n2\n")) for name in "bc"])
        assert len([*(tmp_path / "home/datasets").iterdir()]) == 2
        assert (first.rows(), both.rows()) == ([(1,)], [(2, 2)])
        assert app.sql("FROM a", [parse_source(tmp_path / "a.csv")]).rows() == [(1,)]


def test_a_home_with_only_the_first_schema_opens_whole(tmp_path, rides):
    (tmp_path / "home").mkdir()
    with closing(sqlite3.connect(tmp_path / "home/tallyclaw.db")) as database, database:
        database.executescript(
            f"{MIGRATIONS[0]} PRAGMA user_version = 1; INSERT INTO principals VALUES ('owner', 'owner')"
        )
        scope = json.dumps([{"location": str(rides), "name": None}])
        database.execute("INSERT INTO chats VALUES ('old', 'owner', 'Fares', ?, 0)", [scope])
    with App(load_settings()) as app:
        assert app.sql("SELECT count(*) FROM rides", app.scope_of("old"), "old").rows() == [(6,)]


def test_a_profile_says_what_looks_wrong(app, write):
    days = [date(2025, 1, 1) + timedelta(at) for at in range(60) if not 20 <= at < 27]
    cities = ["Lausanne", "Bern"] * 25 + ["bern", "Lausane", "Bern"]
    lines = [
        f"{at},{day},{cities[at]},{at % 7 + 1},{(at % 7 + 1) * 2},{9000 if at == 5 else at % 5}\n"
        for at, day in enumerate(days)
    ]

    def remarks(*more):
        catalog = app.catalog([parse_source(write("a.csv", "".join(["id,day,city,units,cost,fee\n", *lines, *more])))])
        [table] = catalog.tables
        return remarks_on(table, examine(catalog.engine, table, table.columns))

    assert remarks() == [
        "Candidate keys: id; day.",
        "Gaps in day: nothing between 2025-01-20 and 2025-01-28.",
        'Near-duplicate spellings in city: "Bern" and "bern"; "Lausanne" and "Lausane".',
        "Outliers in fee: 1, such as 9,000.",
        "Correlated: units and cost (+1.00).",
    ]
    assert remarks(lines[0])[0] == "Duplicates: 1 row the same as an earlier one."


def test_two_versions_are_compared_by_key(cli, write):
    write("a.csv", "sku,price,note,old\nx,1,hi,0\ny,2,,0\nz,3,,0\n")
    write("b.csv", "price,sku,note\n1.00,x,hi\n2.5,y,new\n4,w,\n")
    found = json.loads(cli("diff", "a.csv", "b.csv", "--json").stdout)
    assert [found[name] for name in ("key", "added", "gone", "changed", "columns_gone")] == [["sku"], 1, 1, 1, ["old"]]
    assert found["result"]["rows"][1:3] == [
        ["changed", "y", "note", None, "new"],
        ["changed", "y", "price", "2", "2.50"],
    ]


def test_with_no_key_whole_rows_are_compared(app, write):
    catalog = app.catalog(
        [parse_source(write(f"{name}.csv", "city,n\n" + "x,1\n" * copies)) for name, copies in (("a", 2), ("b", 5))]
    )
    found = compare(app.evidence(catalog), *catalog.tables)
    assert (found.key, found.added, found.gone) == ((), 3, 0)
    with pytest.raises(UsageError, match="city is no key"):
        compare(app.evidence(catalog), *catalog.tables, ["city"])
