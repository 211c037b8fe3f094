"""Each scenario sets its scene, and then plays it step by step. It yields the seconds between two steps."""

from collections.abc import Callable, Iterator
from itertools import count, cycle

from tallyclaw.cockpit.simulated.world import World, minutes_ago

Steps = Iterator[float]
_DAY = 24 * 60
_WORK = (
    ("analyst", "revenue", "Why did revenue dip in March?", "orders.csv", "Two large accounts renewed in April."),
    ("analyst", "churn", "Which plan loses the most customers?", "plans.csv", "Starter does, mostly in month two."),
    ("ops", "disk", "What is filling the disk?", "usage.txt", "Old exports, which nothing reads any more."),
    ("writer", "notes", "Draft the release notes.", "CHANGES.md", "The draft is in release-notes.md."),
)
_COMMANDS = (
    "git push origin main",
    "rm -r exports/2025",
    "pip install polars",
    "psql -c 'VACUUM FULL orders'",
    "systemctl restart reporting",
    "aws s3 sync reports/ s3://example-reports/",
    "npm publish",
    "docker system prune --all",
    "kubectl rollout undo deployment/api",
    "tar czf backup.tgz data/",
    "chmod -R g+w shared/",
    "curl -X POST https://hooks.example/deploy",
)


def _household(world: World) -> None:
    world.channel("telegram")
    world.node("Office Mac", "darwin")
    morning = {"kind": "cron", "expr": "0 8 * * 1-5", "tz": "Europe/Berlin"}
    briefing = world.job("Morning briefing", morning, 9 * 60, summary="Sent to Telegram.")
    for days in (3, 2, 1):
        world.run_job(briefing, days * _DAY - 9 * 60)
    world.talk(world.session("main", label="Home"), "Anything for me today?", "No. All is quiet.", 95)


def idle(world: World) -> Steps:
    """All is well, and nothing is going on"""
    _household(world)
    yield from ()


def busy(world: World) -> Steps:
    """Several agents at work, with tools and background tasks"""
    _household(world)
    world.node("Build server", "linux")
    sync = world.job("Sync the warehouse", {"kind": "every", "everyMs": 900_000}, 15, summary="1,204 rows copied.")
    keys = [world.session(name, agent, label=question) for agent, name, question, *_ in _WORK]
    tasks = {}
    for key, (_, _, question, *_) in zip(keys, _WORK, strict=True):
        world.begin_run(key, question)
        tasks[key] = world.task(question, key, 2)
    world.task("Index the wiki", keys[-1], status="queued")
    for turn, (key, (_, _, question, file, answer)) in enumerate(cycle(zip(keys, _WORK, strict=True))):
        yield 1.5
        world.use_tool(key, "read", "The file's first lines.", path=file)
        yield 1.5
        world.answer(key, answer)
        world.move_task(tasks[key], "completed", terminalSummary=answer)
        if turn % 10 == 0:
            world.run_job(sync)
        yield 1.5
        world.begin_run(key, question)
        tasks[key] = world.task(question, key)


def failed(world: World) -> Steps:
    """A failed task, a schedule that keeps failing, and an agent that reports a blocker"""
    _household(world)
    nightly = {"kind": "cron", "expr": "30 2 * * *", "tz": "UTC"}
    export = world.job("Nightly export", nightly, 3 * 60, error="The bucket example-reports denied access.")
    for days in (3, 2, 1):
        world.run_job(export, days * _DAY - 3 * 60)
    forecast = world.session("forecast", "analyst", label="Quarterly forecast")
    error = "The provider answered 429: the limit on tokens is reached."
    world.task("Fit the forecast", forecast, 14, "failed", error=error, endedAt=minutes_ago(12))
    invoices = world.session("invoices", "ops", label="Invoices")
    world.begin_run(forecast, "Forecast the next quarter.")
    world.begin_run(invoices, "Match March's invoices to the payments.")
    yield 2
    world.fail(forecast, error)
    world.use_tool(invoices, "read", "No such file.", is_error=True, path="bank/march.csv")
    world.answer(invoices, "I cannot go on without March's bank statement.")
    world.report_blocker(invoices, "Match March's invoices", "The bank statement for March is missing.")


def approvals(world: World) -> Steps:
    """A dozen commands wait for approval, and more come as you answer"""
    _household(world)
    keys = [world.session(f"job-{n + 1}", ("ops", "analyst")[n % 2]) for n in range(len(_COMMANDS))]
    for step, (key, command) in enumerate(cycle(zip(keys, _COMMANDS, strict=True))):
        if step >= len(keys):
            yield 10
        if not world.is_running(key):
            minutes = max(0, len(keys) - step)
            world.begin_run(key, f"Run `{command}`.", minutes)
            world.ask_approval(key, command, minutes)


def degraded(world: World) -> Steps:
    """A channel and a node are down, work is stuck, events get lost, and the gateway restarts every minute or so"""
    _household(world)
    world.auth_mode, world.delay_milliseconds = "none", 4_200
    world.broken["usage.cost"] = "the usage cache is locked"
    world.channel("slack", "The socket closed with code 1006.")
    world.node("Warehouse phone", "android", minutes_gone=47)
    stuck = world.session("backfill", "ops", label="Backfill")
    world.begin_run(stuck, "Backfill last year's orders.", 52)
    world.task("Backfill last year's orders", stuck, 52)
    world.task("Rebuild the search index", minutes=8)
    while True:
        yield 20
        world.lose_an_event()
        yield 40
        world.restart(10)


def discord(world: World) -> Steps:
    """An agent at work in a Discord channel"""
    world.channel("discord")
    key = world.session("discord:channel:1029384756", kind="group", channel="discord", displayName="discord:#analytics")
    world.talk(key, "member1: @bot are you there?", "Yes. Ask me about the shop's data.", 20)
    for who, (_, _, question, file, answer) in zip(cycle(("member1", "member2", "member3")), cycle(_WORK)):
        world.begin_run(key, f"{who}: @bot {question}")
        task = world.task(f"Answer {who} in #analytics", key)
        yield 2
        world.use_tool(key, "message", "Reacted.", action="react", channel="discord", emoji="👀")
        yield 3
        world.use_tool(key, "read", "The file's first lines.", path=file)
        yield 5
        world.answer(key, f"@{who} {answer}")
        world.move_task(task, "completed", terminalSummary=answer)
        yield 4


def pages(world: World) -> Steps:
    """450 sessions, which the gateway lists over three pages"""
    _household(world)
    keys = [
        world.session(f"telegram:direct:{1000 + n}", "support", channel="telegram", displayName=f"Customer {n}")
        for n in range(1, 450)
    ]
    for number, key in enumerate(keys, 1):
        world.talk(key, f"Where is order {70_000 + number}?", "It left the warehouse yesterday.", 7 * number)
    for step in count():
        yield 8
        world.talk(keys[-1 - step % len(keys)], "Thank you.", "You are welcome.")


SCENARIOS: dict[str, Callable[[World], Steps]] = {
    each.__name__: each for each in (idle, busy, failed, approvals, degraded, discord, pages)
}
