"""What an autopilot remembers from one firing to the next."""

from collections.abc import Sequence

from pydantic import Field

from tallyclaw.autopilots.definition import Part
from tallyclaw.autopilots.figures import Figures
from tallyclaw.autopilots.supply import Facts, Use
from tallyclaw.evidence.freshness import digest_of, with_inputs
from tallyclaw.evidence.record import Evidence


class Seen(Part):
    told: Figures | None = None
    """As its owner last heard them. Changes are counted from here, so none is lost to a firing that said nothing."""
    untold: Figures | None = None
    """Those of a later look, if there was one."""
    tables: dict[str, Facts] = Field(default_factory=dict)
    looked_at: float = 0
    """When the facts of its tables held."""
    fired_at: float = 0
    """Failures too."""
    troubles: dict[str, float] = Field(default_factory=dict)
    """Those that still stand, and when each was last told."""

    @classmethod
    def of(cls, stored: str | None) -> "Seen":
        return cls.model_validate_json(stored) if stored else cls()

    @property
    def latest(self) -> Figures | None:
        return self.untold or self.told

    @property
    def uses(self) -> dict[str, Use]:
        """Enough to look at the same tables and columns again."""
        return {name: Use(" ".join(each.blanks)) for name, each in self.tables.items()}


def uses_of(result_ids: Sequence[str], evidence: Evidence) -> dict[str, Use]:
    """Of each table behind these results."""
    uses: dict[str, Use] = {}
    for result in with_inputs(result_ids, {each.id: each for each in evidence.results()}):
        for name in (read.name for read in result.reads if read.kind == "source"):
            use, table = uses.get(name, Use()), evidence.catalog.by_name.get(name)
            outcome = digest_of(result.path, result.columns, evidence.catalog.engine) if table and table.live else ""
            uses[name] = Use("\n".join([use.code, result.code, *result.steps]), use.outcome + outcome)
    return uses
