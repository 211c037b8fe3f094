"""Workbooks, documents, JSON and DuckDB files."""

import json
import zipfile
from datetime import date

import docx
import duckdb
import pdfplumber
import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table
from wire import call, say
from workbooks import workbook

from tallyclaw.errors import SourceError

HEADER = ["Region", "Units", "Amount"]
ROWS = [[f"Depot {at}", at * 3, at * 1000.25] for at in range(1, 61)]
PRINTED = [HEADER, *([name, str(units), f"{amount:,.2f}"] for name, units, amount in ROWS)]
PROSE = "Refunds are granted within thirty days of delivery, and only against the original receipt. " * 3


def test_a_title_and_a_merged_header_on_the_second_sheet(read, tmp_path):
    def merge(book):
        for cells in ("B2:C2", "A4:A5"):
            book["Data"].merge_cells(cells)

    data = [["Sales"], [None, 2025], ["Region", "Q1", "Q2", "Owner"], ["North", 1, 2, "Al"], [None, 3, 5, "Bo"]]
    _, table = read(workbook(tmp_path / "a.xlsx", merge, Cover=[["Draft"], ["Not for sharing"]], Data=data))
    assert (table.name, table.columns) == ("a_data", ["Region", "2025 Q1", "2025 Q2", "Owner"])
    assert table.rows == [["North", 1, 2, "Al"], ["North", 3, 5, "Bo"]]


def test_tables_side_by_side(read, tmp_path):
    rows = [["a", "n", None, "b", "m"], ["x", 1, None, "p", 7], ["y", 2, None, "q", 9], ["z", 4]]
    left, right = read(workbook(tmp_path / "a.xlsx", Sheet=rows))
    assert (left.rows, right.rows) == ([["x", 1], ["y", 2], ["z", 4]], [["p", 7], ["q", 9]])


def test_what_a_sheet_hides_is_named(read, tmp_path):
    def edit(book):
        book.epoch = CALENDAR_MAC_1904
        book["Sheet"].row_dimensions[3].hidden = True

    rows = [
        ["day", "n", "code"],
        [date(2025, 3, 4), 1.234, "007"],
        [date(2025, 3, 5), "#DIV/0!", 8],
        [date(2025, 3, 6), "=B2*2", 9],
    ]
    [table] = read(workbook(tmp_path / "a.xlsx", edit, Sheet=rows))
    assert table.rows == [["2025-03-04", 1.234, "007"], ["2025-03-05", None, "8"], ["2025-03-06", None, "9"]]
    for note in ("row 3, which the sheet hides", "B3 (#DIV/0!)", "1 formula with no cached value as blank: B4"):
        assert note in table.notes


