"""Databases and Spark. Those marked `server` start the real program."""

import asyncio
import json
import sqlite3
from contextlib import ExitStack, closing, suppress
from decimal import Decimal
from functools import cache

import duckdb
import pytest
import servers
from conftest import RIDES
from hypothesis import given
from hypothesis import strategies as st
from served import Process
from wire import query, say

from tallyclaw.addresses import without_secrets
from tallyclaw.app import App
from tallyclaw.data.differences import compare
from tallyclaw.errors import QueryError, SourceError
from tallyclaw.query.guard import Refused, parse_query, tables_read
from tallyclaw.settings import load_settings
from tallyclaw.sources.finding import parse_source
from tallyclaw.threads import in_thread

ENDLESS = "SELECT count(*) FROM " + ", ".join(f"rides AS r{at}" for at in range(14))


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("servers")).joinpath("rides.csv").write_text(RIDES)
    rows = duckdb.sql(f"SELECT * REPLACE (fare::DECIMAL(18, 2) AS fare) FROM '{folder}/rides.csv'").to_arrow_table()

    @cache
    def start(kind):
        address = running.enter_context(getattr(servers, kind)())
        servers.load(address, "rides", rows, folder)
        return address

    with ExitStack() as running:
        yield start


def on(*kinds):
    return lambda test: pytest.mark.server(pytest.mark.parametrize("kind", kinds)(test))


@on("postgres")
@pytest.mark.parametrize("is_kept", [True, False])
def test_a_database_connected_in_the_console_needs_its_password_again_unless_it_is_kept(kind, is_kept, start):
    with Process() as server:
        dataset = server.api("POST", "/datasets", {"location": start(kind), "keeps_password": is_kept})
    assert "s3cret" not in json.dumps(dataset)
    with Process() as server:
        again = server.api("GET", f"/datasets/{dataset['id']}")
    assert bool(again["tables"]) == is_kept
    assert ("password" in again["problem"]) != is_kept


@on("postgres", "mariadb", "spark")
def test_one_question_gives_the_same_checked_figure_as_from_a_file(kind, start, wire, ask, rides, tmp_path):
    found = []
    answer = say("Manhattan has a fare of 1,168.25, Queens of 54.51.")
    for source in (rides, start(kind)):
        wire.script(query("SELECT borough, sum(fare) AS fare FROM rides GROUP BY 1 ORDER BY 2 DESC"), answer, answer)
        outcome = ask("Fares by borough?", source)
        found.append(([figure.status for figure in outcome.figures], outcome.results[-1].rows()))
    assert found[0] == found[1]
    assert found[1][0] == ["verified", "unverified"]
    stored = b"".join(path.read_bytes() for path in (tmp_path / "home").rglob("*") if path.is_file())
    assert b"s3cret" not in stored + json.dumps(wire.bodies).encode()


@on("postgres", "mariadb", "spark")
def test_a_file_joins_to_a_server_and_traps_are_found_there(kind, start, sql, write):
    sources = start(kind), write("leads.csv", "borough,lead\nQueens,Ann\n")
    whole = "SELECT lead, sum(fare) FROM rides JOIN leads USING (borough) GROUP BY 1"
    reduced = "WITH r AS (SELECT borough, sum(fare) f FROM rides GROUP BY 1) SELECT lead, f FROM r NATURAL JOIN leads"
    assert sql(whole, *sources).rows() == sql(reduced, *sources).rows() == [("Ann", Decimal("54.5"))]
    repeated = sql(
        "SELECT sum(a.fare) FROM rides a JOIN rides b ON a.borough = b.borough WHERE a.payment <> 'cheque'", *sources
    )
    assert [each[:22] for each in repeated.warnings] == ["The join repeats rows ", "The filter payment = '"]


@on("postgres", "mariadb")
def test_two_tables_of_one_server_are_compared_by_a_key_that_holds_throughout(kind, start, app, tmp_path):
    rows = "SELECT least(range, 100001) AS id, range AS code, {} AS price FROM range(100003)"
    for name, price in (("was", "5"), ("is_now", "if(range = 100002, 6, 5)")):
        servers.load(start(kind), f"prices_{name}", duckdb.sql(rows.format(price)).to_arrow_table(), tmp_path)
    evidence = app.evidence(catalog := app.catalog([parse_source(start(kind))]))
    found = compare(evidence, catalog.table("prices_was"), catalog.table("prices_is_now"))
    assert str(found) == "By code: 0 added, 0 gone, 1 changed."


@on("postgres", "mariadb", "spark")
def test_a_query_is_in_the_dialect_of_its_server(kind, start, sql):
    own = {"postgres": "to_char(day, 'MM')", "mariadb": "date_format(`day`, '%m')", "spark": "date_format(day, 'MM')"}
    assert sql(f"SELECT max({own[kind]}) FROM rides WHERE payment LIKE 'ca%'", start(kind)).rows() == [("02",)]
    with pytest.raises(QueryError, match=r"^The query failed in .*nope"):
        sql("SELECT nope FROM rides", start(kind))


