"""How the router's decisions turned out, in figures."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import fmean

from tallyclaw.models.events import TokensUsed
from tallyclaw.models.names import ModelName
from tallyclaw.models.prices import price_of
from tallyclaw.routing.outcomes import Decided, Trouble, decisions
from tallyclaw.routing.scale import THRESHOLDS, thresholds_in_force
from tallyclaw.routing.shifting import beside, suggested
from tallyclaw.settings import Settings, Tier
from tallyclaw.store.home import Records
from tallyclaw.store.shifts import Shift

LATEST_SHOWN = 25


@dataclass(frozen=True)
class TierFigures:
    tier: Tier
    questions: int
    troubled: int
    precision: float | None
    """Of the questions that got this tier, the share that needed it."""
    recall: float | None
    """Of the questions that needed this tier, the share that got it."""


@dataclass(frozen=True)
class Threshold:
    tier: Tier
    usual: float
    in_force: float
    samples: int
    suggested_shift: float


@dataclass(frozen=True)
class Week:
    monday: str
    questions: int
    troubled: int
    mean_score: float


@dataclass(frozen=True)
class Money:
    spent: float
    saved: float
    """Beside the same tokens at the price of the critical tier's model."""
    unpriced: int
    """The questions that are left out, for want of either price."""


@dataclass(frozen=True)
class Latest:
    chat_id: str
    question: str
    score: float
    tier: Tier
    model: str
    troubles: tuple[Trouble, ...]
    needed: Tier | None


@dataclass(frozen=True)
class Calibration:
    tiers: list[TierFigures]
    thresholds: list[Threshold]
    weeks: list[Week]
    money: Money
    shifts: list[Shift]
    latest: list[Latest]


def calibration(records: Records, settings: Settings) -> Calibration:
    decided, thresholds = decisions(records), thresholds_in_force(records)
    shifts = suggested(decided, thresholds)
    return Calibration(
        tiers=[_figures(tier, decided) for tier in Tier],
        thresholds=[
            Threshold(tier, THRESHOLDS[tier], score, len(beside(tier, decided)), shifts.get(tier, 0))
            for tier, score in thresholds.items()
        ],
        weeks=_weeks(decided),
        money=_money(decided, settings),
        shifts=[each for each in records.shifts.all() if each.points],
        latest=[*map(_latest, decided[:LATEST_SHOWN])],
    )


def _figures(tier: Tier, decided: Sequence[Decided]) -> TierFigures:
    given = [each for each in decided if each.routed.tier is tier]
    judged, needing = sum(bool(each.needed) for each in given), sum(each.needed is tier for each in decided)
    right = sum(each.needed is tier for each in given)
    troubled = sum(bool(each.troubles) for each in given)
    return TierFigures(
        tier, len(given), troubled, right / judged if judged else None, right / needing if needing else None
    )


def _weeks(decided: Sequence[Decided]) -> list[Week]:
    weeks = defaultdict(list)
    for each in decided:
        day = date.fromtimestamp(each.at)
        weeks[str(day - timedelta(day.weekday()))].append(each)
    return [
        Week(monday, len(some), sum(bool(each.troubles) for each in some), fmean(each.routed.score for each in some))
        for monday, some in sorted(weeks.items())
    ]


def _money(decided: Sequence[Decided], settings: Settings) -> Money:
    spent, otherwise, unpriced = 0.0, 0.0, 0
    for each in decided:
        top = ModelName.parse(each.routed.tiers[Tier.CRITICAL][0])
        costs = [(used.cost, _cost_at(top, used) if top.is_remote(settings) else 0) for used in each.usage]
        known = [(cost, at_the_top) for cost, at_the_top in costs if cost is not None and at_the_top is not None]
        if len(known) < len(costs):
            unpriced += 1
            continue
        spent, otherwise = spent + sum(cost for cost, _ in known), otherwise + sum(cost for _, cost in known)
    return Money(spent, otherwise - spent, unpriced)


def _cost_at(model: ModelName, used: TokensUsed) -> float | None:
    if used.model == str(model):
        return used.cost
    return price_of(
        model, input_tokens=used.input_tokens, output_tokens=used.output_tokens, cache_read_tokens=used.cached_tokens
    )


def _latest(each: Decided) -> Latest:
    run, routed = each.run, each.routed
    return Latest(
        run.chat_id, run.question[:200], routed.score, routed.tier, routed.models[0], each.troubles, each.needed
    )
