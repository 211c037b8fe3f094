"""The steps of a recipe. These are a stored format: a field never changes, and a new one has a default."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from tallyclaw.sources.options import DateOrder, DecimalMark

Name = Annotated[str, StringConstraints(min_length=1)]


class Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class Trim(Strict):
    step: Literal["trim"] = "trim"
    column: Name


class Blank(Strict):
    step: Literal["blank"] = "blank"
    column: Name
    values: tuple[str, ...] = Field(min_length=1)


class Replace(Strict):
    step: Literal["replace"] = "replace"
    column: Name
    values: dict[str, str] = Field(min_length=1)
    """Whole cells, from the wrong spelling to the right one."""


class Case(Strict):
    step: Literal["case"] = "case"
    column: Name
    to: Literal["upper", "lower", "title"]


class Convert(Strict):
    step: Literal["convert"] = "convert"
    column: Name
    to: Literal["number", "date", "text"]
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None


class Units(Strict):
    step: Literal["units"] = "units"
    column: Name
    to: Name
    decimal: DecimalMark | None = None


class Fill(Strict):
    step: Literal["fill"] = "fill"
    column: Name
    value: str | None = None
    using: Literal["previous", "mean", "median", "commonest"] | None = None


class Duplicates(Strict):
    step: Literal["duplicates"] = "duplicates"
    columns: tuple[Name, ...] = ()
    """Those that must agree. None means all."""
    keep: Literal["first", "last"] = "first"


class DropBlanks(Strict):
    step: Literal["drop_blanks"] = "drop_blanks"
    columns: tuple[Name, ...] = ()
    when: Literal["any", "all"] = "any"


class Outliers(Strict):
    step: Literal["outliers"] = "outliers"
    column: Name
    action: Literal["flag", "drop"] = "flag"


class DropColumns(Strict):
    step: Literal["drop_columns"] = "drop_columns"
    columns: tuple[Name, ...] = Field(min_length=1)


class Rename(Strict):
    step: Literal["rename"] = "rename"
    column: Name
    to: Name


class Split(Strict):
    step: Literal["split"] = "split"
    column: Name
    into: tuple[Name, ...] = Field(min_length=2, max_length=100)
    separator: Name = " "


class Join(Strict):
    step: Literal["join"] = "join"
    columns: tuple[Name, ...] = Field(min_length=2)
    into: Name
    separator: str = " "


class Long(Strict):
    step: Literal["long"] = "long"
    keep: tuple[Name, ...]
    """All the others become rows, so a column that next month adds does too."""
    names: Name = "name"
    values: Name = "value"


class Wide(Strict):
    step: Literal["wide"] = "wide"
    names: Name
    values: Name


Fault = Literal["spaces", "blanks", "spellings", "units", "numbers", "dates", "outliers"]


class Fix(Strict):
    """Asks for the steps that mend one kind of fault, or for the safe ones. A recipe holds those, and never this."""

    step: Literal["fix"] = "fix"
    what: Fault | Literal["safe"] = "safe"
    column: Name | None = None


CellStep = Trim | Blank | Replace | Case | Convert | Units | Fill
ShapeStep = Duplicates | DropBlanks | Outliers | DropColumns | Rename | Split | Join | Long | Wide
Step = Annotated[CellStep | ShapeStep, Field(discriminator="step")]
Wish = Annotated[CellStep | ShapeStep | Fix, Field(discriminator="step")]
