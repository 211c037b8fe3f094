"""When schedules fire. The work is left out here, and takes no time."""

import random
from bisect import bisect_right
from collections import defaultdict
from contextlib import ExitStack, suppress
from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from piloting import Pilot, at

from tallyclaw.app import App
from tallyclaw.autopilots.definition import Schedule
from tallyclaw.autopilots.register import Register
from tallyclaw.autopilots.timetable import Timetable
from tallyclaw.errors import UsageError
from tallyclaw.scheduler.firings import Firings
from tallyclaw.settings import load_settings

HALF_AN_HOUR, HOUR, DAY = 1800, 3600, 86_400


@pytest.fixture
def fired(monkeypatch):
    """The slots of each autopilot, by its name."""
    slots = defaultdict(list)

    def do_at_once(firings, firing):
        register = Register(firings._records)
        slots[register.get(firing.autopilot_id).name].append(firing.scheduled_for)
        register.save(firing.but(status="completed"))

    monkeypatch.setattr(Firings, "begin", do_at_once)
    return slots


@pytest.fixture
def pilot(app):
    return Pilot(app)


def once_a_day(hour, minute, on=lambda _: True):
    """At the first moment of the day at which the clock on the wall shows that time, or has passed it."""

    def slots(moments):
        firsts = {}
        for local in moments:
            if on(local) and local.time() >= time(hour, minute):
                firsts.setdefault(local.date(), local.timestamp())
        return [*firsts.values()]

    return slots


def whenever(matches):
    return lambda moments: [local.timestamp() for local in moments if matches(local)]


# No cron library has a part in these.
ORACLES = {
    "30 1 * * *": once_a_day(1, 30),
    "0 2 * * SUN": once_a_day(2, 0, lambda day: day.weekday() == 6),
    "30 2 * * SAT,SUN": once_a_day(2, 30, lambda day: day.weekday() >= 5),
    "0 9 * * MON": once_a_day(9, 0, lambda day: day.weekday() == 0),
    "0 23 31 * *": once_a_day(23, 0, lambda day: day.day == 31),
    "30 * 7,14 3,11 *": whenever(lambda each: each.minute == 30 and each.day in (7, 14) and each.month in (3, 11)),
}


class Crash(BaseException):
    pass


@pytest.mark.slow
@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York", "Australia/Lord_Howe"])
def test_a_year_of_schedules_fires_each_slot_once_whatever_befalls_the_server(zone, fired, monkeypatch):
    chance, start, end = random.Random(zone), int(at("2027-01-01 00:00", zone)), int(at("2028-01-01 00:00", zone))
    moments = [datetime.fromtimestamp(each, ZoneInfo(zone)) for each in range(start, end, HALF_AN_HOUR)]
    slots = {cron: oracle(moments) for cron, oracle in ORACLES.items()}
    change, crashes = Register.change, []

    def change_or_crash(register, *arguments, **state):
        """Between a firing's row and the note that its slot is dealt with."""
        if "spent" in state and chance.random() < 0.03:
            raise Crash
        return change(register, *arguments, **state)

    monkeypatch.setattr(Register, "change", change_or_crash)
    with ExitStack() as server:
        pilot = Pilot(server.enter_context(App(load_settings())))
        pilot.now = start
        for cron in ORACLES:
            pilot.add(name=cron, cron=cron, zone=zone)

        def look(moment):
            while True:
                with suppress(Crash):
                    return pilot.look(moment)
                crashes.append(moment)
                server.close()
                pilot.restart(server.enter_context(App(load_settings())))

        for slot in sorted({each for some in slots.values() for each in some}):
            if chance.random() < 0.1:
                look(slot - 1)
            # On time, or after a restart that took most of half an hour.
            look(slot + chance.choice([0, 0.4, chance.uniform(1, HALF_AN_HOUR - 1)]))
            if chance.random() < 0.05:
                look(slot - chance.choice([1, HOUR, 3 * DAY]))
                look(slot + 1)
        assert fired == slots
        assert {each for cron in ORACLES for each in pilot.statuses(cron)} == {"completed"}
    assert len(slots["30 1 * * *"]) == 365
    assert len(crashes) > 5


def test_outages_of_any_length_fire_the_latest_slot_and_count_the_rest(pilot, fired):
    chance, zone, start = random.Random(1), "America/New_York", int(at("2027-01-01 00:00", "America/New_York"))
    moments = [datetime.fromtimestamp(start + n * HALF_AN_HOUR, ZoneInfo(zone)) for n in range(48 * 400)]
    slots, expected, pilot.now = once_a_day(1, 30)(moments), {}, start
    pilot.add(cron="30 1 * * *", zone=zone)
    while pilot.now < start + 365 * DAY:
        pilot.restart()
        pilot.look(after=chance.uniform(2 * HOUR, 12 * DAY))
        expected[slots[bisect_right(slots, pilot.now) - 1]] = None
    assert fired["daily"] == [*expected]
    assert sum(each.slots for each in pilot.history()) == bisect_right(slots, pilot.now)
    assert {*pilot.statuses()} == {"completed", "missed"}


