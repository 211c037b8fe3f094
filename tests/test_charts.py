import json
from xml.etree import ElementTree

import pytest
from rich.console import Console

from tallyclaw.charts.choice import plan_chart, suggest_chart
from tallyclaw.charts.saving import save_chart
from tallyclaw.charts.terminal import terminal_chart
from tallyclaw.errors import UsageError

BARS = "SELECT region, sum(revenue) AS revenue FROM sales GROUP BY 1 ORDER BY 2 DESC"


@pytest.fixture
def result(sql, demo_tables):
    return lambda query: sql(query, *demo_tables["sales"])


@pytest.mark.parametrize(
    ("query", "kind"),
    [
        (BARS, "bar"),
        ("SELECT date_trunc('month', date) AS month, sum(revenue) AS revenue FROM sales GROUP BY 1", "line"),
        ("SELECT units, revenue FROM sales", "scatter"),
        ("SELECT revenue / units AS price, revenue, region FROM sales", "scatter"),
        ("SELECT revenue FROM sales", "histogram"),
    ],
)
def test_the_kind_follows_the_shape(query, kind, result):
    assert plan_chart(result(query)).kind == kind


@pytest.mark.parametrize("query", ["SELECT sum(revenue) FROM sales", "SELECT DISTINCT region FROM sales", "FROM sales"])
def test_no_chart_is_suggested_where_none_helps(query, result):
    assert suggest_chart(result(query)) is None


@pytest.mark.parametrize("kind", ["bar", "stacked_bar", "line", "area", "pie", "heatmap"])
def test_every_kind_draws_its_labels(kind, result, tmp_path):
    by = "date_trunc('quarter', date) AS quarter, " * (kind != "pie")
    drawn = result(f"SELECT {by}region, sum(revenue) AS revenue FROM sales GROUP BY ALL")
    save_chart(plan_chart(drawn, kind=kind, title="Takings"), drawn, tmp_path / "chart.svg")
    words = " ".join(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext())
    assert "Takings" in words
    assert "North" in words


def test_the_data_comes_from_the_result(result, tmp_path):
    drawn = result(BARS)
    save_chart(plan_chart(drawn), drawn, tmp_path / "chart.json")
    spec = json.loads((tmp_path / "chart.json").read_text("utf-8"))
    assert "vega-lite" in spec["$schema"]
    assert [each["y"] for each in spec["data"]["values"]] == pytest.approx([float(row[1]) for row in drawn.rows()])


def test_chinese_and_korean_labels_have_glyphs(sql, write, tmp_path):
    drawn = sql("FROM cities", write("cities.csv", "city,profit\n北京,120\n서울,-45\n"))
    assert save_chart(plan_chart(drawn), drawn, tmp_path / "chart.png") == []
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


def test_a_label_cannot_become_script(sql, write, tmp_path):
    drawn = sql("FROM notes", write("notes.csv", "note,n\n</script><script>alert(1)</script>,1\nplain,2\n"))
    save_chart(plan_chart(drawn, title="<img src=x>"), drawn, tmp_path / "chart.html")
    page = (tmp_path / "chart.html").read_text("utf-8")
    assert "<script>alert(1)" not in page
    assert "<img src=x" not in page


def test_bars_in_the_terminal_are_to_scale(sql, write):
    drawn = sql("FROM sizes", write("sizes.csv", "name,size\nwhole,100\nhalf,50\n"))
    with (console := Console(width=80)).capture() as captured:
        console.print(terminal_chart(plan_chart(drawn), drawn))
    whole, half = (line.count("█") for line in captured.get().splitlines()[-2:])
    assert whole == 2 * half > 0


def test_an_unknown_column_is_named(result):
    with pytest.raises(UsageError, match="profit"):
        plan_chart(result(BARS), y="profit")
