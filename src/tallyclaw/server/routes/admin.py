"""The Admin page: calls of the gateway, their confirmations and the audit trail."""

from typing import Annotated, Any

from fastapi import APIRouter, Header, Query
from pydantic import Field

from tallyclaw.cockpit.gateway.calls import CALLS
from tallyclaw.server.services import Given, Input, View
from tallyclaw.store.audit import AuditEntry, Outcome
from tallyclaw.threads import in_thread

router = APIRouter(prefix="/admin", tags=["admin"])

Tab = Annotated[str, Header(alias="X-Tallyclaw-Tab", description="A random secret that only this browser's tab has")]


class AdminCall(View):
    method: str
    description: str
    example: dict[str, Any]
    is_write: bool
    """It executes or configures, so it needs a confirmation."""
    unavailable: str
    """Why it cannot run now."""


class AdminAnswer(View):
    method: str
    result: Any
    milliseconds: int
    is_simulated: bool


class CallToConfirm(Input):
    method: str
    params: dict[str, Any] = Field(default_factory=dict)


class ConfirmationView(View):
    confirmation: str
    expires_at: float


class ConfirmedCall(Input):
    params: dict[str, Any] = Field(default_factory=dict)
    confirmation: str = ""


class AuditPage(View):
    entries: list[AuditEntry]
    next_before: int | None


class ScenarioView(View):
    name: str
    description: str


@router.get("/calls")
async def list_admin_calls(services: Given) -> list[AdminCall]:
    """The allow-list."""
    return [AdminCall(**vars(call), unavailable=services.admin.why_unavailable(call)) for call in CALLS.values()]


@router.get("/calls/{method}")
async def read_from_gateway(method: str, services: Given, params: str = "{}") -> AdminAnswer:
    """Runs a call that only reads. `params` is a JSON object."""
    return AdminAnswer.model_validate(await services.admin.read(method, params))


@router.post("/confirmations")
async def confirm_admin_call(call: CallToConfirm, services: Given, tab: Tab = "") -> ConfirmationView:
    """The user's yes. It is good once, for five minutes, in that tab, for that call and those parameters."""
    return ConfirmationView.model_validate(services.admin.confirm(call.method, call.params, tab))


@router.post("/calls/{method}")
async def run_admin_call(method: str, call: ConfirmedCall, services: Given, tab: Tab = "") -> AdminAnswer:
    """One that writes needs a confirmation, from the same tab."""
    return AdminAnswer.model_validate(await services.admin.run(method, call.params, call.confirmation, tab))


@router.get("/audit")
async def list_audit(
    services: Given,
    method: str = "",
    outcome: Outcome | None = None,
    search: str = "",
    before: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> AuditPage:
    """The newest first."""
    audit = services.admin.audit
    found = await in_thread(
        audit.find, method=method, outcome=outcome or "", search=search, before=before, limit=limit + 1
    )
    return AuditPage(entries=found[:limit], next_before=found[limit - 1].id if len(found) > limit else None)


@router.get("/scenarios")
async def list_scenarios() -> list[ScenarioView]:
    """Of the simulated gateway. The setting `cockpit.simulate` chooses one."""
    from tallyclaw.cockpit.simulated.scenarios import SCENARIOS

    return [ScenarioView(name=name, description=scenario.__doc__ or "") for name, scenario in SCENARIOS.items()]
