import datetime as dt
import shutil
import subprocess
import zipfile

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter
from test_guided import FirstChoice
from wire import call, query, say
from workbooks import workbook

from tallyclaw.errors import TallyclawError, UsageError
from tallyclaw.guided.chores.workbook_edits import Names, read_edits
from tallyclaw.workbooks.copies import losses, opened
from tallyclaw.workbooks.editing import edit_workbook
from tallyclaw.workbooks.edits import Edit, SetCell
from tallyclaw.workbooks.formulas import Box, tokens
from tallyclaw.workbooks.guard import admitted
from tallyclaw.workbooks.regions import region_of
from tallyclaw.workbooks.shifting import Shift

ROWS = [
    (dt.date(2025, 1, 6), "North", 2.5, 4),
    (dt.date(2025, 1, 20), "South", 10, 1),
    (dt.date(2025, 2, 3), "north", 4, 5),
    (dt.date(2025, 2, 28), "<East*>", 1.25, 8),
    (dt.date(2025, 4, 1), None, 3, 2),
]


def orders(path, *, extra=lambda book, sheet: None):
    """As a person lays one out: a title, a table from row 3, a total, a note, and a sheet that reads it."""
    with xlsxwriter.Workbook(path) as book:
        sheet, other = book.add_worksheet("Orders"), book.add_worksheet("Key figures")
        money, day = book.add_format({"num_format": "$#,##0.00"}), book.add_format({"num_format": "d mmm yyyy"})
        header = book.add_format({"bold": True, "bg_color": "#FFE699", "bottom": 1})
        sheet.merge_range("A1:E1", "Orders of 2025", book.add_format({"font_size": 16, "align": "center"}))
        sheet.write_row("A3", ["Day", "Region", "Price", "Quantity", "Tax"], header)
        for at, (date, region, price, quantity) in enumerate(ROWS, 4):
            sheet.write(f"A{at}", date, day)
            sheet.write_row(f"B{at}", [region, price, quantity])
            sheet.write(f"C{at}", price, money)
            sheet.write_formula(f"E{at}", f"=C{at}*rate", money, price / 10)
        sheet.write_row("A9", ["Total", "", ""], header)
        sheet.write_formula("D9", "=SUM(D4:D8)", header, 20)
        sheet.write_formula("E9", "=SUM(E4:E8)", header, 2.075)
        sheet.write("A11", "Prices are net.")
        sheet.set_column("A:B", 14)
        sheet.set_column("C:E", 11)
        sheet.freeze_panes(3, 1)
        sheet.autofilter("A3:E8")
        sheet.print_area("A1:E11")
        sheet.data_validation("D4:D8", {"validate": "integer", "criteria": ">", "value": 0})
        red = book.add_format({"font_color": "red"})
        sheet.conditional_format("D4:D8", {"type": "formula", "criteria": "=$D4>4", "format": red})
        other.write_column("A1", ["Rate", "Units", "Middle price"])
        other.write("B1", 0.1)
        other.write_formula("B2", "=Orders!D9", None, 20)
        other.write_formula("B3", "=MEDIAN(Orders!C4:C8)", None, 3)
        book.define_name("rate", "='Key figures'!$B$1")
        extra(book, sheet)
    return path


