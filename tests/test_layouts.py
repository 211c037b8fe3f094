"""Finding the table in delimited text."""

import gzip
import io
import zipfile

import pytest

from tallyclaw.errors import SourceError

HEADER, BODY = "city,units,price\n", "Zürich,3,1.5\nKöln,10,2.25\nOslo,4,4\n"
CLEAN = HEADER + BODY
ROWS = [["Zürich", 3, 1.5], ["Köln", 10, 2.25], ["Oslo", 4, 4]]


@pytest.fixture(params=["whole", "streamed"])
def csv(request, read, write, monkeypatch):
    """Both ways of reading must agree."""
    if request.param == "streamed":
        monkeypatch.setattr("tallyclaw.sources.delimited.reader.LARGE_BYTES", 0)
        monkeypatch.setattr("tallyclaw.sources.delimited.reader.HEAD_BYTES", 200)
        monkeypatch.setattr("tallyclaw.sources.delimited.streaming.TAIL_BYTES", 900)
    return lambda content, **options: read(write("a.csv", content), **options)


@pytest.mark.parametrize(
    ("saved", "noted"),
    [
        (lambda body: HEADER + body, ""),
        (lambda body: f"Stock report\nAs of: 2025-01-31\n\n{HEADER}{body}", '"Stock report"'),
        (lambda body: f"Account,12345\n{HEADER}{body}", "line 1 above"),
        (lambda body: f"{HEADER}{body}\nSource: the warehouse\n", "Source: the warehouse"),
        (lambda body: f"{HEADER}{body}* provisional,,\n", "provisional"),
        (lambda body: f"{HEADER}{body}Total,{17 * body.count('Oslo')},\n", "Set aside 1 total row"),
        (lambda body: HEADER + body.replace("Oslo,4,4\n", "Oslo,4,4\n\n,,\n"), ""),
        (lambda body: HEADER + body.replace("Köln", f"{HEADER}Köln"), "header starts again"),
        (lambda body: f"{HEADER},pcs,EUR\n{body}", "price in EUR"),
        (lambda body: (HEADER + body).replace("\n", ",\r\n"), ""),
        (lambda body: (HEADER + body).replace("\n", "\r"), ""),
        (lambda body: (HEADER + body).replace(",", " , "), ""),
        (lambda body: "sep=|\n" + (HEADER + body).replace(",", "|"), "bars"),
        (lambda body: (HEADER + body).replace(",", ";").replace(".", ",").encode("cp1252"), "cp1252"),
        (lambda body: (HEADER + body).replace(",", "\t").encode("utf-16"), "utf-16"),
    ],
)
def test_however_it_is_saved_it_is_the_same_table(saved, noted, csv):
    [table] = csv(saved(BODY * 60))
    assert (table.columns, table.rows) == (["city", "units", "price"], ROWS * 60)
    assert noted in table.notes


def test_a_clean_file_has_no_notes(csv):
    assert csv(CLEAN * 1 + BODY * 60)[0].notes == ""


def test_ragged_rows_lose_nothing_and_are_named(csv):
    [table] = csv(f"{HEADER}{BODY * 30}Rome,1\nBern,2,3,closed,today\n{BODY * 30}")
    assert [[cell for cell in row if cell] for row in table.rows[90:92]] in (
        [["Rome", 1], ["Bern", 2, 3, "closed", "today"]],
        [["Rome", 1], ["Bern", 2, 3, "closed,today"]],
    )
    assert "more fields" in table.notes
    assert "too few fields" in table.notes


def test_an_open_quote_swallows_no_row(csv):
    content = f'{HEADER}{BODY * 30}"Rome,1,2\n{BODY * 30}"Bern",1,2\n{BODY * 30}'
    try:
        [table] = csv(content)
    except SourceError as error:
        assert "a quote near line 92 does not pair up" in str(error)
    else:
        assert (len(table.rows), "A quote on line 92" in table.notes) == (272, True)


