"""Settings, and a provider's models."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field

from tallyclaw.live_settings import Origin
from tallyclaw.models.listing import Provider, models_of
from tallyclaw.server.services import Given, Input, View

router = APIRouter(tags=["settings"])


class SettingView(View):
    name: str
    value: Any
    origin: Origin
    variable: str
    can_change: bool


class InForce(View):
    settings: list[SettingView]
    problem: str
    """Why the files, as they are now, are not in force."""
    after_restart: list[str]


class SettingsChange(Input):
    values: dict[str, str | bool | int | float | list[str] | None]
    """By name, such as `budget.per_day`. null restores the default."""


class Account(Input):
    provider: Provider
    key: Annotated[str, Field(max_length=2000)] = ""
    address: Annotated[str, Field(max_length=2000)] = ""


@router.get("/settings")
async def get_settings(services: Given) -> InForce:
    live = services.settings
    settings = [*map(SettingView.model_validate, live.in_force())]
    return InForce(settings=settings, problem=services.app.redacted(live.problem), after_restart=live.after_restart)


@router.patch("/settings")
async def change_settings(change: SettingsChange, services: Given) -> InForce:
    """All of them or none. Runs under way keep what they began with."""
    services.settings.change(change.values)
    return await get_settings(services)


@router.post("/models")
async def list_models(account: Account, services: Given) -> list[str]:
    """Asks the provider, with the key and the address that are given, or else those in force. Nothing is saved."""
    return await models_of(account.provider, services.app.settings, key=account.key, address=account.address)
