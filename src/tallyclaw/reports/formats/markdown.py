"""A report as Markdown. Each chart has its table too, since not every viewer shows an embedded picture."""

import re
from collections.abc import Sequence

from tallyclaw.evidence.cells import show_cell
from tallyclaw.quoting import quote_markdown
from tallyclaw.reports.formats.pictures import address_of
from tallyclaw.reports.printing import MOST_COLUMNS, MOST_ROWS, Block, Paragraph, Picture, Printed, Run, clean

_PREFIXES = {"bullet": "- ", "caveat": "> ", "doubt": "> "}
_STARTS_A_BLOCK_OR_LINK = r"^[#>+=-]|(?<=^\d)[.)](?= )|:(?=//)"


def as_markdown(printed: Printed, *, with_pictures: bool = True) -> str:
    say = printed.say
    pieces = [
        f"> **{printed.stamp}**" * bool(printed.stamp),
        f"# {_runs(printed.title, linked=False)}",
        literal(printed.byline),
    ]
    addresses: list[str] = []
    for part in printed.parts:
        pieces.append(f"## {_runs(part.heading, linked=False)}")
        for block in part.blocks:
            if isinstance(block, Picture) and with_pictures:
                pieces.append(f"![{literal(block.chart.title)}][chart-{len(addresses) + 1}]")
                addresses.append(f"[chart-{len(addresses) + 1}]: {address_of(block)}")
            pieces.append(_block(block, printed))
    pieces.append(f"## {say('Queries')}" * bool(printed.queries))
    for number, result in enumerate(printed.queries, 1):
        code = "\n".join(f"    {line}" for line in clean(result.code.strip()).split("\n"))
        pieces += [f"### {say('Query {number}', number=number)}", code]
    return "\n\n".join(filter(None, [*pieces, *addresses])) + "\n"


def literal(text: str) -> str:
    return quote_markdown(re.sub(r"\s", " ", clean(text)), also=_STARTS_A_BLOCK_OR_LINK)


def _runs(runs: Sequence[Run], *, linked: bool = True) -> str:
    pieces = []
    for run in runs:
        text, emphasis = literal(run.text) + run.mark, "*" * (run.is_italic + 2 * run.is_bold) * bool(run.text.strip())
        words = f"{emphasis}{text.strip()}{emphasis}{f' [q{run.query}]' * (linked and bool(run.query))}"
        pieces.append(text.replace(text.strip(), words, 1) if text.strip() else text)
    return "".join(pieces)


def _block(block: Block, printed: Printed) -> str:
    if isinstance(block, Paragraph):
        return _PREFIXES.get(block.style, "") + _runs(block.runs).strip()
    if isinstance(block, Picture):
        columns, note = block.result.columns[:MOST_COLUMNS], ""
        names, is_numeric = [each.name for each in columns], [each.is_numeric for each in columns]
        rows = [[*map(show_cell, row, names)] for row in block.result.rows(MOST_ROWS)]
        if len(rows) < block.result.row_count:
            note = printed.say(
                "The first {shown} of {count} rows.", shown=len(rows), count=f"{block.result.row_count:,}"
            )
    else:
        names, is_numeric, rows, note = block.names, block.is_numeric, block.rows, block.note
    lines = [
        map(literal, names),
        ("--:" if each else "---" for each in is_numeric),
        *(map(literal, row) for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + f"\n\n{note} [q{block.query}]".replace(
        "\n\n ", "\n\n"
    )
