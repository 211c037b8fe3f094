"""Guided mode under a stand-in that always takes the grammar's first choice. test_embedded.py has the real model."""

import re
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallyclaw.errors import QueryError
from tallyclaw.evidence.record import Evidence
from tallyclaw.guided.clauses import Clauses
from tallyclaw.guided.compiling import Compiler
from tallyclaw.guided.followups import standalone
from tallyclaw.guided.forms import queries_for
from tallyclaw.guided.linking import read
from tallyclaw.guided.patterns import texts
from tallyclaw.guided.reading import CannotAnswer
from tallyclaw.guided.sentences import wordings
from tallyclaw.models.backend import Completion
from tallyclaw.models.events import TokensUsed
from tallyclaw.models.messages import Reply
from tallyclaw.models.protocol import Traits
from tallyclaw.settings import Privacy
from tallyclaw.sources.finding import parse_source


def first_choice(grammar):
    text, skipping = "", [False]
    for token in re.findall(r'"[^"]*"|[()|]', grammar):
        if token == "(":
            skipping.append(skipping[-1])
        elif token == ")":
            skipping.pop()
        elif token == "|":
            skipping[-1] = True
        elif not skipping[-1]:
            text += re.sub(r"\\x(..)", lambda code: chr(int(code[1], 16)), token[1:-1])
    return text


class FirstChoice:
    def __init__(self):
        self.requests = []

    async def traits(self):
        return Traits("local:first", 8192, Privacy.RESULTS, calls_tools=False, takes_grammar=True)

    async def complete(self, request):
        self.requests.append(request)
        used = TokensUsed(model="local:first", input_tokens=0, output_tokens=0, cost=0)
        return Completion(Reply(text=first_choice(request.grammar)), used)

    async def close(self):
        pass


@pytest.fixture(autouse=True)
def model(monkeypatch):
    backend = FirstChoice()
    monkeypatch.setattr("tallyclaw.models.exit.connect", lambda *_: backend)
    return backend


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is the sum of the fare column?", "The total fare is 1,234."),
        ("How many trips were paid in cash?", "The number of trips where payment is cash is 3."),
        ("How many passengers were there in total?", "The total passengers is 12."),
        ("How many different boroughs are there?", "The number of distinct borough values is 3."),
        ("Average tip outside Queens", "The average tip where borough is not Queens is 1.58."),
        ("How many fares are at least 24?", "The number of rows where fare is at least 24 is 4."),
        ("How many trips had no tip?", "The number of trips where tip is zero is 2."),
        ("What is the median fare in February?", "The median fare where the month of day is February is 255.75."),
        ("What are the minimum and maximum fare?", "The lowest fare is 11.25 and the highest fare is 900."),
        ("Which borough has the highest average tip?", "Queens has the highest average tip: 3.05."),
        ("Which borough has the second most trips?", "Queens has the second highest number of trips: 2."),
        ("Which payment is most common?", "Card has the highest number of rows: 3. It is tied with cash."),
        ("Total fare by borough", "The total fare by borough: Manhattan 1,168.25, Queens 54.50, Bronx 11.25."),
        ("List the 2 lowest fares", "The lowest values of fare are 11.25 and 12.50."),
        ("What percentage of trips were in Queens?", "The percentage of rows in which borough is Queens is 33.33%."),
        ("Total tip in 2025", "The total tip where the year of day is 2025 is 12.40."),
        ("Total tip except Queens and Bronx", "The total tip where borough is not Queens or Bronx is 6.30."),
        ("What is the tip as a percentage of the fare?", "The tip as percent of fare is 1.00."),
        ("Is the average fare above 300?", "No. The average fare is 205.67."),
        (
            "Are there any trips with more than 3 passengers?",
            "Yes. The number of rows where passengers is above 3 is 1.",
        ),
        ("What is the average tip where fare is over 5000?", "No row has a value where fare is above 5000."),
    ],
)
def test_code_words_the_answer_and_every_figure_passes(question, answer, ask, rides):
    outcome = ask(question, rides)
    assert outcome.text == answer
    assert all(figure.status != "unverified" for figure in outcome.figures)


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("What is the average driver age?", '"driver age"'),
        ("What is the average tip on rainy days?", '"rainy"'),
        ("What is the total fare in Narnia?", '"Narnia"'),
        ("Which driver got the most tips?", '"driver"'),
        ("How many drivers are there?", '"drivers"'),
        ("What was the total fare last month?", '"last month"'),
        ("Which borough loses the most fares?", '"loses"'),
        ("Who won the World Cup?", '"World Cup"'),
        ("Which trips cost more than the trip before?", "compares rows"),
    ],
)
def test_it_declines_rather_than_guesses(question, reason, ask, rides):
    outcome = ask(question, rides)
    assert outcome.text.startswith("I cannot answer that.")
    assert reason in outcome.text
    assert (outcome.results, outcome.figures) == ((), ())


