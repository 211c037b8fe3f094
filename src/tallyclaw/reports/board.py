"""The metrics and charts that are pinned in a chat."""

from tallyclaw.charts.chart import Chart
from tallyclaw.findings.ledger import Entry, Ledger


class Pin(Entry, frozen=True):
    kind = "pin"
    result_id: str
    chart: Chart | None = None
    removes: str | None = None
    """Set if this only takes an earlier one off."""


def pins_of(ledger: Ledger) -> list[Pin]:
    pins = ledger.all(Pin)
    return [each for each in pins if not each.removes and not any(other.removes == each.id for other in pins)]


def pin(result_id: str, chart: Chart | None, ledger: Ledger) -> Pin:
    known = (each for each in pins_of(ledger) if (each.result_id, each.chart) == (result_id, chart))
    return next(known, None) or ledger.add(Pin(result_id=result_id, chart=chart))
