import asyncio
import json
import math
import sys
from typing import get_args

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wire import call, fail, query, say

from tallyclaw.agent.context import RunLog
from tallyclaw.agent.stages import AfterAnswer
from tallyclaw.agent.tools import Toolset
from tallyclaw.errors import ModelError
from tallyclaw.learning.judge import Judge
from tallyclaw.meaning import Encoders
from tallyclaw.models.choice import choose_models, models_by_tier
from tallyclaw.models.events import Routed, TokensUsed
from tallyclaw.routing import shifting
from tallyclaw.routing.calibration import calibration
from tallyclaw.routing.deciding import decide
from tallyclaw.routing.ladder import Ladder
from tallyclaw.routing.languages import language_of
from tallyclaw.routing.scale import POINTS, THRESHOLDS, Scores, thresholds_in_force, tier_at
from tallyclaw.routing.scoring import LAYERS, scorer_with
from tallyclaw.settings import Language, RouterSettings, Tier, load_settings
from tallyclaw.store.database import new_id
from tallyclaw.store.events import Notice
from tallyclaw.store.runs import Run, RunStatus

EASY, HARD = "What is the total fare?", "Why did fares drop in February? Find the root cause."
GOOD, BAD = query("SELECT sum(fare) AS fare FROM rides"), query("SELECT sum(fares) FROM rides")
ANSWER = say("The total fare is 1,234.")
REMOTE = {"simple": ["compatible:small"], "moderate": ["compatible:middle"], "complex": ["compatible:large"]}
MIXED = {"simple": ["ollama:near"], "moderate": ["compatible:far"]}


@pytest.fixture(autouse=True)
def offline(wire, monkeypatch, tmp_path):
    monkeypatch.setenv("TALLYCLAW_ROUTER__EMBEDDING_MODEL", "none")
    for module in ("meaning", "routing.scoring"):
        monkeypatch.setattr(f"tallyclaw.{module}.cache_folder", lambda: tmp_path / "cache")
    wire.ollama_models = {"near": ["completion", "tools"], "bigger": ["completion", "tools"], "plain": ["completion"]}


def asked(wire):
    return [body["model"] for body in wire.bodies]


def logged(app, outcome, kind):
    return app.records.events.of_run(outcome.run.id, kind)


def notices(app, outcome):
    return " ".join(each.text for each in logged(app, outcome, Notice))


@pytest.mark.parametrize(
    ("easier", "harder"),
    [
        ("What is the capital of France?", "Does churn depend on plan, controlling for tenure and price?"),
        ("Good morning, I hope that you had a nice weekend and that the week goes well.", "Why is churn up?"),
        ("一共有多少个订单？", "为什么销量下降了？"),
        ("Wie viele Zeilen gibt es?", "Prognostiziere den Umsatz."),
    ],
)
def test_with_no_embedding_model_wording_still_orders_requests(easier, harder):
    low, high = (scorer_with(None).score(each) for each in (easier, harder))
    assert tier_at(low.total).rank < tier_at(high.total).rank
    assert not low.by_meaning


@given(st.text(max_size=700))
def test_any_text_gets_ten_scores_and_a_language(text):
    scores = scorer_with(None).score(text).dimensions
    assert [*scores] == [*POINTS]
    assert len(scores) == 10
    assert all(0 <= each <= 1 for each in scores.values())
    assert language_of(text) in get_args(Language)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("What did 北京 sell?", "en"),
        ("orders 表的 total 是多少", "zh"),
        ("売上の合計は？", "ja"),
        ("평균 급여", "ko"),
        ("Сколько заказов?", "ru"),
        ("¿Cuántos pedidos hay en Madrid?", "es"),
        ("Quel est le total des ventes ?", "fr"),
        ("Wie hoch ist der Umsatz?", "de"),
        ('Count the rows with "der Umsatz ist für die Tonne"', "en"),
        ("revenue", "en"),
    ],
)
def test_a_language_is_told_from_the_askers_own_words(text, language):
    assert language_of(text) == language


