"""A Word template: {{placeholders}}, merge fields and content controls. All else in the file is copied as it is."""

import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from docx.opc.oxml import serialize_part_xml
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import qn

from tallyclaw.forms.controls import Control, controls_in, remove
from tallyclaw.forms.fields import Field, FormError, NoFields, Value
from tallyclaw.forms.placeholders import LOST, PLACEHOLDER, read_back, text_for
from tallyclaw.sources.archives import open_zip
from tallyclaw.sources.reading import Unreadable

_BODY, _SETTINGS = "word/document.xml", "word/settings.xml"
_WITH_TEXT = re.compile(r"word/(document|header\d*|footer\d*|footnotes|endnotes)\.xml")
_MERGE_FIELD = re.compile(r'\s*MERGEFIELD\s+(?:"([^"]+)"|(\S+))', re.I)
_BREAKS = {qn("w:br"): "\n", qn("w:tab"): "\t"}


class WordForm:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._members, self._parts = _unpacked(path)
        for part in self._parts.values():
            _merge_fields_to_placeholders(part)
        self._texts = _texts(self._parts)
        fields = {name: Field(name, name) for text in self._texts for name in PLACEHOLDER.findall(text)}
        self.is_blank_template = bool(fields)
        fields |= {control.field.key: control.field for control in _controls(self._parts)}
        if not fields:
            raise NoFields(path, "it has no {{placeholders}}, merge fields or content controls")
        self.fields: Sequence[Field] = [*fields.values()]
        has_logic = any("{%" in text for text in self._texts)
        self.warnings: Sequence[str] = ["Loops and conditions ({% ... %}) are not run, and stay as text."] * has_logic

    def write(self, values: Mapping[str, Value], target: Path) -> dict[str, str]:
        parts = deepcopy(self._parts)
        controls = _controls(parts)
        for paragraph in _paragraphs(parts):
            _fill(paragraph, values)
        for control in controls:
            if control.field.key in values:
                control.fill(values[control.field.key])
        if b"mailMerge" in self._members.get(_SETTINGS, b""):
            # Word would ask for the template's data source at every opening.
            parts[_SETTINGS] = parse_xml(self._members[_SETTINGS])
            remove(parts[_SETTINGS].findall(qn("w:mailMerge")))
        with ZipFile(target, "w", ZIP_DEFLATED) as archive:
            for name, content in self._members.items():
                archive.writestr(name, serialize_part_xml(parts[name]) if name in parts else content)
        return {}

    def read(self, copy: Path) -> dict[str, str | None] | None:
        _, parts = _unpacked(copy)
        texts = _texts(parts)
        pairs = [*zip(self._texts, texts, strict=True)] if len(texts) == len(self._texts) else [*self._aligned(texts)]
        fixed = [own == other for own, other in pairs if own and not PLACEHOLDER.search(own)]
        held, controls = read_back(pairs), {control.field.key: control.held for control in _controls(parts)}
        if held is None or (sum(fixed) * 2 < len(fixed) and not controls):
            return None
        held |= controls
        return held if all(field.key in held for field in self.fields) else None

    def _aligned(self, texts: Sequence[str]) -> Iterator[tuple[str, str]]:
        """For a copy to which someone has added paragraphs. Where they were added, nothing is paired."""
        telling = [
            each for each in self._texts if PLACEHOLDER.search(each) and re.search(r"\w", PLACEHOLDER.sub("", each))
        ]
        unfilled = [next((each for each in telling if read_back([(each, text)])), text) for text in texts]
        for _, start, end, first, last in SequenceMatcher(None, self._texts, unfilled, autojunk=False).get_opcodes():
            found = texts[first:last] if last - first == end - start else [LOST] * (end - start)
            yield from zip(self._texts[start:end], found, strict=True)


def _unpacked(path: Path) -> tuple[dict[str, bytes], dict[str, Any]]:
    """Every member, and the XML of those that hold text, the body first."""
    try:
        with open_zip(path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        return members, {name: parse_xml(members[name]) for name in [_BODY, *sorted(filter(_WITH_TEXT.match, members))]}
    except (Unreadable, KeyError, SyntaxError) as error:
        raise FormError(path, "it is damaged, locked with a password, or no Word document") from error


def _controls(parts: Mapping[str, Any]) -> list[Control]:
    return controls_in([*parts.values()])


def _paragraphs(parts: Mapping[str, Any]) -> list[Any]:
    return [paragraph for part in parts.values() for paragraph in part.iter(qn("w:p"))]


def _own(paragraph: Any, *tags: str) -> list[Any]:
    """Not those of a text box inside it, which has paragraphs of its own."""
    in_runs = (node for node in paragraph.iter(*tags) if node.getparent().tag == qn("w:r"))
    return [node for node in in_runs if next(node.iterancestors(qn("w:p"))) is paragraph]


def _texts(parts: Mapping[str, Any]) -> list[str]:
    return [
        "".join(_BREAKS.get(node.tag) or node.text or "" for node in _own(paragraph, qn("w:t"), *_BREAKS))
        for paragraph in _paragraphs(parts)
    ]


def _fill(paragraph: Any, values: Mapping[str, Value]) -> None:
    """Word splits a placeholder across runs at any edit. The value goes where it begins, and has that run's look."""
    nodes = _own(paragraph, qn("w:t"))
    texts = [node.text or "" for node in nodes]
    starts = [*accumulate(map(len, texts), initial=0)]
    for found in reversed([*PLACEHOLDER.finditer("".join(texts))]):
        for at, text in enumerate(texts):
            if starts[at] < found.end() and found.start() < starts[at + 1]:
                start, end = found.start() - starts[at], found.end() - starts[at]
                texts[at] = text[: max(start, 0)] + text_for(found, values) * (start >= 0) + text[end:]
    for node, text in zip(nodes, texts, strict=True):
        if text != (node.text or ""):
            spelled_out = OxmlElement("w:r")
            spelled_out.text = text  # python-docx turns line breaks and tabs into Word's own.
            for piece in [*spelled_out]:
                node.addprevious(piece)
            remove([node])


def _merge_fields_to_placeholders(part: Any) -> None:
    for simple in [*part.iter(qn("w:fldSimple"))]:
        if named := _MERGE_FIELD.match(simple.get(qn("w:instr"), "")):
            _replace([simple], named, [*simple.iter(qn("w:r"))])
    for begin in [each for each in part.iter(qn("w:fldChar")) if each.get(qn("w:fldCharType")) == "begin"]:
        runs = [begin.getparent()]
        for run in runs[0].itersiblings(qn("w:r")):
            marks = [each.get(qn("w:fldCharType")) for each in runs[-1].iter(qn("w:fldChar"))]
            if "end" in marks:
                break
            runs.append(run)
        code = "".join(each.text or "" for run in runs for each in run.iter(qn("w:instrText")))
        if named := _MERGE_FIELD.match(code):
            _replace(runs, named, [run for run in runs if run.find(qn("w:t")) is not None] or runs)


def _replace(elements: Sequence[Any], named: re.Match[str], shown: Sequence[Any]) -> None:
    run = deepcopy(shown[0]) if shown else OxmlElement("w:r")
    run.text = "{{" + (named[1] or named[2]) + "}}"
    elements[0].addprevious(run)
    remove(elements)
