"""An autopilot as its owner describes it. It is stored as this JSON, so a field can be added but never renamed."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from tallyclaw.documented import Documented


class Part(Documented):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        json_schema_serialization_defaults_required=True,
    )


class Schedule(Part):
    kind: Literal["schedule"] = "schedule"
    cron: str
    zone: str
    """As in the IANA database: `Asia/Tokyo`."""


class FileChange(Part):
    """Of any file among its sources."""

    kind: Literal["file_change"] = "file_change"


class Ask(Part):
    kind: Literal["ask"] = "ask"
    prompt: str
    agent: str | None = None
    """The named agent that it is given to."""
    team: str | None = None


class UseSkill(Part):
    kind: Literal["skill"] = "skill"
    name: str
    arguments: dict[str, str] = {}


class Replay(Part):
    kind: Literal["replay"] = "replay"
    of: str
    """The id of a run or a report. The autopilot keeps its own copy of the recipe."""


class ToConsole(Part):
    kind: Literal["console"] = "console"


class ToChannel(Part):
    kind: Literal["channel"] = "channel"
    channel: str
    room: str = ""
    """Empty for the owner's private chats with the bot."""
    thread: str = ""


class ToFolder(Part):
    kind: Literal["folder"] = "folder"
    path: str
    format: Literal["html", "pdf", "docx", "xlsx", "md"] = "html"


class Always(Part):
    kind: Literal["always"] = "always"


class OnChange(Part):
    kind: Literal["on_change"] = "on_change"


class OnThreshold(Part):
    kind: Literal["threshold"] = "threshold"
    figure: str = ""
    """Words of its label. Empty if the answer has only one."""
    direction: Literal["above", "below"]
    value: float = Field(allow_inf_nan=False)


Trigger = Annotated[Schedule | FileChange, Field(discriminator="kind")]
Work = Annotated[Ask | UseSkill | Replay, Field(discriminator="kind")]
Delivery = Annotated[ToConsole | ToChannel | ToFolder, Field(discriminator="kind")]
Condition = Annotated[Always | OnChange | OnThreshold, Field(discriminator="kind")]


class Definition(Part):
    name: str
    trigger: Trigger
    work: Work
    scope: tuple[dict[str, Any], ...] = ()
    """Its sources, as a chat stores them. A replay with none reads those of its original."""
    project_id: str | None = None
    deliveries: tuple[Delivery, ...] = (ToConsole(),)
    condition: Condition = Always()
    budget: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    """US dollars for one run, in the place of the setting `autopilots.budget`."""
    stale_after_hours: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """A source that has not changed for this long is reported."""