def test_a_zero_that_stands_in_for_a_formula_is_no_value(read, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([["n", "twice"], [2, "=A2*2"]]):
            sheet.write_row(at, 0, row)
    [table] = read(path)
    assert (table.rows, "no cached value" in table.notes) == ([[2, None]], True)


def test_a_sheet_for_each_month_stacks(read, tmp_path):
    [table] = read(
        workbook(
            tmp_path / "sales.xlsx", Jan=[["item", "n"], ["a", 1]], Feb=[["item", "n"], ["b", "2,5"], ["c", 1.125]]
        )
    )
    assert (table.name, table.rows) == ("sales", [["a", 1, "Jan"], ["b", 2.5, "Feb"], ["c", 1.125, "Feb"]])


def pdf(path, rows, style=(), repeats=0, **options):
    text = Paragraph(PROSE, getSampleStyleSheet()["Normal"])
    table = Table(
        rows, colWidths=110, style=[("ALIGN", (1, 0), (-1, -1), "RIGHT"), *style], repeatRows=repeats, spaceBefore=20
    )
    SimpleDocTemplate(str(path), **options).build([text, table, PageBreak(), Paragraph("The auditor is Meyer & Co.")])
    return path


@pytest.mark.parametrize("repeats", [0, 1])
@pytest.mark.parametrize(
    "style", [[], [("GRID", (0, 0), (-1, -1), 0.5, "black")], [("LINEBELOW", (0, 0), (-1, -1), 0.5, "grey")]]
)
def test_a_table_over_two_pages_is_one_table(style, repeats, read, tmp_path):
    [table] = read(pdf(tmp_path / "a.pdf", PRINTED, style, repeats))
    assert (table.name, table.columns, table.rows) == ("a", HEADER, ROWS)
    assert "pages 1 and 2" in table.notes


def test_text_is_found_with_its_page(wire, ask, cli, sql, tmp_path):
    path = pdf(tmp_path / "a.pdf", PRINTED)
    [first, *_] = json.loads(cli("search", "who audits?", path, "--json").stdout)["passages"]
    assert first == {"document": "a.pdf", "page": 3, "text": "The auditor is Meyer & Co."}
    assert sql("SELECT page FROM a_text WHERE text LIKE '%Refunds%'", path).rows() == [(1,)]
    wire.script(call("document_search", words="refund"), say("Within a month."))
    ask("When are refunds given?", path)
    assert "a.pdf, page 1: Refunds are granted" in json.dumps(wire.bodies[1])


def test_a_locked_or_damaged_pdf_is_refused_with_its_cause(read, write, tmp_path):
    with pytest.raises(SourceError, match="locked with a password"):
        read(pdf(tmp_path / "a.pdf", PRINTED[:3], encrypt="secret"))
    with pytest.raises(SourceError, match="damaged"):
        read(write("b.pdf", b"%PDF-1.7 cut short"))


@pytest.mark.slow
def test_a_slanted_photo_is_read_and_says_that_it_was(read, tmp_path, monkeypatch):
    with pdfplumber.open(pdf(tmp_path / "a.pdf", PRINTED[:7])) as document:
        picture = document.pages[0].crop((0, 120, 595, 300)).to_image(resolution=130, antialias=True).original
    picture.convert("RGB").rotate(1.5, fillcolor="white", resample=2).save(photo := tmp_path / "photo.jpg")
    monkeypatch.setattr("tallyclaw.sources.documents.ocr.SURE", 1.01)
    [table] = read(photo)
    assert (table.columns, table.rows) == (HEADER, ROWS[:6])
    assert 'OCR is in doubt of 21 cells: "Region" (row 1, column 1)' in table.notes
    monkeypatch.setattr("tallyclaw.sources.documents.ocr.is_installed", lambda: False)
    picture.convert("RGB").save(scan := tmp_path / "scan.pdf")
    with pytest.raises(SourceError, match=r"it is a scan.*ocr extra.*pip install"):
        read(scan)


def test_word_html_and_markdown_give_the_same_table(read, write, tmp_path):
    document = docx.Document()
    document.add_paragraph(PROSE)
    cells = [["Region", "2025", ""], ["", "Q1", "Q2"], ["North", "1", "2"], ["", "3", "1,500.5"]]
    table = document.add_table(4, 3)
    for first, last in (((0, 0), (1, 0)), ((0, 1), (0, 2)), ((2, 0), (3, 0))):
        table.cell(*first).merge(table.cell(*last))
    for at, row in enumerate(cells):
        for column, text in enumerate(row):
            table.cell(at, column).text = text or table.cell(at, column).text
    document.save(tmp_path / "a.docx")
    html = """<script>x = "<table>"</script><table><tr><th rowspan=2>Region<th colspan=2>2025<tr><th>Q1<th>Q2
        <tr><td rowspan=2><b>North</b><td>1<sup>a</sup><td>2<tr><td>3<td>1,500.5</table>"""
    markdown = (
        "# Sales\n\n| Region | 2025 Q1 | 2025 Q2 |\n|---|--:|--:|\n| **North** | 1 | 2 |\n| North | 3 | 1,500.5 |\n"
    )
    for path in (tmp_path / "a.docx", write("a.html", html), write("export.xls", html), write("a.md", markdown)):
        [found] = read(path)
        assert (found.columns, found.rows) == (
            ["Region", "2025 Q1", "2025 Q2"],
            [["North", 1, 2], ["North", 3, 1500.5]],
        )


def test_nested_json_becomes_tables_that_join(read, sql, write):
    orders = [
        {"id": "007", "buyer": {"name": "Al", "home": {"city": "Bern"}}, "items": [{"price": 0.1}, {"price": 0.2}]},
        {"id": "008", "buyer": {"name": "Bo"}, "items": [], "day": "25/03/2025"},
    ]
    path = write("shop.json", json.dumps({"page": 1, "orders": orders}, indent=1))
    parent, _ = read(path)
    assert parent.columns == ["orders_number", "id", "buyer_name", "buyer_home_city", "day"]
    assert (parent.rows[1], "page: 1" in parent.notes) == ([2, "008", "Bo", None, "2025-03-25"], True)
    joined = "SELECT buyer_name, sum(price)::VARCHAR FROM orders JOIN orders_items USING (orders_number) GROUP BY 1"
    assert sql(joined, path).rows() == [("Al", "0.3")]


@pytest.mark.parametrize(
    "document",
    [
        {"a": ["x", "y"], "n": [1, 2]},
        {"a": {"0": "x", "1": "y"}, "n": {"0": 1, "1": 2}},
        {"columns": ["a", "n"], "data": [["x", 1], ["y", 2]]},
        [["a", "n"], ["x", 1], ["y", 2]],
        {"result": {"rows": [{"a": "x", "n": 1}, {"a": "y", "n": "2"}]}},
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_shapes_that_a_table_has_in_json(document, encoding, read, write):
    [table] = read(write("t.json", json.dumps(document).encode(encoding)))
    assert (table.columns, table.rows) == (["a", "n"], [["x", 1], ["y", 2]])


def test_a_zip_may_hold_several_duckdb_files(read, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "years.zip", "w") as archive:
        for year in (2024, 2025):
            with duckdb.connect(part := tmp_path / f"y{year}.duckdb") as connection:
                connection.execute(f"CREATE TABLE t{year} AS SELECT {year} AS n{year}")
            archive.write(part, part.name)
    assert [table.rows for table in read(path)] == [[[2024]], [[2025]]]


def test_a_duckdb_file_gives_its_tables_but_reads_no_other_file(read, write, tmp_path):
    with duckdb.connect(path := tmp_path / "shop.duckdb") as connection:
        connection.execute("CREATE TABLE stock AS SELECT 1 AS n; CREATE VIEW twice AS SELECT n * 2 AS n FROM stock")
        connection.execute(f"CREATE VIEW peek AS FROM '{write('private.csv', 'secret')}'")
    tables = read(f"duckdb:///{path}")
    assert [(table.name, table.rows) for table in tables] == [("shop_stock", [[1]]), ("shop_twice", [[2]])]
    assert 'Left out the view "peek"' in tables[0].notes


def test_a_number_that_a_sheet_shows_with_leading_zeros_keeps_them(read, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "people.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["zip", "ssn", "sum"])
        for column, (mask, values) in enumerate([("00000", [2134, 90210]), (r"000\-00\-0000", [1234567, 123456789])]):
            sheet.write_column(1, column, values, workbook.add_format({"num_format": mask}))
        sheet.write_column(1, 2, [5, 12], workbook.add_format({"num_format": "0.00"}))
    assert read(path)[0].rows == [["02134", "001-23-4567", 5], ["90210", "123-45-6789", 12]]
