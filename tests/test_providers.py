"""Each provider's real SDK, against a server that speaks its wire format."""

import asyncio
import json
import socket

import pytest
from wire import INPUT_TOKENS, OUTPUT_TOKENS, drop, fail, query, say

from tallyclaw.models.choice import choose_models
from tallyclaw.models.events import ModelChosen, TextDrafted
from tallyclaw.models.names import ModelName
from tallyclaw.settings import load_settings

PROVIDERS = [
    "anthropic:claude-sonnet-5-5",
    "openai:gpt-6.1-terra",
    "gemini:gemini-3.8-flash",
    "ollama:qwen3",
    "compatible:any",
]
KEY = "sk-secret-123456"


@pytest.fixture
def keys(monkeypatch, wire):
    for name in ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, KEY)
    wire.ollama_models = {"qwen3": ["completion", "tools"]}


@pytest.mark.parametrize("model", PROVIDERS)
def test_a_call_and_a_streamed_answer(model, keys, wire, ask, rides):
    wire.script(query("SELECT sum(fare) AS fare FROM rides"), say("The fares add up to 1,234 dollars."))
    events = []
    outcome = ask("Total fare?", rides, model=model, listener=events.append)
    assert (outcome.cause, outcome.text) == ("", "The fares add up to 1,234 dollars.")
    assert [figure.status for figure in outcome.figures] == ["verified"]
    assert "".join(event.text for event in events if isinstance(event, TextDrafted)) == outcome.text
    assert [event.model for event in events if isinstance(event, ModelChosen)] == [model]
    assert "1234" in wire.requests[1]
    assert [(used.input_tokens, used.output_tokens) for used in outcome.usage] == [(INPUT_TOKENS, OUTPUT_TOKENS)] * 2


@pytest.mark.parametrize("model", PROVIDERS[:3])
def test_the_default_models_have_prices(model, keys, wire, ask):
    wire.script(say("Hello."))
    assert ask("Hi", model=model).usage[0].cost > 0


@pytest.mark.parametrize("model", PROVIDERS)
def test_an_outage_and_a_dropped_stream_are_retried(model, keys, wire, ask):
    wire.script(fail(503, "busy"), drop("Half of an answer that never ends"), say("Whole."))
    assert ask("Hi", model=model).text == "Whole."
    assert len(wire.requests) == 3


@pytest.mark.parametrize("model", PROVIDERS)
def test_no_sdk_retries_by_itself(model, keys, wire, ask):
    wire.script(fail(503, "busy"), say("Too late."))
    assert ask("Hi", model=model, retries=0).cause
    assert len(wire.requests) == 1


@pytest.mark.parametrize("model", PROVIDERS)
def test_reasoning_effort_reaches_the_provider(model, keys, wire, ask):
    wire.script(say("Hello."))
    ask("Hi", model=model)
    ask("Hi", model=model, reasoning_effort="low")
    assert ['"low"' in raw.lower() for raw in wire.requests] == [False, True]


@pytest.mark.parametrize(("model", "variable"), list(zip(PROVIDERS, ["ANTHROPIC", "OPENAI", "GOOGLE"], strict=False)))
def test_a_wrong_key_is_named_and_not_retried(model, variable, keys, wire, ask):
    wire.script(fail(401, f"Incorrect API key: {KEY}"))
    cause = ask("Hi", model=model).cause
    assert f"{variable}_API_KEY" in cause
    assert KEY not in cause
    assert len(wire.requests) == 1


def test_a_missing_key_is_named(ask):
    assert "Set ANTHROPIC_API_KEY" in ask("Hi", model=PROVIDERS[0]).cause


def test_a_server_that_is_not_there_is_named(ask, monkeypatch):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://{address}/v1")
        assert f"at {address} failed" in ask("Hi").cause


def test_a_long_retry_after_is_not_waited_for(wire, ask):
    wire.script(fail(429, "slow down", retry_after="3600"))
    assert "is limiting requests" in ask("Hi").cause
    assert len(wire.requests) == 1


def test_the_next_model_takes_over_in_mid_run(keys, wire, ask, rides):
    def reply(body):
        return say("The fares add up to 1,234.") if "claude" in body["model"] else fail(500, "down")

    wire.script(query("SELECT sum(fare) AS fare FROM rides"), reply)
    outcome = ask("Total fare?", rides, fallback_models=[PROVIDERS[0]], retries=1)
    assert outcome.text == "The fares add up to 1,234."
    assert "Falling back to anthropic" in outcome.warnings[0]


@pytest.mark.parametrize("cap", ["per_run", "per_day"])
def test_a_spending_cap_stops_the_run(cap, keys, wire, ask, rides):
    wire.script(query("SELECT count(*) FROM rides"))
    outcome = ask("Count", rides, model=PROVIDERS[0], budget={cap: 0.0001})
    assert f"budget.{cap}" in outcome.cause
    assert len(wire.requests) == 1


def test_the_daily_cap_counts_earlier_runs(keys, wire, ask):
    wire.script(say("Hello."))
    causes = [ask("Hi", model=PROVIDERS[0], budget={"per_day": 0.0001}).cause for _ in range(2)]
    assert [bool(cause) for cause in causes] == [False, True]


def test_a_key_then_ollama_then_the_embedded_model(monkeypatch, wire):
    def chosen():
        return str(asyncio.run(choose_models(load_settings())).names[0])

    monkeypatch.delenv("TALLYCLAW_MODEL")
    assert chosen() == "local"
    wire.ollama_models = {"embedder": ["embedding"], "plain": ["completion"], "able": ["completion", "tools"]}
    assert chosen() == "ollama:able"
    monkeypatch.setenv("GOOGLE_API_KEY", KEY)
    assert chosen().startswith("gemini:")


@pytest.mark.parametrize(
    ("model", "settings", "is_remote"),
    [
        ("local:model.gguf", {}, False),
        ("ollama:qwen3", {"ollama_host": "localhost"}, False),
        ("ollama:qwen3", {"ollama_host": "gpu.example:11434"}, True),
        ("ollama:gpt-oss:120b-cloud", {}, True),
        ("compatible:any", {}, True),
        ("compatible:any", {"compatible_is_local": True}, False),
    ],
)
def test_what_counts_as_remote(model, settings, is_remote):
    assert ModelName.parse(model).is_remote(load_settings(**settings)) is is_remote


@pytest.mark.parametrize("model", PROVIDERS)
def test_the_first_request_for_a_wide_table_is_small(model, keys, wire, ask, write):
    header = ",".join(f"a_column_name_{number}" for number in range(14))
    rows = "\n".join(",".join(f"some value {row % 5}" for _ in range(14)) for row in range(50))
    wire.script(say("Hello."))
    ask("What is in this table?", write("wide.csv", f"{header}\n{rows}\n"), model=model)
    assert len(json.dumps(wire.bodies[0])) < 8000