@on("postgres", "mariadb")
def test_a_write_that_the_guard_cannot_see_fails_in_the_database(kind, start, sql):
    functions = {
        "postgres": "CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM rides; SELECT 1' LANGUAGE sql",
        "mariadb": "CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM rides; RETURN 1; END",
    }
    with servers.connect(start(kind)) as connection:
        connection.exec_driver_sql(functions[kind])
        connection.exec_driver_sql("CREATE VIEW innocent AS SELECT wipe() AS n")
    with pytest.raises(QueryError, match=r"(?i)read.only"):
        sql("SELECT n FROM innocent", start(kind))
    assert sql("SELECT count(*) FROM rides", start(kind)).rows() == [(6,)]


@on("postgres", "mariadb")
def test_limits_and_stop_hold_in_the_database(kind, start):
    async def stopped(app, source):
        with suppress(TimeoutError):
            await asyncio.wait_for(in_thread(app.sql, ENDLESS, [source]), 3)
        return app.sql("SELECT count(*) FROM rides", [source]).rows()

    source = parse_source(start(kind))
    with App(load_settings(query={"timeout": 1, "max_rows": 10})) as app:
        with pytest.raises(QueryError, match="limit of 1 seconds"):
            app.sql(ENDLESS, [source])
        cut = app.sql(ENDLESS.replace("count(*)", "r0.fare"), [source])
        assert (cut.row_count, cut.truncated) == (10, True)
    with App(load_settings(query={"timeout": 3600})) as app:
        assert asyncio.run(stopped(app, source)) == [(6,)]


@on("postgres")
def test_schemas_comments_and_names_with_capitals(kind, start, app, sql):
    with servers.connect(start(kind)) as connection:
        connection.exec_driver_sql("""
            CREATE SCHEMA crm; CREATE TABLE crm."Leads" ("FullName" text, about jsonb, id uuid);
            COMMENT ON COLUMN crm."Leads"."FullName" IS 'As on the card';
            INSERT INTO crm."Leads" VALUES ('Ann', '{"a": 1}', gen_random_uuid())
        """)
    for name in ("crm_leads", "crm.leads", 'crm."Leads"'):
        assert sql(f"SELECT fullname, about FROM {name}", start(kind)).rows() == [("Ann", '{"a": 1}')]
    assert app.catalog([parse_source(start(kind))]).table("crm_leads").column_notes == (("FullName", "As on the card"),)


@on("postgres", "mariadb")
def test_a_wrong_password_is_named_but_not_shown(kind, start, sql):
    with pytest.raises(SourceError, match="password") as caught:
        sql("SELECT 1", start(kind).replace("s3cret", "wr0ng"))
    assert "wr0ng" not in str(caught.value)


@on("spark")
def test_spark_stops_at_its_time_limit(kind, start):
    # Last, because a task that is told to stop may keep the server's one core for a while.
    with App(load_settings(query={"timeout": 2})) as app, pytest.raises(QueryError, match="limit of 2 seconds"):
        app.sql(ENDLESS, [parse_source(start(kind))])


def test_any_other_driver_works_behind_the_guard_and_is_marked(read, sql, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript("CREATE TABLE stock (n INT); INSERT INTO stock VALUES (2), (3)")
    address = f"sqlite+pysqlite:///{tmp_path}/a.db"
    assert sql("SELECT total(n) FROM stock", address).rows() == [(5,)]
    assert "untested" in read(address)[0].notes
    with pytest.raises(SourceError, match="no driver"):
        read("nosuchdb://me:pw@127.0.0.1/db")


@pytest.mark.parametrize(
    ("dialect", "text"),
    [
        ("postgres", "WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d"),
        ("postgres", "SELECT * FROM t FOR UPDATE"),
        ("postgres", "SELECT pg_catalog.pg_read_file('x') FROM t"),
        ("postgres", "SELECT query_to_xml('SELECT 1', true, true, '') FROM t"),
        ("postgres", "SELECT set_config('statement_timeout', '0', true) FROM t"),
        ("postgres", "SELECT * FROM t, pg_catalog.pg_authid"),
        ("mysql", "SELECT * FROM t INTO OUTFILE 'x'"),
        ("mysql", "SELECT load_file('x'), get_lock('a', 1) FROM t"),
        ("mysql", "SELECT /*+ MAX_EXECUTION_TIME(0) */ @a := n FROM t"),
        ("mysql", "DESCRIBE ANALYZE SELECT * FROM t"),
        ("spark", "SELECT reflect('java.lang.System', 'getenv') FROM t"),
        ("spark", "SELECT TRANSFORM(n) USING 'cat' FROM t"),
        ("spark", "SELECT * FROM csv.`/data/other`"),
    ],
)
def test_the_guard_knows_each_dialect(dialect, text):
    with pytest.raises(Refused):
        tables_read(parse_query(text, dialect), {"t"}, offered=["t"])


@given(
    st.text("ab:@/?#%=;", max_size=6),
    st.sampled_from(
        ["pg://me:{}@host/db?sslmode=require", "sc://host:1/;token={};use_ssl=true", "pg://host/db?password={}"]
    ),
)
def test_no_password_is_left_in_an_address(rest, form):
    secret = f"XX{rest.replace(';', '') if 'token' in form or 'password' in form else rest}YY"
    assert not {"X", "Y"} & {*without_secrets(form.format(secret))}
