"""A PDF's widgets as the fields that a person sees."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from tallyclaw.forms.fields import Field, Option
from tallyclaw.forms.pdf.labels import Labels, printed_labels
from tallyclaw.forms.pdf.widgets import Flag, Widget, text_of
from tallyclaw.forms.phrases import is_cryptic, shortened
from tallyclaw.forms.values import NO, YES, gathered

Widgets = Mapping[str, Sequence[Widget]]
_WIDEST_DASH = 24
"""In points: the most that lies between two runs of one number."""


def fields_of(path: Path, every: Widgets) -> list[Field]:
    """From the top of the first page down."""
    widgets = {key: own for key, own in every.items() if any(widget.is_open for widget in own)}
    widgets = dict(sorted(widgets.items(), key=lambda item: _reading_order(item[1][0])))
    if not widgets:
        return []
    exclusive = [*_exclusive_boxes(widgets)]
    groups = [tuple(own) for own in widgets.values() if _is_radio_group(own)]
    groups += [tuple(widgets[key][0] for key in keys) for keys in exclusive]
    labels = printed_labels(path, [widget for own in every.values() for widget in own], groups)
    names = _short_names([*widgets])
    fields = {key: _field(key, names[key], own, labels) for key, own in widgets.items()}
    for keys in exclusive:
        parts = tuple(fields[key] for key in keys)
        options = tuple(Option(part.key, shortened(part.labels[-1]) if part.labels else part.name) for part in parts)
        heading = labels.get(tuple(widgets[key][0] for key in keys), "")
        _unite(fields, Field("", "", "choice", _said(heading), options, parts=parts))
    for keys in _runs_of_one_number(widgets):
        parts = tuple(fields[key] for key in keys)
        if sum(widgets[key][0] in labels for key in keys) <= 1:
            whole = Field("", "", labels=_said(*(label for part in parts for label in part.labels[-1:])))
            parts = tuple(replace(part, labels=()) for part in parts)
            _unite(fields, replace(whole, parts=parts, longest=sum(part.longest or 0 for part in parts)))
    held = {leaf.key: held_by(leaf, widgets[leaf.key]) for field in fields.values() for leaf in field.leaves}
    return [
        field if field.kind == "box" and held[field.key] == NO.text else replace(field, preset=gathered(field, held))
        for field in fields.values()
    ]


def held_by(field: Field, widgets: Sequence[Widget]) -> str:
    stored = widgets[0].get("/V")
    if field.kind == "signature":
        return "signed" * bool(stored)
    if field.kind == "text":
        return text_of(stored)
    if widgets[0].is_button:
        state = text_of(stored or next((each.on_state for each in widgets if each.get("/AS") == each.on_state), ""))
        chosen = [option.label for option in field.options if option.value == state.removeprefix("/")]
        return (YES if chosen else NO).text if field.kind == "box" else "".join(chosen[:1])
    labels = {option.value: option.label for option in field.options}
    return "; ".join(labels.get(each, each) for each in map(text_of, stored if isinstance(stored, list) else [stored]))


def _field(key: str, name: str, widgets: Sequence[Widget], labels: Labels) -> Field:
    first = widgets[0]
    printed = labels.get(tuple(widgets) if _is_radio_group(widgets) else first, "")
    # Where its own name had to be lengthened, the short one still says what it is for.
    last = _without_index(key.rpartition(".")[2])
    said = _said(text_of(first.get("/TU")), last * (last != name and not is_cryptic(last)), printed)
    stored = [each.get_object() for each in first.get("/Opt", ())]
    if first.is_button:
        exported = [text_of(each) for each in stored] if len(stored) == len(widgets) else [""] * len(widgets)
        options = (
            Option(widget.on_state[1:], labels.get(widget) or export or widget.on_state[1:])
            for widget, export in zip(widgets, exported, strict=True)
        )
        return Field(key, name, "choice" if _is_radio_group(widgets) else "box", said, tuple(options))
    if first.get("/FT") == "/Ch":
        pairs = (each if isinstance(each, list) else [each] for each in stored)
        options = (Option(text_of(pair[0]), text_of(pair[-1])) for pair in pairs if text_of(pair[-1]).strip())
        takes_any, takes_several = first.has(Flag.EDITABLE), first.has(Flag.MULTI_SELECT)
        return Field(key, name, "choice", said, tuple(options), takes_any, takes_several)
    kind = "signature" if first.get("/FT") == "/Sig" else "text"
    return Field(key, name, kind, said, longest=int(first.get("/MaxLen", 0)) or None)  # type: ignore[arg-type]


def _unite(fields: dict[str, Field], whole: Field) -> None:
    """It takes its first part's place, and the name of their parent if that has nothing else."""
    first, *others = whole.parts
    parent = first.key.rpartition(".")[0]
    strangers = [
        key for key in fields if key.startswith(f"{parent}.") and key not in (each.key for each in whole.parts)
    ]
    has_own_parent = parent and all(fields[key].kind != first.kind for key in strangers)
    name = _without_index(parent.rpartition(".")[2]) if has_own_parent else ""
    if (
        not name
        or re.fullmatch(r"(page|(topmost)?(sub)?form)\d*", name, re.I)
        or name in (each.name for each in fields.values())
    ):
        name = f"{first.name}+"
    fields[first.key] = replace(whole, key=f"{first.key}+", name=name)
    for part in others:
        del fields[part.key]


def _exclusive_boxes(widgets: Widgets) -> Iterator[list[str]]:
    """Forms from LiveCycle, as the IRS's are, have `c1[0]`, `c1[1]` and so on, and a script that unticks the rest."""
    alike: dict[str, list[str]] = {}
    for key, own in widgets.items():
        if own[0].is_button and len(own) == 1:
            alike.setdefault(_without_index(key), []).append(key)
    for keys in alike.values():
        if len({widgets[key][0].on_state for key in keys}) == len(keys) > 1:
            yield sorted(keys, key=lambda key: (len(key), key))


def _runs_of_one_number(widgets: Widgets) -> Iterator[list[str]]:
    short = [own[0] for own in widgets.values() if own[0].get("/FT") == "/Tx" and 0 < own[0].get("/MaxLen", 0) < 10]
    for _, level in groupby(short, lambda widget: _reading_order(widget)[:2]):
        runs: list[list[Widget]] = []
        for widget in level:
            if not runs or widget.box.left - runs[-1][-1].box.right > _WIDEST_DASH:
                runs.append([])
            runs[-1].append(widget)
        yield from ([widget.key for widget in run] for run in runs if len(run) > 1)


def _short_names(keys: Sequence[str]) -> dict[str, str]:
    """`form[0].Page1[0].f1_1[0]` is `f1_1`, unless another would be too."""
    spellings = {key: (_without_index(last := key.rpartition(".")[2]), last) for key in keys}
    counts = Counter(each for pair in spellings.values() for each in {*pair})
    return {
        key: next((each for each in pair if counts[each] == 1 and "[" in key), key) for key, pair in spellings.items()
    }


def _is_radio_group(widgets: Sequence[Widget]) -> bool:
    return widgets[0].is_button and len({widget.on_state for widget in widgets}) > 1


def _reading_order(widget: Widget) -> tuple[int, int, float]:
    return widget.page_number, round(widget.box.y / 6), widget.box.left


def _without_index(name: str) -> str:
    return re.sub(r"\[\d+\]$", "", name)


def _said(*labels: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text for label in labels if (text := " ".join(label.split()))))
