"""What an autopilot's firing does, and what it tells."""

import asyncio
import os
import sqlite3
import time
from collections import Counter
from math import fsum
from pathlib import Path

import openpyxl
import pytest
import servers
from conftest import RIDES
from hypothesis import given
from hypothesis import strategies as st
from test_learning import NAME, User
from wire import call, fail, python, query, say

from tallyclaw.agent.context import RunLog
from tallyclaw.autopilots.definition import Definition
from tallyclaw.autopilots.register import Register
from tallyclaw.autopilots.segments import MOST_NAMED, account_for, add_up_to
from tallyclaw.errors import UsageError
from tallyclaw.outcome import outcome_of
from tallyclaw.reports.overview import overview_of
from tallyclaw.scheduler import managing
from tallyclaw.scheduler.delivering import deliver
from tallyclaw.scheduler.firings import Firings
from tallyclaw.scheduler.letters import Letters, letter_in
from tallyclaw.scheduler.telling import stale_at
from tallyclaw.scheduler.work import figures_in, watched_files
from tallyclaw.sources.finding import parse_source

HOUR, DAY = 3600, 86_400
TOTAL = "SELECT sum(fare) AS fare FROM rides"
BY_BOROUGH = "SELECT borough, sum(fare) AS fare FROM rides GROUP BY 1 ORDER BY 2 DESC"
MORE = "2025-03-03,Queens,card,1,100,1\n"


def above(value, figure=""):
    return {"kind": "threshold", "direction": "above", "value": value, "figure": figure}


class Pilot:
    """One autopilot, whose firings go through the scheduler's own steps on a clock of the test's."""

    def __init__(self, app, wire, rides):
        self.app, self.wire, self.rides = app, wire, rides
        self.now = time.time() + 1
        self.register = Register(app.records, lambda: self.now)

    def asks(self, *steps, answer="Done.", sources=None):
        self.wire.script(*(query(each) if isinstance(each, str) else each for each in steps), say(answer))
        return asyncio.run(self.app.ask("How are fares?", [*map(parse_source, sources or [self.rides])])).run

    def replays(self, *steps, answer="Done.", sources=None, **definition):
        run = self.asks(*steps, answer=answer, sources=sources)
        self.adds({"kind": "replay", "of": run.id}, **definition)
        self.app.delete_chat(run.chat_id)
        self.wire.requests.clear()

    def adds(self, work, scope=(), **more):
        usual = {"name": "Fares", "trigger": {"kind": "schedule", "cron": "0 9 * * *", "zone": "UTC"}}
        usual |= {"condition": {"kind": "on_change"}, "scope": [parse_source(each).stored() for each in scope]}
        self.autopilot = managing.add(self.app, Definition.model_validate(usual | {"work": work} | more))

    def edits(self, **changes):
        definition = Definition.model_validate(self.autopilot.definition.model_dump() | changes)
        self.autopilot = managing.edit(self.app, self.autopilot, definition)

    def fires(self, content=None, after=HOUR):
        self.now += after
        if content is not None:
            self.rides.write_text(content)
            os.utime(self.rides, (self.now, self.now))
        firings, firing = (
            Firings(self.app, self.autopilot.id, lambda: self.now),
            self.register.run_now(self.autopilot.id),
        )
        firings.begin(firing)
        firing = self.register.firing(firing.id)
        asyncio.run(self.app.take_up(log := RunLog(self.app.records, firing.run_id)))
        asyncio.run(self.app.think_over(log))
        firings.follow(firing)
        self.firing, self.outcome = self.register.firing(firing.id), outcome_of(self.app.records, firing.run_id)
        return self.firing.news


@pytest.fixture
def pilot(app, wire, rides):
    return Pilot(app, wire, rides)


def moves(news):
    return [(each.label, each.before, each.after) for each in news.moves]


def segments(move):
    return move.by, {each.label: each.change for each in move.segments}, move.rest


def troubles(news):
    assert news.is_told
    return " ".join(f"[{each.kind}] {each.text}" for each in news.troubles)


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for line in text.splitlines():
            sheet.append([float(cell) if cell.replace(".", "").isdigit() else cell for cell in line.split(",")])
    book.properties.title = str(time.time_ns())
    book.save(draft := path.with_name("~draft"))
    return draft.replace(path)


