"""The doctor's checks. Each does the real thing, in small."""

import asyncio
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from importlib.metadata import version

from tallyclaw.app import App
from tallyclaw.charts.fonts import without_glyph
from tallyclaw.cli import screen
from tallyclaw.errors import StoreError, TallyclawError
from tallyclaw.extensions.listing import listing_of, whole_stock
from tallyclaw.integrations.codex.account import account_of
from tallyclaw.integrations.codex.program import is_signed_in
from tallyclaw.models.choice import is_routed, models_by_tier
from tallyclaw.models.diagnosis import diagnose
from tallyclaw.models.names import ModelName
from tallyclaw.settings import load_settings
from tallyclaw.store.home import LEAST_FREE


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str


def run_checks(model: str | None, *, as_json: bool) -> bool:
    checks = []
    for check in _checks(model):
        checks.append(check)
        if not as_json:
            mark = screen.plain("✓ ", "green") if check.ok else screen.plain("✗ ", "red")
            screen.out().print(mark, screen.plain(f"{check.name:<9}{check.detail}"), sep="", soft_wrap=True)
    is_well = all(check.ok for check in checks)
    if as_json:
        screen.print_json({"ok": is_well, "checks": [asdict(check) for check in checks]})
    return is_well


def _checks(model: str | None) -> Iterator[Check]:
    yield Check("Version", True, f"Tallyclaw {version('tallyclaw')} on Python {sys.version.split()[0]}")
    try:
        app = App(load_settings(model=model))
    except TallyclawError as error:
        yield Check("Home", False, str(error))
        return
    with app:
        yield _tried("Home", lambda: _home(app))
        yield _tried("Queries", lambda: f"DuckDB {app.catalog([]).engine.rows('SELECT version()')[0][0]}, locked down")
        yield _tried("Charts", lambda: "vl-convert draws" + ", in Chinese and Korean too" * (not without_glyph("北서")))
        yield Check("Sandbox", True, _sandbox(app))
        yield from _tools(app)
        yield _tried("Model", lambda: asyncio.run(diagnose(app.settings, app.records.files, app.runtimes.connector())))
        if is_signed_in(app.settings):
            yield _tried("Codex", lambda: str(asyncio.run(account_of(app.settings))))
        if is_routed(app.settings):
            yield _tried("Router", lambda: _router(app))
        yield Check("Privacy", True, f"A remote model may see: {app.settings.privacy}")


def _home(app: App) -> str:
    if app.store.exposure:
        raise StoreError(app.store.exposure)
    free = shutil.disk_usage(app.settings.home).free
    if free < LEAST_FREE:
        raise StoreError(f"The disk that holds {app.settings.home} has only {free / 1e6:.0f} MB free.")
    return f"{app.settings.home}, format {app.store.version}, {free / 1e9:.1f} GB free"


def _sandbox(app: App) -> str:
    if (level := app.sandbox.level(app.settings.sandbox)).confines:
        return f"{level.backend}: {level.detail}"
    return f"none, so each run of code needs your approval ({level.detail})"


def _tools(app: App) -> Iterator[Check]:
    listing = listing_of(whole_stock(app.toolbox, app.cabinet(), app.settings), app.settings)
    added = sum(tool.source in ("custom", "plugin") for each in listing.toolsets for tool in each.tools)
    if added or listing.plugins:
        packages = ", ".join(each.package for each in listing.plugins) or "none"
        yield Check("Tools", True, f"{added} added. Plugins: {packages}")
    yield from (Check("Tools", False, str(fault)) for fault in listing.faults)


def _router(app: App) -> str:
    from tallyclaw.routing.scoring import LAYERS

    tiers = {tier: [*map(ModelName.parse, models)] for tier, models in models_by_tier(app.settings).items()}
    encoder = app.encoders.at_hand(app.settings.router.embedding_model, LAYERS)
    scoring = "meaning" if encoder else "wording, for want of its embedding model"
    return f"{', '.join(f'{tier}: {names[0]}' for tier, names in tiers.items())}. It scores by {scoring}"


def _tried(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name, True, check())
    except TallyclawError as error:
        return Check(name, False, str(error))