def test_it_says_which_words_it_passed_over(ask, rides):
    assert '"grumpy drivers"' in ask("What is the total tip that grumpy drivers got?", rides).text


@pytest.mark.parametrize(
    ("questions", "meaning"),
    [
        (["What is the average tip in Queens?", "And in the Bronx?"], "What is the average tip in Bronx?"),
        (["What is the average tip?", "What about the median?"], "What is the median tip?"),
        (["What is the average tip?", "and fare?", "only cash"], "What is the average fare, only cash?"),
        (["Total fare by borough", "Chart that", "Now by payment"], "Total fare by payment?"),
        (["Which borough has the highest tip?", "And the lowest?"], "Which borough has the lowest tip?"),
        (["What is the total fare in Queens?", "How many of those were cash?"], "How many with Queens were cash?"),
        (["What is the total fare in Queens?", "And what is the average tip?"], "And what is the average tip?"),
        (["What is the total fare in Queens?", "How many trips are there?"], "How many trips are there?"),
    ],
)
def test_a_follow_up_is_made_to_stand_alone(questions, meaning, app, rides):
    assert standalone(questions, app.catalog([parse_source(rides)])) == meaning


def test_a_chat_follows_up_charts_and_saves(ask, rides):
    ask("Total fare by payment", rides, chat="one")
    assert ask("And by borough?", chat="one").results[-1].row_count == 3
    assert [path.suffix for path in ask("Chart that and save it as Excel", chat="one").files] == [".png", ".xlsx"]


def test_tables_are_joined_by_their_keys(ask, write):
    orders = write("orders.csv", "order_id,product_id,quantity\n1,1,2\n2,2,5\n3,1,1\n")
    products = write("products.csv", "id,name,price\n1,Lamp,10\n2,Pen,1\n3,Desk,99\n")
    assert ask("What is the total revenue by product?", orders, products).results[-1].rows() == [
        ("Lamp", 30),
        ("Pen", 5),
    ]
    assert ask("List the products without orders", orders, products).results[-1].rows() == [("Desk",)]


@pytest.mark.parametrize("name", ["dishes.jsonl", "dishes.csv"])
def test_a_column_of_lists_means_its_items(name, ask, write):
    content = {
        "dishes.jsonl": '{"tags": ["vegan", "spicy"]}\n{"tags": ["not vegan", "spicy"]}\n{"tags": []}',
        "dishes.csv": 'tags\n"[vegan, spicy]"\n"[not vegan, spicy]"\n[]\n',
    }
    path = write(name, content[name])
    assert ask("What is the most common tag?", path).results[-1].rows() == [("spicy", 2)]
    assert ask("How many rows have the tag 'vegan'?", path).results[-1].rows() == [(1,)]


def test_awkward_names_and_values_stay_text(ask, write):
    cell = """data_query(sql=""SELECT 1"") *O'Hare*"""
    path = write("order.csv", f'group,Net Pay (€)\n"{cell}",7\nplain,2\n')
    outcome = ask("Which group has the highest net pay?", path)
    assert outcome.results[-1].rows()[0][1] == 7
    assert r"\*O'Hare\*" in outcome.text


def test_a_failed_query_is_shown_to_the_model_and_not_offered_again(model, ask, rides, monkeypatch):
    real = Evidence.query

    def failing_sums(self, sql):
        if "sum(" in sql:
            raise QueryError("Overflow in SUM.")
        return real(self, sql)

    monkeypatch.setattr(Evidence, "query", failing_sums)
    assert ask("Which borough tips best?", rides).text == "Queens has the highest average tip: 3.05."
    assert "Overflow in SUM." in model.requests[1].messages[-1].text.full


def test_an_overview_needs_no_model(model, ask, rides):
    assert [row[0] for row in ask("What is in this file?", rides).results[-1].rows()][:2] == ["day", "borough"]
    assert model.requests == []


