"""Typing a column, and asking when it could be typed in two ways."""

import json
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tallyclaw.errors import QueryError


@pytest.fixture
def column(read, write):
    def column(cells, name="value", **options):
        lines = "".join(f'row\t"{cell}"\n' for cell in cells)
        [table] = read(write("a.tsv", f"label\t{name}\n{lines}"), **options)
        return [row[1] for row in table.rows], table.notes

    return column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,200.50", "($300.00)", "-$5", "$ -"], [1200.5, -300, -5, None]),
        (["1.234,50 €", "2.000,25 €", "7,1-"], [1234.5, 2000.25, -7.1]),
        (["1'234.5", "1 234.5", "12,34,567"], [1234.5, 1234.5, 1234567]),
        (["12%", "7 %", "-0.5%"], [0.12, 0.07, -0.005]),
        (["−3", "１２", "1e3", ".5"], [-3, 12, 1000, 0.5]),
        (["5 kg", "7.5 kg"], [5, 7.5]),
        (["1", "n/a", "#DIV/0!", "-", "2"], [1, None, None, None, 2]),
        (["TRUE", "false"], [True, False]),
        (
            ["4 March 2025", "Tue, Mar 4th, 2025", "04-Mar-25", "4. März 2025", "2025/3/4", "2025年3月4日"],
            ["2025-03-04"] * 6,
        ),
        (["3/4/2025 1:05 PM", "3/25/2025 9:00 AM"], ["2025-03-04T13:05:00", "2025-03-25T09:00:00"]),
        (["03.04.2025", "05.06.25"], ["2025-04-03", "2025-06-05"]),
        (
            ["2025-03-04T10:00:00+01:00", "2025-03-04T10:00:00Z"],
            ["2025-03-04T09:00:00+00:00", "2025-03-04T10:00:00+00:00"],
        ),
        (["9:05", "17:30:15"], ["09:05:00", "17:30:15"]),
    ],
)
def test_values(cells, values, column):
    assert column(cells)[0] == values


@pytest.mark.parametrize(
    ("cells", "noted"),
    [
        (["01067", "80331"], ""),
        (["12345678901234567", "12345678901234568"], ""),
        (["+4915112345678", "+4915112345679"], ""),
        (["NA", "EU", "None"], ""),
        (["1.2.10", "1.3.11"], ""),
        (["$5", "€5"], "mixes currencies"),
        (["1.5", "1,5"], "mixes decimal marks"),
        (["25/03/2025", "03/25/2025"], "mixes day-first and month-first"),
        (["2025-02-27", "2025-02-28", "2025-02-30"], '"2025-02-30"'),
        (["1", "2", "about 3"], '"about 3"'),
    ],
)
def test_what_would_lose_something_stays_text(cells, noted, column):
    values, notes = column(cells)
    assert (values, noted in notes, bool(notes)) == (cells, True, bool(noted))


def test_a_type_can_be_forced(column):
    values, notes = column(["1", "2", "about 3"], types=(("VALUE", "number"),))
    assert (values, '"about 3" blank' in notes) == ([1, 2, None], True)
    assert column(["1", "2"], types=(("value", "text"),))[0] == ["1", "2"]
    assert column(["45672", "45673"], "order_date")[0] == ["2025-01-15", "2025-01-16"]
    assert column(["45672", "45673"], "order_date", types=(("order_date", "number"),))[0] == [45672, 45673]


SPELLINGS = {
    "plain": lambda text: text.replace(",", ""),
    "dollars": lambda text: f"(${text[1:]})" if text[0] == "-" else f"${text}",
    "german": lambda text: text.translate(str.maketrans(",.", ".,")) + " €",
    "french": lambda text: text.replace(",", "\u202f").replace(".", ","),
    "swiss": lambda text: "CHF " + text.replace(",", "'"),
}


@settings(max_examples=15)
@given(st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=8), st.sampled_from(sorted(SPELLINGS)))
def test_money_in_any_spelling_sums_exactly(sql, write, cents, spelling):
    texts = [SPELLINGS[spelling](f"{Decimal(each) / 100:,.2f}") for each in cents]
    cells = "".join(f"x\t{text}\n" for text in texts)
    assert sql("SELECT sum(amount) FROM a", write("a.tsv", f"name\tamount\n{cells}")).rows() == [
        (Decimal(sum(cents)) / 100,)
    ]


@settings(max_examples=15)
@given(
    st.lists(st.dates(date(1970, 1, 1), date(2060, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%b %d, %Y", "%A %d %B %Y"]),
)
def test_a_date_is_right_or_in_doubt(column, days, form):
    values, notes = column(cells := [day.strftime(form) for day in days])
    assert values == (cells if "could be day-first or month-first" in notes else [day.isoformat() for day in days])


def test_decimals_keep_their_median_and_their_products(sql, write):
    path = write("a.csv", "a,b\n1.01,1234567890123.5\n1.02,2234567890123.5\n")
    result = sql("SELECT median(a), max(b * b) > 4e24 AS is_large FROM a", path)
    assert (result.columns[0].name, result.rows()) == ("median(a)", [(pytest.approx(1.015), True)])


@pytest.mark.slow
def test_a_doubt_is_a_question_whose_answer_is_remembered(cli, sql, write):
    march, april = (write(f"{month}.csv", f"day,n\n03/0{at}/2025,1\n") for at, month in ((3, "march"), (4, "april")))
    write("sales.csv", "day,n\n03/04/2025,1\n05/06/2025,2\n")
    assert sql("SELECT sum(n) FROM april", april).warnings == ()
    assert "day-first or month-first" in sql("FROM april", april).warnings[0]
    refused = cli("sql", "SELECT max(day) FROM sales", "sales.csv")
    assert refused.returncode == 1
    assert refused.stderr.startswith('sales.csv: the dates in "day" could be day-first or month-first (03/04/2025).')
    assert "--dates mdy (4 March 2025)" in refused.stderr
    chosen = cli("sql", "SELECT max(day) FROM sales", "sales.csv", "--dates", "mdy", "--json")
    assert json.loads(chosen.stdout)["rows"] == [["2025-05-06"]]
    assert sql("SELECT max(day) FROM april", april, march).rows() == [(date(2025, 3, 4),)]


def test_one_column_settles_another_and_else_the_point_is_in_doubt(read, sql, write):
    assert read(write("a.csv", "menge;preis\n1.234;2,5\n2.000;3\n"))[0].rows == [[1234, 2.5], [2000, 3]]
    path = write("b.csv", "ort;menge\na;1.234\nb;2.000\nc;10\n")
    with pytest.raises(QueryError, match="could mark decimals or thousands"):
        sql("SELECT sum(menge::DOUBLE) FROM b", path)
    assert sum(n for _, n in read(path, decimal="comma")[0].rows) == 3244
