"""What every kind of form has in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from tallyclaw.errors import SourceError
from tallyclaw.forms.phrases import is_cryptic, shortened

SUFFIXES: tuple[str, ...] = (".pdf", ".docx", ".xlsx", ".xlsm")


class FormError(SourceError):
    """A file cannot be used as a form. The cause quotes nothing that is in it."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(message := f"{path.name}: {cause}.", without_values=message)


class NoFields(FormError):
    """The file is sound, but it is no form."""


@dataclass(frozen=True)
class Option:
    value: str
    """As the file stores it."""
    label: str


@dataclass(frozen=True)
class Field:
    key: str
    """What its file calls it, in full."""
    name: str
    kind: Literal["text", "box", "choice", "signature"] = "text"
    labels: tuple[str, ...] = ()
    """Its tooltip, and what is printed beside it."""
    options: tuple[Option, ...] = ()
    takes_any: bool = False
    """Its options are only suggestions."""
    takes_several: bool = False
    longest: int | None = None
    preset: str = ""
    """What it holds before it is filled."""
    parts: tuple["Field", ...] = ()
    """The file's own fields, where a person sees one: the three runs of a number, or boxes of which one is ticked."""

    @property
    def title(self) -> str:
        """What a person would call it."""
        return shortened(self.labels[0]) if self.labels and is_cryptic(self.name) else self.name

    @property
    def leaves(self) -> tuple["Field", ...]:
        return self.parts or (self,)


@dataclass(frozen=True)
class Value:
    text: str
    typed: Any = None
    """A number or a date, for a workbook. Of a box, whether it is ticked; of a choice, the options' values."""


class Form(Protocol):
    path: Path
    fields: Sequence[Field]
    warnings: Sequence[str]
    """What a filled copy loses."""
    is_blank_template: bool
    """Its copies are best read beside it, since filling it in takes away what marks its fields."""

    def write(self, values: Mapping[str, Value], target: Path) -> dict[str, str]:
        """Saves a copy with these values, by key. Gives what went wrong with any of them."""

    def read(self, copy: Path) -> dict[str, str | None] | None:
        """What another file holds in these fields, by key, if it is the same form. None is a value in doubt."""
