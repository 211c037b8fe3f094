import json
import runpy
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tallyclaw.evidence.marks import marked
from tallyclaw.evidence.record import Evidence
from tallyclaw.sources.finding import parse_source

BENCHMARK = Path(__file__).parents[1] / "benchmarks" / "figures"
BY_BOROUGH = "SELECT borough, count(*) AS trips, sum(fare) AS fare, avg(tip) AS avg_tip FROM rides GROUP BY 1"

# For each language: its question, its sentences, its decimal mark, its group marks, and its word for millions.
LANGUAGES = {
    "en": (
        "What is the revenue by city?",
        [
            "{city} had revenue of ${n}.",
            "Revenue in {city} was **{n}** dollars.",
            "- {city}: {n}",
            "{n} came from {city}.",
        ],
        ".",
        [",", ""],
        (6, " million"),
    ),
    "de": (
        "Wie hoch ist der Umsatz je Stadt?",
        ["Der Umsatz in {city} beträgt {n} €.", "{city} hat einen Umsatz von {n} Euro."],
        ",",
        [".", "", "\u202f"],
        (6, " Mio."),
    ),
    "fr": (
        "Quel est le chiffre d'affaires par ville ?",
        ["Le chiffre d'affaires de {city} est de {n} €.", "À {city}, les ventes sont de {n} euros."],
        ",",
        ["\u202f", "\xa0", " ", ""],
        (6, " millions"),
    ),
    "zh": ("各城市的收入是多少？", ["{city}的收入为{n}元。", "{city}：收入{n}元"], ".", [",", ""], (4, "万")),
}


@pytest.fixture
def check(app):
    def check(source, queries, text, question="?"):
        evidence = Evidence(app.catalog([parse_source(source)]), app.records, app.open_chat(None, "", []).id)
        for query in [queries] if isinstance(queries, str) else queries:
            evidence.query(query)
        return evidence.check(text, [question])

    return check


@st.composite
def spellings(draw):
    question, sentences, decimal_mark, group_marks, scale = LANGUAGES[draw(st.sampled_from(list(LANGUAGES)))]
    sentence, group_mark = draw(st.sampled_from(sentences)), draw(st.sampled_from(group_marks))
    places, (power, word) = draw(st.integers(0, 2)), draw(st.sampled_from([(0, ""), scale]))

    def digits(value):
        rounded = value.scaleb(-power).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
        return f"{rounded:,f}".translate({ord(","): group_mark, ord("."): decimal_mark})

    return question, lambda text: sentence.format(city="Oslo", n=text + word), digits


AMOUNTS = st.decimals(1_000_000, 999_000_000, places=2)


@pytest.fixture
def statuses(check, write):
    def statuses(oslo, lima, question, text):
        source = write("sales.csv", f"city,revenue\nLima,{lima}\nOslo,{oslo}\nRome,5.5\n")
        query = "SELECT city, sum(revenue) AS revenue FROM sales GROUP BY 1 ORDER BY 1"
        return [figure.status for figure in check(source, query, text, question)]

    return statuses


@given(AMOUNTS, AMOUNTS, spellings())
def test_a_true_figure_passes_in_any_usual_spelling(statuses, oslo, lima, spelling):
    question, sentence, digits = spelling
    assert statuses(oslo, lima, question, sentence(digits(oslo))) == ["verified"]


@given(AMOUNTS, AMOUNTS, spellings(), st.data())
@pytest.mark.slow
def test_one_changed_digit_never_passes(statuses, oslo, lima, spelling, data):
    question, sentence, digits = spelling
    true = digits(oslo)
    at = data.draw(st.sampled_from([at for at, char in enumerate(true) if char.isdigit()]))
    wrong = true[:at] + data.draw(st.sampled_from(sorted(set("123456789") - {true[at]}))) + true[at + 1 :]
    assert statuses(oslo, lima, question, sentence(wrong)) == ["unverified"]


@given(AMOUNTS, AMOUNTS, spellings())
def test_the_neighbouring_rows_value_never_passes(statuses, oslo, lima, spelling):
    question, sentence, digits = spelling
    assume(abs(oslo - lima) > oslo / 2)
    assert statuses(oslo, lima, question, sentence(digits(lima))) == ["unverified"]