def tabled(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Stock")
        columns = [
            {"header": "Item", "total_string": "Total"},
            {"header": "Units", "total_function": "sum", "total_value": 5},
            {"header": "Double", "formula": "=Stock[@Units]*2"},
        ]
        sheet.add_table("A1:C4", {"name": "Stock", "data": [["a", 2], ["b", 3]], "columns": columns, "total_row": 1})
    return path


@pytest.fixture
def book(tmp_path):
    return orders(tmp_path / "orders.xlsx")


@pytest.fixture
def edit(tmp_path):
    """Gives the copy's formulas and its stored values."""

    def edit(path, *edits):
        before, edit.path = path.read_bytes(), tmp_path / "copy.xlsx"
        _, edit.cautions = edit_workbook(path, TypeAdapter(list[Edit]).validate_python(edits), None, edit.path)
        assert path.read_bytes() == before
        return both(edit.path)

    return edit


def both(path):
    return openpyxl.load_workbook(path), openpyxl.load_workbook(path, data_only=True)


def do(action, **arguments):
    return {"do": action, **arguments}


def summary(by, *measures, **more):
    return do("add_summary", by=by, measures=[{"function": f, "column": c} for f, c in measures], **more)


TOTAL = do("add_column", name="Total", formula="[price] * [Quantity]")


def test_a_new_column_is_live_and_looks_like_its_neighbours(book, edit):
    formulas, values = edit(book, TOTAL)
    sheet = formulas["Orders"]
    assert [cell.value for cell in values["Orders"]["F"][2:9]] == ["Total", 10, 10, 20, 10, 6, 56]
    assert (sheet["F5"].value, sheet["F9"].value, sheet["F5"].number_format) == ("=C5 * D5", "=SUM(F4:F8)", "$#,##0.00")
    assert sheet["F3"].fill.fgColor.rgb == "FFFFE699"
    assert (sheet.auto_filter.ref, sheet.print_area) == ("A3:F8", "'Orders'!$A$1:$F$11")
    assert (values["Key figures"]["B3"].value, edit.cautions) == (3, [])


def test_a_header_alone_in_an_aggregate_is_its_whole_column(book, edit):
    formulas, values = edit(book, do("add_column", name="Share", formula="[Quantity] / sum([Quantity])"))
    cell = formulas["Orders"]["F5"]
    assert (cell.value, cell.number_format, values["Orders"]["F5"].value) == ("=D5 / SUM($D$4:$D$8)", "0.0%", 0.05)


@pytest.mark.slow
def test_a_long_chain_of_formulas_is_followed_to_its_end(tmp_path, edit):
    rows = [[1, f"=A{at}+B{at + 1}", f"=SUM(B{at}:B{at + 1})"] for at in range(1, 1201)]
    _, values = edit(workbook(tmp_path / "chain.xlsx", Data=rows), do("set_cell", cell="A1200", value=2))
    _, values = edit(edit.path.rename(tmp_path / "again.xlsx"), do("set_cell", cell="A1200", value=3))
    assert (values["Data"]["B1"].value, values["Data"]["C1"].value, edit.cautions) == (1202, 2403, [])


def test_all_that_points_at_a_column_follows_it_there_and_back(book, edit, tmp_path):
    def state(formulas):
        sheet = formulas["Orders"]
        [rule], [check] = sheet.conditional_formatting, sheet.data_validations.dataValidation
        ranges = [sheet.merged_cells, sheet.auto_filter.ref, rule.sqref, *rule.rules[0].formula, check.sqref]
        return [*map(str, ranges), sheet.print_area[9:], formulas["Key figures"]["B2"].value, sheet.freeze_panes]

    formulas, values = edit(book, do("add_column", name="Id", values=[*"abcde"], before="Day"))
    assert state(formulas) == ["B1:F1", "A3:F8", "E4:E8", "$E4>4", "E4:E8", "$A$1:$F$11", "=Orders!E9", "C4"]
    assert (formulas["Orders"]["F4"].value, values["Orders"]["F4"].value) == ("=D4*rate", 0.25)
    assert formulas["Orders"].column_dimensions["C"].width > 14 > formulas["Orders"].column_dimensions["D"].width
    formulas, _ = edit(edit.path.rename(tmp_path / "wider.xlsx"), do("delete_column", column="id"))
    original = openpyxl.load_workbook(book)
    assert (state(formulas), [*formulas["Orders"].values]) == (state(original), [*original["Orders"].values])


def test_a_named_range_shrinks_with_its_column_and_its_sum_follows(tmp_path, edit):
    with xlsxwriter.Workbook(path := tmp_path / "named.xlsx") as book:
        sheet = book.add_worksheet("Data")
        sheet.write_row("A1", ["a", "b", "c"])
        sheet.write_row("A2", [1, 2, 4])
        book.define_name("both", "=Data!$B$2:$C$2")
        book.add_worksheet("Sums").write_formula("A1", "=SUM(both)", None, 6)
    _, values = edit(path, do("delete_column", column="c"))
    assert (values.defined_names["both"].attr_text, values["Sums"]["A1"].value) == ("Data!$B$2:$B$2", 2)


def test_macros_and_mixed_text_survive(tmp_path, write):
    with xlsxwriter.Workbook(path := tmp_path / "macro.xlsm") as book:
        book.add_worksheet().write_rich_string("A1", "one", book.add_format({"bold": True}), " ", "two")
        book.add_vba_project(str(write("vbaProject.bin", b"macro")))
    edit_workbook(path, [SetCell(do="set_cell", cell="B1", value=1)], None, tmp_path / "copy.xlsm")
    with zipfile.ZipFile(tmp_path / "copy.xlsm") as copy:
        assert copy.read("xl/vbaProject.bin") == b"macro"
        assert b'<t xml:space="preserve">one </t></r><r>' in copy.read("xl/worksheets/sheet1.xml")


def test_a_changed_cell_leaves_no_stale_value(book, edit):
    _, values = edit(book, do("set_cell", cell="C4", value=100), do("set_cell", cell="'Key figures'!B1", value=0.5))
    assert (values["Orders"]["E4"].value, values["Orders"]["E9"].value) == (50, 59.125)
    assert [cell.value for cell in values["Key figures"]["B"]] == [0.5, 20, None]
    assert "no value in `Key figures!B3`" in edit.cautions[0]


def test_text_is_never_a_formula_and_a_date_is_a_date(book, edit):
    texts = ["=1+1", "#N/A", "007", "+cmd|' /c calc'!A0", "2025-03-01"]
    formulas, _ = edit(book, do("add_column", name="=SUM(A1)", values=texts))
    cells = formulas["Orders"]["F"][2:8]
    assert [cell.data_type for cell in cells] == [*"sssssd"]
    assert [cell.value for cell in cells] == ["=SUM(A1)", *texts[:4], dt.datetime(2025, 3, 1)]


def test_a_summary_is_made_of_formulas(book, edit):
    by_region = summary("region", ("sum", "Total"), ("count", ""), ("average", "price"), chart="bar")
    formulas, values = edit(book, TOTAL, by_region, summary("month", ("max", "Quantity")))
    assert [*values["Summary"].values] == [
        ("Region", "Total", "Rows", "Average Price"),
        ("North", 30, 2, 3.25),
        ("South", 10, 1, 10),
        ("<East*>", 10, 1, 1.25),
        ("(blank)", 6, 1, 3),
        ("Total", 56, 5, 4.15),
    ]
    assert formulas["Summary"]["B2"].value == "=SUMIFS('Orders'!$F$4:$F$8,'Orders'!$B$4:$B$8,$A2)"
    assert [(day.month, most) for day, most in [*values["Summary 2"].values][1:-1]] == [(1, 4), (2, 8), (4, 2)]
    assert len(formulas["Summary"]._charts) == 1


def test_a_renamed_sheet_is_renamed_wherever_it_is_read(tmp_path, edit):
    def charted(book, sheet):
        (chart := book.add_chart({"type": "line"})).add_series({"values": "=Orders!$D$4:$D$8"})
        sheet.insert_chart("H2", chart)

    formulas, values = edit(
        orders(tmp_path / "charted.xlsx", extra=charted),
        do("rename_sheet", name="Jo's orders"),
        do("rename_sheet", sheet="key figures", name="KEY FIGURES"),
        do("add_column", name="Note", after="Day"),
    )
    assert formulas.sheetnames == ["Jo's orders", "KEY FIGURES"]
    assert (formulas["KEY FIGURES"]["B2"].value, values["KEY FIGURES"]["B2"].value) == ("='Jo''s orders'!E9", 20)
    assert formulas.defined_names["rate"].attr_text == "'KEY FIGURES'!$B$1"
    assert formulas.worksheets[0]._charts[0].series[0].val.numRef.f == "'Jo''s orders'!$E$4:$E$8"


@pytest.mark.parametrize(
    ("rows", "merged", "found"),
    [
        ([["Report"], ["a", "b", "c"], ["x", 1, 2], [], ["y", 3, 4], [], ["Source: us"]], [], (2, "abc", [3, 5])),
        ([["Report"], [None, 5], ["a", "b", "c"], ["x", 1, 2]], [], (3, "abc", [4])),
        ([[None, "b", None, "d"], [0, 1, 2, 3], ["Total", 1, 2, 3], ["A note"]], [], (1, "bd", [2])),
        ([["a", "Sales"], [None, "b", "c"], ["x", 1, 2]], ["A1:A2", "B1:C1"], (2, "abc", [3])),
        ([["k", "v"], ["x", 1], [], ["a", "b"], ["y", 2], ["Total Oil", 3]], [], (4, "ab", [5, 6])),
        ([["k", None, "b", "c"], [1, None, 2, 3], [1, None, "=SUM(C2:C2)"]], [], (1, "bc", [2])),
    ],
)
def test_a_table_is_found_among_titles_notes_and_other_tables(rows, merged, found):
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    for area in merged:
        sheet.merge_cells(area)
    region = region_of([sheet], ["b"])
    assert (region.header, "".join(region.names.values()), region.rows) == found


def test_a_table_keeps_in_step_with_its_columns(tmp_path, edit):
    formulas, values = edit(
        tabled(tmp_path / "stock.xlsx"),
        do("rename_column", column="units", name="On [hand]"),
        do("add_column", name="Cost", formula="[Double] + 1"),
        do("set_cell", cell="A1", value="Part"),
        do("add_column", name="Bin", after="Part"),
    )
    table = formulas["Stock"].tables["Stock"]
    assert (table.ref, table.autoFilter.ref) == ("A1:E4", "A1:E3")
    assert table.column_names == [cell.value for cell in formulas["Stock"][1]]
    assert [*values["Stock"].values][2:] == [("b", None, 3, 6, 7), ("Total", None, 5, None, 12)]
    assert formulas["Stock"]["D2"].value == "=Stock[[#This Row],[On '[hand']]]*2"


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ([do("delete_column", column="Price")], "the formula in Orders!E4 depends on it"),
        ([do("delete_column", column="Day")], "A11, outside the table"),
        ([do("delete_column", column="Prize")], 'Did you mean "Price"'),
        ([do("delete_sheet", sheet="Key figures")], "the formula in Orders!E4 depends on it"),
        ([do("rename_column", column="Tax", name="price")], "already has a column"),
        ([do("add_sheet", name="a/b")], "cannot name a sheet"),
        ([do("add_column", name="X", values=[1, 2])], "has 5 rows"),
        ([do("set_cell", cell="B1", value=1)], "inside merged cells"),
        ([do("set_cell", cell="A0", value=1)], "not the address"),
        ([do("set_cell", cell="D4", formula="=D9")], "depend on itself"),
        ([do("set_cell", cell="D4", value=1, number_format='0"')], "not a number format"),
        ([do("set_cell", cell="D4", value="1,200"), summary("Region", ("sum", "Quantity"))], "D4 holds text"),
        (
            [do("set_cell", cell="B6", value="Subtotal"), do("set_cell", cell="A6"), summary("Day", ("count", ""))],
            "twice",
        ),
        (
            [do("set_cell", cell="H1", formula='VLOOKUP("South",B4:D8,3,FALSE)'), TOTAL | {"after": "Price"}],
            "counts columns with VLOOKUP",
        ),
    ],
)
def test_an_edit_that_would_do_harm_is_refused_whole(book, edit, edits, cause):
    with pytest.raises(TallyclawError, match=cause):
        edit(book, *edits)
    assert not edit.path.exists()


