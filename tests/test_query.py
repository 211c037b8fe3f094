import csv
import json

import duckdb
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallyclaw.answers import result_from
from tallyclaw.app import App
from tallyclaw.errors import QueryError
from tallyclaw.evidence.saving import save_result
from tallyclaw.quoting import quote_text
from tallyclaw.settings import load_settings
from tallyclaw.sources.finding import parse_source

REFUSED = [
    "SELECT 1; DELETE FROM rides",
    "DELETE FROM rides",
    "WITH gone AS (DELETE FROM rides RETURNING *) SELECT * FROM gone",
    "WITH out AS (COPY rides TO '{out}') SELECT 1",
    "COPY rides TO '{out}'",
    "CREATE TABLE more AS FROM rides",
    "SELECT * INTO more FROM rides",
    "FROM read_csv('{secret}')",
    "FROM '{secret}'",
    "SELECT (SELECT content FROM read_text('{secret}'))",
    "FROM rides, LATERAL read_csv('{secret}')",
    "SUMMARIZE '{secret}'",
    "FROM query('FROM rides')",
    "FROM duckdb_databases()",
    "SELECT current_setting('temp_directory')",
    "ATTACH '{out}'",
    "SET enable_external_access = true",
    "INSTALL httpfs",
    "PRAGMA database_list",
    "CALL checkpoint()",
]


@pytest.mark.parametrize("query", REFUSED)
def test_the_guard_refuses(query, sql, rides, write, tmp_path):
    places = {"secret": write("secret.csv", "word\nswordfish\n"), "out": tmp_path / "out.csv"}
    with pytest.raises(QueryError, match=r"Refused|in scope|not valid SQL"):
        sql(query.format(**places), rides)
    assert not places["out"].exists()


@given(
    st.sampled_from(REFUSED),
    st.sampled_from(["{}", "/* SELECT */ {}", "-- x\n{};", "({})", "FROM ({}) AS t"]),
    st.booleans(),
)
def test_no_dressing_gets_past_the_guard(sql, rides, tmp_path, query, dress, is_lower):
    text = dress.format(query.lower() if is_lower else query).format(secret=rides, out=tmp_path / "out.csv")
    with pytest.raises(QueryError):
        sql(text, rides)


@given(st.lists(st.sampled_from(["call center", "; DROP TABLE rides", "'", "--", "/*", "read_csv(", "\\", "\n"])))
def test_any_text_in_a_literal_is_only_text(sql, rides, pieces):
    text = "".join(pieces)
    assert sql(f"-- a comment\nSELECT {quote_text(text)} FROM rides LIMIT 1;", rides).rows() == [(text,)]


@pytest.mark.parametrize("query", ["FROM read_csv('{}')", "COPY rides TO '{}.out'", "SET lock_configuration = false"])
def test_the_engine_is_locked_behind_the_guard(query, app, rides):
    with pytest.raises(QueryError, match=r"disabled|locked"):
        app.catalog([parse_source(rides)]).engine.rows(query.format(rides))


@pytest.mark.parametrize(
    ("limits", "query", "cause"),
    [
        ({"timeout": 0.3}, "SELECT max(hash(range)) FROM range(1000000000000)", "query.timeout"),
        ({"memory": "32MiB"}, "SELECT len(list(range::VARCHAR)) FROM range(100000000)", "query.memory"),
    ],
)
def test_a_query_past_a_limit_names_the_setting(limits, query, cause):
    with App(load_settings(query=limits)) as app, pytest.raises(QueryError, match=cause):
        app.sql(query, [])


def test_a_result_past_the_row_limit_says_so():
    with App(load_settings(query={"max_rows": 5})) as app:
        result = app.sql("FROM range(6)", [])
    assert (result.row_count, result.truncated, len(result.warnings)) == (5, True, 1)


@pytest.mark.parametrize(
    ("query", "cause"),
    [("SELECT fair FROM rides", 'no column "fair". Did you mean "fare"'), ("FROM ride", 'Did you mean "rides"')],
)
def test_an_unknown_name_gets_a_suggestion(query, cause, sql, rides):
    with pytest.raises(QueryError, match=cause):
        sql(query, rides)


def test_every_type_becomes_json(sql):
    query = """SELECT 1.50::DECIMAL(5, 2), sum(2::BIGINT), 'nan'::DOUBLE, DATE '2025-01-02', [1, 2], {'a': true},
               TIMESTAMP '2025-01-02 03:04:05', INTERVAL 2 DAY, 'ab'::BLOB, NULL"""
    [row] = json.loads(json.dumps(result_from(sql(query)).to_dict(), allow_nan=False))["rows"]
    assert row == [1.5, 2, None, "2025-01-02", [1, 2], {"a": True}, "2025-01-02T03:04:05", "2 days", "6162", None]


def test_a_result_is_saved_whole_and_its_text_stays_text(sql, tmp_path):
    result = sql("SELECT range - 1 AS n, '=1+1' AS note FROM range(3000)")
    for suffix in ("csv", "parquet", "xlsx"):
        save_result(result, tmp_path / f"out.{suffix}")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        lines = list(csv.reader(file))
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert (len(lines), lines[1]) == (3001, ["-1", "'=1+1"])
    assert (sheet.max_row, sheet["A2"].value, sheet["B2"].value, sheet["B2"].data_type) == (3001, -1, "=1+1", "s")
    assert duckdb.read_parquet(str(tmp_path / "out.parquet")).fetchall() == result.rows()