@pytest.mark.parametrize(
    ("request_", "score", "rules", "last", "tier"),
    [
        ("Total for the Audit?", 5, {"raising_words": ["audit"]}, None, "moderate"),
        ("Seats in the auditorium?", 5, {"raising_words": ["audit", " "]}, None, "simple"),
        ("给审计的总额", 5, {"raising_words": ["审计"]}, None, "moderate"),
        ("给CFO的总额", 5, {"raising_words": ["cfo"]}, None, "moderate"),
        ("By city", 8, {"lean_local": 2}, None, "simple"),
        ("By city", 9.5, {"lean_local": 2}, None, "moderate"),
        ("Why?", 12, {"lean_local": 2}, None, "complex"),
        ("总额是多少", 1, {"weak_languages": ["zh"]}, None, "moderate"),
        ("总额是多少", 9, {"weak_languages": ["zh"]}, None, "moderate"),
        ("What is the total?", 5, {"weak_languages": ["zh"]}, None, "simple"),
        ("ok", 0, {}, None, "trivial"),
        ("ok", 0, {}, Tier.COMPLEX, "simple"),
        ("No, that is wrong.", 0, {}, Tier.MODERATE, "complex"),
    ],
)
def test_the_users_rules_move_a_tier_and_say_so(request_, score, rules, last, tier):
    settings = load_settings(router=MIXED | rules)
    scores = Scores(dict.fromkeys(POINTS, 0.0) | {"stakes": score / POINTS["stakes"]}, by_meaning=True)
    decision = decide(request_, scores, THRESHOLDS, Ladder(models_by_tier(settings), settings), last)
    assert (decision.tier, bool(decision.reasons)) == (tier, tier != tier_at(score))


def test_an_empty_tier_takes_a_model_that_the_user_named_and_never_one_at_hand(monkeypatch):
    def firsts(**router):
        return [models[0].partition(":")[2] for models in models_by_tier(load_settings(router=router)).values()]

    assert firsts(simple="ollama:a", complex=["ollama:b"]) == ["a", "a", "scripted", "b", "b"]
    monkeypatch.delenv("TALLYCLAW_MODEL")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "a-key-that-is-at-hand")
    assert firsts(trivial=["ollama:a"], critical=["ollama:b"]) == ["a", "a", "a", "a", "b"]
    assert str(asyncio.run(choose_models(load_settings(router={"trivial": ["ollama:a"]}))).names[0]) == "ollama:a"


def test_each_question_goes_to_its_tier_and_a_follow_up_stays_there(wire, ask, app, rides):
    wire.script(say("So it is."))
    first, *_ = (ask(each, rides, chat="chat", router=REMOTE) for each in (EASY, HARD, "And for last year?"))
    assert asked(wire) == ["small", "large", "large"]
    assert "Routed as simple to compatible:small: it scores" in notices(app, first)
    assert [*logged(app, first, Routed)[0].scores] == [*POINTS]


@pytest.mark.slow
def test_a_tier_falls_back_within_itself(wire, ask, rides):
    wire.script(fail(401, "no"), say("So it is."))
    assert ask(EASY, rides, router=REMOTE | {"simple": ["compatible:small", "ollama:near"]}).text == "So it is."
    assert asked(wire) == ["small", "near"]


@pytest.mark.parametrize(
    ("settings", "model"),
    [
        ({}, "scripted"),
        ({"router": {"simple": ["compatible:scripted"]}}, "scripted"),
        ({"router": REMOTE | {"force": "compatible:forced"}}, "forced"),
    ],
)
def test_with_one_model_the_router_is_not_even_imported(settings, model, wire, ask, app, rides, monkeypatch):
    monkeypatch.setitem(sys.modules, "tallyclaw.routing.steering", None)
    wire.script(BAD, GOOD, ANSWER)
    outcome = ask(EASY, rides, **settings)
    assert ({*asked(wire)}, outcome.run.status, logged(app, outcome, Routed)) == ({model}, "completed", [])


