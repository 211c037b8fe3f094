"""An answer on standard output: its words with their marks, the table, a chart and the SQL."""

import re
from collections.abc import Iterator
from itertools import pairwise

from rich.console import Console, ConsoleOptions
from rich.markdown import Markdown
from rich.segment import Segment
from rich.style import Style
from rich.syntax import Syntax
from sqlglot import TokenType, tokenize

from tallyclaw.charts.terminal import terminal_chart
from tallyclaw.cli import screen
from tallyclaw.cli.grids import show_result
from tallyclaw.evidence.figures.figure import Status
from tallyclaw.evidence.marks import TICK, WARNING, marked
from tallyclaw.evidence.results import Result
from tallyclaw.outcome import Outcome

SHOWN_ROWS = 15
_CLAUSES = {TokenType[name] for name in ("FROM", "WHERE", "GROUP_BY", "HAVING", "QUALIFY", "ORDER_BY", "LIMIT")}
_COLOURS = {TICK: Style(color="green", bold=True), WARNING: Style(color="yellow", bold=True)}


def show_answer(outcome: Outcome) -> None:
    console = screen.out()
    text = screen.spelled(marked(outcome.text, outcome.figures))
    console.print()
    if console.is_terminal:
        console.print(_WithColouredMarks(text))
    else:
        console.print(screen.plain(text.replace("\xa0", " ")), soft_wrap=True)
    for caution in outcome.cautions:
        console.print(screen.plain(f"{WARNING} {caution}", "yellow"), soft_wrap=True)
    for gist in outcome.computed:
        console.print(screen.plain(f"Computed: {gist}.", "dim"), soft_wrap=True)
    for definition in outcome.definitions:
        console.print(screen.plain(f"Uses {definition}", "dim"), soft_wrap=True)
    for result in outcome.results[-1:]:
        console.print()
        show_result(result, rows=SHOWN_ROWS)
    for chart, result in outcome.charts:
        console.print()
        console.print(terminal_chart(chart, result))
    for result in outcome.grounds if outcome.query_display != "hidden" else ():
        console.print()
        _show_sql(result)
    console.print()
    for path in outcome.files:
        console.print(screen.plain(f"Saved {path}"), soft_wrap=True)


def summary_of(outcome: Outcome) -> str:
    """Figures checked, tokens and cost."""
    checked = [figure for figure in outcome.figures if figure.status not in (Status.GIVEN, Status.COMPUTED)]
    ticked = sum(figure.status.is_ticked for figure in checked)
    computed = sum(figure.status is Status.COMPUTED for figure in outcome.figures)
    tokens = sum(used.input_tokens + used.output_tokens for used in outcome.usage)
    cost = sum(used.cost or 0 for used in outcome.usage)
    parts = [
        f"{ticked} of {len(checked)} figure{'s' * (len(checked) != 1)} checked" * bool(checked),
        f"{computed} computed in Python" * bool(computed),
        f"{tokens:,} tokens" * bool(tokens),
        f"${cost:.4f}" * bool(cost),
        "price unknown" * any(used.cost is None for used in outcome.usage),
        outcome.run.id,
    ]
    return " · ".join(filter(None, parts))


def _show_sql(result: Result) -> None:
    console, code = screen.out(), result.code.strip()
    if result.language == "sql" and "\n" not in code and len(code) > 78:
        # Only whitespace changes, so that what is shown is what ran.
        code = _broken_into_clauses(code, result.dialect)
    if console.is_terminal:
        console.print(
            Syntax(screen.spelled(code), result.language, theme="ansi_dark", word_wrap=True, background_color="default")
        )
    else:
        console.print(screen.plain(code), soft_wrap=True)


def _broken_into_clauses(code: str, dialect: str) -> str:
    depth, starts = 0, []
    for token in tokenize(code, dialect):
        depth += (token.token_type is TokenType.L_PAREN) - (token.token_type is TokenType.R_PAREN)
        if depth == 0 and token.token_type in _CLAUSES and token.start:
            starts.append(token.start)
    return "\n".join(code[start:end].strip() for start, end in pairwise([0, *starts, len(code)]))


class _WithColouredMarks:
    def __init__(self, text: str) -> None:
        self._markdown = Markdown(text, hyperlinks=False)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        for segment in console.render(self._markdown, options.update(width=min(options.max_width, 100))):
            for piece in re.split(f"([{TICK}{WARNING}])", screen.spelled(segment.text).replace("\xa0", " ")):
                yield Segment(piece, _COLOURS.get(piece, segment.style))