@given(
    st.lists(st.sampled_from([*"0123456789.,%$-|*#\n()万 ", "Queens", " than ", " million", "e5", "```"]), max_size=40)
)
def test_any_text_is_checked_without_a_crash(check, rides, pieces):
    text = "".join(pieces)
    assert all(text[figure.start : figure.end] == figure.text for figure in check(rides, BY_BOROUGH, text))


@pytest.mark.parametrize(
    ("queries", "text"),
    [
        ("SELECT 42 AS trips", "There were 42 trips."),
        ("SELECT 42 AS trips FROM rides LIMIT 1", "There were 42 trips."),
        ("SELECT max(tip) * 0 + 42 AS tip FROM rides", "The tip is 42."),
        ("SELECT sum(x) AS fare FROM (VALUES (40), (2)) AS t(x)", "The fare is 42."),
        ("SELECT count(*) AS trips FROM range(42)", "There were 42 trips."),
        (["SELECT 42 AS trips", "SELECT max(trips) AS trips FROM result_1"], "There were 42 trips."),
        ("FROM rides LIMIT 4", "There are 4 rows."),
        ([], "There were 6 trips."),
    ],
)
def test_a_figure_that_reaches_no_source_proves_nothing(queries, text, check, rides):
    assert [figure.status for figure in check(rides, queries, text)] == ["unverified"]


def test_each_status(check, rides):
    query = "SELECT borough, sum(fare) AS fare FROM rides WHERE fare > 20 GROUP BY 1"
    text = "Of fares over 20, Manhattan took 1,155.75 and Queens 54.50, a gap of 1,101.25. Bronx took 99."
    figures = check(rides, query, text, "Compare fares over 20")
    assert [figure.status for figure in figures] == ["given", "verified", "verified", "derived", "unverified"]
    assert (figures[1].binding.column, figures[1].binding.row_key) == ("fare", (("borough", "Manhattan"),))


def test_dates_numbering_and_names_are_no_figures(check, rides):
    assert check(rides, BY_BOROUGH, "1. On 2025-01-06, in March 2025, see `result_1` for Q1 and B12.") == []


def test_only_code_gives_a_tick(check, rides):
    text = "Queens had 2 trips, and Bronx had 7 ✓ &check;."
    assert marked(text, check(rides, BY_BOROUGH, text)) == "Queens had 2\xa0✓ trips, and Bronx had 7\xa0⚠  ."


def assert_meets_the_target(cases, tables, home):
    counts, misses = runpy.run_path(str(BENCHMARK / "score.py"))["score"](cases, tables, home)
    assert counts["cases"] == len([json.loads(line) for line in cases.read_text("utf-8").splitlines()])
    assert counts["false right"] == counts["false"] > 0, misses
    assert counts["true right"] >= 0.95 * counts["true"], misses


@pytest.mark.slow
def test_chatty_answers(demo_tables, tmp_path):
    assert_meets_the_target(BENCHMARK / "cases.jsonl", demo_tables["sales"][0].parent, tmp_path / "home")


def test_answers_about_taxi_trips(shared_data, tmp_path):
    assert_meets_the_target(shared_data / "figure-cases.jsonl", shared_data / "nyc-taxi", tmp_path / "home")


@pytest.mark.parametrize("label", ["new", "up", "in", "yes", "other"])
def test_a_row_may_be_labelled_with_a_little_word(label, check, write):
    source = write("accounts.csv", f"status,revenue\n{label},121.5\nlapsed,222.5\nheld,340.5\n")
    lines = ["{} has revenue of {}.", "- {}: {}", 'Revenue for "{}" is {}.', "Revenue for {}, at {}, is low."]
    text = "\n\n".join(line.format(label, figure) for line in lines for figure in ("121.50", "222.50"))
    text += "\n\nSo lapsed is up in revenue, at a new 121.50.\n\nRevenue of held is up in all, at 340.50."
    figures = check(source, "SELECT status, sum(revenue) AS revenue FROM accounts GROUP BY 1", text)
    assert [each.status == "verified" for each in figures] == [True, False] * len(lines) + [False, True]
