"""A report with its queries, as JSON by itself or inside its own HTML, for someone else to replay."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from tallyclaw.errors import UsageError
from tallyclaw.replay.recipe import Recipe
from tallyclaw.reports.document import Report
from tallyclaw.reports.formats.page import BUNDLE

LARGEST_FILE = 100 * 1024**2


class Bundle(BaseModel, frozen=True, defer_build=True):
    report: Report
    recipe: Recipe


def read_bundle(path: Path) -> Bundle:
    """It may come from anyone. Its queries pass the guard like any other, and its Python is confined."""
    if path.stat().st_size > LARGEST_FILE:
        raise UsageError(f"{path.name} is larger than {LARGEST_FILE // 1024**2} MB, which no report is.")
    text = path.read_text("utf-8-sig", errors="replace")
    try:
        bundle = Bundle.model_validate_json(
            text.rpartition(BUNDLE)[2].partition("</script>")[0] if BUNDLE in text else text
        )
    except ValidationError as error:
        raise UsageError(f"{path.name} holds no queries to replay. Export the report as .html or .json.") from error
    recipe = bundle.recipe
    is_whole = (
        [*recipe.passages] == bundle.report.passages
        and [len(each.figures) for each in recipe.passages] == [*map(len, recipe.readings)]
        and {*bundle.report.result_ids} <= {step.id for step in recipe.steps}
    )
    if not is_whole:
        raise UsageError(f"{path.name} has been edited, so its text and its queries no longer fit together.")
    return bundle
