"""A local-first data agent that checks every figure against its query.

Public are the names in `__all__`, here and in `tallyclaw.extend`. Every other module is internal, and may change.
"""

from typing import TYPE_CHECKING

from tallyclaw.errors import TallyclawError

__all__ = ["Answer", "Figure", "Result", "TallyclawError", "ask"]

if TYPE_CHECKING:
    from tallyclaw.api import Answer, Figure, Result, ask
else:

    def __getattr__(name: str) -> object:
        """So that `tallyclaw --help` loads none of it. A type checker that saw this would let any name pass."""
        if name not in __all__:
            raise AttributeError(f"module 'tallyclaw' has no attribute {name!r}")
        from tallyclaw import api

        return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
