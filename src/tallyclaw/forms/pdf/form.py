"""Filling a PDF form, and reading one."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

from pypdf import PdfReader, PdfWriter
from pypdf.errors import FileNotDecryptedError, PyPdfError
from pypdf.generic import DictionaryObject, StreamObject

from tallyclaw.forms.fields import Field, FormError, NoFields, Value
from tallyclaw.forms.pdf.appearances import text_appearance, tick_appearance
from tallyclaw.forms.pdf.listing import fields_of, held_by
from tallyclaw.forms.pdf.objects import pdf_object
from tallyclaw.forms.pdf.typefaces import drawable, without_glyph
from tallyclaw.forms.pdf.widgets import OFF, Widget, entry, widgets_of
from tallyclaw.sources.reading import Unreadable
from tallyclaw.wording import quoted

MAX_FIELDS = 5000
LONGEST_DRAWN = 20_000
_LOWEST_FIELD = 9.0
"""In points. LibreOffice exports some that are too low for any text."""
_XFA_ONLY = (
    "it is an XFA-only form, which only Adobe's programs can show or fill. "
    "Ask its publisher for an ordinary fillable PDF (an AcroForm)"
)


class PdfForm:
    is_blank_template = False

    def __init__(self, path: Path) -> None:
        self.path = path
        with _explained(path):
            self._reader = PdfReader(BytesIO(path.read_bytes()))
            root, widgets = self._reader.root_object, widgets_of(self._reader)
            if len(widgets) > MAX_FIELDS:
                raise FormError(path, f"it has {len(widgets):,} fields, and a form may have {MAX_FIELDS:,}")
            self.fields: Sequence[Field] = fields_of(path, widgets)
            if not self.fields and entry(root, "/AcroForm", "/XFA"):
                raise FormError(path, _XFA_ONLY)
            if not self.fields:
                raise NoFields(path, "it has no fields to fill in, only printed pages. Ask for a fillable version")
        is_signed = any(field.kind == "signature" and field.preset for field in self.fields)
        self.warnings: Sequence[str] = [
            *["The form's digital signature does not hold for a filled copy."] * is_signed,
            *["The form's restrictions are not kept in a filled copy."] * self._reader.is_encrypted,
            *["Fields that the form calculates are not worked out."] * bool(entry(root, "/AcroForm", "/CO")),
        ]

    def write(self, values: Mapping[str, Value], target: Path) -> dict[str, str]:
        with _explained(self.path):
            writer = PdfWriter(clone_from=self._plain)
            form, faults = entry(writer.root_object, "/AcroForm") or DictionaryObject(), {}
            # A viewer that is asked to draw the fields would use the form's font, and lose the letters that it lacks.
            is_undrawn = bool(getattr(form.pop("/NeedAppearances", None), "value", False))
            for key, widgets in widgets_of(writer).items():
                if widgets[0].is_button:
                    _tick(writer, widgets, values.get(key))
                elif key in values:
                    _store(writer, widgets, values[key])
                    faults[key] = _draw(writer, widgets, values[key].text, form)
                elif is_undrawn and widgets[0].get("/FT") != "/Sig":
                    _draw(writer, widgets, held_by(self._leaves.get(key, Field(key, key)), widgets), form)
        writer.write(target)
        return {key: fault for key, fault in faults.items() if fault}

    def read(self, copy: Path) -> dict[str, str | None] | None:
        with _explained(copy):
            widgets = widgets_of(PdfReader(BytesIO(copy.read_bytes())))
            if not self._leaves.keys() <= widgets.keys():
                return None
            return {key: held_by(leaf, widgets[key]) for key, leaf in self._leaves.items()}

    @cached_property
    def _leaves(self) -> dict[str, Field]:
        return {leaf.key: leaf for field in self.fields for leaf in field.leaves}

    @cached_property
    def _plain(self) -> PdfReader:
        """Acrobat would show a hybrid form's XFA data instead, and object to a change under its usage rights."""
        root = self._reader.root_object
        for name in ("/XFA", "/SigFlags"):
            (entry(root, "/AcroForm") or {}).pop(name, None)
        root.pop("/NeedsRendering", None)
        root.pop("/Perms", None)
        # These scripts only check that the viewer can show XFA.
        scripts = (entry(root, "/Names", "/JavaScript", "/Names") or [])[::2]
        if scripts and all(str(name).startswith("!ADBE::") for name in scripts):
            entry(root, "/Names").pop("/JavaScript")
        return self._reader


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    # It warns of every harmless oddity in a file.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        yield
    except FileNotDecryptedError as error:
        raise FormError(path, "it is locked with a password. Save a copy without one") from error
    except (PyPdfError, Unreadable, LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        # pypdf parses lazily, so damage comes to light as any of these.
        raise FormError(path, "it is damaged, or is no PDF") from error


def _set(writer: PdfWriter, holder: DictionaryObject, entries: dict[str, Any]) -> None:
    holder.update(pdf_object(entries, writer))


def _tick(writer: PdfWriter, widgets: Sequence[Widget], value: Value | None) -> None:
    if value is not None:
        state = widgets[0].on_state if value.typed is True else f"/{value.typed[0]}" if value.typed else OFF
        for widget in widgets:
            _set(writer, widget.field, {"/V": state})
            _set(writer, widget.annotation, {"/AS": state if state == widget.on_state else OFF})
    for widget in widgets:
        is_drawn = isinstance(entry(widget.annotation, "/AP", "/N", widget.on_state), StreamObject)
        if widget.get("/AS") == widget.on_state and not is_drawn:
            _set(writer, widget.annotation, {"/AP": {"/N": {widget.on_state: tick_appearance(widget)}}})


def _store(writer: PdfWriter, widgets: Sequence[Widget], value: Value) -> None:
    stored = [text.encode() for text in (value.typed if isinstance(value.typed, tuple) else [value.text])]
    for widget in widgets:
        _set(writer, widget.field, {"/V": stored if len(stored) > 1 else stored[0]})
        # Its formatted text and its selected lines would be shown in the place of the new value.
        widget.field.pop("/RV", None)
        widget.field.pop("/I", None)


def _draw(writer: PdfWriter, widgets: Sequence[Widget], text: str, form: DictionaryObject) -> str:
    """Gives what is wrong with the drawing, if anything is."""
    text, fault = drawable(text[:LONGEST_DRAWN]), ""
    if missing := without_glyph(text):
        text = text.translate(dict.fromkeys(map(ord, missing), "□"))
        fault = f"it is stored whole, but {quoted(''.join(missing), 12)} shows as boxes, since the font lacks it"
    for widget in widgets:
        left, low, right, high = widget.rectangle
        if text and (lack := _LOWEST_FIELD - (high - low)) > 0:
            _set(writer, widget.annotation, {"/Rect": [left, low - lack / 2, right, high + lack / 2]})
        appearance, is_whole = text_appearance(widget, text, form)
        _set(writer, widget.annotation, {"/AP": {"/N": appearance}})
        fault = fault if is_whole else f"{quoted(text, 40)} is stored whole, but is too long to show in full"
    return fault