def test_a_replay_outlives_its_chat_asks_no_model_and_says_what_moved(pilot, wire):
    chart = call("chart_make", result="result_1")
    pilot.replays(BY_BOROUGH, chart, answer="Queens has a fare of 54.50. Manhattan is the highest.")
    news = pilot.fires()
    assert not news.is_told and news.headline.startswith("No new data since") and not pilot.firing.is_unread

    news = pilot.fires(RIDES.replace("900.0", "800") + MORE.replace("100", "2000"))
    assert moves(news) == [
        ("fare for Queens", 54.5, 2054.5),
        ("fare in all", 1234, 3134),
        ("fare for Manhattan", 1168.25, 1068.25),
    ]
    assert news.headline == "fare for Queens rose to 2,054.50 (+3,669.7%), and 2 more figures moved."
    assert (
        news.lines[2]
        == "fare in all rose from 1,234 to 3,134 (+1,900, +154.0%). By borough: Queens +2,000; the rest -100."
    )
    assert segments(news.moves[0]) == ("payment", {"card": 2000}, 0)
    assert segments(news.moves[1]) == ("borough", {"Queens": 2000}, -100)
    assert pilot.outcome.text.startswith("Queens has a fare of 2054.50.") and pilot.outcome.figures[0].status.is_ticked
    assert 'check "highest"' in pilot.outcome.warnings[0] and len(pilot.outcome.charts) == 1
    assert pilot.firing.is_unread and pilot.firing.cost == 0 and not wire.requests

    news = pilot.fires(pilot.rides.read_text().replace("6.1", "7"))
    assert not news.is_told and news.headline.startswith("No figure has changed since")


def test_only_a_measure_that_adds_up_is_put_down_to_segments(pilot):
    adding = {
        "total": ("sum(fare)", 100),
        "rides": ("count(*)", 1),
        "net": ("round(sum(fare) - coalesce(sum(tip), 0), 1)", 99),
        "by_card": ("sum(fare) FILTER (payment = 'card') / 10", 10),
    }
    others = {
        "mean": "avg(fare)",
        "days": "count(DISTINCT day)",
        "per_ride": "sum(fare) / count(*)",
        "middle": "median(fare)",
        "with_fee": "sum(fare) + 5",
        "square": "sum(fare) * sum(fare)",
    }
    columns = {name: sql for name, (sql, _) in adding.items()} | others
    pilot.replays(f"SELECT {', '.join(f'{sql} AS {name}' for name, sql in columns.items())} FROM rides")
    found = {each.label: segments(each) for each in pilot.fires(RIDES + MORE).moves}
    assert found == {name: ("borough", {"Queens": change}, 0) for name, (_, change) in adding.items()} | dict.fromkeys(
        others, ("", {}, 0)
    )


def test_segments_are_found_through_a_ranking_and_a_join(pilot, write):
    zones = write("zones.csv", "borough,zone\nQueens,outer\nBronx,outer\nManhattan,inner\n")
    ranking = "SELECT zone, sum(fare) AS fare FROM rides JOIN zones USING (borough) GROUP BY 1"
    pilot.replays(ranking, "FROM result_1 ORDER BY fare LIMIT 1", sources=[pilot.rides, zones])
    [move] = pilot.fires(RIDES.replace("11.25", "21.35")).moves
    assert (move.label, *segments(move)) == ("fare for outer", "borough", {"Bronx": 10.1}, 0)


def test_segments_are_not_made_up_for_an_answer_whose_data_is_gone(pilot):
    run = pilot.asks(TOTAL)
    pilot.rides.write_text(RIDES.replace("Bronx", "Queens"))
    pilot.adds({"kind": "replay", "of": run.id})
    [move] = pilot.fires(RIDES + MORE).moves
    assert (move.before, move.after, move.segments) == (1234, 1334, ())


ROWS = st.lists(
    st.tuples(st.sampled_from("abcdefg"), st.sampled_from("xyz"), st.integers(-(10**9), 10**9)), max_size=20
)