def test_quoted_line_breaks_and_inch_marks(csv):
    [table] = csv(f'{HEADER}{BODY * 30}"Old\nTown, ""A""",1,2\n5" pipe,1,2\nshort,1\n{BODY * 30}')
    assert [row[0] for row in table.rows[90:93]] == ['Old\nTown, "A"', '5" pipe', "short"]


def test_a_late_cell_decides_its_column(csv):
    [table] = csv("a,b,c,d\n" + "1,1,1,03/04/2025\n" * 200 + "n/a,2.125,007,25/04/2025\n" + "1,1,1,03/04/2025\n" * 200)
    assert table.rows[0] == [1, 1, "1", "2025-04-03"]
    assert table.rows[200] == [None, 2.125, "007", "2025-04-25"]


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        ("1,2.5\n3,4.5\n", ["column_1", "column_2"], [[1, 2.5], [3, 4.5]]),
        ("land,2023,2024\nA,1,2\nB,3,5\n", ["land", "2023", "2024"], [["A", 1, 2], ["B", 3, 5]]),
        (",2025,\nland,Q1,Q2\nA,1,2\n", ["land", "2025 Q1", "2025 Q2"], [["A", 1, 2]]),
        ("a,A,\n1,2,3\n", ["a", "A_2", "column_3"], [[1, 2, 3]]),
        ("name,score\nAl,absent\nBo,3\nCy,4\n", ["name", "score"], [["Al", "absent"], ["Bo", "3"], ["Cy", "4"]]),
        ("name,score\nAl,3\nBo,4\nCy,\n", ["name", "score"], [["Al", 3], ["Bo", 4], ["Cy", None]]),
        ("name,score\nAl,\nBo,4\nCy,5\n", ["name", "score"], [["Al", None], ["Bo", 4], ["Cy", 5]]),
        ("tag,n\n#1,3\n#2,4\n", ["tag", "n"], [["#1", 3], ["#2", 4]]),
        ("rowid,n\n7,3\n9,4\n", ["rowid", "n"], [[7, 3], [9, 4]]),
        ("name\nSmith, Al\nLee, Bo\nRay, Cy\n", ["name"], [["Smith, Al"], ["Lee, Bo"], ["Ray, Cy"]]),
        ("betrag\n1,5\n2,25\n", ["betrag"], [[1.5], [2.25]]),
        ('a,b\n"5 inch,1\nx,2\n"y",3\n', ["a", "b"], [['"5 inch', 1], ["x", 2], ["y", 3]]),
        ("a,b\n'x, y',1\n'z',2\n", ["a", "b"], [["x, y", 1], ["z", 2]]),
        ("a,b\n", ["a", "b"], []),
        (
            "item,n\nFruit,\nfig,1\nkiwi,2\nNuts,\npecan,4\n",
            ["item", "n", "section"],
            [["fig", 1, "Fruit"], ["kiwi", 2, "Fruit"], ["pecan", 4, "Nuts"]],
        ),
    ],
)
def test_headers_and_bodies(content, columns, rows, read, write):
    [table] = read(write("a.csv", content))
    assert (table.columns, table.rows) == (columns, rows)


def test_several_tables_in_one_file(read, write):
    first, second = read(write("a.csv", f"{CLEAN}\nStaff\nname,age\nAl,31\nBo,45\n"))
    assert (first.name, first.rows, second.name, second.rows) == ("a_1", ROWS, "a_2", [["Al", 31], ["Bo", 45]])


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        ("North,10/South,20/Total,30", "North South"),
        ("Shell,10/BP,20/Total,30/Exxon,45", "Shell BP Total Exxon"),
        ("Shell,10/BP,20/Total,25", "Shell BP Total"),
        ("Total,30/North,10/South,20", "North South"),
        ("a,1/b,2/Subtotal,3/c,4/d,5/Subtotal,9/Grand total,12", "a b c d"),
        ("a,1/b,2/c,3", "a b c"),
        ("a,33.3/b,33.3/c,33.3/Gesamt,100.0", "a b c"),
        ("a,10/b,20/,30", "a b"),
        ("a,10/a,10/b,20/Total,30", "a a b"),
        ("a,10/a,10/b,20/Total,35", "a a b Total"),
    ],
)
def test_only_arithmetic_sets_a_total_aside(body, kept, read, write):
    path = write("a.csv", "name,n\n" + body.replace("/", "\n"))
    [table], [as_printed] = read(path), read(path, keep_totals=True)
    assert " ".join(name for name, _ in table.rows) == kept
    assert len(as_printed.rows) == body.count("/") + 1
    assert ("Set aside" in table.notes) == (len(table.rows) < len(as_printed.rows))


