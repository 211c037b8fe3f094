"""A local-first data agent that checks every figure against its query."""

from typing import TYPE_CHECKING, Any

from tallyclaw.errors import TallyclawError

if TYPE_CHECKING:
    from tallyclaw.api import Answer, Figure, Result, ask

__all__ = ["Answer", "Figure", "Result", "TallyclawError", "ask"]


def __getattr__(name: str) -> Any:
    """So that `tallyclaw --help` loads none of it."""
    if name not in __all__:
        raise AttributeError(f"module 'tallyclaw' has no attribute {name!r}")
    from tallyclaw import api

    return getattr(api, name)