@pytest.mark.parametrize(
    "formula",
    [
        '=WEBSERVICE("http://example.invalid")',
        '=1+_xlfn.webservice("x")',
        '=WEBSERVICE ("x")',
        "=cmd|' /c calc'!A0",
        "=[1]Sheet!A1",
        "='C:\\data\\[other.xlsx]Sheet'!A1",
        "=other.xlsx!total",
        '=HYPERLINK("x")',
        '=INDIRECT("[x]y!A1")',
        '=IMPORTXML("x","y")',
        "=SUM(A1",
        "=A1;B1",
        "=" + "(" * 500 + "1" + ")" * 500,
    ],
)
def test_a_formula_that_reaches_outside_or_is_malformed_is_refused(formula):
    with pytest.raises(UsageError):
        admitted(formula, openpyxl.Workbook())


PIECES = [
    "A1",
    "$B$2:C9",
    "D:D",
    "'a b'!",
    "Sheet!",
    "SUM(",
    "LOG10(",
    '"x""A1"',
    "T[[#All],[a]]",
    "1e3",
    *"()+-,%'[\" !",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=9).map("".join))
def test_tokens_spell_their_formula_and_the_guard_only_ever_refuses(formula):
    assert "".join(map(str, tokens(formula))) == formula
    try:
        assert admitted(formula, EMPTY).startswith("=")
    except UsageError as refusal:
        assert str(refusal)


