"""Making an autopilot from a chat. "This" is its last answer or report, and "me" is where it was asked."""

from itertools import count
from pathlib import Path
from typing import Any

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.events import CallStarted
from tallyclaw.agent.gate import Waiting, put_to_the_user
from tallyclaw.autopilots.definition import (
    Ask,
    Condition,
    Definition,
    FileChange,
    Replay,
    ToChannel,
    ToConsole,
    Trigger,
)
from tallyclaw.autopilots.register import Register
from tallyclaw.autopilots.standing import Autopilot
from tallyclaw.autopilots.terms import telling_of, timing_of
from tallyclaw.data.events import ResultMade
from tallyclaw.errors import UsageError
from tallyclaw.evidence.record import Evidence
from tallyclaw.models.messages import ToolCall
from tallyclaw.outcome import outcome_of
from tallyclaw.reports.studio import Studio
from tallyclaw.reports.tools import ReportDrafted
from tallyclaw.sources.finding import Source
from tallyclaw.sources.wording import listed
from tallyclaw.store.home import OWNER
from tallyclaw.store.runs import Run, RunStatus

TOOL = "autopilot_add"
NAME_LENGTH = 60
"""Of one that is taken from a question."""
_NOTHING_YET = "This chat has no answer that rests on a query yet. Ask your question first, and then have it sent."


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
        raise UsageError(f"It was declined, so no autopilot was made. {approval.feedback}".strip())
    definition = Definition.model_validate(approval.arguments["definition"])
    # The call is made again after a crash.
    made = register.find(definition.name)
    return made if made and made.definition == definition else register.add(definition)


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
        if prompt:
            work, title = Ask(prompt=prompt, agent=chat.modes.agent, team=chat.modes.team), prompt
            sources = [*map(Source.restored, self._this.scope)]
            budget = f"${self._run.settings.autopilots.budget:,.2f}"
            runs = f'Asks {work.agent or work.team or "the model"} "{prompt}", for at most {budget} a time'
        else:
            work, title, sources = self._last_answer()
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
            "Tells": telling_of(condition),
            "Goes to": self._destination(place),
        }
        return {"terms": terms, "cautions": self._cautions(sources), "definition": definition.model_dump(mode="json")}

    def _last_answer(self) -> tuple[Replay, str, list[Source]]:
        """With its title, and its sources. A report of this very turn counts, but an answer still to come cannot."""
        events = self._records.events
        for each in reversed(self._records.runs.of_chat(self._run.chat_id)):
            if each.id != self._this.id and each.status is not RunStatus.COMPLETED:
                continue
            sources = [*map(Source.restored, each.scope)]
            for drafted in events.of_run(each.id, ReportDrafted)[-1:]:
                title = self._run.service(Studio).report(drafted.report_id).title.text
                return Replay(of=drafted.report_id), title, sources
            if each.id == self._this.id and events.of_run(each.id, ResultMade):
                raise UsageError(
                    "This turn's answer cannot be replayed before it is given. Give it, and have the user say "
                    '"Send me this" with the schedule, which then costs nothing. Or else give a prompt.'
                )
            if self._has_an_answer(each):
                return Replay(of=each.id), " ".join(each.question.split()), self._read_by(each, sources)
        raise UsageError(_NOTHING_YET)

    def _has_an_answer(self, run: Run) -> bool:
        calls = (each.call.name for each in self._records.events.of_run(run.id, CallStarted))
        is_about_autopilots = TOOL in calls and not self._records.events.of_run(run.id, ResultMade)
        return not is_about_autopilots and bool((outcome := outcome_of(self._records, run.id)).text and outcome.results)

    def _read_by(self, run: Run, sources: list[Source]) -> list[Source]:
        """All of them, where that is not plain to see."""
        tables = self._run.service(Evidence).catalog.by_name
        names = {read.name for result in outcome_of(self._records, run.id).results for read in result.reads}
        origins = {tables[name].origin if name in tables else "" for name in names}
        read = [each for each in sources if each.location in origins]
        return read if read and origins <= {each.location for each in read} else sources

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
        """Whatever is in the home is a copy: an upload, a clean table or a download."""
        home = self._run.settings.home
        copies = [_title_of(each) for each in sources if not each.is_live and Path(each.location).is_relative_to(home)]
        cautions = {
            f"It reads a copy that never changes: {listed(copies, 10)}. For new figures, add the file where it is "
            "kept, or its folder, as a dataset.": copies,
            "It runs only while `tallyclaw serve` does.": not self._this.is_served,
            "It sees only what they may see, and is paused if that is withdrawn.": self._records.principal != OWNER,
        }
        return [caution for caution, applies in cautions.items() if applies]


def _title_of(source: Source) -> str:
    return source.dataset or source.name or source.location if source.is_live else Path(source.location).name
