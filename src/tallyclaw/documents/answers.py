"""A chat's last answer as the Markdown of a document."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from tallyclaw.agent.events import Answered, Asked
from tallyclaw.charts.events import ChartMade
from tallyclaw.data.events import FileSaved, ResultMade
from tallyclaw.errors import UsageError
from tallyclaw.reports.formats.markdown import literal
from tallyclaw.store.events import Event
from tallyclaw.wording import capitalised

KINDS = (Asked, Answered, ResultMade, ChartMade, FileSaved)
_AN_ORDER = re.compile(
    r"^(?:please )?(?:(?:make|create|build|write|give) .*? of|chart|plot|list|show(?: me)?) (?:the )?"
    r"|,? with an? .*chart\W*$",
    re.IGNORECASE,
)


def last_answer(events: Sequence[Event]) -> str:
    """With its table and its charts. A turn that only handed over a file is passed over."""
    charted = {event.chart.result_id for event in events if isinstance(event, ChartMade)}
    starts = [(at, event.question) for at, event in enumerate(events) if isinstance(event, Asked)]
    for start, question in reversed(starts):
        events, turn = events[:start], events[start:]
        results = [event for event in turn if isinstance(event, ResultMade)]
        files = [PurePath(event.path).name for event in turn if isinstance(event, FileSaved)]
        answer = next((event.text for event in turn if isinstance(event, Answered)), "")
        if answer and (results or not files):
            title = _AN_ORDER.sub("", question.strip().partition("\n")[0])
            paragraphs = [each for each in answer.split("\n\n") if not any(name in each for name in files)]
            charts = [f"![]({each.name})" for each in results if each.result_id in charted]
            table = [f"{{{{{each.name}}}}}" for each in results[-1:] if each.row_count > 1 and "\n|" not in answer]
            return "\n\n".join([f"# {literal(capitalised(title))}", *paragraphs, *charts, *table])
    raise UsageError("There is no answer yet to put in a document. Ask a question first, or send a Markdown file.")
