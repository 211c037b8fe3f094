"""Word's content controls: text, dates, check boxes and lists."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from docx.oxml import OxmlElement
from docx.oxml.ns import qn

from tallyclaw.forms.fields import Field, Option, Value
from tallyclaw.forms.placeholders import PLACEHOLDER
from tallyclaw.forms.values import NO, YES

_NOT_FOR_TEXT = ("docPartObj", "docPartList", "picture", "group", "citation", "bibliography", "equation")


@dataclass(frozen=True)
class Control:
    element: Any
    field: Field

    @property
    def held(self) -> str:
        return _held(self.element)

    def fill(self, value: Value) -> None:
        if not value.text and not self.held:
            return
        text, content = value.text, self.element.find("{*}sdtContent")
        if (box := _property(self.element, "checkbox")) is not None:
            remove(box.findall("{*}checked"))
            box.insert(0, OxmlElement("w14:checked", {qn("w14:val"): "1" if value.typed else "0"}))
            symbol = _value(box.find("{*}checkedState" if value.typed else "{*}uncheckedState"))
            text = chr(int(symbol, 16)) if symbol else "☒" if value.typed else "☐"
        if (picker := _property(self.element, "date")) is not None:
            picker.attrib.pop(qn("w:fullDate"), None)
            if isinstance(value.typed, date):
                picker.set(qn("w:fullDate"), f"{value.typed:%Y-%m-%d}T00:00:00Z")
        remove([*content.iter(qn("w:p"))][1:])
        run, *others = [*content.iter(qn("w:r"))] or [OxmlElement("w:r")]
        remove(others)
        if run.getparent() is None:
            next(content.iter(qn("w:p")), content).append(run)
        if _property(self.element, "showingPlcHdr") is not None:
            remove(run.findall("{*}rPr/{*}rStyle"))
        run.text = text
        # Word would put back the prompt, or the value that the control is bound to.
        remove(
            each
            for name in ("showingPlcHdr", "dataBinding")
            for each in self.element.findall(f"{{*}}sdtPr/{{*}}{name}")
        )


def controls_in(parts: Sequence[Any]) -> list[Control]:
    """Those with one tag are one field."""
    elements = [element for part in parts for element in part.iter(qn("w:sdt")) if _takes_a_value(element)]
    return [Control(element, _field(element, number)) for number, element in enumerate(elements, 1)]


def remove(elements: Iterable[Any]) -> None:
    for element in [*elements]:
        element.getparent().remove(element)


def _takes_a_value(element: Any) -> bool:
    """Not a table of contents, a section that repeats, or a wrapper around a placeholder."""
    content = element.find("{*}sdtContent")
    if content is None or any(_property(element, name) is not None for name in _NOT_FOR_TEXT):
        return False
    holds_more = any(content.find(f".//{{*}}{tag}") is not None for tag in ("sdt", "tr", "drawing"))
    is_from_google_docs = _value(_property(element, "tag")).startswith("goog_rdk")
    return not (holds_more or is_from_google_docs or PLACEHOLDER.search(_text(content)))


def _field(element: Any, number: int) -> Field:
    tag, title = (_value(_property(element, name)) for name in ("tag", "alias"))
    name = tag or title or f"control_{number}"
    is_box = _property(element, "checkbox") is not None
    before = _run_text(element.itersiblings(preceding=True), backwards=True)
    beside = (_run_text(element.itersiblings()) or before) if is_box else before or _cell_before(element)
    labels, held = tuple(dict.fromkeys(filter(None, [title, beside]))), _held(element)
    if is_box:
        return Field(name, name, "box", labels, preset=held * (held == YES.text))
    options = tuple(
        Option(item.get(qn("w:value")), item.get(qn("w:displayText")) or item.get(qn("w:value")))
        for item in element.iterfind("{*}sdtPr/*/{*}listItem")
        if item.get(qn("w:value"))
    )
    takes_any = _property(element, "comboBox") is not None
    return Field(name, name, "choice" if options else "text", labels, options, takes_any, preset=held)


def _held(element: Any) -> str:
    if (box := _property(element, "checkbox")) is not None:
        return (YES if _value(box.find("{*}checked")) in ("1", "true") else NO).text
    return "" if _property(element, "showingPlcHdr") is not None else _text(element.find("{*}sdtContent"))


def _run_text(siblings: Iterable[Any], *, backwards: bool = False) -> str:
    """As far as the next control."""
    texts = []
    for sibling in siblings:
        if sibling.tag in (qn("w:sdt"), qn("w:p"), qn("w:tc")):
            break
        texts.append(_text(sibling))
    return "".join(texts[::-1] if backwards else texts).strip()


def _cell_before(element: Any) -> str:
    cell = next(element.iterancestors(qn("w:tc")), element)
    before = cell.getprevious()
    return _text(before).strip() if before is not None and before.tag == qn("w:tc") else ""


def _text(element: Any) -> str:
    lines = [*element.iter(qn("w:p"))] or [element]
    return "\n".join("".join(run.text for run in line.iter(qn("w:r"))) for line in lines)


def _property(element: Any, name: str) -> Any:
    return element.find(f"{{*}}sdtPr/{{*}}{name}")


def _value(element: Any) -> str:
    return "" if element is None else next((text for key, text in element.items() if key.endswith("}val")), "")
