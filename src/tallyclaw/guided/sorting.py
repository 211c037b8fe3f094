"""A superlative that only says which way to sort, as in "from the oldest to the youngest"."""

import re

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided import english
from tallyclaw.guided.question import blanked
from tallyclaw.guided.reading import Reading

_EXTREME = english.EXTREME.pattern
_SORTS = re.compile(
    rf"\b(?P<opener>from )?(?:the )?{_EXTREME}(?: \w+)?(?P<rest> to (?:the )?{_EXTREME})|"
    rf"{_EXTREME}(?: [\w§]+){{0,3}}(?P<first> first)\W*$|"
    rf"(?P<starting>(?:starting|beginning) (?:with|from) )the {_EXTREME}"
)


def add_sorting(reading: Reading) -> None:
    if found := _SORTS.search(reading.cue_text):
        spent = [Span(*found.span(name)) for name, words in found.groupdict().items() if words]
        reading.cue_text = blanked(reading.cue_text, spent, "§")
        reading.tied += [each for each in reading.mentions if any(span.holds(each) for span in spent)]
        reading.numbers.wants_all = not reading.numbers.limit
