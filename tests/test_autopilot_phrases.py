"""What code reads in a request for an autopilot."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallyclaw.autopilots.definition import Schedule
from tallyclaw.autopilots.phrases import amended, wish_in
from tallyclaw.autopilots.timetable import Timetable
from tallyclaw.errors import UsageError

DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
MONDAY = "0 9 * * MON"


def read(message):
    return {name: each for name, each in wish_in(message).arguments.items() if each != "always"}


@pytest.mark.parametrize(
    ("message", "cron"),
    [
        ("Send me this every Monday at 9", MONDAY),
        ("Thanks! Can you send this to me every Monday morning, please?", MONDAY),
        ("Every Monday at 9:00, send me the report.", MONDAY),
        ("send it weekly", MONDAY),
        ("Run this again every week on Friday at 5 p.m.", "0 17 * * FRI"),
        ("Post that here on Mondays and Thursdays at noon", "0 12 * * MON,THU"),
        ("Send me this Monday to Wednesday at 8.30", "30 8 * * MON,TUE,WED"),
        ("Send me this every Sat-Mon at 12am", "0 0 * * MON,SAT,SUN"),
        ("Send me this at eight every weekday", "0 8 * * MON-FRI"),
        ("Send me this every working day at 9 and 17:00", "0 9,17 * * MON-FRI"),
        ("Send me this every evening at 7", "0 19 * * *"),
        ("Send me this daily at 6 in the evening", "0 18 * * *"),
        ("Send me this every night at 2", "0 2 * * *"),
        ("Send me this every night at 12", "0 0 * * *"),
        ("Update me every morning", "0 9 * * *"),
        ("Send me this every 15 minutes", "*/15 * * * *"),
        ("Send me this every two hours on weekdays", "0 */2 * * MON-FRI"),
        ("Send me this on the 1st of each month", "0 9 1 * *"),
        ("Send me this every month on the last day at 18:00", "0 18 L * *"),
        ("Send me this on the first Monday of every month", "0 9 * * MON#1"),
        ("Send me this on the last Friday of the month", "0 9 * * 5L"),
        ("Send me this every quarter", "0 9 1 1,4,7,10 *"),
    ],
)
def test_a_schedule_is_read(message, cron):
    assert read(message) == {"cron": cron}
    assert Timetable(Schedule(cron=cron, zone="UTC")).upcoming(0)


@pytest.mark.parametrize(
    ("message", "arguments"),
    [
        ("Send me this every Monday at 9 New York time", {"cron": MONDAY, "zone": "America/New_York"}),
        ("Send me this at 9 (asia/tokyo) every Monday", {"cron": MONDAY, "zone": "Asia/Tokyo"}),
        ("Send me this every Monday at 9 UTC", {"cron": MONDAY, "zone": "UTC"}),
        ("Send me this every Monday at 9 in the morning my time", {"cron": MONDAY}),
        ("Send me this every Monday, but only if it has changed", {"cron": MONDAY, "tell": "on_change"}),
        ("Send me this whenever rides.csv changes", {}),
        ("Tell me when it changes", {"tell": "on_change"}),
        ("Alert me if it goes above $1,200.50", {"tell": "above", "value": 1200.5}),
        (
            "Let me know when the stock of nails drops below 2k",
            {"tell": "below", "value": 2000, "figure": "stock of nails"},
        ),
        ("Send me this every Monday if it is under -5%", {"cron": MONDAY, "tell": "below", "value": -5}),
        ("Send me the tips on Sundays every Monday", {"cron": MONDAY, "prompt": "The tips on Sundays"}),
        ("Send me this week's total every Monday at 9", {"cron": MONDAY, "prompt": "This week's total"}),
        ("Tell me the fare for every zone every Monday at 9", {"cron": MONDAY, "prompt": "The fare for every zone"}),
    ],
)
def test_so_are_a_zone_a_condition_and_a_question(message, arguments):
    assert read(message) == arguments


@pytest.mark.parametrize(
    "message",
    [
        "What is the total fare every Monday at 9?",
        "Show me the fares every Monday",
        "Show me this monthly",
        "Give me that for each month",
        "Do this for every month",
        "Send me the total fare for every month",
        "Send me the total fare each month",
        "Send me the rides on Mondays",
        "Send me the rides at 9",
        "Send me this as a PDF",
        "Tell me if it is above 100",
        "Show me when the fare goes above 100",
        "Send me this " + "very " * 200 + "every Monday",
    ],
)
def test_a_question_about_the_data_is_left_alone(message):
    assert wish_in(message) is None


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("Send me this every other Tuesday", '"every other Tuesday"'),
        ("Send me the fares every 2 weeks", '"every 2 weeks"'),
        ("Send me this every day except Sunday", '"every day except Sunday"'),
        ("Send this to Ann every Monday", '"to Ann"'),
        ("Send me this tomorrow at 9", '"tomorrow"'),
        ("Send me this on Monday at 9", "repeats"),
        ("Send me this at 9", "which days"),
        ("Send me this every 7 minutes", "does not divide an hour"),
        ("Send me this every day at 25", '"25" is no time'),
        ("Send me this every day at 9 and 17:30", "same minute"),
    ],
)
def test_what_cannot_be_done_exactly_is_refused(message, cause):
    with pytest.raises(UsageError, match=cause):
        read(message)


@pytest.mark.parametrize(
    ("feedback", "cron"),
    [("No, make it Tuesday", "0 9 * * TUE"), ("8am instead", "0 8 * * MON"), ("when the file changes", "")],
)
def test_a_change_keeps_the_rest(feedback, cron):
    wish = wish_in("Send me this every Monday at 9 if it changes")
    assert (amended(wish, feedback).cron, amended(wish, feedback).tell) == (cron, "on_change")
    assert amended(wish, f"Never {feedback}") is amended(wish, "") is None


@given(st.sets(st.sampled_from(DAYS), min_size=1), st.integers(0, 23), st.integers(0, 59), st.booleans(), st.booleans())
def test_any_days_and_time_come_when_they_were_asked_for(days, hour, minute, in_halves, time_first):
    clock = f"at {hour % 12 or 12}:{minute:02} {'ap'[hour // 12]}m" if in_halves else f"at {hour}:{minute:02}"
    parts = [f"every {' and '.join(sorted(days))}", clock]
    timetable = Timetable(
        Schedule(cron=wish_in(f"Send me this {' '.join(parts[:: 1 - 2 * time_first])}").cron, zone="UTC")
    )
    shown = [timetable.shown(each).split() for each in timetable.upcoming(0, 7)]
    assert {(day, time) for day, _, time, _ in shown} == {(day[:3], f"{hour:02}:{minute:02}") for day in days}


PIECES = (
    "every|each|at|on|the|of|and|to|,|-|if|when|it|changes|goes above|month|day|night|Monday|Sun|1st|0th|99th|last|"
    "0|9|12|60|9:30|pm|one|minutes|hours|half|time|UTC|a/b|ſun|٣|İ|\n|(|hourly|the file"
)


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=8).map(" ".join))
def test_any_words_are_read_or_refused_in_one_line(words):
    for attempt in (lambda: wish_in(f"Send me this {words}"), lambda: amended(wish_in("Send it daily"), words)):
        with suppress(UsageError):
            wish = attempt()
            assert not wish or not wish.cron or len(wish.cron.split()) == 5