@pytest.mark.slow
def test_a_model_given_for_one_command_outranks_the_router(wire, ask, rides, write):
    write("home/settings.toml", '[router]\nsimple = "compatible:small"\n')
    wire.script(say("So it is."))
    ask(EASY, rides)
    ask(EASY, rides, model="compatible:given")
    assert asked(wire) == ["small", "given"]


def test_a_failed_query_and_a_failed_figure_check_each_move_the_retry_up(wire, ask, app, rides):
    wire.script(BAD, GOOD, say("The total fare is 1,243."), ANSWER)
    outcome = ask(EASY, rides, router=REMOTE)
    assert asked(wire) == ["small", "middle", "middle", "large"]
    assert [(each.cause, each.tier) for each in logged(app, outcome, Routed)] == [
        ("question", "simple"),
        ("query", "moderate"),
        ("figures", "complex"),
    ]
    assert outcome.figures[0].status == "verified"


@pytest.mark.slow
def test_the_tier_survives_a_pause_whatever_the_settings_become(wire, ask, rides):
    wire.script(BAD, call("ask_user", question="Which?"), BAD, GOOD, ANSWER)
    assert ask(EASY, rides, chat="chat", router=REMOTE).run.status == "waiting_approval"
    ask("All", chat="chat", router={"simple": ["compatible:other"]})
    assert asked(wire) == ["small", "middle", "middle", "large", "large"]


def test_a_retry_stays_on_this_machine_unless_the_user_says_otherwise(wire, ask, app, rides):
    wire.script(BAD, GOOD, ANSWER)
    outcome = ask(EASY, rides, router=MIXED)
    assert {*asked(wire)} == {"near"}
    assert "It does not go up to compatible:far, since router.retry_in_cloud is off" in notices(app, outcome)
    wire.script(BAD, fail(401, "no"))
    ask(EASY, rides, router=MIXED | {"complex": ["ollama:bigger", "compatible:far"]})
    assert asked(wire)[3:] == ["near", "bigger"]


def test_what_a_local_model_saw_does_not_reach_the_remote_one(wire, ask, write):
    secrets = write("people.csv", "name,fare\nCANARY,1\nOther,2\n")
    cast = query("SELECT name::INTEGER FROM people WHERE name = 'CANARY'")
    wire.script(query("FROM people"), cast, say("It cannot be done."))
    ask(EASY, secrets, privacy="schema", router=MIXED | {"retry_in_cloud": True})
    assert asked(wire) == ["near", "near", "far"]
    assert ["CANARY" in each for each in wire.requests] == [True, True, False]


@pytest.mark.slow
def test_a_retry_moves_from_a_guided_model_and_to_one(wire, ask, rides):
    wire.script(say("SELECT sum(fares) FROM rides"), GOOD, ANSWER)
    outcome = ask(EASY, rides, router={"simple": ["ollama:plain"], "moderate": ["ollama:near"]})
    assert [("tools" in body, body["model"]) for body in wire.bodies] == [(False, "plain"), *[(True, "near")] * 2]
    assert outcome.text == ANSWER.text
    wire.script(BAD, say("SELECT sum(fare) AS sum_fare FROM rides"))
    outcome = ask(EASY, rides, router={"simple": ["ollama:near"], "moderate": ["ollama:plain"]})
    assert (asked(wire)[3:], outcome.text) == (["near", "plain"], "The total fare is 1,234.")


def test_what_guided_mode_declines_goes_up_a_tier(wire, ask, app, rides):
    wire.script(say("I do not know."), GOOD, ANSWER)
    outcome = ask(EASY, rides, router={"simple": ["ollama:plain"], "moderate": ["ollama:near"]})
    assert (outcome.text, logged(app, outcome, Routed)[-1].cause) == (ANSWER.text, "declined")