EMPTY = openpyxl.Workbook()


@given(st.integers(1, 30), st.integers(0, 4), st.integers(1, 36), st.sampled_from([1, -1]))
def test_a_shifted_range_ends_at_the_columns_that_it_did(left, more, at, by):
    columns = [*range(1, 40)]
    columns[at - 1 : at - 1 + (by < 0)] = [0] * (by > 0)
    places = [columns.index(each) + 1 for each in range(left, left + more + 1) if each in columns]
    expected = str(Box(places[0], 2, places[-1], 5)) if places else ""
    assert Shift(at, by).area(str(Box(left, 2, left + more, 5))) == expected


def with_drawings(_, sheet):
    sheet.insert_textbox("H2", "Mind the gap")
    sheet.add_sparkline("G4", {"range": "D4:D8"})


def test_what_is_named_as_lost_is_lost(book, tmp_path):
    drawn = orders(tmp_path / "drawn.xlsx", extra=with_drawings)
    assert (losses(book), losses(drawn)) == ([], ["Shapes and text boxes are lost.", "Sparklines are lost."])
    opened(drawn).save(tmp_path / "copy.xlsx")
    with zipfile.ZipFile(tmp_path / "copy.xlsx") as copy:
        assert not [name for name in copy.namelist() if b"Mind the" in copy.read(name) or b"spark" in copy.read(name)]


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "damaged"), (b"a,b\n1,2", "damaged"), (bytes.fromhex("d0cf11e0a1b1"), "password")]
)
def test_a_file_that_is_no_workbook_says_so(write, content, cause):
    with pytest.raises(TallyclawError, match=f"Cannot edit odd.xlsx: .*{cause}"):
        opened(write("odd.xlsx", content))


