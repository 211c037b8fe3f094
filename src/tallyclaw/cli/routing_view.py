"""The router's scores and its calibration, in a terminal."""

from tallyclaw.cli import screen
from tallyclaw.routing.calibration import Calibration
from tallyclaw.routing.previewing import Preview
from tallyclaw.routing.scale import POINTS
from tallyclaw.routing.shifting import SAMPLES_TO_SUGGEST
from tallyclaw.wording import counted


def show_preview(preview: Preview) -> None:
    _line(f"{preview.tier.capitalize()}: {preview.why}.", "bold")
    for name, value in preview.scores.items():
        _line(f"  {name:<13}{value * POINTS[name]:4.1f} of {POINTS[name]}", "" if value >= 0.1 else "dim")
    if preview.models:
        _line(f"It goes to {', or else '.join(preview.models)}.")
    else:
        screen.note(
            "No tier has a model, so one model answers everything. Set router.simple, router.complex and so on."
        )


def show_calibration(figures: Calibration) -> None:
    if not figures.latest:
        screen.note("No question has been routed yet.")
    thresholds = {each.tier: each for each in figures.thresholds}
    _line("Tier      Questions  Troubled  Precision  Recall  Begins at  Suggested shift", "bold")
    for each in figures.tiers:
        row = (
            f"{each.tier:<10}{each.questions:>9}{each.troubled:>10}{_share(each.precision):>11}{_share(each.recall):>8}"
        )
        if threshold := thresholds.get(each.tier):
            too_few = f"too few samples ({threshold.samples} of {SAMPLES_TO_SUGGEST})"
            lack = too_few if threshold.samples < SAMPLES_TO_SUGGEST else "none"
            row += f"{threshold.in_force:>11g}  {f'{shift:+g}' if (shift := threshold.suggested_shift) else lack}"
        _line(row)
    for week in figures.weeks:
        asked = counted(week.questions, "question")
        _line(f"Week of {week.monday}: {asked}, {week.troubled} troubled, mean score {week.mean_score:.1f}")
    money = figures.money
    unpriced = f" Left out for want of a price: {counted(money.unpriced, 'question')}." * bool(money.unpriced)
    _line(f"Spent ${money.spent:.4f}, and saved ${money.saved:.4f} beside the critical tier's model.{unpriced}")


def _share(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def _line(text: str, style: str = "") -> None:
    screen.out().print(screen.plain(text, style), soft_wrap=True)
