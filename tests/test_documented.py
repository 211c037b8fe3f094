from enum import StrEnum

from pydantic import Field

from tallyclaw.documented import Documented


class Size(StrEnum):
    SMALL = "small"


class Parcel(Documented):
    size: Size
    """As it is sold.

    Not as it is packed.
    """
    weight: int = 0
    """In grams."""
    label: str = ""


class Letter(Parcel):
    weight: int = 0
    """In ounces."""
    stamp: str = Field(default="", description="Given outright.")
    """Never shown."""
    reply: "Letter | None" = None


def test_the_schema_has_each_fields_own_or_inherited_docstring():
    properties = Letter.model_json_schema()["$defs"]["Letter"]["properties"]
    assert {name: each.get("description") for name, each in properties.items()} == {
        "size": "As it is sold.\n\nNot as it is packed.",
        "weight": "In ounces.",
        "label": None,
        "stamp": "Given outright.",
        "reply": None,
    }