def test_a_loss_is_told_and_approved_before_the_edit(wire, ask, tmp_path):
    drawn = orders(tmp_path / "drawn.xlsx", extra=with_drawings)
    wire.script(call("workbook_edit", edits=[TOTAL], losses=[]), say("Done."))
    waiting = ask("Add a total.", drawn)
    assert "Shapes and text boxes are lost." in waiting.request
    assert "Sparklines are lost." in waiting.warnings[-1]
    assert not waiting.files
    wire.script(call("workbook_edit", edits=[TOTAL]), say("Done."))
    first = ask("Add a total.", drawn, yes=True)
    wire.script(call("workbook_edit", edits=[do("rename_column", column="Total", name="Sum")]), say("Done."))
    second = ask("Call it Sum.", chat=first.run.chat_id)
    assert openpyxl.load_workbook(second.files[0])["Orders"]["F3"].value == "Sum"


def test_a_model_that_may_see_no_value_gets_none(wire, ask, book):
    wire.script(call("workbook_inspect"), call("workbook_edit", edits=[summary("Region", ("count", ""))]), say("Done."))
    assert ask("Sum it up.", book, privacy="schema").files
    assert "South" not in "".join(wire.requests)
    wire.script(call("workbook_inspect", cells="B5:E5"), say("Done."))
    ask("Look.", book)
    assert 'B5 "South" | C5 10 | D5 1 | E5 =C5*rate' in wire.bodies[-1]["messages"][-1]["content"]


