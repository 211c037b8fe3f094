"""Tools are typed functions, and hooks are functions of a stage. A toolset offers some of each."""

import inspect
from collections.abc import Awaitable, Callable, Collection
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from tallyclaw.agent.stages import ToolOutput
from tallyclaw.errors import UsageError
from tallyclaw.models.messages import ToolSpec
from tallyclaw.settings import Settings

Effect = Literal["read", "own", "workspace", "outside", "question"]
"""`read` changes nothing. `own` changes only what is the chat's own, so it runs unasked, but in its turn.

`workspace` waits for approval or `--yes`, and `outside` for approval alone.
"""
Judge = Callable[[Any, dict[str, Any]], Awaitable[Effect]]
"""Tells the effect of one call, from the run and the arguments."""

ToolFunction = TypeVar("ToolFunction", bound=Callable[..., Awaitable[ToolOutput]])
Hook = TypeVar("Hook", bound=Callable[[Any, Any], Awaitable[None]])


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Awaitable[ToolOutput]]
    effect: Effect | Judge
    _: KW_ONLY
    needs_approval: bool | None = None
    """None leaves it to the effect, which also says whether a call that was cut off may run again."""
    roles: Collection[str] | None = None
    """The named agents that may have it. None is all."""
    guests: bool | Collection[str] = True
    """Whether guests and groups may have it, or the ids of those that may."""
    reaches_out: bool = False
    """Some calls send something off this machine unasked, whatever their effect. In an autopilot's run they wait."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def spec(self) -> ToolSpec:
        description = " ".join((self.function.__doc__ or "").split())
        return ToolSpec(self.name, description, _lean(self._arguments.model_json_schema()))

    def validated(self, arguments: dict[str, Any] | str) -> dict[str, Any]:
        if isinstance(arguments, str):
            raise UsageError(f"The arguments of {self.name} must be one JSON object.")
        try:
            return dict(self._arguments.model_validate(arguments))
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise UsageError(f"Wrong arguments for {self.name}. {faults}.") from error

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        types = get_type_hints(self.function, include_extras=True)
        _run, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            each.name: (types[each.name], ... if each.default is each.empty else each.default) for each in parameters
        }
        return create_model(self.name, __config__=ConfigDict(extra="forbid", coerce_numbers_to_str=True), **fields)


@dataclass
class Toolset:
    name: str
    about: str = ""
    """With this line to stand for them, its tools are listed only once they are wanted."""
    is_available: Callable[[Settings], bool] = lambda _: True
    for_children: bool = True
    reaches_out: bool = False
    """Its tools do, but for those that stay here."""
    tools: dict[str, Tool] = field(default_factory=dict)
    hooks: list[tuple[type, Callable[[Any, Any], Awaitable[None]]]] = field(default_factory=list)

    def add(self, *, effect: Effect | Judge, stays_here: bool = False) -> Callable[[ToolFunction], ToolFunction]:
        """The function takes the run, then what the model gives. Its docstring is what the model reads."""

        def register(function: ToolFunction) -> ToolFunction:
            self.tools[function.__name__] = Tool(function, effect, reaches_out=self.reaches_out and not stays_here)
            return function

        return register

    def after(self, stage: type) -> Callable[[Hook], Hook]:
        """The function takes the run and the stage."""

        def register(hook: Hook) -> Hook:
            self.hooks.append((stage, hook))
            return hook

        return register


def _lean(schema: dict[str, Any]) -> dict[str, Any]:
    """Without titles, defaults and "or null", which cost tokens in every request and tell the model nothing."""
    schema.pop("title", None)
    for parameter in schema["properties"].values():
        parameter.pop("title", None)
        parameter.pop("default", None)
        choices = [choice for choice in parameter.get("anyOf", ()) if choice != {"type": "null"}]
        if len(choices) == 1:
            del parameter["anyOf"]
            parameter.update(choices[0])
    return schema