@given(ROWS, ROWS, ROWS)
def test_segments_and_the_rest_are_exactly_the_change(kept, gone, added):
    def cents(rows, at):
        sums = Counter()
        for row in rows:
            sums[row[at]] += row[2]
        return sums

    def parts(rows):
        return {str(at): {label: each / 100 for label, each in cents(rows, at).items()} for at in (0, 1)}

    before, after = kept + gone, kept + added
    was, now = (sum(row[2] for row in rows) / 100 for rows in (before, after))
    assert add_up_to(parts(after)["0"], now, 0) and not add_up_to(parts(after)["0"], now + 0.1, 0.05)
    true = {
        str(at): {
            label: (cents(after, at)[label] - cents(before, at)[label]) / 100
            for label in {r[at] for r in before + after}
        }
        for at in (0, 1)
    }
    account = account_for(now - was, parts(before), parts(after))
    assert bool(account) == any(len(each) > 1 for each in true.values())
    if any(len(each) > 1 and sum(map(bool, each.values())) == 1 for each in true.values()):
        assert account.segments
    if account and account.segments:
        named, changes = {each.label: each.change for each in account.segments}, true[account.by]
        others = [change for label, change in changes.items() if label not in named]
        assert 0 < len(named) <= MOST_NAMED and named == {label: changes[label] for label in named}
        assert account.rest == pytest.approx(fsum(others), abs=1e-6)
        assert min(map(abs, named.values())) >= max(map(abs, others), default=0) and all(named.values())
        assert fsum(map(abs, named.values())) >= fsum(map(abs, others)) - 1e-6


@given(st.lists(st.integers(1, 10**6), min_size=2, max_size=40), st.sampled_from([0.3, 0.9, 1.07, 4]))
def test_no_segment_is_blamed_when_all_moved_alike(sizes, factor):
    before, after = ({"shop": {str(at): size * by for at, size in enumerate(sizes)}} for by in (1, factor))
    assert account_for(sum(sizes) * (factor - 1), before, after).segments == ()


def test_a_threshold_is_told_when_it_is_crossed_and_nothing_held_back_is_lost(pilot):
    tips = "SELECT sum(fare) AS fare, sum(tip) AS tips FROM rides"
    pilot.replays(tips, answer="The fare is 1,234.", condition=above(1334))
    assert pilot.fires(RIDES + MORE).headline == "fare is not above 1,334, at 1,334."
    assert not pilot.firing.news.is_told

    news = pilot.fires(RIDES + MORE + MORE.replace("Queens", "Bronx").replace(",1\n", ",0\n"))
    assert news.is_told and news.headline == "fare is now above 1,334, at 1,434."
    assert moves(news) == [("fare", 1334, 1434), ("fare", 1234, 1434), ("tips", 12.4, 13.4)]
    assert segments(news.moves[0]) == ("borough", {"Bronx": 100}, 0)

    told = [pilot.fires(RIDES + MORE.replace("100", fare) * 2).is_told for fare in ("150", "1", "51")]
    assert told == [False, False, True]


def test_a_threshold_can_watch_each_row_or_a_percentage(pilot):
    shares = "SELECT borough, sum(fare) AS fare, sum(fare) / sum(sum(fare)) OVER () AS share FROM rides GROUP BY 1"
    pilot.replays(shares, answer="Queens has a share of 4.4%, and a fare of 54.50.", condition=above(100, "fare"))
    assert pilot.fires(RIDES + MORE).headline == "fare for Queens is now above 100, at 154.50."
    for figure, refusal in (("", "Say which figure"), ("queens", "fits"), ("tips", 'no figure "tips".*"fare for')):
        with pytest.raises(UsageError, match=refusal):
            pilot.edits(condition=above(15, figure))
    pilot.edits(condition=above(15, "Queens share"))
    assert pilot.fires(RIDES + MORE * 2).headline == "share for Queens is now above 15%, at 17.75%."
    assert "The threshold cannot be checked" in troubles(pilot.fires(RIDES.replace("Queens", "Bronx")))
    pilot.edits(condition=above(15, "share"))
    assert pilot.fires((RIDES + MORE * 2).replace("Queens", "Bronx")).headline.startswith(
        "share for Bronx is now above"
    )