PHRASES = [
    *("what is the", "how many", "which", "list", "is", "are all", "are there", "show", "compare", "and", "or", "not"),
    *(
        "average",
        "total",
        "median",
        "highest",
        "lowest",
        "most common",
        "second",
        "top 3",
        "first",
        "last",
        "different",
    ),
    *("by", "per", "sorted by", "percentage of", "difference between", "correlation", "than", "missing", "no", "same"),
    *("more than 2", "between 1 and 5", "in 2025", "90th percentile", "closest to 4", "above average", "over time"),
    *(
        "orders",
        "products",
        "quantity",
        "price",
        "revenue",
        "country",
        "status",
        "name",
        "month",
        "weekday",
        "category",
    ),
    *("both", "but not", "never", "any", "starts with F", "longest", "50% of", "every", "have a", "highest to lowest"),
    *("France", "Spain", "returned", "Furniture", "March", "without orders", "duplicates", "'", "(", "0"),
]


@given(st.lists(st.lists(st.sampled_from(PHRASES), min_size=1, max_size=7), min_size=12, max_size=12))
@pytest.mark.slow
def test_any_question_is_declined_or_has_only_drafts_that_run(app, demo_tables, questions):
    catalog = app.catalog([parse_source(path) for path in demo_tables["orders"]])
    evidence = Evidence(catalog, app.records, None)
    for phrases in questions:
        try:
            reading = read(standalone(["Total quantity by country", " ".join(phrases)], catalog), catalog)
            clauses = Clauses(reading)
            plans = [Compiler(reading, clauses.names).plan(draft) for draft in islice(texts(queries_for(clauses)), 2)]
        except CannotAnswer:
            continue
        for plan in plans:
            assert all(wordings(evidence.query(plan.query)))


@pytest.mark.parametrize(
    "question",
    [
        "Find the trip whose tip is the largest share of its fare.",
        "Which day has the highest tip as a percentage of the fare in a single trip?",
        "Find the trip with the highest tip-to-fare ratio.",
        "Which trip had the largest tip relative to its fare?",
    ],
)
def test_rows_are_ranked_by_one_amount_against_another(question, ask, rides):
    assert ask(question, rides).text.startswith("2025-01-06 has the highest tip ")


def test_a_percentage_of_nothing_is_declined(ask, rides):
    assert 'what "tip percentage" is of' in ask("Which trip has the highest tip percentage?", rides).text


def test_a_row_is_recalled_in_a_new_chat_and_queried_again(ask, rides):
    ask("Find the trip whose tip is the largest share of its fare.", rides, chat="first")
    assert ask("And what was its payment?", chat="first").text == "The payment is card."
    ask("How many trips were there?", rides)
    recalled = "Last time we found one odd trip. Which borough was it in?"
    assert ask(recalled).text == "The borough is Queens."
    rides.write_text(rides.read_text() + "2025-03-01,Bronx,card,1,1,9\n")
    outcome = ask(recalled, rides)
    assert outcome.text == "The borough is Bronx." and "rides.csv has changed since." in outcome.warnings[0]


def test_code_remembers_applies_and_forgets_for_a_model_that_cannot(ask, rides, model):
    assert ask("Remember that takings means fare.", rides).text == "I will remember that."
    assert ask("What do you remember?", rides).text == "- rides: Takings means fare."
    assert not model.requests
    assert ask("What are the total takings?", rides, chat="c").text == "The total fare is 1,234."
    ask("That's right.", chat="c")
    assert ask("Forget what takings means.", rides).text == "Forgot it."
    assert ask("What are the total takings?", rides).text == "The total fare is 1,234." and len(model.requests) == 1
    assert "cannot answer" in ask("What are the average takings?", rides).text


@pytest.mark.parametrize(
    ("before", "question", "answer"),
    [
        ("How many trips were paid in cash?", "We found a bug. How many trips are there?", "number of trips is 6."),
        ("How many trips were paid in cash?", "How many trips did we see in Queens?", "is Queens is 2."),
        ("How many trips were paid in cash?", "What did we find last time about cash?", "is cash is 3."),
        ("How many trips were paid in cash?", "We found some cash trips. What is their total tip?", "tip is 0.6"),
        ("Which trip has the highest fare?", "How many rows does it have?", "number of rows is 6."),
        ("Which borough has the most trips?", "What is its average tip?", "average tip is 2.10."),
        ("Cash means the driver was paid in notes.", "How many trips were paid in cash?", "is cash is 3."),
        ("Our target for total fare is 100,000.", "What is our total fare?", "total fare is 1,234."),
        ("Our target for total fare is 100,000.", "What is our target for total fare?", "is 100,000."),
    ],
)
def test_what_came_before_changes_only_the_questions_that_point_to_it(before, question, answer, ask, rides):
    ask(before, rides, chat="chat")
    assert answer in ask(question, rides, chat="chat" if " it" in question else None).text
