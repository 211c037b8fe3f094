"""From a command's options to an autopilot's definition. What is not given stays as it was."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from tallyclaw.app import App
from tallyclaw.autopilots import definition as parts
from tallyclaw.autopilots.definition import Definition
from tallyclaw.autopilots.timetable import local_zone
from tallyclaw.channels.platforms import check_destinations
from tallyclaw.cli.autopilot_options import Terms
from tallyclaw.cli.opening import settled_sources
from tallyclaw.cli.options import pairs_in
from tallyclaw.errors import UsageError
from tallyclaw.sources.finding import Source
from tallyclaw.sources.options import ReadOptions


@contextmanager
def sources_to_keep(app: App, typed: list[str] | None, reading: ReadOptions, terms: Terms) -> Iterator[list[Source]]:
    """A password is otherwise only in this process, so the autopilot would work now and fail at night."""
    sources, passwords = settled_sources(app, typed, reading), app.records.passwords
    locked = [each for each in sources if each.with_secrets not in (None, each.location, passwords.find(each.location))]
    if locked and not terms.keep_password:
        raise UsageError(
            f"The server will need the password of {locked[0].location}. Add --keep-password to keep it in the home, "
            "or leave it out of the address and put it in the driver's own store."
        )
    for source in sources:
        app.library.keep_secrets_of(source)
    yield sources
    for source in locked:
        passwords.keep(source.location, source.with_secrets)


def definition_from(terms: Terms, name: str, scope: Sequence[Source], old: Definition | None = None) -> Definition:
    given: dict[str, Any] = {
        "scope": (*(each.stored() for each in scope),) or None,
        "project_id": terms.project,
        "budget": terms.budget,
        "stale_after_hours": terms.stale_after,
    }
    try:
        changed = {
            "name": name,
            "trigger": _trigger(terms, old.trigger if old else None),
            "work": _work(terms, old.work if old else None),
            "deliveries": _deliveries(terms, old.deliveries if old else ()),
            "condition": _condition(terms, old.condition if old else parts.Always()),
        }
        definition = Definition(**dict(old or ()) | changed | {k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"Its {str(first['loc'][0]).replace('_', ' ')} is wrong. {first['msg']}.") from error
    check_destinations(definition)
    return definition


def without(old: Definition, unset: Collection[str]) -> Definition:
    fields = {"sources": "scope", "project": "project_id", "budget": "budget", "stale-after": "stale_after_hours"}
    changes = {field: Definition.model_fields[field].default for name, field in fields.items() if name in unset}
    if isinstance(old.work, parts.Ask):
        changes["work"] = old.work.model_copy(update={name: None for name in ("agent", "team") if name in unset})
    if "folder" in unset:
        changes["deliveries"] = (*(each for each in old.deliveries if each.kind != "folder"),)
    return old.model_copy(update=changes)


def _trigger(terms: Terms, old: parts.Trigger | None) -> parts.Trigger:
    _at_most_one(cron=terms.cron is not None, watch=terms.watch)
    before = old if isinstance(old, parts.Schedule) and not terms.watch else None
    if (cron := before.cron if before and terms.cron is None else terms.cron) is not None:
        return parts.Schedule(cron=cron, zone=terms.zone or (before.zone if before else local_zone()))
    if not (terms.watch or old):
        raise UsageError('Say when it fires: --cron "0 9 * * MON", or --watch for when its files change.')
    _only_with("--cron", zone=terms.zone)
    return parts.FileChange()


def _work(terms: Terms, old: parts.Work | None) -> parts.Work:
    _at_most_one(ask=terms.ask is not None, skill=terms.skill is not None, replay=terms.replay is not None)
    _at_most_one(agent=bool(terms.agent), team=bool(terms.team))
    work = old
    if terms.ask is not None:
        work = parts.Ask(**(dict(old) if isinstance(old, parts.Ask) else {}) | {"prompt": terms.ask})
    elif terms.skill is not None and not (isinstance(old, parts.UseSkill) and old.name == terms.skill):
        work = parts.UseSkill(name=terms.skill)
    elif terms.replay is not None:
        work = parts.Replay(of=terms.replay)
    if work is None:
        raise UsageError("Say what it does: --ask TEXT, --skill NAME or --replay ID.")
    if isinstance(work, parts.Ask) and (terms.agent or terms.team):
        work = parts.Ask(prompt=work.prompt, agent=terms.agent, team=terms.team)
    else:
        _only_with("--ask", agent=terms.agent, team=terms.team)
    if isinstance(work, parts.UseSkill):
        return parts.UseSkill(name=work.name, arguments=work.arguments | pairs_in(terms.pairs))
    _only_with("--skill", set=terms.pairs)
    return work


def _deliveries(terms: Terms, old: Sequence[parts.Delivery]) -> tuple[parts.Delivery, ...]:
    folders = [each for each in old if isinstance(each, parts.ToFolder)]
    others = [*map(_place, terms.to)] if terms.to else [each for each in old if each not in folders]
    if terms.folder:
        file_format = folders[0].format if folders else "html"
        folders = [parts.ToFolder(path=str(terms.folder.expanduser().absolute()), format=file_format)]
    if not folders:
        _only_with("--folder", format=terms.file_format)
    folders = [each.model_copy(update={"format": terms.file_format or each.format}) for each in folders]
    return (*others, *folders) or (parts.ToConsole(),)


def _place(typed: str) -> parts.Delivery:
    channel, _, room = typed.partition(":")
    return parts.ToConsole() if typed.lower() == "console" else parts.ToChannel(channel=channel.lower(), room=room)


def _condition(terms: Terms, old: parts.Condition) -> parts.Condition:
    above, below = terms.above, terms.below
    _at_most_one(always=terms.always, on_change=terms.on_change, above=above is not None, below=below is not None)
    condition = parts.Always() if terms.always else parts.OnChange() if terms.on_change else old
    if (value := below if above is None else above) is not None:
        figure = old.figure if isinstance(old, parts.OnThreshold) else ""
        condition = parts.OnThreshold(figure=figure, direction="below" if above is None else "above", value=value)
    if isinstance(condition, parts.OnThreshold) and terms.figure is not None:
        return parts.OnThreshold(**dict(condition) | {"figure": terms.figure})
    _only_with("--above or --below", figure=terms.figure)
    return condition


def _at_most_one(**is_given: bool) -> None:
    if len(given := [f"--{name.replace('_', '-')}" for name, value in is_given.items() if value]) > 1:
        raise UsageError(f"Give {given[0]} or {given[1]}, not both.")


def _only_with(needed: str, **given: object) -> None:
    if odd := next((name for name, value in given.items() if value), None):
        raise UsageError(f"--{odd} goes only with {needed}.")