def test_a_row_that_leaves_a_ranking_is_not_taken_for_lost_data(pilot):
    pilot.replays(f"{BY_BOROUGH} LIMIT 2")
    news = pilot.fires(RIDES + MORE.replace("Queens", "Bronx"))
    assert ("fare for Queens", 54.5, None) in moves(news) and "may only have entered or left" in news.lines[-1]
    assert not pilot.fires(RIDES + MORE.replace("Queens", "Bronx") * 2).notes


def test_markdown_has_the_table_of_a_chart_once(pilot, tmp_path):
    folder = {"kind": "folder", "path": str(tmp_path / "out"), "format": "md"}
    pilot.replays(BY_BOROUGH, answer="Manhattan leads.", deliveries=[folder])
    pilot.fires(RIDES + MORE)
    text = Path(pilot.firing.receipts[0].where).read_text()
    assert (text.count("[chart-1]:"), text.count("| Bronx |")) == (1, 1)


def test_a_fraction_is_not_told_as_a_move_from_a_percentage(pilot, wire, rides):
    pilot.adds({"kind": "ask", "prompt": "What share is tipped?"}, [rides])
    wire.script(query("SELECT 0.12 AS share FROM rides LIMIT 1"), say("The share is 0.12."))
    pilot.fires()
    wire.script(query("SELECT avg((tip > 4)::int) AS share FROM rides"), say("The share is 16.7%."))
    [move] = pilot.fires().moves
    assert (move.before, move.after, move.unit) == (0.12, pytest.approx(1 / 6), "")


def test_a_change_outlasts_failures_and_edits(pilot):
    pilot.replays(TOTAL)
    pilot.rides.unlink()
    assert "[missing]" in troubles(news := pilot.fires()) and "rides.csv: no such file" in news.headline
    pilot.edits(name="Takings")
    renamed = troubles(pilot.fires(RIDES.replace("fare", "fare_usd")))
    assert renamed.startswith('[shape] rides no longer has the column "fare". It may have been renamed')
    assert pilot.firing.status == "failed"
    assert moves(pilot.fires(RIDES + MORE)) == [("fare", 1234, 1334)]

    assert "[missing]" in troubles(pilot.fires(""))
    assert "is over" in pilot.fires(RIDES + MORE).lines[-1] and pilot.firing.news.is_told
    assert not pilot.fires().is_told


@pytest.mark.parametrize(
    ("content", "trouble"),
    [
        (RIDES.partition("\n")[0] + "\n", "[missing] rides.csv has no rows."),
        (RIDES, "[missing] rides.csv has 6 rows, where it had 20."),
        (RIDES + "2025-03-03,Bronx,cash,,1,1\n", '[missing] "passengers" is blank in 1 row of rides.csv'),
        (RIDES.replace(",tip", ",gratuity"), '[shape] rides no longer has the column "tip".'),
        (
            RIDES.replace("900.0", "ask Ann").replace("12.5", "ask Bo"),
            '[shape] "fare" of rides now holds text, such as "ask',
        ),
    ],
)
def test_damage_that_leaves_the_figures_alone_is_still_told(pilot, content, trouble):
    pilot.rides.write_text(RIDES + MORE * 14)
    pilot.replays("SELECT count(*) FILTER (passengers > 9) AS buses FROM rides")
    news = pilot.fires(content)
    assert trouble in troubles(news) and not news.moves


def test_a_workbook_that_is_only_saved_again_grows_stale_and_may_gain_a_sheet(pilot, tmp_path):
    book = save_workbook(tmp_path / "rides.xlsx", Data=RIDES)
    pilot.replays(TOTAL, sources=[book], stale_after_hours=24)
    due = stale_at(pilot.autopilot.definition, pilot.app.records.autopilots.get(pilot.autopilot.id).seen)
    assert due == pytest.approx(book.stat().st_mtime + DAY)
    save_workbook(book, Data=RIDES)
    assert "[stale] Nothing has changed in rides.xlsx" in troubles(pilot.fires(after=DAY))
    again = pilot.fires()
    assert not again.is_told and again.headline.startswith("The data is stale")
    assert pilot.fires(after=DAY).is_told

    save_workbook(book, Goals="borough,goal\nQueens,5\nBronx,7", Data=RIDES + MORE)
    news = pilot.fires()
    assert moves(news) == [("fare", 1234, 1334)] and not news.troubles and news.moves[0].segments


