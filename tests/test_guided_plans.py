"""Plans and clarifying for a model that calls no tools."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_guided import model  # noqa: F401
from test_plans import Chat

from tallyclaw.memory.entries import FACTS
from tallyclaw.plans.guiding import parts_of

TRIPS = """\
pickup_borough,dropoff_borough,zone,fare
Queens,Bronx,Harlem North,10
Queens,Queens,Harlem South,20
Bronx,Queens,Soho,40
Bronx,Queens,Soho,80
"""


@pytest.fixture
def chat(app, write):
    return Chat(app, write("trips.csv", TRIPS))


@pytest.mark.parametrize(
    ("request_", "parts"),
    [
        ("Average fare and tip by borough and month", ["Average fare and tip by borough and month"]),
        ("Sum the fares, then chart it", ["Sum the fares", "Chart it"]),
        ("How many trips are there and what is the top fare?", ["How many trips are there", "What is the top fare?"]),
        ("Do this:\n1. Count trips over 2.5\n2) Top fare", ["Count trips over 2.5", "Top fare"]),
        ("Count trips in 2019. Finally, save it; top fare", ["Count trips in 2019.", "Save it", "Top fare"]),
        ('Count "Who? Me; no" vs. Soho in St. Albans', ['Count "Who? Me; no" vs. Soho in St. Albans']),
        ("Sum and count of fares", ["Sum and count of fares"]),
    ],
)
def test_a_requests_parts(request_, parts):
    assert parts_of(request_) == parts


@given(st.lists(st.sampled_from(["fare", "what", ", then ", "? ", "\n", '"', "1. ", ";", " and ", " "])))
def test_no_word_that_matters_is_lost(pieces):
    request = "fare" + "".join(pieces) + "."
    assert " ".join(parts_of(request)).lower().count("fare") == request.count("fare")
    assert all(part.strip() for part in parts_of(request))


def test_each_approved_step_is_answered_as_a_question(chat):
    waiting = chat.ask("What is the total fare? How many trips are there?", plan=True)
    assert (waiting.waiting_on.arguments["steps"], waiting.results) == (
        ["What is the total fare?", "How many trips are there?"],
        (),
    )
    chat.decide(approve=False, feedback="Also the average fare on rainy days")
    chat.decide(approve=False, feedback="drop step 2")
    chat.edit("S3\nS1\nWhat is the highest fare?")
    outcome = chat.decide()
    assert chat.states == {"S3": "skipped", "S1": "done", "S4": "done"}
    assert [(each.text, each.status) for each in outcome.figures] == [("150", "verified"), ("80", "verified")]
    assert outcome.text.startswith('I cannot do "The average fare on rainy days".')

    chat.ask("What is the total fare?")
    assert chat.decide(approve=False).text == "The plan is denied, so nothing was run."


def test_a_plan_goes_on_after_a_question_and_after_a_risk(chat):
    chat.ask("What is the total fare? Total fare in Queens? Total fare in Bronx?", plan=True, attended=True)
    chat.edit("S1: ! What is the total fare?\nS2\nS3")
    assert "a review needs a model that calls tools" in chat.decide().request
    assert chat.decide().waiting_on.options == ["dropoff_borough", "pickup_borough"]
    outcome = chat.decide(feedback="2")
    assert [each.text for each in outcome.figures] == ["150", "30", "120"]
    assert (len(outcome.results), {*chat.states.values()}) == (3, {"done"})


def test_a_word_that_fits_two_columns_is_asked_about_once_and_only_of_a_person(chat, model, ask):  # noqa: F811
    assert ask("Total fare in Queens?", chat.rides).run.status == "completed"
    for clear in ("Total fare?", "Total fare where the pickup borough is Queens?", "Total fare by dropoff borough"):
        assert chat.ask(clear, attended=True).run.status == "completed"
    asked = len(model.requests)
    waiting = chat.ask("Total fare in Queens?")
    assert waiting.request.startswith('"Queens" fits more than one column. Do you mean dropoff_borough or pickup_b')
    assert len(model.requests) == asked
    assert chat.decide(feedback="the dropoff").figures[0].text == "140"
    assert ask("Total fare in Bronx?", chat.rides).figures[0].text == "10"
    assert "dropoff_borough" in ask("Total fare by borough", chat.rides).results[-1].code


def test_a_word_that_fits_two_values_is_remembered_without_them(chat, ask):
    waiting = chat.ask("Total fare in Harlem?", attended=True)
    assert waiting.waiting_on.options == ["Harlem North", "Harlem South", "all of them"]
    assert "none of the choices" in chat.decide(feedback="What is the top fare?").text
    chat.ask("Total fare in Harlem?")
    assert chat.decide(feedback="Harlem South").figures[0].text == "20"
    assert ask("Average fare in Harlem?", chat.rides).figures[0].text == "20"
    assert ["South" in each.text for each in chat.app.memory().entries(*FACTS)] == [False]
