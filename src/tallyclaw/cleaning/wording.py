"""Steps in words. They hold no count, since in an answer no result would back it."""

from collections.abc import Iterable

from tallyclaw.cleaning import steps
from tallyclaw.cleaning.steps import CellStep, ShapeStep, Step
from tallyclaw.wording import cut

MOST_SHOWN = 3
MOST_PAIRS = 6
_FILLERS = {
    "previous": "the value above",
    "mean": "its mean",
    "median": "its median",
    "commonest": "its commonest value",
}
_ORDERS = {"dmy": ", day first", "mdy": ", month first", "ymd": ", year first", None: ""}


def shown(text: str) -> str:
    """As Markdown's code, in which spaces show and no cell can become a link."""
    line = text.replace("`", "'").replace("\n", "↵").replace("\r", "")
    return f"`{cut(line, 60) or ' '}`"


def some(texts: Iterable[str], most: int = MOST_SHOWN) -> str:
    return _few([*map(shown, texts)], most)


def described(step: Step) -> str:
    return _of_cells(step) if isinstance(step, CellStep) else _of_shape(step)


def outlined(step: Step) -> str:
    """With no cell value."""
    return f"{step.step} {', '.join(getattr(step, 'columns', None) or [getattr(step, 'column', '')])}".strip()


def _few(items: list[str], most: int) -> str:
    return ", ".join(items[:most]) + " and more" * (len(items) > most)


def _of_cells(step: CellStep) -> str:
    column = shown(step.column)
    match step:
        case steps.Trim():
            return f"Remove stray spaces in {column}"
        case steps.Blank():
            return f"Make {some(step.values)} blank in {column}"
        case steps.Replace():
            pairs = [f"{shown(old)} to {shown(new)}" for old, new in step.values.items()]
            return f"In {column}, change {_few(pairs, MOST_PAIRS)}"
        case steps.Case():
            return f"Put {column} in {step.to} case"
        case steps.Convert():
            return f"Read {column} as {step.to}{'s' * (step.to != 'text')}{_ORDERS[step.dates]}"
        case steps.Units():
            return f"Put {column} in {step.to}"
        case steps.Fill():
            return f"Fill the blanks in {column} with {_FILLERS[step.using] if step.using else shown(step.value or '')}"


def _of_shape(step: ShapeStep) -> str:
    match step:
        case steps.Duplicates():
            which = f"with the same {some(step.columns)}" if step.columns else "that repeat another in every column"
            return f"Drop rows {which}, keeping the {step.keep}"
        case steps.DropBlanks():
            where = some(step.columns) or ("any column" if step.when == "any" else "every column")
            return f"Drop rows that are blank in {f'{step.when} of ' * (len(step.columns) > 1)}{where}"
        case steps.Outliers(action="drop"):
            return f"Drop rows with an outlier in {shown(step.column)}"
        case steps.Outliers():
            return f"Flag the outliers of {shown(step.column)} in a new column"
        case steps.DropColumns():
            return f"Drop the column{'s' * (len(step.columns) > 1)} {some(step.columns, MOST_PAIRS)}"
        case steps.Rename():
            return f"Rename {shown(step.column)} to {shown(step.to)}"
        case steps.Split():
            at = "spaces" if step.separator == " " else shown(step.separator)
            return f"Split {shown(step.column)} at {at} into {some(step.into, MOST_PAIRS)}"
        case steps.Join():
            return f"Join {some(step.columns, MOST_PAIRS)} into {shown(step.into)}"
        case steps.Long():
            but = f" but {some(step.keep)}" * bool(step.keep)
            return f"Turn every column{but} into rows of {shown(step.names)} and {shown(step.values)}"
        case steps.Wide():
            return f"Make a column for each {shown(step.names)}, holding its {shown(step.values)}"
