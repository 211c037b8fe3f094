"""A passage with the figures of newer results in it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from tallyclaw.evidence.figures.figure import Figure, Status
from tallyclaw.evidence.passages import Label, Passage, as_label, spelled, spelled_by_code
from tallyclaw.evidence.results import Result
from tallyclaw.replay.readings import ROWS_LOOKED_AT, Reading

GONE = "–"


def refilled(
    passage: Passage, before: Sequence[Reading | None], after: Sequence[Reading | None], results: Mapping[str, Result]
) -> Passage:
    """`results` are the new ones, by the ids of the old."""
    changes: list[tuple[Figure | Label, str, str]] = [(each, _label(each, results), "") for each in passage.labels]
    changes += (_figure(passage, *each) for each in zip(passage.figures, before, after, strict=True))
    text, done, moved, figures, labels = "", 0, {}, list[Figure](), list[Label]()
    for span, words, fault in sorted(changes, key=lambda change: change[0].start):
        text += passage.text[done : span.start]
        moved[span.start] = start = len(text)
        text, done = text + words, span.end
        new_id = new.id if (new := results.get(span.result_id or "")) else span.result_id
        if isinstance(span, Label):
            labels.append(replace(span, start=start, end=len(text), result_id=new_id or ""))
        else:
            figure = replace(span, text=words, start=start, end=len(text), mark_at=len(text) + span.mark_at - span.end)
            lost = replace(figure, status=Status.UNVERIFIED, reason=fault, binding=None, result_id=None)
            figures.append(lost if fault else replace(figure, result_id=new_id))
    filled = Passage(
        text=text + passage.text[done:],
        figures=tuple(_with_operands(each, moved) for each in figures),
        labels=(*labels,),
        result_ids=tuple(results[each].id for each in passage.result_ids if each in results),
        by_model=passage.by_model,
        doubts=passage.doubts,
    )
    return filled if passage.by_model else _without_what_is_gone(filled)


def _without_what_is_gone(passage: Passage) -> Passage:
    """What code said of outliers has nothing to say of data with none, so such a paragraph is left out."""
    kept, start = [], 0
    for text in passage.text.split("\n\n"):
        own = range(start, start + len(text))
        figures = [each for each in passage.figures if each.start in own]
        paragraph = Passage(
            text=text, figures=(*figures,), labels=tuple(each for each in passage.labels if each.start in own)
        )
        kept += [paragraph.moved(-start)] * (not paragraph.unverified)
        start += len(text) + 2
    return Passage.joined(kept, "\n\n").model_copy(update={"result_ids": passage.result_ids})


def _figure(passage: Passage, figure: Figure, before: Reading | None, after: Reading | None) -> tuple[Figure, str, str]:
    """With its new text, and why it is now unverified, if it is."""
    if figure.binding is None or before is None:
        return figure, figure.text, ""
    if after is None or after.is_another_row:
        return figure, GONE, f"{before.label} is no longer in the result"
    if after.value == before.value:
        return figure, figure.text, ""
    style = figure.binding.format
    if not passage.by_model:
        return figure, spelled_by_code(after.value, style), ""
    if re.search(r"\bp\W*(?:values?\W*)?<\s*$", passage.text[: figure.start][-20:], re.IGNORECASE):
        bound = Decimal(re.sub(r"[^\de-]", ".", figure.text))
        return figure, figure.text, f"it is now {after.value:.3g}" * (after.value >= bound)
    if style.shift == style.places == 0 and before.value % 1 == 0 != after.value % 1:
        style = replace(style, places=2)
    if not style.group_mark and abs(before.value.scaleb(style.shift)) < 1000:
        # It was too small to show how the text groups its thousands.
        marks = (each.binding.format.group_mark for each in passage.figures if each.binding)
        style = replace(style, group_mark=next((each for each in marks if each not in ("", style.decimal_mark)), ""))
    is_unsigned = before.value < 0 and after.value < 0 and not figure.text.startswith("-")
    return figure, spelled(abs(after.value) if is_unsigned else after.value, style), ""


def _label(label: Label, results: Mapping[str, Result]) -> str:
    result = results.get(label.result_id)
    names = [column.name for column in result.columns] if result else []
    rows = result.rows(ROWS_LOOKED_AT) if result else []
    if label.column not in names or not -len(rows) <= label.row < len(rows):
        return GONE
    return as_label(rows[label.row][names.index(label.column)], label.column)


def _with_operands(figure: Figure, moved: Mapping[int, int]) -> Figure:
    if not (figure.binding and figure.binding.operands):
        return figure
    return replace(
        figure, binding=replace(figure.binding, operands=tuple(moved.get(at, at) for at in figure.binding.operands))
    )