def test_a_source_that_breaks_its_habits_is_reported(pilot):
    pilot.replays(TOTAL)
    for count in (1, 2, 3):
        pilot.fires(RIDES + MORE * count, after=7 * DAY)
    assert not pilot.fires(after=13 * DAY).is_told
    assert "[stale]" in troubles(pilot.fires(after=2 * DAY))
    assert "has 8 rows, where it had 9" in troubles(pilot.fires(RIDES + MORE * 2))


def test_the_files_of_a_folder_may_come_and_go(pilot, write):
    files = [write(f"rides/rides_2025_0{month}.csv", RIDES + MORE * month) for month in (1, 2, 3)]
    pilot.replays(TOTAL, sources=[files[0].parent])
    write("rides/rides_2025_04.csv", "")
    assert "[missing] Left out" in troubles(pilot.fires())
    write("rides/rides_2025_04.csv", RIDES)
    files[1].unlink()
    assert troubles(pilot.fires()) == "[missing] rides no longer has rides_2025_02.csv."


def test_files_that_are_named_one_by_one_are_still_one_table(pilot, write):
    files = [write(f"rides_2025_0{month}.csv", RIDES + MORE * month) for month in (1, 2, 3)]
    pilot.replays(TOTAL, sources=files)
    files[2].write_text(RIDES + MORE * 4)
    assert moves(pilot.fires()) == [("fare", 4302, 4402)]


def test_an_export_with_a_date_in_its_name_is_followed_but_never_guessed(pilot, write):
    first = write("exports/rides_2025_01.csv", RIDES)
    pilot.replays(TOTAL.replace("rides", "rides_2025_01"), sources=[first.parent / "*.csv"])
    second = write("exports/rides_2025_02.csv", RIDES + MORE)
    assert "leaves out what is new beside it: rides_2025_02.csv" in troubles(pilot.fires())
    first.unlink()
    assert moves(pilot.fires()) == [("fare", 1234, 1334)]
    second.rename(second.with_name("costs.csv"))
    assert troubles(pilot.fires()).startswith("[missing] There is no table rides_2025_01 any more.")


def test_a_database_is_watched_and_read_with_its_newest_rows(pilot, tmp_path):
    database = sqlite3.connect(path := tmp_path / "shop.db", isolation_level=None)
    database.executescript(
        "CREATE TABLE rides (city TEXT, fare REAL); INSERT INTO rides VALUES ('Oslo', 5), ('Oslo', 1), ('Rome', 2);"
        "PRAGMA journal_mode = WAL"
    )
    pilot.replays(TOTAL, sources=[path], trigger={"kind": "file_change"})
    database.executescript("INSERT INTO rides VALUES ('Rome', 4); CREATE TABLE staff (name TEXT, age INT)")
    original = pilot.app.records.autopilots.get(pilot.autopilot.id).original
    assert [each.name for each in watched_files(pilot.app, pilot.autopilot.definition, original)] == [
        "shop.db",
        "shop.db-wal",
    ]
    assert segments(pilot.fires().moves[0]) == ("city", {"Rome": 4}, 0)
    database.execute("ALTER TABLE rides RENAME TO trips")
    assert "[missing] There is no table rides" in troubles(pilot.fires())
    database.close()


