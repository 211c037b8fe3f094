"""Each kind of question that guided mode reads, by the rows of the first query that its grammar offers."""

import sqlite3

import pytest

from tallyclaw.evidence.figures.figure import Status
from tallyclaw.evidence.record import Evidence
from tallyclaw.guided.clauses import Clauses
from tallyclaw.guided.compiling import Compiler
from tallyclaw.guided.fields import typed_columns
from tallyclaw.guided.forms import queries_for
from tallyclaw.guided.linking import read
from tallyclaw.guided.patterns import texts
from tallyclaw.guided.reading import CannotAnswer
from tallyclaw.guided.rewording import reworded
from tallyclaw.guided.sentences import wordings
from tallyclaw.sources.finding import parse_source

FERRIES = """
CREATE TABLE ports (id INTEGER PRIMARY KEY, name TEXT, country TEXT, opened_year TEXT);
CREATE TABLE ferries (
    ferry_id INTEGER PRIMARY KEY, ferry_name TEXT, port_id INTEGER REFERENCES ports (id), "Weight (t)" REAL,
    num_cabins INTEGER, crew INTEGER, class TEXT, is_electric BOOLEAN, motto TEXT
);
CREATE TABLE crossings (id INTEGER PRIMARY KEY, ferry_id INTEGER REFERENCES ferries (ferry_id), cargo TEXT, toll REAL);
INSERT INTO ports VALUES
    (1, 'Oban', 'Scotland', '1880'), (2, 'Visby', 'Sweden', '1975'), (3, 'Mull', 'Scotland', '1990');
INSERT INTO ferries VALUES
    (1, 'Puffin', 1, 100, 4, 6, 'A', 1, 'Onward'), (2, 'Petrel', 1, 300, 12, 9, 'B', 0, NULL),
    (3, 'Gannet', 2, 500, 20, 25, 'A', 0, 'Steady as she goes'), (4, 'Tern', 2, 700, 30, 11, 'B', 0, NULL),
    (5, 'Skua', 2, 900, 2, 3, 'B', 0, NULL);
INSERT INTO crossings VALUES (1, 1, 'timber', 10), (2, 1, 'sheep', 20), (3, 1, 'timber', 30), (4, 2, 'timber', 40),
    (5, 3, 'sheep', 50), (6, NULL, 'sheep', 60);
"""


@pytest.fixture
def answer(app, tmp_path):
    with sqlite3.connect(path := tmp_path / "sea.sqlite") as database:
        database.executescript(FERRIES)
    catalog = app.catalog([parse_source(path)])
    evidence = Evidence(catalog, app.records, None)

    def answer(question):
        clauses = Clauses(reading := read(question, catalog))
        result = evidence.query(Compiler(reading, clauses.names).plan(next(texts(queries_for(clauses)))).query)
        passing = (
            text
            for text in wordings(result)
            if all(figure.status is not Status.UNVERIFIED for figure in evidence.check(text, [question]))
        )
        return result.rows(), next(passing)

    return answer


FIRST_COLUMNS = {
    "What are the names of the ports in Sweden?": {"Visby"},
    "What are the names of the ferries in Scotland?": {"Puffin", "Petrel"},
    "Which ferries have no crossings?": {"Tern", "Skua"},
    "Which ferries have no crossings with sheep?": {"Petrel", "Tern", "Skua"},
    "Which ferries carried both timber and sheep?": {"Puffin"},
    "Which ferries carried timber but not sheep?": {"Petrel"},
    "List the ferries that are in Sweden or carried sheep": {"Puffin", "Gannet", "Tern", "Skua"},
    "Which ferries are heavier than any ferry in Scotland?": {"Gannet", "Tern", "Skua"},
    "Which ferries have more cabins than crew?": {"Petrel", "Tern"},
    "Which ferries made more than 2 crossings?": {"Puffin"},
    "Which ferries have a name that starts with P?": {"Puffin", "Petrel"},
    "Which ports opened in the 1970s?": {"Visby"},
    "What is the average weight of ferries with crossings?": {300},
    "How many ferries are in class A?": {2},
    "How many ferries have a motto?": {2},
    "How many electric ferries are there?": {1},
    "How many crossings did the ferry with the highest weight make?": {0},
    "What is the longest motto?": {"Steady as she goes"},
    "What is the crew of the last 2 ferries in the table?": {3, 11},
    "Could you check whether any ferry has a crew of over 20?": {True},
    "Are most of the ferries electric?": {False},
    "Does every class have at least 2 ferries?": {True},
    "Does every class have at least 3 ferries?": {False},
}


def test_each_kind_gives_its_rows(answer):
    assert {question: {row[0] for row in answer(question)[0]} for question in FIRST_COLUMNS} == FIRST_COLUMNS


def test_statistics_stand_beside_what_is_listed_and_sorted(answer):
    assert answer("Show the port names and the number of ferries in each")[0] == [("Visby", 3), ("Oban", 2)]
    assert answer("Total crew for each class whose average weight is above 400")[0][0][:2] == ("B", 23)
    assert [row[1] for row in answer("List the ferry names from the heaviest to the lightest")[0]] == [
        900,
        700,
        500,
        300,
        100,
    ]


def test_the_sentence_spells_out_a_condition_on_other_rows(answer):
    assert "is not in sea crossings (where cargo is sheep)" in answer("Which ferries have no crossings with sheep?")[1]
    assert (
        "above the highest Weight (t) (where country is Scotland)"
        in answer("Which ferries are heavier than any ferry in Scotland?")[1]
    )
    assert "ferry name starts with P" in answer("Which ferries have a name that starts with P?")[1]


def test_a_condition_or_a_count_is_declined(answer):
    with pytest.raises(CannotAnswer, match="either"):
        answer("Which ports opened before 1900 or have more than 2 ferries?")


@pytest.mark.parametrize(
    "question", ["List the title, format and price", "Total fare? Round trips only.", "How many? Exclude empty cabins."]
)
def test_rewording_drops_nothing_that_narrows(question):
    assert reworded(question) == question


def test_numbers_in_doubt_are_not_taken_for_numbers(app, write):
    catalog = app.catalog([parse_source(write("sales.csv", "shop;amount\nA;1.250\nB;2.500\n"))])
    assert catalog.tables[0].doubts
    assert not any(field.is_number for field in typed_columns(catalog.tables[0], catalog))


def test_rewording_leaves_what_is_quoted():
    assert (
        reworded("Who lacks a 'surname as well as age'? Answer with a list.") == "Who have no 'surname as well as age'?"
    )
