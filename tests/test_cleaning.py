import csv
import io
import json
from types import SimpleNamespace

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_guided import FirstChoice
from wire import call, say

from tallyclaw.cleaning.cleaner import cleaning
from tallyclaw.cleaning.recipe import wishes_in
from tallyclaw.cleaning.saving import cleaned
from tallyclaw.cleaning.spellings import Merges, merges_in
from tallyclaw.cli import screen
from tallyclaw.cli.program import program
from tallyclaw.errors import TallyclawError
from tallyclaw.evidence.cells import json_cell
from tallyclaw.guided.chores.cleaning_columns import Columns
from tallyclaw.guided.chores.cleaning_request import may_be_ours, request_in
from tallyclaw.sources.finding import parse_source
from tallyclaw.sources.options import ReadOptions

MARCH = """\
id,name,city,weight,quantity,day,zip,note
1,Ada  Lovelace,London,2 kg,3,25/03/2025,01067,=1+1
2,Alan Turing,london,500 g,,03/03/2025,10115,N/A
3,Grace Brewster Hopper,LONDON,1.5 kg,2,04/03/2025,20095,
3,Grace Brewster Hopper,London,1.5 kg,2,04/03/2025,20095,
4,Cher,Londno,750g,4,05/03/2025,80331,late
"""
APRIL = """\
ID,name,city,weight,quantity,day,zip,note
5,Ed Codd,Londno,250 g,1,03/04/2025,50667,
6,Jim Gray,LoNDoN,100 g,2,04/04/2025,60311,ok
"""


@pytest.fixture
def march(write):
    return write("march.csv", MARCH)


@pytest.fixture
def clean(capsys):
    """The command, in this process."""

    def clean(*arguments, as_json=True):
        screen.out.cache_clear(), screen.err.cache_clear()
        program(["clean", *map(str, arguments), *["--json"] * as_json], standalone_mode=False)
        printed = capsys.readouterr().out
        return json.loads(printed) if as_json else printed

    yield clean
    screen.out.cache_clear(), screen.err.cache_clear()


@pytest.fixture
def after(app, write):
    """A table after some steps."""

    def after(text, *steps):
        catalog = app.catalog([parse_source(write("table.csv", text))])
        with cleaning(catalog, catalog.tables[0], app.settings.home, ReadOptions()) as cleaner:
            for wish in wishes_in(steps):
                cleaner.take(wish)
            result = cleaned(cleaner)
            return SimpleNamespace(
                names=[column.name for column in result.columns],
                rows=json_cell(result.rows()),
                last=[row[-1] for row in json_cell(result.rows())],
                warnings=" ".join(text for each in cleaner.done for text in each.warnings),
                left=[*map(str, cleaner.suggestions())],
            )

    return after


def rows_in(path):
    return [*csv.DictReader(io.StringIO(path.read_text("utf-8")))]


def column_of(*cells):
    return "id,x\n" + "".join(f'{at},"{cell}"\n' for at, cell in enumerate(cells, 1))


def test_only_the_safe_steps_are_taken_and_the_log_accounts_for_every_difference(clean, march, tmp_path):
    said = clean(march, "--out", out := tmp_path / "clean.csv")
    assert [(row["city"], row["weight_kg"], row["quantity"], row["zip"], row["note"]) for row in rows_in(out)] == [
        ("London", "2.0", "3", "01067", "'=1+1"),
        ("London", "0.5", "", "10115", ""),
        ("London", "1.5", "2", "20095", ""),
        ("Londno", "0.75", "4", "80331", "late"),
    ]
    assert [each["text"] for each in said["suggestions"]] == ["In `city`, change `Londno` to `London`."]
    assert said["blanks"] == {"quantity": 1, "note": 2}
    assert march.read_text() == MARCH

    replayed = dict(enumerate(rows_in(march), 1))
    for entry in (entry for entry in rows_in(tmp_path / "clean.log.csv") if entry["row"]):
        if entry["column"]:
            assert replayed[int(entry["row"])][entry["column"]] == entry["before"]
            replayed[int(entry["row"])][entry["column"]] = entry["after"]
        else:
            assert json.loads(entry["before"])["name"] == replayed.pop(int(entry["row"]))["name"]
    assert [(row["name"], row["city"], row["weight"]) for row in replayed.values()] == [
        (row["name"], row["city"], row["weight_kg"]) for row in rows_in(out)
    ]