@pytest.mark.server
def test_a_server_is_asked_for_the_segments(pilot):
    with servers.postgres() as address:

        def fires_after(sql):
            with servers.connect(address) as connection:
                connection.exec_driver_sql(sql)
            return pilot.fires()

        with servers.connect(address) as connection:
            connection.exec_driver_sql(
                """CREATE TABLE rides AS SELECT * FROM (VALUES ('Bronx', 'card', 5.5), ('Bronx', 'cash', 1),
                ('Queens', 'cash', 2)) AS own (borough, "Payment", fare)"""
            )
        pilot.replays(BY_BOROUGH, sources=[address], condition=above(10, "fare"))
        news = fires_after("UPDATE rides SET fare = 7 WHERE fare = 1")
        assert news.is_told and segments(news.moves[0]) == ("Payment", {"cash": 6}, 0)
        news = fires_after("TRUNCATE rides")
        assert troubles(news) == "[missing] rides has no rows." and ("fare for Bronx", 12.5, None) in moves(news)
    assert "[missing]" in troubles(pilot.fires()) and "s3cret" not in pilot.firing.model_dump_json()


def test_a_question_about_a_replay_shows_a_model_no_more_than_privacy_allows(pilot, wire, ask):
    pilot.replays(BY_BOROUGH, answer="Queens has a fare of 54.50.")
    pilot.fires(RIDES + MORE)
    ask("Why?", chat=pilot.firing.chat_id, privacy="schema")
    assert "How are fares?" in wire.requests[0] and "154.5" not in wire.requests[0]


def test_a_replay_can_be_given_another_file(pilot, write):
    pilot.replays(TOTAL, scope=[april := write("april.csv", RIDES + MORE)])
    pilot.rides.unlink()
    assert moves(pilot.fires()) == [("fare", 1234, 1334)]
    with pytest.raises(UsageError, match="no such file"):
        pilot.edits(scope=[parse_source(april.with_name("may.csv")).stored()])


def test_a_prompt_is_compared_whatever_the_model_calls_its_columns(pilot, wire):
    def fires(sql, content=None):
        wire.script(query(sql), say("Here it is."))
        return pilot.fires(content)

    pilot.adds({"kind": "ask", "prompt": "How are fares?"}, [pilot.rides])
    news = fires(TOTAL)
    assert news.headline == "fare is 1,234." and "first look" in news.lines[0] and news.is_told
    assert not fires("select SUM(rides.fare) takings from rides").is_told
    wire.script(fail(400, "No credit."))
    assert "[failed]" in troubles(pilot.fires(RIDES + MORE))
    assert segments(fires("SELECT sum(fare) AS total FROM rides").moves[0]) == ("borough", {"Queens": 100}, 0)
    news = fires("SELECT sum(fare) AS total FROM rides WHERE payment = 'card'")
    assert not news.moves[0].segments and "The query differs" in news.lines[-1]
    assert "cannot be compared" in fires("SELECT count(*) AS n FROM rides").headline and pilot.firing.news.is_told
    wire.script(say("All is well."))
    assert troubles(pilot.fires(RIDES.partition("\n")[0])) == "[missing] rides.csv has no rows."


@pytest.mark.slow
def test_a_procedure_is_run_with_no_model(app, pilot, wire, rides):
    app.use(app.settings.model_copy(update={"skills": app.settings.skills.model_copy(update={"learn": True})}))
    User(app, wire, rides).teaches()
    wire.requests.clear()
    with pytest.raises(UsageError, match="no parameter"):
        pilot.adds({"kind": "skill", "name": NAME, "arguments": {"colour": "red"}}, [rides])
    pilot.adds({"kind": "skill", "name": NAME}, [rides])
    pilot.fires()
    assert ("total_fare for Manhattan", 1168.25, 1268.25) in moves(pilot.fires(RIDES.replace("900.0", "1000")))
    assert not wire.requests


@pytest.mark.slow
def test_a_report_is_replayed_and_delivered(app, pilot, rides, tmp_path):
    studio = app.studio(chat_id := app.open_chat(None, "Rides", [parse_source(rides)]).id)
    report = studio.save(overview_of(studio.evidence()))
    assert 1234 in figures_in(app, report.report_id).values()
    deliveries = [{"kind": "folder", "path": str(tmp_path / "out")}, {"kind": "channel", "channel": "matrix"}]
    pilot.adds({"kind": "replay", "of": report.report_id}, deliveries=deliveries)
    app.delete_chat(chat_id)
    news = pilot.fires(RIDES + MORE.replace("Queens", "*Isle*").replace("100", "5000"))
    assert moves(news)[0] == ("Total fare", 1234, 6234) and not pilot.firing.is_unread
    assert all(pilot.outcome.text[each.start : each.end] == each.text for each in pilot.outcome.figures)
    assert [chart.title for chart, _ in pilot.outcome.charts] == ["Total fare by borough"]
    page = Path(pilot.firing.receipts[0].where).read_text()
    assert news.headline in page and "6,234" in page
    [letter] = map(letter_in, Letters(app.store).about(pilot.firing.id))
    assert (letter.news, letter.run_id, letter.files[0].read_bytes()[:4]) == (news, pilot.firing.run_id, b"%PDF")