def test_a_total_does_not_turn_its_column_of_dates_into_text(read, write):
    [table] = read(write("a.csv", "day,n\n2025-01-01,1\n2025-01-02,2\nTotal,3\n"))
    assert (table.types, len(table.rows)) == (["DATE", "BIGINT"], 2)


def test_every_guess_about_layout_has_an_override(read, write):
    path = write("a.csv", "x,y\n1,2\n3,4\n5,6\n")
    assert read(path, header_rows=0)[0].rows[0] == ["x", "y"]
    assert read(path, skip=1, header_rows=1, skip_end=1)[0].rows == [[3, 4]]
    assert read(path, separator=";")[0].columns == ["x,y"]


def test_an_encoding_is_named_and_can_be_overridden(read, write):
    path = write("a.csv", ("地区,产品,销售额\n" + "北京,笔记本电脑,1200\n上海,手机,800\n" * 10).encode("gbk"))
    [table] = read(path)
    assert (table.rows[0], "gb18030" in table.notes) == (["北京", "笔记本电脑", 1200], True)
    assert read(path, encoding="latin-1")[0].columns[0] == "µØÇø"
    with pytest.raises(SourceError, match="not utf-8"):
        read(path, encoding="utf-8")


def zipped(**members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return packed.getvalue()


def test_archives(read, write):
    for path in (write("stock.csv.gz", gzip.compress(CLEAN.encode())), write("stock.zip", zipped(a_csv=CLEAN))):
        assert [(table.name, table.rows) for table in read(path)] == [("stock", ROWS)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"a,b\n" * 1_000_000), "expands past"),
        (zipped(a_csv="a,b\n" * 1_000_000), "expands past"),
        (gzip.compress(gzip.compress(CLEAN.encode())), "archive within an archive"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged"),
        (b"a" + b",a" * 17_000, "17,001 columns"),
    ],
    ids=range(5),
)
def test_limits(content, cause, read, write, monkeypatch):
    monkeypatch.setattr("tallyclaw.sources.archives.ALWAYS_ALLOWED_BYTES", 1000)
    with pytest.raises(SourceError, match=cause):
        read(write("a.csv", content))


def test_monthly_exports_stack_and_their_drift_is_named(read, sql, write, tmp_path):
    write("exports/sales_2025_01.csv", "Day,Amount\n03/01/2025,1.5\n")
    write("exports/sales_2025_02.csv", "amount,day,Channel\n2,25/02/2025,web\n")
    write("exports/sales_2025_03.csv", "Day,Ammount\n25/03/2025,4\n")
    write("exports/sales_2025_04.csv", "Day,Amount\n25/04/2025,8\n")
    [table] = read(tmp_path / "exports")
    assert (table.name, table.columns) == ("exports", ["Day", "Amount", "Channel", "source"])
    assert table.rows[:2] == [
        ["2025-01-03", 1.5, None, "sales_2025_01.csv"],
        ["2025-02-25", 2, "web", "sales_2025_02.csv"],
    ]
    assert '"Ammount"' in table.notes
    assert '"Channel" is not in' in table.notes
    assert sql("SELECT sum(amount), (SELECT count(*) FROM sales_2025_02) FROM sales", tmp_path / "exports").rows() == [
        (15.5, 1)
    ]
    assert [each.name for each in read(*sorted((tmp_path / "exports").iterdir()))] == ["sales"]
    assert len(read(tmp_path / "exports", stack=False)) == 4


def test_a_budget_and_its_outcome_do_not_stack(read, write, tmp_path):
    for name in ("budget", "actual"):
        write(f"plan/{name}.csv", CLEAN)
    assert len(read(tmp_path / "plan")) == 2
