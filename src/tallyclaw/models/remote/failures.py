"""A provider's failure, sorted by who must act, in one line that says what to do."""

import re
from typing import Any

from pydantic_ai import exceptions as ai

from tallyclaw.errors import ModelError, TallyclawError
from tallyclaw.models.backend import Transient
from tallyclaw.models.names import KEY_VARIABLES, ModelName
from tallyclaw.models.protocol import ContextOverflow, ToolsRefused

_TOO_LONG = re.compile(r"context.{0,12}(length|size|window)|prompt is too long|too many tokens|token count", re.I)
_ABOUT_TOOLS = re.compile(r"\btools?\b|tool.(choice|call|use)|function.call", re.I)


def explained(error: Exception, name: ModelName, *, address: str, had_tools: bool, secrets: list[str]) -> Exception:
    if own := _own_cause(error):
        return own
    said = _said(getattr(error, "body", None) or getattr(error, "message", None) or str(error))
    for secret in filter(None, secrets):
        said = said.replace(secret, "[key]")
    said = " ".join(said.split())[:300].rstrip(".")
    if isinstance(error, ai.ModelHTTPError):
        return _by_status(error, name, said, had_tools=had_tools)
    if isinstance(error, ai.ContentFilterError):
        return ModelError(f"{name} declined to answer: {said}.")
    if isinstance(error, ai.UserError):
        return ModelError(f"{name} cannot be used so: {said}.")
    if isinstance(error, ai.ModelTimeoutError):
        return Transient(f"{name} did not answer in time. If it is just slow, raise the setting model_timeout.")
    if isinstance(error, ai.UnexpectedModelBehavior | ai.ModelInvalidResponseError | ai.ModelEmptyResponseError):
        return Transient(f"{name} sent a reply that cannot be read: {said}.")
    advice = "Start it with `ollama serve`" if name.provider == "ollama" else "Check that it is up and reachable"
    return Transient(f"The connection to {name} at {address} failed or broke off. {advice}.")


def _by_status(error: ai.ModelHTTPError, name: ModelName, said: str, *, had_tools: bool) -> ModelError:
    status = error.status_code
    if status in (401, 403) or isinstance(error, ai.ModelAuthenticationError):
        return ModelError(
            f"{name} refused the API key ({status}). Check {KEY_VARIABLES.get(name.provider, 'the server')}."
        )
    if status == 402 or isinstance(error, ai.ModelQuotaExceededError):
        return ModelError(f"The account behind {name} has no credit or quota left: {said}.")
    if status == 404:
        advice = f"Run `ollama pull {name.name}`" if name.provider == "ollama" else "Check TALLYCLAW_MODEL and the URL"
        return ModelError(f"{name} was not found: {said}. {advice}.")
    if status in (408, 409, 429) or (status >= 500 and "--jinja" not in said):
        state = "is limiting requests" if status == 429 else "is down"
        return Transient(f"{name} {state} ({status}): {said}. Try again later.", wait=_retry_after(error))
    if status == 413 or isinstance(error, ai.ModelContextWindowExceededError) or _TOO_LONG.search(said):
        return ContextOverflow(f"The request is too long for {name}. Set context_window to its real window.")
    # The large providers' models all call tools, so there a 400 that mentions them is some other fault.
    if had_tools and name.provider in ("compatible", "ollama") and _ABOUT_TOOLS.search(said):
        return ToolsRefused(f"{name} cannot call tools: {said}.")
    return ModelError(f"{name} rejected the request ({status}): {said}.")


def _own_cause(error: BaseException | None) -> TallyclawError | None:
    """An SDK wraps what our hooks raise, such as a full disk."""
    while error is not None and not isinstance(error, TallyclawError):
        error = error.__cause__
    return error


def _said(body: Any) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message") or body.get("detail")):
        body = inner
    return str(body)


def _retry_after(error: ai.ModelHTTPError) -> float | None:
    seconds = re.fullmatch(r"\d+(\.\d+)?", (error.headers or {}).get("retry-after", ""))
    return float(seconds[0]) if seconds else None