def test_at_the_cap_a_run_goes_on_with_what_is_free(wire, ask, app, rides, monkeypatch):
    monkeypatch.setattr("tallyclaw.models.remote.backend._cost", lambda _: 0.095)
    wire.script(GOOD, GOOD, ANSWER)
    assert ask(HARD, rides, router=MIXED, budget={"per_run": 0.1}).run.status == "completed"
    assert asked(wire) == ["far", "far", "near"]
    wire.script(BAD, GOOD, ANSWER)
    outcome = ask(HARD, rides, router=MIXED | {"retry_in_cloud": True}, budget={"per_day": 0.2})
    assert asked(wire)[3:] == ["near"] * 3
    assert "the spending cap is near or reached" in notices(app, outcome)


@pytest.mark.slow
def test_an_embedding_model_that_cannot_be_had_is_named_and_the_answer_comes(wire, api, write, monkeypatch):
    def refuse(repo):
        raise ModelError(f"The embedding model {repo} cannot be fetched (ConnectError).")

    monkeypatch.setattr("tallyclaw.meaning._download", refuse)
    monkeypatch.delenv("TALLYCLAW_ROUTER__EMBEDDING_MODEL")
    api("PATCH", "/settings", {"values": {"router.simple": ["compatible:small"], "router.embedding_model": "no/such"}})
    preview = api("POST", "/router/preview", {"question": EASY})
    assert (preview["tier"], preview["models"]) == ("simple", ["compatible:small"])
    assert "no/such cannot be fetched" in preview["warning"]
    wire.script(GOOD, ANSWER)
    turn = api.settled(api.ask(EASY))
    assert (turn["answer"], turn["usage"]["model"]) == (ANSWER.text, "compatible:small")
    assert any("scored by its wording alone" in step["text"] for step in turn["steps"])


@pytest.mark.parametrize("name", ["router.simple", "router.force", "utility_model"])
@pytest.mark.slow
def test_a_misspelt_model_is_refused(name, api):
    value = ["gpt"] if name == "router.simple" else "gpt"
    assert "is no model name" in api.refusal("PATCH", "/settings", {"values": {name: value}})[1]


@pytest.mark.slow
def test_the_judge_grades_with_the_authors_and_leaves_advice_to_the_utility_model(wire, ask, rides, monkeypatch):
    for name in ("described", "_shown"):
        monkeypatch.setattr(f"tallyclaw.learning.judge.{name}", lambda *_: "Steps")
    judging = Toolset("judging")

    @judging.after(AfterAnswer)
    async def judge(run, _stage):
        await Judge(run).grade([EASY], None)
        await Judge(run).advice(None, [EASY])

    wire.script(BAD, GOOD, ANSWER)
    ask(EASY, rides, router=REMOTE, utility_model="ollama:near", toolsets=[judging])
    assert asked(wire)[3:] == ["small", "middle", "near"]


@pytest.mark.slow
def test_calibration_counts_ratings_corrections_and_failed_checks(wire, ask, app, rides):
    def turn(question, *script, chat=None):
        wire.script(*script)
        return ask(question, rides, chat=chat, router=REMOTE).run.id

    turn(EASY, GOOD, ANSWER)
    app.records.runs.rate(turn(EASY, GOOD, ANSWER), -1)
    turn(EASY, BAD, GOOD, ANSWER)
    turn(EASY, GOOD, ANSWER, chat="chat")
    turn("No, that is wrong.", GOOD, GOOD, ANSWER, chat="chat")
    turn(HARD, GOOD, ANSWER)
    figures = calibration(app.records, app.settings)
    assert [each.troubles for each in figures.latest] == [(), (), ("corrected",), ("query",), ("rejected",), ()]
    simple = figures.tiers[Tier.SIMPLE.rank]
    assert (simple.questions, simple.troubled, simple.precision, simple.recall) == (4, 3, 0.25, 1)
    assert (figures.latest[0].tier, figures.latest[0].needed) == ("complex", "moderate")
    assert (figures.weeks[-1].questions, figures.money.unpriced) == (6, 6)


