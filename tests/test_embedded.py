"""The real llama.cpp, with the smallest SmolLM2. Run with `-m model`."""

import json

import pytest

from tallyclaw.models.embedded.launcher import running_servers
from tallyclaw.store.events import Progress

pytestmark = pytest.mark.model

SMALLEST = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module", autouse=True)
def only_our_servers_are_stopped():
    before = set(running_servers())
    yield
    for card in set(running_servers()) - before:
        card.unlink()


def test_a_second_command_neither_loads_the_model_nor_reads_the_prompt_again(cli, ask, rides):
    answer = json.loads(cli("ask", "What is the sum of the fare column?", rides, "--model", SMALLEST, "--json").stdout)
    assert (answer["answer"], answer["figures"][0]["status"]) == ("The total fare is 1,234.", "verified")
    events = []
    [used] = ask("How many trips were paid in cash?", rides, model=SMALLEST, listener=events.append).usage
    assert not [event for event in events if isinstance(event, Progress) and "Loading" in event.label]
    assert used.cached_tokens > 0.9 * used.input_tokens


def test_the_grammar_holds_for_awkward_values(ask, write):
    path = write("shops.csv", 'shop,größe\n"Joe\'s ""A\\B"" 北京",5\nOther shop,2\n')
    assert ask('What is the total größe of Joe\'s "A\\B" 北京?', path, model=SMALLEST).results[-1].rows() == [(5,)]


def test_the_demo_answers_or_declines_every_question(cli):
    done = cli("demo", "--model", SMALLEST)
    assert (done.returncode, done.stderr.count(" checked"), done.stdout.count("I cannot answer")) == (0, 15, 1)
    assert "⚠" not in done.stdout


def test_the_doctor_says_where_it_runs(cli, ask, rides):
    ask("What is the total fare?", rides, model=SMALLEST)
    assert "Instruct-Q8_0 replies on " in cli("doctor", "--model", SMALLEST).stdout


def test_a_file_that_is_no_model_is_named(ask, write, rides):
    assert "cannot load" in ask("What is the total fare?", rides, model=f"local:{write('bad.gguf', 'nonsense')}").cause