def test_without_out_it_shows_before_and_after_and_writes_nothing(clean, march, tmp_path):
    printed = clean(march, as_json=False)
    assert "row 2: `london` -> `London`" in printed
    assert "1. In `city`, change `Londno` to `London`." in printed
    assert {path.name for path in tmp_path.iterdir()} == {"march.csv", "home"}


def test_a_workbook_keeps_text_as_text_and_the_log_says_what_the_reader_set_aside(clean, write, tmp_path):
    source = write("costs.csv", "item,code,cost\n=cmd(),007,1\nInk,010,2\nPens,011,4\nTotal,,7\n")
    clean(source, "--out", out := tmp_path / "costs.xlsx")
    cells = openpyxl.load_workbook(out).active[2]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=cmd()", "s"), ("007", "s"), (1, "n")]
    assert any("Set aside 1 total row" in entry["note"] for entry in rows_in(tmp_path / "costs.log.csv"))


@pytest.mark.slow
def test_a_recipe_replays_on_a_month_that_reads_differently_and_says_what_it_misses(clean, march, write, tmp_path):
    clean(march, "--out", tmp_path / "a.parquet", "--take", "1")
    recipe = ("--recipe", tmp_path / "a.recipe.json")
    said = clean(write("april.csv", APRIL), *recipe, "--out", out := tmp_path / "b.parquet")
    rows = json_cell(pyarrow.parquet.read_table(out, columns=["city", "weight_kg", "day"]).to_pylist())
    # April has only grams, which the reader takes off, and no date that shows the order.
    assert [[*row.values()] for row in rows] == [["London", 0.25, "2025-04-03"], ["LoNDoN", 0.1, "2025-04-04"]]
    assert said["warnings"] == ["The recipe does not cover this. In `city`, change `LoNDoN` to `London`."]

    assert "also had `zip`" in clean(write("may.csv", APRIL.replace("zip", "area")), *recipe)["warnings"][0]
    before = out.read_bytes()
    with pytest.raises(TallyclawError, match='has no column "city"'):
        clean(write("june.csv", APRIL.replace("city", "town")), *recipe, "--out", out)
    assert out.read_bytes() == before


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ("{", "not JSON"),
        ('{"version": 2, "steps": [{"step": "new"}]}', "newer Tallyclaw"),
        ('{"version": 1, "steps": [{"step": "trim"}]}', "steps 1 trim column: Field required"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_cause(clean, march, write, recipe, cause):
    with pytest.raises(TallyclawError, match=cause):
        clean(march, "--recipe", write("recipe.json", recipe))


def test_the_source_is_never_written(clean, march, write, tmp_path):
    for source, out in ((march, march), (write("a.log.csv", MARCH), tmp_path / "a.csv")):
        with pytest.raises(TallyclawError, match="one of the sources"):
            clean(source, "--out", out)
        assert source.read_text() == MARCH


def test_values_that_really_differ_are_not_even_suggested():
    pairs = """
        Type A/Type B, Australia/Austria, Ireland/Iceland, Iran/Iraq, Zambia/Gambia, Nigeria/Niger, Female/Male,
        Indian/India, Maria/Mario, A+/A-, C++/C#, aB3x/Ab3X, SKU-1001/SKU-1010, Room 1-2/Room 12, Phase VIII/Phase VII,
        a.b@x.org/ab@x.org, かき/かぎ, Thành/Thánh, 北京市/南京市
    """
    for common, rare in (pair.strip().split("/") for pair in pairs.split(",")):
        assert merges_in("label", {common: 50, rare: 1}) == Merges({}, {})


def test_a_near_spelling_is_sure_or_only_likely():
    for meant, typed in (("New York", "NEW  YORK"), ("St. Louis", "St Louis"), ("São Paulo", "sao paulo")):
        assert merges_in("city", {meant: 5, typed: 1}) == Merges({typed: meant}, {})
    for column, meant, typed in (
        ("city", "Phoenix", "Pheonix"),
        ("city", "Cincinnati", "Cincinatti"),
        ("city", "San Francisco", "San Fransisco"),
        ("city", "Chicago", "Chicag"),
        ("unit", "MW", "mW"),
        ("surname", "Muñoz", "Munoz"),
        ("product_code", "ABC", "abc"),
    ):
        assert merges_in(column, {meant: 5, typed: 1}) == Merges({}, {typed: meant})


@given(st.dictionaries(st.text("aAáb -.1", min_size=4, max_size=7).map("Lond{}".format), st.integers(1, 9)))
def test_merges_end_at_a_value_that_is_there_keep_digits_and_ignore_the_order_of_rows(uses):
    merges = merges_in("label", uses)
    assert merges == merges_in("label", dict(reversed(uses.items())))
    assert not {*merges.sure} & {*merges.sure.values()}
    assert not {*merges.sure, *merges.likely} & {*merges.likely.values()}
    for wrong, meant in (merges.sure | merges.likely).items():
        assert meant in uses
        assert wrong.count("1") == meant.count("1")


@pytest.mark.parametrize(
    ("cells", "step", "wanted"),
    [
        (["1,5 kg", "2 lbs", "1.250 g"], {"step": "units", "to": "g"}, [1500, 907.18474, 1250]),
        (["1,234.50", "2,5", "(3)", "tbc"], {"step": "convert", "to": "number"}, [1234.5, 2.5, -3, None]),
        (["13/01/2025", "01/14/2025"], {"step": "convert", "to": "date"}, ["2025-01-13", "2025-01-14"]),
        (["03/04/2025"], {"step": "convert", "to": "date", "dates": "mdy"}, ["2025-03-04"]),
        ([45720], {"step": "convert", "to": "date"}, ["2025-03-04"]),
        ([1, "", 4], {"step": "fill", "using": "mean"}, [1, 2.5, 4]),
        ([1, "", 4], {"step": "fill", "using": "previous"}, [1, 1, 4]),
        (["a", ""], {"step": "fill", "value": "it's"}, ["a", "it's"]),
        (["-999.00", "1.50"], {"step": "blank", "values": [-999]}, [None, 1.5]),
        (["ANNE-MARIE o'neil's", "", "b"], {"step": "case", "to": "title"}, ["Anne-Marie O'Neil's", None, "B"]),
        ([1, 2, 3, 4, 900], {"step": "outliers"}, [False, False, False, False, True]),
        ([1, 2, 3, 4, 900], {"step": "outliers", "action": "drop"}, [1, 2, 3, 4]),
    ],
)
def test_a_step_on_one_column(after, cells, step, wanted):
    assert after(column_of(*cells), step | {"column": "x"}).last == wanted


@pytest.mark.parametrize(
    ("cells", "step", "cause"),
    [
        (["$5", "€6"], {"step": "convert", "to": "number"}, "mixes units or currencies"),
        (["03/04/2025"], {"step": "convert", "to": "date"}, "day-first"),
        ([1, ""], {"step": "fill", "value": "none"}, "holds numbers"),
        (["a"], {"step": "rename", "to": "ID"}, "Two columns"),
    ],
)
def test_a_step_that_would_spoil_the_data_is_refused(after, cells, step, cause):
    with pytest.raises(TallyclawError, match=cause):
        after(column_of(*cells), step | {"column": "x"})


def test_rows_that_may_agree_by_chance_and_rows_with_no_key_stay(after):
    sales = after("item,price\n" + "Tea,2\nTea,3\nBun,2\nBun,3\n" * 2, {"step": "fix"})
    assert len(sales.rows) == 8
    assert "by chance" in sales.left[0]
    step = {"step": "duplicates", "columns": ["x"], "keep": "last"}
    assert after(column_of("a", "", "a", ""), step).rows == [[2, None], [3, "a"], [4, None]]


def test_splitting_loses_nothing_and_joining_undoes_it(after):
    names = ["Ludwig van Beethoven", None, "Cher"]
    table, split = column_of(*(name or "" for name in names)), {"step": "split", "column": "x", "into": ["a", "b"]}
    parts = after(table, split)
    assert parts.rows == [[1, "Ludwig", "van Beethoven"], [2, None, None], [3, "Cher", None]]
    assert "`Cher`" in parts.warnings
    assert after(table, split, {"step": "join", "columns": ["a", "b"], "into": "a"}).last == names


def test_wide_to_long_and_back(after):
    table, long = 'place,Jan,"F""eb"\nA,1,2.5\nB,,4\n', {"step": "long", "keep": ["place"], "names": "month"}
    wide = {"step": "wide", "names": "month", "values": "value"}
    assert after(table, long).rows == [["A", "Jan", 1], ["A", 'F"eb', 2.5], ["B", "Jan", None], ["B", 'F"eb', 4]]
    back = after(table, long, wide)
    assert (back.names, back.rows) == (["place", "Jan", 'F"eb'], [["A", 1, 2.5], ["B", None, 4]])
    with pytest.raises(TallyclawError, match="would share a cell"):
        after(table + "A,7,8\n", long, wide)


@pytest.mark.slow
def test_a_model_that_may_see_no_values_cleans_without_seeing_one(ask, wire, march):
    wide = {"step": "wide", "names": "city", "values": "quantity"}
    wire.script(
        call("clean_propose", table="march"),
        call("clean_apply", table="march", steps=[{"step": "fix"}, {"step": "drop_columns", "columns": ["zip"]}]),
        call("clean_apply", table="march", take=[1]),
        call("clean_apply", table="march_clean", steps=[wide]),
        say("Done."),
    )
    outcome = ask("Tidy it.", march, privacy="schema")
    assert {"London", "Londno", "zip"} & {*rows_in(outcome.files[-3])[0]} == {"London"}
    sent = "".join(wire.requests)
    assert "replace city" in sent
    assert not any(cell in sent for cell in ("London", "Londno", "Lovelace"))


@pytest.mark.slow
def test_guided_mode_cleans_step_by_step_and_later_questions_read_the_clean_table(ask, march, write, monkeypatch):
    monkeypatch.setattr("tallyclaw.models.exit.connect", lambda *_: FirstChoice())
    assert "1. In `city`, change `Londno`" in ask("Please clean this file.", march, chat="c").text
    ask("take 1", chat="c")
    last = ask("split name into first and last, fill blank quantity with 0 and translate it", chat="c")
    assert 'I did not do "translate it"' in last.text
    assert all(figure.status != "unverified" for figure in last.figures)
    assert [(row["last"], row["city"], row["quantity"]) for row in rows_in(last.files[0])] == [
        ("Lovelace", "London", "3"),
        ("Turing", "London", "0"),
        ("Brewster Hopper", "London", "2"),
        ("", "London", "4"),
    ]
    assert ask("What is the sum of quantity?", chat="c").results[-1].rows() == [(9,)]
    april = ask("Clean this one the same way", write("april.csv", APRIL), chat="c")
    assert [(row["first"], row["day"]) for row in rows_in(april.files[0])] == [
        ("Ed", "2025-04-03"),
        ("Jim", "2025-04-04"),
    ]


def test_guided_mode_reads_requests_and_leaves_questions_alone(app, march):
    catalog = app.catalog([parse_source(march)])

    def read(question):
        request = may_be_ours(question) and request_in(question, Columns(catalog.tables[0], catalog.engine))
        return [[*step.values()] for step in request.arguments.get("steps", ())] if request else None

    duplicates = ["duplicates", [], "first"]
    for question, steps in {
        "Hi, this is a mess. Can you tidy it up for me?": [["fix", "safe"]],
        "remove the duplicates and fix the city spellings": [["fix", "spellings", "city"], duplicates],
        "Remove duplicates and empty rows": [["drop_blanks", [], "all"], duplicates],
        "dedupe by ID and keep the last": [["duplicates", ["id"], "last"]],
        "fill missing quantities with the average": [["fill", "quantity", "mean"]],
        'replace the blanks in note with "see file"': [["fill", "note", "see file"]],
        "drop rows where quantity is missing": [["drop_blanks", ["quantity"], "any"]],
        "split the name column into first and last name": [["split", "name", ["first name", "last name"], " "]],
        "combine zip and city into place with a dash": [["join", ["zip", "city"], "place", "-"]],
        "Clean this up: split names": [["fix", "safe"], ["split", "name", ["first name", "last name"], " "]],
        "convert weight to grams": [["units", "weight", "gram"]],
        "change londno to London": [["replace", "city", {"Londno": "London"}]],
        "unpivot quantity and weight": [["long", ["id", "name", "city", "day", "zip", "note"], "variable", "value"]],
        "帮我清理一下这个文件": [["fix", "safe"]],
        # Ours, but nothing may be done.
        "clean it but don't remove duplicates": [],
        "fill blank quantity with 0 where city is London": [],
        "fix the spellings in country": [],
        # Not ours.
        "How many duplicates are there?": None,
        "Which city has the most missing quantities?": None,
        "split quantity by city": None,
        "What is the average quantity if you remove the outliers?": None,
        "save it as excel": None,
        "make a PDF report": None,
        "change in quantity from March to April": None,
    }.items():
        assert read(question) == steps, question
