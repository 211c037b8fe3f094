"""A chat's last answer as the Markdown of a document."""

from collections.abc import Sequence

from tallyclaw.agent.events import Answered, Asked
from tallyclaw.charts.events import ChartMade
from tallyclaw.data.events import FileSaved, ResultMade
from tallyclaw.errors import UsageError
from tallyclaw.reports.formats.markdown import inert
from tallyclaw.store.events import Event

KINDS = (Asked, Answered, ResultMade, ChartMade, FileSaved)


def last_answer(events: Sequence[Event]) -> str:
    """With its table and its charts. A turn that only handed over a file is passed over."""
    starts = [at for at, event in enumerate(events) if isinstance(event, Asked)]
    charted = {event.chart.result_id for event in events if isinstance(event, ChartMade)}
    for start, end in reversed([*zip(starts, [*starts[1:], len(events)], strict=True)]):
        asked, *turn = events[start:end]
        results = [event for event in turn if isinstance(event, ResultMade)]
        answer = next((event.text for event in turn if isinstance(event, Answered)), "")
        if isinstance(asked, Asked) and answer and (results or not any(isinstance(e, FileSaved) for e in turn)):
            title = asked.question.strip().partition("\n")[0]
            charts = [f"![]({each.name})" for each in results if each.result_id in charted]
            table = [f"{{{{{each.name}}}}}" for each in results[-1:] if each.row_count > 1 and "\n|" not in answer]
            return "\n\n".join([f"# {inert(title[:1].upper() + title[1:])}", answer, *charts, *table])
    raise UsageError("There is no answer yet to put in a document. Ask a question first, or send a Markdown file.")
