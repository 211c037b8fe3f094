"""One question and all that came of it, as the console draws it."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any, Literal

from tallyclaw.agent.afterthought import is_due
from tallyclaw.agent.events import Announced, CallFinished, Compacted, Replied, RunEnded, SentBack, TakenUp
from tallyclaw.data.events import FiguresChecked, ResultMade
from tallyclaw.evidence.marks import marked, without_ticks
from tallyclaw.models.events import DraftDropped, ModelChosen, ReasoningDrafted, TextDrafted
from tallyclaw.notebooks.cells import CellRan
from tallyclaw.outcome import outcome_of
from tallyclaw.reports.tools import ReportDrafted
from tallyclaw.server.figures import FigureView, Part, figure_view, parts_of
from tallyclaw.server.services import View
from tallyclaw.server.views import ApprovalView, ResultView, RunSummary
from tallyclaw.store.events import Entry, Event, Notice, Progress
from tallyclaw.store.home import Records
from tallyclaw.teams.events import OWN_KINDS, ChildEnded, ChildStarted, OfChild
from tallyclaw.workspace.events import Todo, TodosChanged

_STEPS = (ReasoningDrafted, Replied, ResultMade, CallFinished, SentBack, Compacted, TakenUp, Notice)


class Step(View):
    kind: Literal["reasoning", "remark", "call", "note", "sent_back", "compacted", "recovered"]
    text: str = ""
    """Of a call, its reply."""
    tool: str = ""
    arguments: dict[str, Any] = {}  # noqa: RUF012
    state: Literal["open", "done", "failed"] = "done"
    result_id: str | None = None


class ProgressView(View):
    label: str
    done: int
    total: int | None


class Child(View):
    """A sub-agent, a specialist or a role."""

    id: str
    name: str
    task: str
    group: str
    """Those with the same one ran side by side."""
    model: str
    has_ended: bool
    steps: list[Step]
    draft: str
    parts: list[Part]
    figures: list[FigureView]
    failure: str


class Usage(View):
    model: str
    tokens: int
    cost: float | None
    context: int
    """The tokens of the latest request and its reply."""
    window: int | None


class Turn(RunSummary):
    rating: int
    steps: list[Step]
    children: list[Child]
    answer: str
    marked_answer: str
    parts: list[Part]
    figures: list[FigureView]
    results: list[ResultView]
    """The one that the answer rests on comes last."""
    computed: list[str]
    """What each query behind a model's answer computed, in words that code wrote. Empty unless all have words."""
    charts: list[str]
    """Their titles."""
    cells: list[str]
    """The ids of the Python cells that it ran."""
    todos: list[Todo]
    reports: list[str]
    """The ids of those that it wrote or revised."""
    files: list[str]
    warnings: list[str]
    kept: list[str]
    """What memory and skills gained from it."""
    is_thought_over: bool
    """Until it is, `kept` may grow."""
    opens_query: bool
    """The model of the user says that they read the SQL."""
    approval: ApprovalView | None
    cause: str
    progress: ProgressView | None
    usage: Usage | None
    seconds: float
    quiet_seconds: float
    """Since the last thing that it logged."""


