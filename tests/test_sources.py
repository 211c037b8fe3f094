import csv
import io
import json
import sqlite3
from contextlib import closing
from datetime import date

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from workbooks import workbook

from tallyclaw.errors import SourceError
from tallyclaw.sources.finding import parse_source, table_name

NAMES = ["city", "units", "price"]
ROWS = [("Zürich", 3, 1.5), ('北京, "old town"', 10, 2.25), ("Oslo", None, 4.0)]
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


def database(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE stock (city TEXT, units INTEGER, price REAL)")
        connection.executemany("INSERT INTO stock VALUES (?, ?, ?)", ROWS)


WRITERS = {
    "csv": lambda path: path.write_bytes(delimited([NAMES, *ROWS])),
    "CSV": lambda path: path.write_bytes(b"\xef\xbb\xbf" + delimited([NAMES, *ROWS], delimiter=";")),
    "tsv": lambda path: path.write_bytes(delimited([NAMES, *ROWS], delimiter="\t", lineterminator="\n")),
    "json": lambda path: path.write_text(json.dumps(RECORDS, indent=2)),
    "jsonl": lambda path: path.write_text("\n".join(map(json.dumps, RECORDS))),
    "parquet": lambda path: pyarrow.parquet.write_table(pyarrow.Table.from_pylist(RECORDS), path),
    "xlsx": lambda path: workbook(path, Sheet1=[NAMES, *ROWS]),
    "sqlite": database,
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_same_table(suffix, sql, tmp_path):
    WRITERS[suffix](path := tmp_path / f"it's [stock].{suffix}")
    before = path.read_bytes()
    result = sql("FROM stock", f"stock={path}")
    assert ([column.name for column in result.columns], result.rows()) == (NAMES, ROWS)
    assert path.read_bytes() == before


@given(
    st.lists(
        st.text(st.sampled_from('ab,;"\n\t |#é北'), min_size=1).map(str.strip).filter(bool), min_size=1, max_size=6
    )
)
@pytest.mark.slow
def test_any_text_survives_a_well_formed_csv(sql, write, cells):
    rows = list(enumerate(cells))
    assert sql("FROM notes", write("notes.csv", delimited([("id", "note"), *rows]))).rows() == rows


def test_codes_keep_their_zeros_and_words_stay_words(sql, write):
    path = write("a.csv", "zip,flag,day\n01067,no,2025-03-04\n10115,yes,2025-12-31\n")
    assert sql("FROM a", path).rows()[0] == ("01067", "no", date(2025, 3, 4))


def test_a_late_odd_value_is_not_lost(sql, write):
    path = write("a.csv", "n\n" + "1\n" * 50_000 + "2.5\n")
    assert sql("SELECT sum(n) FROM a", path).rows() == [(50_002.5,)]


def test_folders_globs_and_sheets_join(sql, write, tmp_path):
    write("data/orders 2025.csv", "product,units\n1,2\n2,5\n")
    write("data/.hidden/other.csv", "a\n1\n")
    write("data/readme.txt", "Not data")
    workbook(tmp_path / "data/shop.xlsx", Prices=[["product", "price"], [1, 10], [2, 1]], Notes=[["note"], ["hi"]])
    query = "SELECT sum(units * price) FROM orders_2025 JOIN shop_prices USING (product)"
    assert sql(query, tmp_path / "data").rows() == sql(query, tmp_path / "data/*").rows() == [(25,)]


def test_one_bad_file_in_a_folder_is_left_out_with_a_warning(sql, write, tmp_path):
    write("data/good.csv", "a\n1\n")
    write("data/bad.csv", "")
    assert "bad.csv: the file is empty" in sql("FROM good", tmp_path / "data").warnings[0]


def test_files_of_one_name_get_tables_apart(app, write):
    sources = [parse_source(write(f"{year}/sales.csv", f"year\n{year}\n")) for year in (2024, 2025)]
    assert app.catalog(sources).names == ["sales", "sales_2"]


def test_a_file_is_imported_once_until_it_changes(sql, write, tmp_path):
    def imports():
        return len(list((tmp_path / "home/datasets").rglob("*.duckdb")))

    assert sql("FROM a", write("a.csv", "n\n1\n")).rows() == sql("FROM b", write("b.csv", "n\n1\n")).rows()
    assert imports() == 1
    assert sql("FROM a", write("a.csv", "n\n2\n")).rows() == [(2,)]
    assert imports() == 2


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "the file is empty"),
        ("a.csv", bytes(range(256)) * 4, "binary file"),
        ("a.json", b'[{"a": 1', "cannot be read"),
        ("a.xlsx", b"PK\x03\x04 cut short", "damaged"),
        ("a.parquet", b"PAR1\x15 cut short", "cannot be read"),
        ("a.sqlite", b"SQLite format 3\0 cut short", "not a database"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_it_and_the_cause(name, content, cause, sql, write):
    with pytest.raises(SourceError, match=f"{name}: .*{cause}") as caught:
        sql("SELECT 1", write(name, content))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(("stem", "name"), [("Q1 Sales-2025", "q1_sales_2025"), ("Größe", "größe"), ("销售", "销售")])
def test_table_names(stem, name):
    assert table_name(stem) == name
