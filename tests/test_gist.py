"""The line under a model's answer that says what its queries computed."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wire import query, say

from tallyclaw.exports import as_html, as_markdown
from tallyclaw.guided.gist import gist_of
from tallyclaw.sources.finding import parse_source

TOP = "SELECT borough, sum(fare) AS takings FROM rides WHERE payment = 'cash' GROUP BY 1 ORDER BY 2 DESC LIMIT 1"
OF_TOP = 'total fare for each borough, from rides where payment is "cash"; only the first 1 by total fare, descending'
WORDED = {
    TOP: OF_TOP,
    "SELECT avg(tip) AS total_fare FROM rides": "average tip, from rides",
    "FROM rides LIMIT 2": "all columns, from rides; only the first 2, in no set order",
    "SELECT DISTINCT payment FROM rides ORDER BY 1": "payment, without repeats, from rides",
    "SELECT count(*) FROM rides GROUP BY borough": "number of rows for each borough, from rides",
    "SELECT count(tip), count(DISTINCT payment) FROM rides WHERE tip IS NOT NULL": (
        "number of rows that have tip and number of distinct payment values, from rides where tip is not blank"
    ),
    "SELECT round(sum(fare + tip) / count(*), 2) FROM rides": (
        "(total (fare plus tip) divided by number of rows) (rounded to 2 places), from rides"
    ),
    "SELECT (fare - tip) * 2, fare - tip * 2 FROM rides": (
        "(fare minus tip) times 2 and fare minus (tip times 2), from rides"
    ),
    "SELECT date_trunc('month', day) AS m, max(fare) AS top FROM rides GROUP BY ALL HAVING top > 100": (
        "highest fare for each year and month of day, from rides, keeping those whose highest fare is above 100"
    ),
    "SELECT sum(tip) AS fare FROM rides WHERE fare > 20 GROUP BY payment ORDER BY fare LIMIT 1": (
        "total tip for each payment, from rides where fare is above 20; only the first 1 by total tip, ascending"
    ),
    "SELECT fare FROM rides WHERE tip = 0 AND (day >= DATE '2025-02-01' OR borough NOT IN ('Bronx', '*a*'))": (
        'fare, from rides where tip is 0 and (day is not before 2025-02-01 or borough is none of "Bronx", "*a*")'
    ),
    "SELECT count(*) FILTER (WHERE borough NOT ILIKE 'q%') FROM rides WHERE month(day) BETWEEN 1 AND 2": (
        'number of rows (where borough does not start with "q" in any case), from rides '
        "where month of day is from 1 to 2"
    ),
    "SELECT sum(z.fare) FROM rides r LEFT JOIN zones z ON r.borough = z.borough": (
        "total fare in zones, from rides joined to zones on borough (keeping rows with no match)"
    ),
    "SELECT sum(total) FROM zones WHERE opened <= '2025-01-31'": (
        "sum of total, from zones where opened is not after 2025-01-31 00:00"
    ),
}
WORDLESS = (
    "SELECT 1",
    "FROM result_1",
    "SELECT * EXCLUDE (tip) FROM rides",
    "WITH rides AS (FROM zones) SELECT sum(fare) FROM rides",
    "SELECT fare FROM rides WHERE fare > (SELECT avg(fare) FROM rides)",
    "SELECT sum(fare) OVER () FROM rides",
    "SELECT sum(DISTINCT fare) FROM rides",
    "SELECT max(fare, 2) FROM rides",
    "SELECT sum(CASE WHEN tip > 0 THEN fare END) FROM rides",
    "SELECT sum(fare::INT) FROM rides",
    "SELECT sum(fare) FROM rides GROUP BY ROLLUP (borough)",
    "SELECT sum(tip) AS fare FROM rides GROUP BY borough HAVING fare > 1",
    "SELECT DISTINCT ON (borough) fare FROM rides",
    "SELECT fare FROM rides ORDER BY fare LIMIT 1 OFFSET 1",
    "SELECT fare FROM rides ORDER BY ALL LIMIT 1",
    "SELECT fare FROM rides LIMIT 50%",
    "SELECT fare FROM rides USING SAMPLE 2",
    "SELECT fare FROM rides WHERE NOT (tip = 0 OR fare > 20)",
    "SELECT fare FROM rides WHERE borough LIKE 'Q_e%'",
    "SELECT fare FROM rides WHERE borough = 'a\nb'",
    "SELECT fare FROM rides UNION SELECT fare FROM zones",
    "SELECT count(*) FROM rides, zones",
    "SELECT count(*) FROM rides ANTI JOIN zones USING (borough)",
    "SELECT count(*) FROM rides a JOIN rides b ON a.day = b.day",
    "SELECT count(*) FROM rides r JOIN zones z ON r.borough = z.borough AND z.fare > 1",
)


@pytest.fixture
def gist(app, rides, write):
    zones = write("zones.csv", "borough,fare,total,opened\nQueens,3,4,2025-01-31 09:30:00\n")
    scope = [parse_source(rides), parse_source(zones)]
    evidence = app.evidence(app.catalog(scope), app.open_chat(None, "Queries", scope).id)
    return lambda sql: gist_of(evidence.query(sql))


def test_a_query_is_put_in_words_whole_or_not_at_all(gist):
    assert {sql: gist(sql) for sql in WORDED} == WORDED
    assert {sql: gist(sql) for sql in WORDLESS} == dict.fromkeys(WORDLESS)


TESTS = st.recursive(
    st.sampled_from(["tip = 0", "fare > 20", "payment IN ('card')", "borough LIKE 'Q%'", "passengers BETWEEN 2 AND 3"]),
    lambda inner: (
        inner.map("NOT ({})".format) | st.builds("({}) {} ({})".format, inner, st.sampled_from(["AND", "OR"]), inner)
    ),
    max_leaves=4,
)


def test_two_conditions_with_the_same_words_keep_the_same_rows(gist, sql, rides):
    rows_by_words = {}

    @given(TESTS)
    def check(condition):
        if words := gist(code := f"SELECT fare FROM rides WHERE {condition}"):
            rows = sql(code, rides).rows()
            assert rows_by_words.setdefault(words, rows) == rows

    check()
    assert len(rows_by_words) > 10


@pytest.mark.slow
def test_the_line_stands_under_a_models_answer_and_is_no_part_of_it(wire, cli, rides, phone):
    turns, line = (query(TOP), say(answer := "Queens took the most, 24.")), f"Computed: {OF_TOP}."
    wire.script(*turns)
    assert f"\n{line}\n" in cli("ask", "Who took most in cash?", rides).stdout

    wire.script(*turns)
    (phone := phone(rides)).say("1001", "Who took most in cash?")
    phone.hears("1001", line)
    [run] = phone.api("GET", "/channel-runs")
    turn = phone.api("GET", f"/runs/{run['id']}")
    assert (turn["answer"], turn["computed"]) == (answer, [OF_TOP])
    assert not any("Computed" in json.dumps(body) for body in wire.bodies)


def test_there_is_no_line_if_a_query_behind_the_answer_has_no_words_or_code_wrote_the_answer(wire, ask, rides):
    wire.script(query("SELECT max(fare) AS top FROM rides"), say("The highest fare is 900."))
    outcome = ask("The top fare?", rides)
    assert all("Computed: highest fare, from rides." in export(outcome) for export in (as_html, as_markdown))

    tips = query("SELECT sum(CASE WHEN tip > 3 THEN tip END) AS tips FROM rides")
    wire.script(tips, query("SELECT max(fare) AS top FROM rides"), say("Tips are 9.4. The highest fare is 900."))
    assert ask("Tips and the top fare?", rides).computed == []

    wire.script(say("SELECT sum(fare) FROM rides"))
    outcome = ask("What is the total fare?", rides, guided="always")
    assert (outcome.text, outcome.computed) == ("The total fare is 1,234.", [])