@pytest.mark.slow
def test_a_folder_gets_whole_files_in_which_cells_stay_text(pilot, tmp_path):
    out, cell = tmp_path / "out", "=1+1 <img src=x> [a](b)"
    deliveries = [{"kind": "folder", "path": str(out), "format": each} for each in ("html", "md", "xlsx", "docx")]
    pilot.replays(BY_BOROUGH + " LIMIT 1", name="../Fares: 每周/", deliveries=deliveries)
    news = pilot.fires(RIDES.replace("Manhattan", cell))
    files = {each.suffix: each for each in out.iterdir()}
    assert len(files) == 4 and all(each.name.startswith("fares-每周-20") for each in files.values())
    assert "&lt;img" in files[".html"].read_text() and "<img src=x" not in files[".html"].read_text()
    assert r"\<img src=x> \[a\]" in files[".md"].read_text()
    cells = [each for sheet in openpyxl.load_workbook(files[".xlsx"]) for row in sheet for each in row]
    assert {each.data_type for each in cells if cell in str(each.value)} == {"s"}

    firing, definition = pilot.firing, pilot.autopilot.definition
    again = deliver(pilot.app, definition, news, firing)
    assert again == firing.receipts and len([*out.iterdir()]) == 4

    pilot.rides.unlink()
    pilot.fires()
    assert "no such file" in Path(pilot.firing.receipts[1].where).read_text() and len([*out.iterdir()]) == 8
    page, text, book, _ = (Path(each.where) for each in pilot.firing.receipts)
    assert "Queries" in files[".md"].read_text()
    assert "Queries" not in [*openpyxl.load_workbook(book).sheetnames, *text.read_text().split()]
    assert ">Queries<" not in page.read_text()
    out.rename(tmp_path / "moved").with_name("out").touch()
    pilot.fires(RIDES)
    assert "is not a folder" in pilot.firing.receipts[0].failure and pilot.firing.is_unread


def test_a_delivery_is_never_taken_for_data(pilot, write, tmp_path):
    folder = write("data/rides.csv", RIDES).parent

    def adds(source, path, file_format):
        to = {"kind": "folder", "path": str(path), "format": file_format}
        pilot.adds({"kind": "ask", "prompt": "Sum up."}, [source], deliveries=[to], trigger={"kind": "file_change"})

    for source, path, file_format, refusal in [
        (folder, folder / "news", "xlsx", "would be read as data"),
        (folder / "*", folder, "pdf", "would be read as data"),
        (tmp_path / "d*/**/*", folder / "news", "docx", "would be read as data"),
        (folder, "news", "html", "whole path"),
        (folder, tmp_path / "unmounted/news", "html", "no folder"),
        (folder, tmp_path / "home/skills", "md", "home"),
    ]:
        with pytest.raises(UsageError, match=refusal):
            adds(source, path, file_format)
    adds(folder, folder, "html")
    write("data/other-2026-01-05-0900-autopilot-1a2b3c.xlsx", "")
    assert watched_files(pilot.app, pilot.autopilot.definition, None) == [folder / "rides.csv"]


@pytest.mark.slow
def test_python_is_replayed_with_the_files_that_it_needs(pilot):
    code = "import tallyclaw_data, fees\ntallyclaw_data.table('rides')[['fare']].sum().to_frame().T + fees.FEE"
    pilot.replays(python("open('fees.py', 'w').write('FEE = 6')"), python(code))
    assert moves(pilot.fires(RIDES + MORE)) == [("fare", 1240, 1340)]