def test_results_become_a_workbook_with_types_formulas_and_charts(use):
    sheets = [
        {"result": "result_1", "name": "Rides: all", "formulas": {"Tip share": "[tip] / [fare]"}},
        {"result": "result_2", "name": "By borough", "chart": "bar"},
    ]
    replies = use(
        query("SELECT day, '=' || borough AS borough, fare, tip FROM rides"),
        query("SELECT borough, payment, sum(fare) AS fare FROM rides GROUP BY ALL ORDER BY ALL"),
        call("workbook_write", sheets=sheets),
    )
    assert replies[-1] == "The workbook is saved as `rides-all.xlsx`."
    formulas, values = both(use.outcome.files[0])
    sheet = formulas["Rides all"]
    assert [cell.data_type for cell in sheet[2]] == [*"dsnnf"]
    assert [cell.number_format for cell in sheet[2]] == ["yyyy-mm-dd", "General", "#,##0.00", "#,##0.00", "0.0%"]
    assert (sheet.freeze_panes, sheet.auto_filter.ref, sheet["C8"].value) == ("A2", "A1:E7", "=SUBTOTAL(109,C2:C7)")
    assert (values["Rides all"]["C8"].value, values["Rides all"]["E2"].value) == (1234, pytest.approx(0.2))
    assert len(formulas["Chart of By borough"]._charts[0].series) == 2


NAMES = Names(["price", "quantity", "Unit cost (€)", "region", "revenue"], ["Orders", "Old data"])
PRODUCT = do("add_column", name="total", formula="[price] * [quantity]")


@pytest.mark.parametrize(
    ("request_", "edits"),
    [
        ("add a column total = price * quantity to my workbook", [PRODUCT]),
        ("Could you add a total column that multiplies price by quantity, please?", [PRODUCT]),
        ("Add a column called total, which is price times quantity. Keep the formatting.", [PRODUCT]),
        ("insert a column total after quantity: price x quantity", [PRODUCT | {"after": "quantity"}]),
        ("Here is my file. Add a column that multiplies price by quantity and call it total", [PRODUCT]),
        ("add a column for total (price x quantity), then save it", [PRODUCT]),
        ("Add a new column 'total' with the formula price * quantity for each row", [PRODUCT]),
        ("add a column for price * quantity", [PRODUCT | {"name": "price * quantity"}]),
        ("添加一列 total = price * quantity", [PRODUCT]),
        (
            'add a column "net gain" = ROUND(price - unit cost (€), 2) before region on sheet Old data',
            [
                do("add_column", name="net gain", formula="ROUND([price] - [unit cost (€)], 2)")
                | {"before": "region", "sheet": "Old data"}
            ],
        ),
        ("add a VAT column equal to 20% of price", [do("add_column", name="VAT", formula="20% * [price]")]),
        ('add a column status with "open"', [do("add_column", name="status", values=["open"])]),
        ("set B2 to 5 and clear C3", [do("set_cell", cell="B2", value=5), do("set_cell", cell="C3")]),
        ("set B2 to =SUM(A1:A3)", [do("set_cell", cell="B2", formula="=SUM(A1:A3)")]),
        ('put "=1; then add" in cell B2', [do("set_cell", cell="B2", value="=1; then add")]),
        ("change B2 on the Orders sheet to 12.5%", [do("set_cell", cell="B2", value=0.125, sheet="Orders")]),
        ("add a summary sheet of revenue by region", [summary("region", ("sum", "revenue"))]),
        (
            "Add a sheet with average price and total revenue per region, with a pie chart",
            [summary("region", ("average", "price"), ("sum", "revenue"), chart="pie")],
        ),
        ("rename the region column to Area", [do("rename_column", column="region", name="Area")]),
        ("rename Orders to Sales", [do("rename_sheet", sheet="Orders", name="Sales")]),
        ("delete columns B and D", [do("delete_column", column="D"), do("delete_column", column="B")]),
        ("remove the Old data tab", [do("delete_sheet", sheet="Old data")]),
        ("add a sheet called Notes", [do("add_sheet", name="Notes")]),
        ("remove duplicates", []),
        ("add up the price column", []),
        ("create a column chart of price", []),
        ("drop the empty columns", []),
        ("make a summary of revenue by region", []),
        ("which column has the highest price?", []),
    ],
)
def test_a_sentence_is_read_as_edits(request_, edits):
    found, unread = read_edits(request_, NAMES)
    assert (found, bool(unread)) == (edits, not edits)


