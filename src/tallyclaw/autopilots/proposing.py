"""Making an autopilot from a chat. "This" is its last answer or report, and "me" is where it was asked."""

import time
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.events import CallStarted
from tallyclaw.agent.gate import Waiting, put_to_the_user
from tallyclaw.autopilots.definition import (
    Ask,
    Condition,
    Definition,
    FileChange,
    OnThreshold,
    Replay,
    ToChannel,
    ToConsole,
    Trigger,
)
from tallyclaw.autopilots.figures import figures_of
from tallyclaw.autopilots.register import Register
from tallyclaw.autopilots.standing import Autopilot
from tallyclaw.autopilots.terms import telling_of, timing_of
from tallyclaw.autopilots.thresholds import watched_by
from tallyclaw.cleaning.again import cleanings_in
from tallyclaw.cleaning.events import TableCleaned
from tallyclaw.data.events import ResultMade
from tallyclaw.errors import TallyclawError, UsageError
from tallyclaw.evidence.cells import show_number
from tallyclaw.evidence.passages import Passage
from tallyclaw.evidence.record import Evidence
from tallyclaw.models.messages import ToolCall
from tallyclaw.outcome import outcome_of
from tallyclaw.reports.studio import Studio
from tallyclaw.reports.tools import ReportDrafted
from tallyclaw.sources.finding import Source
from tallyclaw.store.home import OWNER
from tallyclaw.store.runs import Run, RunStatus
from tallyclaw.wording import listed

TOOL = "autopilot_add"
NAME_LENGTH = 60
"""Of one that is taken from a question."""
_NOTHING_YET = "This chat has no answer that rests on a query yet. Ask your question first, and then have it sent."
_TOO_EARLY = (
    "This turn's answer cannot be replayed before it is given. Give it, and have the user say "
    '"Send me this" with the schedule, which then costs nothing. Or else give a prompt.'
)


def confirmed(run: RunContext, name: str, trigger: Trigger, prompt: str, condition: Condition) -> Autopilot:
    """Raises `Waiting` until the terms are answered. What is made is what they showed, whatever has changed since."""
    records, register = run.log.records, Register(run.log.records)
    asked = (each for each in records.approvals.of_run(run.log.run_id) if each.call_id == run.log.key_of(run.call_id))
    earlier = next((each for each in asked if each.kind == "autopilot"), None)
    arguments = earlier.arguments if earlier else _Draft(run).proposal(name, trigger, prompt, condition)
    approval = put_to_the_user(run.log, "autopilot", ToolCall(id=run.call_id, name=TOOL, arguments=arguments))
    if approval.status == "pending":
        raise Waiting
    if approval.status != "approved":
        raise UsageError(f"It was denied, so no autopilot was made. {approval.feedback}".strip())
    definition = Definition.model_validate(approval.arguments["definition"])
    # The call is made again after a crash.
    made = register.find(definition.name)
    return made if made and made.definition == definition else register.add(definition)


class _Answer(NamedTuple):
    id: str
    """Of its run, or of the report."""
    title: str
    sources: list[Source]
    passages: Sequence[Passage]
    result_ids: Sequence[str]


