"""What was found in a cleaned table is replayed on the next file as it comes, messy."""

import pytest
from test_autopilot_news import Pilot, moves
from wire import call, query, say

from tallyclaw.cli.replaying import run_replay
from tallyclaw.replays import original_of, replayed
from tallyclaw.reports.overview import overview_of
from tallyclaw.sources.finding import parse_source

MARCH = "id,region,revenue\n1,North,10\n1,North,10\n2,north,20\n3,North,5\n4,South,40\n"
APRIL = "id,region,revenue\n5,North,100\n6,north,200\n6,north,200\n7,North,50\n8,South,40\n"


@pytest.fixture
def pilot(app, wire, write):
    return Pilot(app, wire, write("march.csv", MARCH))


@pytest.fixture
def work(pilot):
    north = query("SELECT sum(revenue) AS revenue FROM march_clean WHERE region = 'North'")
    return call("clean_apply", table="march"), north


def test_a_replay_cleans_the_next_file_first(app, pilot, work, write):
    original = original_of(app, pilot.asks(*work, answer="Revenue is 35.").id)

    def again(*given):
        with replayed(app, original, [*map(parse_source, given)], lambda _: None) as found:
            return found.replayed

    april = write("april.csv", APRIL)
    assert again().status == "same"
    assert again(april).passages[0].text == "Revenue is 350."
    assert again(f"march_clean={april}").passages[0].text == "Revenue is 150."
    assert "does not cover" in again(write("may.csv", APRIL + "9,SOUTH,1\n10,South,1\n")).doubts[0]
    assert 'has no column "region"' in again(write("june.csv", APRIL.replace("region", "area"))).faults[0]


@pytest.mark.slow
def test_a_report_is_cleaned_for_each_of_its_versions(app, pilot, work, write):
    studio = app.studio(chat_id := pilot.asks(*work).chat_id)
    report = studio.save(overview_of(studio.evidence()))
    for name, content, total in (("april.csv", APRIL, "390"), ("may.csv", APRIL.replace("200", "300"), "490")):
        original = original_of(app, report.report_id)
        with replayed(app, original, [parse_source(write(name, content))], lambda _: None, in_its_chat=True) as again:
            assert f"Total revenue is {total}." in studio.save(again.report(), original.report).summary.text
            app.records.chats.change(chat_id, scope=[each.stored() for each in again.chat_scope(app)])


def test_an_autopilot_cleans_its_file_each_time_and_outlives_the_chat(pilot, work):
    pilot.replays(*work, answer="Revenue is 35.")
    assert not pilot.fires().is_told
    news = pilot.fires(APRIL)
    assert moves(news) == [("revenue", 35, 350)] and not news.troubles
    assert not pilot.fires().is_told


def test_the_terms_of_an_autopilot_name_the_raw_file(app, ask, wire, work, write):
    wire.script(*work, say("Revenue is 35."), call("autopilot_add", cron="0 9 * * MON"))
    ask("What is the revenue of North?", write("march.csv", MARCH), chat="c")
    terms = app.records.approvals.of_run(ask("Send me this every Monday", chat="c").run.id)[0].arguments
    assert terms["terms"]["Reads"] == "march.csv" and not any("never changes" in each for each in terms["cautions"])


def test_a_raw_file_in_the_place_of_one_that_the_command_cleaned_gets_a_warning(app, pilot, write, capsys):
    def warned(path):
        run_replay(app, run.id, [parse_source(path)], None, as_json=True)
        return "march.recipe.json" in "".join(capsys.readouterr().err.split())

    write("march.recipe.json", "{}")
    run = pilot.asks("SELECT sum(revenue) AS revenue FROM march")
    assert warned(april := write("april.csv", APRIL))
    write("april.recipe.json", "{}")
    assert not warned(april)
