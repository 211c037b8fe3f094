"""Validation and readiness in a terminal."""

from collections.abc import Sequence

from tallyclaw.app import App
from tallyclaw.cli import screen
from tallyclaw.cli.opening import opened
from tallyclaw.evidence.passages import Passage
from tallyclaw.findings.ledger import Check
from tallyclaw.findings.readiness import Purpose, readiness_of
from tallyclaw.findings.validation import validate
from tallyclaw.sources.finding import Source

_MARKS = {"passed": ("✓", "green"), "warning": ("⚠", "yellow"), "blocker": ("✗", "red"), "not_run": ("-", "dim")}


def show_validation(
    app: App, scope: Sequence[Source], query: str | None, purpose: Purpose, target: str | None, *, as_json: bool
) -> bool:
    """True if something is blocked."""
    catalog = opened(app, scope)
    if query:
        chat = app.open_chat(None, "Validation", scope)
        try:
            evidence = app.evidence(catalog, chat.id)
            checks = screen.waiting(
                "Validating", lambda: validate(Passage(result_ids=(evidence.query(query).id,)), evidence, target=target)
            )
        finally:
            app.delete_chat(chat.id)
        if as_json:
            screen.print_json({"checks": [each.model_dump() for each in checks]})
        else:
            _show(checks)
        return any(each.verdict == "blocker" for each in checks)
    having = [table for table in catalog.tables if table.find_column(target or "")]
    found = [
        screen.waiting("Checking", readiness_of, table, purpose, target, catalog) for table in having or catalog.tables
    ]
    if as_json:
        screen.print_json(
            {
                "tables": [
                    each.model_dump(include={"table", "purpose", "checks"}) | {"verdict": each.verdict}
                    for each in found
                ]
            }
        )
    for each in found if not as_json else ():
        screen.out().print(screen.plain(f"{each.table}, for {purpose}: {each.verdict.replace('_', ' ')}", "bold"))
        _show(each.checks)
    return any(each.verdict == "blocked" for each in found)


def _show(checks: Sequence[Check]) -> None:
    for check in checks:
        mark, colour = _MARKS[check.verdict]
        screen.out().print(
            screen.plain(screen.spelled(mark), colour), screen.plain(f"{check.name:<16} {check.detail}"), soft_wrap=True
        )
