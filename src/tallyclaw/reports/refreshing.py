"""A report after its recipe has run again."""

from tallyclaw.evidence.record import Evidence
from tallyclaw.replay.recipe import Recipe
from tallyclaw.replay.running import Replayed
from tallyclaw.reports.document import Report
from tallyclaw.reports.exploring import Exploration
from tallyclaw.reports.phrases import Phrases
from tallyclaw.reports.quality import origins_of


def reads_other_files(recipe: Recipe, evidence: Evidence) -> bool:
    tables = evidence.catalog.by_name
    return any(name in tables and tables[name].fingerprint != read.fingerprint for name, read in recipe.tables.items())


def refreshed(old: Report, recipe: Recipe, replayed: Replayed, evidence: Evidence) -> Report:
    """With the new figures, and a flag beside each sentence that they may have made false."""
    report = old.rebound(iter(replayed.passages), {name: each.id for name, each in replayed.results.items()})
    if replayed.status == "same" and not reads_other_files(recipe, evidence):
        return report
    say, catalog = Phrases(report.language), evidence.catalog
    looks = [Exploration(catalog.table(each.table), catalog, say) for each in old.origins[:3] if not old.by_model]
    earlier = say("Of the earlier data: {text}")
    sections = tuple(
        each.model_copy(
            update={
                "cautions": tuple(
                    text if text.startswith(earlier[:6]) else earlier.format(text=text) for text in each.cautions
                )
            }
        )
        for each in report.sections
    )
    origins = origins_of(report.result_ids, evidence, say, looks)
    return report.model_copy(update={"origins": origins, "sections": sections, "is_replayed": True})