class _Draft:
    def __init__(self, run: RunContext) -> None:
        self._run = run
        self._records = run.log.records
        self._this = self._records.runs.get(run.log.run_id)
        self._register = Register(self._records)

    def proposal(self, name: str, trigger: Trigger, prompt: str, condition: Condition) -> dict[str, Any]:
        if self._this.is_a_firing:
            raise UsageError("An autopilot cannot make another.")
        chat, place = self._records.chats.get(self._run.chat_id), self._this.configuration.get("asked_in")
        work: Ask | Replay
        tells = telling_of(condition)
        if prompt:
            work, title = Ask(prompt=prompt, agent=chat.modes.agent, team=chat.modes.team), prompt
            sources = [*map(Source.restored, self._this.scope)]
            budget = f"${self._run.settings.autopilots.budget:,.2f}"
            runs = f'Asks {work.agent or work.team or "the model"} "{prompt}", for at most {budget} a time'
        else:
            answer = self._last_answer()
            work, title, sources = Replay(of=answer.id), answer.title, answer.sources
            tells += self._standing_against(condition, answer) if isinstance(condition, OnThreshold) else ""
            runs = f'Replays "{title}" on the data as it is then, with no model and at no cost'
        if isinstance(trigger, FileChange) and all(each.is_live for each in sources):
            raise UsageError("It reads no file that could be watched. Give it a schedule.")
        definition = self._register.checked(
            Definition(
                name=name or self._name_from(title),
                trigger=trigger,
                work=work,
                scope=(*self._this.scope,) if prompt else (),
                project_id=chat.project_id,
                deliveries=(ToChannel(**place) if place else ToConsole(),),
                condition=condition,
            )
        )
        terms = {
            "Name": definition.name,
            **timing_of(trigger, 3),
            "Runs": runs,
            "Reads": listed([*map(_title_of, sources)], 10) or "No data",
            "Tells": tells,
            "Goes to": self._destination(place),
        }
        return {"terms": terms, "cautions": self._cautions(sources), "definition": definition.model_dump(mode="json")}

    def _last_answer(self) -> _Answer:
        """A report of this very turn counts, but an answer that is still to come cannot."""
        events = self._records.events
        for run in reversed(self._records.runs.of_chat(self._run.chat_id)):
            if run.id != self._this.id and run.status is not RunStatus.COMPLETED:
                continue
            for drafted in events.of_run(run.id, ReportDrafted)[-1:]:
                report = self._run.service(Studio).report(drafted.report_id)
                sources = self._read_by(run, report.result_ids)
                return _Answer(report.report_id, report.title.text, sources, report.passages, report.result_ids)
            has_results = bool(events.of_run(run.id, ResultMade))
            if run.id == self._this.id and has_results:
                raise UsageError(_TOO_EARLY)
            # A threshold that is read back may quote a figure, but is no answer.
            if not has_results and any(each.call.name == TOOL for each in events.of_run(run.id, CallStarted)):
                continue
            if (outcome := outcome_of(self._records, run.id)).text and outcome.results:
                ids = [*dict.fromkeys(each.id for each in (*outcome.grounds, *(each for _, each in outcome.charts)))]
                passage = Passage(text=outcome.text, figures=outcome.figures)
                return _Answer(run.id, " ".join(run.question.split()), self._read_by(run, ids), [passage], ids)
        raise UsageError(_NOTHING_YET)

    def _read_by(self, run: Run, result_ids: Sequence[str]) -> list[Source]:
        """All of the run's sources, where it is not plain which were read."""
        evidence, sources = self._run.service(Evidence), [*map(Source.restored, run.scope)]
        names = {read.name for each in evidence.results() if each.id in result_ids for read in each.reads}
        cleanings = cleanings_in(sources, self._records.events.of_chat(run.chat_id, TableCleaned), evidence.catalog)
        raw = {each.name: each.raw for each in cleanings}
        names = {raw.get(name, name) for name in names}
        origins = {table.origin if (table := evidence.catalog.by_name.get(name)) else "" for name in names}
        read = [each for each in sources if each.location in origins]
        return read if read and origins <= {each.location for each in read} else sources

    def _standing_against(self, threshold: OnThreshold, answer: _Answer) -> str:
        """A figure that the answer lacks is refused now, and not once the terms have been agreed to."""
        figures = figures_of(answer.passages, answer.result_ids, self._run.service(Evidence), time.time())
        try:
            series, rows = watched_by(threshold, figures)
        except UsageError as error:
            blind = "That is not one figure of the answer. Ask the user which they mean."
            raise TallyclawError(str(error), without_values=blind) from error
        if len(rows) != 1:
            return f". It watches {series.name} in each row"
        now = show_number(series.as_written(series.values[rows[0]]))
        return f". It watches {series.label(rows[0])}, which is now {now}"

    def _name_from(self, title: str) -> str:
        words = " ".join("".join(each if each.isprintable() else " " for each in title).split()).rstrip("?.!")
        stem = words if len(words) <= NAME_LENGTH else f"{words[:NAME_LENGTH].rsplit(' ', 1)[0]}…"
        names = ((stem or "Autopilot") + f" ({number})" * (number > 1) for number in count(1))
        return next(each for each in names if not self._register.find(each))

    def _destination(self, place: dict[str, str] | None) -> str:
        if not place:
            return "The console's Autopilots page"
        whose = {"owner": "This chat", "guest": "The guest's chat", "group": "The group's chat"}
        return f"{whose[self._records.principal.kind]} on {place['channel'].removeprefix('plugin-').title()}"

    def _cautions(self, sources: list[Source]) -> list[str]:
        """Whatever is in the home is a copy: an upload or a download."""
        home = self._run.settings.home
        copies = [_title_of(each) for each in sources if not each.is_live and Path(each.location).is_relative_to(home)]
        remedy = "add the file where it is kept, or its folder, as a dataset"
        if "asked_in" in self._this.configuration and self._are_all_sent(sources):
            remedy = "send a newer file of that name to the chat"
        cautions = {
            f"It reads a copy that never changes: {listed(copies, 10)}. For new figures, {remedy}.": copies,
            "It runs only while `tallyclaw serve` does.": not self._this.is_served,
            "It sees only what they may see, and is paused if that is withdrawn.": self._records.principal != OWNER,
        }
        return [caution for caution, applies in cautions.items() if applies]

    def _are_all_sent(self, sources: list[Source]) -> bool:
        """By this principal. A guest's uploads lie one folder deeper than the owner's."""
        depth = 1 if self._records.principal == OWNER else 2
        uploads = self._run.settings.home / "uploads"
        return all(uploads in Path(each.location).parents[depth : depth + 1] for each in sources)


def _title_of(source: Source) -> str:
    return (source.dataset or source.name or source.location) if source.is_live else Path(source.location).name