def turn_of(records: Records, run_id: str) -> Turn:
    outcome, entries = outcome_of(records, run_id), records.events.entries(run_id)
    figures = sorted(outcome.figures, key=lambda figure: figure.start)
    chosen = next(filter(None, (entry.as_one_of(ModelChosen) for entry in entries)), None)
    ended_at = (entry.at for entry in entries if entry.kind == RunEnded.kind)
    last_at = next(ended_at, entries[-1].at if entries else outcome.run.created_at)
    costs = [each.cost for each in outcome.usage if each.cost is not None]
    usage = chosen and Usage(
        model=outcome.usage[-1].model if outcome.usage else chosen.model,
        tokens=sum(each.input_tokens + each.output_tokens for each in outcome.usage),
        cost=sum(costs) if costs else None,
        context=sum(each.input_tokens + each.output_tokens for each in outcome.usage[-1:]),
        window=chosen.window,
    )
    return Turn.model_validate(
        vars(outcome.run)
        | {
            "steps": _steps(entry.as_one_of(*_STEPS) for entry in entries),
            "children": _children(entries),
            "answer": outcome.text,
            "marked_answer": marked(outcome.text, figures),
            "parts": parts_of(outcome.text, figures),
            "figures": [figure_view(figure, figures) for figure in figures],
            "results": [*map(ResultView.of, outcome.results)],
            "computed": outcome.computed,
            "charts": [chart.title for chart, _ in outcome.charts] if outcome.text or outcome.run.assistant else [],
            "cells": [ran.cell_id for ran in records.events.of_run(run_id, CellRan)],
            "todos": [each for latest in records.events.of_run(run_id, TodosChanged)[-1:] for each in latest.todos],
            "reports": [*{each.report_id: None for each in records.events.of_run(run_id, ReportDrafted)}],
            "files": [path.name for path in outcome.files],
            "warnings": outcome.warnings,
            "kept": [each.text for each in records.events.of_run(run_id, Announced)],
            "is_thought_over": not is_due(records, run_id),
            "opens_query": outcome.query_display == "open",
            "approval": outcome.waiting_on,
            "cause": outcome.cause,
            "progress": entries[-1].as_one_of(Progress) if entries else None,
            "usage": usage,
            "seconds": last_at - entries[0].at if entries else 0,
            "quiet_seconds": time.time() - last_at,
        }
    )


def _children(entries: Sequence[Entry]) -> list[Child]:
    logs = defaultdict[str, list[Event]](list)
    for event in filter(None, (entry.as_one_of(ChildStarted, OfChild, ChildEnded) for entry in entries)):
        assert isinstance(event, ChildStarted | OfChild | ChildEnded)
        logs[event.child].append((isinstance(event, OfChild) and event.as_one_of(*OWN_KINDS)) or event)
    return [*map(_child, logs.values())]


def _child(log: Sequence[Event]) -> Child:
    started, ended = log[0], log[-1] if isinstance(log[-1], ChildEnded) else None
    assert isinstance(started, ChildStarted)
    checked = [each.figures for each in log if isinstance(each, FiguresChecked)]
    figures = sorted(checked[-1] if checked and ended and not ended.failure else (), key=lambda figure: figure.start)
    latest = takewhile(lambda each: not isinstance(each, Replied | DraftDropped), reversed(log))
    return Child(
        id=started.child,
        name=started.name,
        task=started.task,
        group=started.group,
        model=ended.model if ended else "",
        has_ended=bool(ended),
        steps=_steps(log),
        draft=without_ticks("".join(reversed([each.text for each in latest if isinstance(each, TextDrafted)]))),
        parts=parts_of(ended.answer.full, figures) if ended else [],
        figures=[figure_view(figure, figures) for figure in figures],
        failure=ended.failure.full if ended and ended.failure else "",
    )


def _steps(events: Iterable[Event | None]) -> list[Step]:
    steps: list[Step] = []
    calls: dict[str, Step] = {}
    made = None
    for event in events:
        match event:
            case ReasoningDrafted() if steps and steps[-1].kind == "reasoning":
                steps[-1].text += event.text
            case Replied(reply=reply) if reply.calls:
                steps += [Step(kind="remark", text=without_ticks(reply.text))] * bool(reply.text.strip())
                for call in reply.calls:
                    arguments = call.arguments if isinstance(call.arguments, dict) else {"": call.arguments}
                    calls[call.id] = Step(kind="call", tool=call.name, arguments=arguments, state="open")
                    steps.append(calls[call.id])
            case ResultMade():
                # It is logged just before the reply of its call.
                made = event.result_id
            case CallFinished(reply=reply):
                step = calls[reply.call_id]
                step.text, step.state, step.result_id = reply.text.full, "failed" if reply.failed else "done", made
                made = None
            case _:
                steps += filter(None, [_plain_step(event)])
    return steps


def _plain_step(event: object) -> Step | None:
    match event:
        case ReasoningDrafted():
            return Step(kind="reasoning", text=event.text)
        case Notice(warning=False):
            return Step(kind="note", text=event.text)
        case SentBack():
            return Step(kind="sent_back", text=event.text.full)
        case Compacted():
            return Step(kind="compacted", text=event.summary.full if event.summary else "")
        case TakenUp(after_crash=True):
            return Step(kind="recovered")
    return None
