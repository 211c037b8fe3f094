"""Guided mode on a table whose columns are named as people name them, asked about as people type."""

import pytest

from tallyclaw.guided.clauses import Clauses
from tallyclaw.guided.compiling import Compiler
from tallyclaw.guided.drafting import GrammarDrafter
from tallyclaw.guided.forms import queries_for
from tallyclaw.guided.linking import read
from tallyclaw.guided.patterns import texts
from tallyclaw.guided.reading import CannotAnswer
from tallyclaw.guided.rewording import reworded
from tallyclaw.sources.finding import parse_source

HIRES = """\
HireID,Docket No,Time,Kayak Name,Colour,Pay Mthd,Qty,Unit Price,Avg Rating,rating_count,Lap Time (min),Age (yrs),Lang
101,D1,08:15:00,Otter,Red,Cash,1,10,4.5,3,12,2,eng
102,D2,09:30:00,Otter,Red,Card,4,10,3.5,90,15,2,eng
103,D3,17:20:00,Heron,Blue,Card,1,30,4.0,10,9,7,spa
104,D4,17:40:00,Heron,Blue,Cash,2,25,2.0,20,20,7,eng
105,D5,18:05:00,Pike,Green,Card,1,5,3.0,40,11,4,spa
106,D6,19:00:00,Heron,Blue,Card,1,20,1.0,50,14,7,eng
"""

FIRST_COLUMNS = {
    'What is the "Colour" for "Docket No" D5?': ["Green"],
    "What is the most common payment method?": ["Card"],
    "What color is the cheapest hire?": ["Green"],
    "Kindly state the highest age.": [7],
    "What is the color of hire 103?": ["Blue"],
    "How many Otters were sold?": [5],
    "Which kayak name sold the most?": ["Otter"],
    "How much revenue did the Heron make?": [100],
    "What are the top 2 ratings?": [4.5, 4.0],
    "What is the fastest lap time?": [9],
    "How many hires were after 5 pm?": [4],
    "Which hour has the most hires?": [17],
    "How many hires were in Spanish?": [2],
    "How many hires had a quantity of 2, 3 or 4?": [2],
    "any hire over $40?": [False],
    "There is a green kayak?": [True],
    "Is there a colour called 'Mauve'?": [False],
    "Does Blue have more hires than any other colour?": [True],
    "Does Card have more different colours than Cash?": [True],
    "Is the age of the cheapest hire above 3?": [True],
}


@pytest.fixture
def catalog(app, write):
    return app.catalog([parse_source(write("hires.csv", HIRES))])


def first_column(question, catalog):
    clauses = Clauses(reading := read(question, catalog))
    plan = Compiler(reading, clauses.names).plan(next(texts(queries_for(clauses))))
    return [row[0] for row in catalog.router.all_rows(plan.query)]


def test_each_way_of_asking_gives_its_rows(catalog):
    assert {question: first_column(question, catalog) for question in FIRST_COLUMNS} == FIRST_COLUMNS


def test_a_superlative_that_fits_no_column_is_declined(catalog):
    with pytest.raises(CannotAnswer, match="roomiest"):
        GrammarDrafter(["What are the colours of the 2 roomiest?"], catalog)


@pytest.mark.parametrize(
    "question", ["Which town has the most old people?", "Trees in the rainforest", "Sales? Only the weekends, please."]
)
def test_rewording_keeps_what_only_looks_like_a_turn_of_phrase(question):
    assert reworded(question) == question