def decided(app, count, score, rating=0):
    tiers = dict.fromkeys(Tier, ("ollama:near",)) | {Tier.CRITICAL: ("openai:gpt-4o",)}
    for _ in range(count):
        run = Run(new_id("run"), app.open_chat(None, "Total", []).id, RunStatus.COMPLETED, [], {}, "Total")
        app.records.runs.create(run)
        app.records.runs.rate(run.id, rating)
        log, tier = RunLog(app.records, run.id), tier_at(score)
        scored = {"score": score, "scores": {}, "scored_as": tier, "by_meaning": True}
        log.emit(Routed(cause="question", tier=tier, models=tiers[tier], tiers=tiers, **scored))
        log.emit(TokensUsed(model="ollama:near", input_tokens=1000, output_tokens=100, cost=0))


def test_a_shift_is_suggested_only_on_enough_samples_and_can_be_applied_and_reverted(api):
    def moderate(figures):
        return next(each for each in figures["thresholds"] if each["tier"] == "moderate")

    decided(api.services.app, 5, 5)
    decided(api.services.app, 4, 6.2, rating=-1)
    assert api.refusal("POST", "/router/shifts") == (409, "No shift is suggested now.")
    decided(api.services.app, 1, 5)
    figures = api("GET", "/router/calibration")
    assert (moderate(figures)["samples"], moderate(figures)["suggested_shift"]) == (10, -1)
    assert figures["money"]["saved"] == pytest.approx(10 * (1000 * 2.5 + 100 * 10) / 1e6)
    applied = moderate(api("POST", "/router/shifts"))
    assert (applied["in_force"], applied["suggested_shift"]) == (6, 0)
    assert moderate(api("DELETE", "/router/shifts/last"))["in_force"] == 7
    assert api.refusal("DELETE", "/router/shifts/last")[0] == 409


@pytest.mark.slow
def test_weekly_shifts_are_opted_into_and_stay_within_a_point(wire, ask, app, rides, monkeypatch):
    def threshold_after_a_question(**router):
        ask("Hi!", rides, router=REMOTE | router)
        return thresholds_in_force(app.records)[Tier.MODERATE]

    wire.script(say("Hello."))
    decided(app, 10, 5.6, rating=-1)
    decided(app, 10, 6.1, rating=-1)
    assert threshold_after_a_question() == 7
    assert threshold_after_a_question(weekly_shifts=True) == 6
    shifting.revert(app.records)
    assert threshold_after_a_question(weekly_shifts=True) == 7
    monkeypatch.setattr(shifting, "WEEK", 0)
    assert [threshold_after_a_question(weekly_shifts=True) for _ in range(2)] == [6, 6]


@pytest.mark.slow
def test_route_works_in_a_new_home_with_no_model(cli, monkeypatch):
    monkeypatch.delenv("TALLYCLAW_MODEL")
    done = cli("route", HARD, "--json")
    assert (json.loads(done.stdout)["tier"], [*json.loads(done.stdout)["scores"]]) == ("complex", [*POINTS])
    assert "wording alone" in done.stderr