def test_a_restart_half_an_hour_late_fires_once(pilot, fired):
    pilot.now = at("2027-01-04 08:00", "Asia/Tokyo")
    pilot.add(zone="Asia/Tokyo")
    for _ in range(2):
        pilot.restart()
        pilot.look(at("2027-01-04 09:30", "Asia/Tokyo"))
    assert fired["daily"] == [at("2027-01-04 00:00")]


def test_a_clock_that_was_years_ahead_neither_stalls_nor_repeats_it(pilot, fired, monkeypatch):
    pilot.add()
    pilot.look("2027-01-04 09:00")
    pilot.look("2027-01-05 09:00")
    pilot.look("2070-06-01 12:00")
    [missed] = [each for each in pilot.history() if each.status == "missed"]
    assert (missed.slots, missed.last_slot) == (10_000, at("2070-05-31 09:00"))
    # With no history left to remember them by.
    monkeypatch.setattr("tallyclaw.store.autopilots.KEPT_FIRINGS", 0)
    pilot.app.records.autopilots.prune(missed.autopilot_id)
    for now in ("2027-01-03 12:00", "2027-01-04 09:00", "2027-01-05 09:00", "2027-01-06 09:00"):
        pilot.look(now)
    assert fired["daily"] == [at(f"{day} 09:00") for day in ("2027-01-04", "2027-01-05", "2070-06-01", "2027-01-06")]


def test_slots_of_a_pause_or_of_an_earlier_schedule_are_not_made_up_for(pilot, fired):
    autopilot = pilot.add()
    pilot.register.pause(autopilot.id)
    pilot.look("2027-01-06 10:00")
    pilot.register.resume(autopilot.id)
    pilot.look("2027-01-06 12:00")
    earlier = autopilot.definition.model_copy(update={"trigger": Schedule(cron="0 11 * * *", zone="UTC")})
    pilot.register.edit(autopilot.id, earlier)
    pilot.look(after=1)
    assert not pilot.history()
    pilot.look("2027-01-07 11:00")
    assert fired["daily"] == [pilot.now]


@pytest.mark.parametrize(
    ("cron", "words", "first"),
    [
        ("0 9 * * MON", "At 09:00 on Monday (Europe/Berlin)", "Mon 2027-01-11 09:00 CET"),
        ("@daily", "At 00:00 every day (Europe/Berlin)", "Tue 2027-01-05 00:00 CET"),
        ("0 18 L * *", "At 18:00 on the last day of every month (Europe/Berlin)", "Sun 2027-01-31 18:00 CET"),
        ("30 2 28 3 *", "At 02:30 on March 28 (Europe/Berlin)", "Sun 2027-03-28 03:00 CEST"),
    ],
)
def test_a_schedule_in_words_with_its_next_time(cron, words, first):
    timetable = Timetable(Schedule(cron=cron, zone="Europe/Berlin"))
    assert (timetable.words, timetable.shown(timetable.upcoming(at("2027-01-04 12:00"))[0])) == (words, first)


@pytest.mark.parametrize(
    ("cron", "zone", "cause"),
    [
        ("0 9 * *", "UTC", "has 4 fields"),
        ("* * * * * *", "UTC", "has 6 fields"),
        ("0 25 * * *", "UTC", "The hour in"),
        ("0 9 30 2 *", "UTC", "never comes"),
        ("0 9 * * *", "tokio", "Did you mean Asia/Tokyo?"),
        ("0 9 * * *", "../passwd", "There is no time zone"),
        ("0 9 * * *", "Asia", "There is no time zone"),
    ],
)
def test_a_wrong_schedule_is_refused_with_its_cause(cron, zone, cause):
    with pytest.raises(UsageError, match=cause):
        Timetable(Schedule(cron=cron, zone=zone)).upcoming(at("2027-01-01 00:00"))


FIELD = st.sampled_from(["*", "1", "*/7"]) | st.lists(
    st.sampled_from([*"*,-/#L0125", "LW", "31", "MON", "FEB", "²", "٣", "9" * 30]), min_size=1, max_size=4
).map("".join)


@given(st.lists(FIELD, min_size=5, max_size=5).map(" ".join))
def test_any_expression_is_refused_or_has_words_and_rising_times(cron):
    with suppress(UsageError):
        timetable = Timetable(Schedule(cron=cron, zone="America/Santiago"))
        slots = timetable.upcoming(now := at("2027-04-04 02:30"))
        assert timetable.words
        assert [now, *slots] == sorted({now, *slots})
        assert timetable.latest(now, slots[-1] + 1) == slots[-1]