@pytest.fixture
def guided(monkeypatch):
    monkeypatch.setattr("tallyclaw.models.exit.connect", lambda *_: FirstChoice())


def test_guided_mode_edits_step_by_step(guided, ask, book):
    first = ask("add a column total = price * quantity to my workbook", book)
    assert first.text.startswith("Added `total` as column F of `Orders`")
    second = ask("set D4 to 40, then add a summary sheet of total by region", chat=first.run.chat_id)
    assert openpyxl.load_workbook(second.files[0], data_only=True)["Summary"]["B2"].value == 120
    assert not first.cautions + second.cautions
    third = ask("set D4 to 1 and make the header blue", chat=first.run.chat_id)
    assert (third.files, third.text.partition(",")[0]) == ((), 'I did not understand "make the header blue"')


def test_guided_mode_writes_a_workbook(guided, ask, rides):
    outcome = ask("Make an Excel workbook of total fare by borough with a chart", rides)
    formulas, values = both(outcome.files[0])
    assert [row[1] for row in values.active.values][1:] == [1168.25, 54.5, 11.25, 1234]
    assert (len(outcome.files), len(formulas.active._charts), outcome.cautions) == (1, 1, [])


FORMULAS = [
    *("-2^2", "2^3^2", "1+2*3%", "A1&B1&Z9", "A1/Z9", "B1+1", 'IF(B1="NORTH",1)', "IF(Z9,1)", "Z9", 'Z9=""'),
    *("ROUND(2.675,2)", "ROUND(-1250,-2)", "0.1+0.2=0.3", "SUM(A:A,1)", "AVERAGE(A1:B4)", "COUNT(A1:B4)", "MIN(B1:B4)"),
    *('COUNTIF(A1:A4,">2")', 'COUNTIF(B1:B4,"<>north")', 'SUMIF(B1:B4,"north",A1:A4)', 'COUNTIF(B1:B4,"")'),
    *('IFERROR(1/0,"none")', 'VLOOKUP(7,A1:B4,2,FALSE)', "VLOOKUP(8,A1:B4,2,0)", "YEAR(EDATE(45000,11))"),
    *("AND(A1>1,NOT(A2>9))", 'MAXIFS(A1:A4,B1:B4,"North")', "SUBTOTAL(101,A1:A4)", 'TRIM(" a  b ")', "COUNTA(B1:B4)"),
]  # fmt: skip


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_computes_the_values_that_a_copy_stores(book, edit, tmp_path):
    plain = workbook(tmp_path / "plain.xlsx", Data=[[2, "North"], [7, "south"], [-1.5, "north"], [4, None]])
    groups = [summary(by, ("sum", "Total"), ("average", "Tax"), ("min", "Price"), ("count", "")) for by in "AB"]
    cases = [
        (plain, [do("set_cell", cell=f"D{at}", formula=each) for at, each in enumerate(FORMULAS, 1)]),
        (
            book,
            [TOTAL | {"after": "Region"}, *groups, summary("month", ("sum", "Tax")), do("rename_sheet", name="a b")],
        ),
        (
            tabled(tmp_path / "stock.xlsx"),
            [
                do("rename_column", column="Units", name="In stock"),
                do("add_column", name="Cost", formula="[Double]*2", after="Item"),
            ],
        ),
    ]
    stored = {}
    for at, (path, edits) in enumerate(cases):
        formulas, stored[name := f"case{at}.xlsx"] = edit(path, *edits)
        formulas.save(tmp_path / name)  # Without its values, so that LibreOffice has to compute them.
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--convert-to", "xlsx", "--outdir", "out", *stored], cwd=tmp_path, check=True)
    for name, ours in stored.items():
        theirs = openpyxl.load_workbook(tmp_path / "out" / name, data_only=True)
        for cell in (cell for sheet in ours for row in sheet.iter_rows() for cell in row):
            expected = pytest.approx(cell.value) if isinstance(cell.value, float) else cell.value
            assert theirs[cell.parent.title][cell.coordinate].value == expected, (name, cell)