@pytest.fixture
def bert(tmp_path, write):
    """A tiny one with random weights, as a folder, and its vector for some ids by the textbook."""
    from safetensors.numpy import save_file

    random, width = numpy.random.default_rng(0), 16
    shapes = {f"embeddings.{name}_embeddings": (rows, width) for name, rows in [("word", 4), ("position", 128)]}
    shapes |= {"embeddings.token_type_embeddings": (2, width), "embeddings.LayerNorm": (width,)}
    for layer in ("encoder.layer.0.", "encoder.layer.1."):
        square = [f"attention.self.{each}" for each in ("query", "key", "value")] + ["attention.output.dense"]
        shapes |= {layer + name: (width, width) for name in square}
        shapes |= {layer + "intermediate.dense": (32, width), layer + "output.dense": (width, 32)}
        shapes |= {layer + name: (width,) for name in ("attention.output.LayerNorm", "output.LayerNorm")}
    weights = {f"{name}.weight": random.normal(len(shape) == 1, 0.3, shape) for name, shape in shapes.items()}
    weights |= {f"{name}.bias": random.normal(0, 0.1, shape[0]) for name, shape in shapes.items()}
    configuration = {"model_type": "bert", "hidden_act": "gelu", "num_hidden_layers": 2, "num_attention_heads": 2}
    folder = write("bert/config.json", json.dumps(configuration)).parent
    save_file({name: each.astype("float32") for name, each in weights.items()}, folder / "model.safetensors")
    model = {"type": "WordLevel", "vocab": {"[UNK]": 0, "total": 1, "fare": 2, "why": 3}, "unk_token": "[UNK]"}
    write(
        "bert/tokenizer.json", json.dumps({"version": "1.0", "pre_tokenizer": {"type": "Whitespace"}, "model": model})
    )

    def dense(rows, name):
        return rows @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normal(rows, name):
        even = (rows - rows.mean(-1, keepdims=True)) / rows.std(-1, keepdims=True)
        return even * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    def vector(ids, layers):
        word, place, kind = (
            weights[f"embeddings.{each}_embeddings.weight"] for each in ("word", "position", "token_type")
        )
        rows = normal(word[ids] + place[: len(ids)] + kind[0], "embeddings")
        for layer in (f"encoder.layer.{at}" for at in range(layers)):
            parts = (dense(rows, f"{layer}.attention.self.{each}") for each in ("query", "key", "value"))
            queries, keys, values = (each.reshape(len(ids), 2, 8).swapaxes(0, 1) for each in parts)
            odds = numpy.exp(queries @ keys.swapaxes(1, 2) / 8**0.5)
            heads = (odds / odds.sum(-1, keepdims=True) @ values).swapaxes(0, 1).reshape(rows.shape)
            rows = normal(rows + dense(heads, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
            wide = dense(rows, f"{layer}.intermediate.dense")
            wide = wide * (1 + numpy.vectorize(math.erf)(wide / 2**0.5)) / 2
            rows = normal(rows + dense(wide, f"{layer}.output.dense"), f"{layer}.output")
        return rows.mean(0) / numpy.linalg.norm(rows.mean(0))

    return folder, vector


@pytest.mark.parametrize("layers", [1, None])
def test_a_converted_checkpoint_computes_what_bert_does(layers, bert):
    folder, vector = bert
    encoder = Encoders().at_hand(str(folder), layers)
    assert encoder.vectors(["why total fare"])[0] == pytest.approx(vector([3, 1, 2], layers or 2), abs=0.02)


def test_a_text_that_the_embedding_model_cannot_read_is_scored_by_its_wording(bert):
    scorer = scorer_with(Encoders().at_hand(str(bert[0])))
    assert scorer.score("why total fare").by_meaning
    assert scorer.score(HARD) == scorer_with(None).score(HARD)


def test_a_broken_checkpoint_is_named(bert):
    (bert[0] / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(ModelError, match="cannot be converted"):
        Encoders().at_hand(str(bert[0]))


@pytest.mark.model
def test_the_real_model_orders_requests_in_languages_that_it_has_no_example_of():
    scorer = scorer_with(Encoders().fetched(RouterSettings().embedding_model, LAYERS))
    questions = ["Dzień dobry!", "Kaç sipariş iptal edildi?", "Is het verschil statistisch significant?"]
    assert [tier_at(scorer.score(each).total) for each in questions] == ["trivial", "simple", "complex"]
