"""A sentence, read as the edits of a workbook. Code reads it, since a small model would guess."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tallyclaw.guided.chores.workbook_requests import bare, without_chart

Edit = dict[str, Any]

_ADD = (
    r"(?:add|insert|create|append|make)(?!.{0,12} column (?:chart|graph|plot))"
    r"(?: me)?(?: an?| another| one)?(?: new| calculated| extra| empty| blank)*"
)
_DELETE, _SET = r"(?:delete|remove|drop)(?: the)?", r"(?:set|change|update|make)"
_SHEET, _CALLED = r"(?:sheet|tab|worksheet)", r"(?: (?:called|named|titled))"
_CELL = r"(?:(?:the )?(?:value (?:of|in) )?cell )?(?P<cell>(?:(?:'[^']+'|\w+)!)?[a-z]{1,2}[1-9]\d{0,6})"
_IS = r"(?: ?[=:] ?|,? (?:(?:computed |calculated )?as|with|(?:that|which)(?: is| equals| shows)?|equals?(?: to)?) )"
_QUOTED = r""""[^"]*"|“[^”]*”|(?<!\w)'[^']*'(?![\w!])"""
_NEXT = re.compile(
    rf"{_QUOTED}|(;|\n|(?<=\S)[.。] |,?\s+(?:and then|then|and)\s+(?=VERB)|,\s+(?=VERB))".replace(
        "VERB",
        r"(?:also )?(?:add|insert|create|delete|remove|drop|rename|set|change|clear|put|keep|send|save|make|sort)\b",
    ),
    re.IGNORECASE,
)
_GOES_WITHOUT_SAYING = re.compile(
    r"(?:keep|preserve|(?:don't|do not) (?:break|change|lose|touch))\b.*\b(?:format|formula|style|rest|everything).*"
    r"|(?:send|give) (?:it|me|the).*\bback|(?:here is|here's|this is|i attached) [^,]*|hello|thanks|thank you"
    r"|save (?:it|a copy)(?: as a (?:copy|new file))?|",
    re.IGNORECASE,
)
_IN_THE_FILE = re.compile(
    r",? ?\b(?:to|in|into|on|of|from) (?:(?:my|the|this|that|our) (?:excel )?(?:workbook|spreadsheet|file|excel)\b"
    r"|[^\s\"]+\.xls[xm]\b|(?:my|the|this) (?:sheet|table)$),?",
    re.IGNORECASE,
)
_IN_WORDS = (
    (r"^(?:the |a )?formula (?:for |= ?)?|,? (?:as|using|with) (?:a )?(?:real |live )?formulas?$| for each row$", ""),
    (r"^multipl(?:y|ies|ying) (.+) (?:by|and|with) |^(?:the )?product of (.+) and ", r"\1\2 * "),
    (r"^divid(?:es?|ing) (.+) by |^(?:the )?ratio of (.+) to ", r"\1\2 / "),
    (r"^(?:adds?|(?:the )?sum of) (.+) (?:and|to) ", r"\1 + "),
    (r"^(?:the )?difference (?:between|of) (.+) and ", r"\1 - "),
    (r"^subtracts? (.+) from (.+)", r"\2 - \1"),
    (r" (?:times|multiplied by|x) | ?[×乘]以? ?|(?<=%) of ", " * "),
    (r" (?:divided by|over) | ?(?:÷|除以) ?", " / "),
    (r" plus ", " + "),
    (r" (?:minus|less) ", " - "),
)
_FUNCTIONS = {"total": "sum", "mean": "average", "avg": "average", "lowest": "min", "highest": "max"}
_MEASURE = re.compile(r"(?:(total|sum|average|mean|avg|min|max|lowest|highest)(?:imum)?(?: of)?(?: the)? )?(.+)", re.I)


@dataclass(frozen=True)
class Names:
    columns: Sequence[str]
    sheets: Sequence[str]

    def has_column(self, name: str) -> bool:
        return any(re.fullmatch(_loosely(each), name, re.IGNORECASE) for each in self.columns)

    def column(self, words: str) -> str:
        name = _unquoted(re.sub(r"(?i)^(?:the )?(?:columns? )?| columns?$", "", words.strip()))
        forms = (words.strip(), name, name.removesuffix("s"), f"{name}s")
        return next(filter(self.has_column, forms), name)


def read_edits(request: str, names: Names) -> tuple[list[Edit], list[str]]:
    """Also gives the clauses that are no edit."""
    edits, unread = list[Edit](), []
    marked = _NEXT.sub(lambda found: "\0" if found[1] else found[0], request)
    for clause in marked.split("\0"):
        text, sheet = _without_sheet(bare(_IN_THE_FILE.sub("", bare(clause))), names)
        matches = ((read, re.fullmatch(pattern, text, re.IGNORECASE)) for pattern, read in _READERS)
        if found := next(filter(None, (read(match, names) for read, match in matches if match)), None):
            edits += [sheet | edit if edit["do"] != "add_sheet" else edit for edit in found]
        elif not _GOES_WITHOUT_SAYING.fullmatch(text):
            unread.append(clause.strip())
    return edits, unread


def _without_sheet(clause: str, names: Names) -> tuple[str, Edit]:
    known = "|".join([*map(re.escape, names.sheets), _QUOTED, r"(?!(?:the|a|new|summary|called|named)\b)\w+"])
    pattern = rf",? ?\b(?:on|in|to|of|from) (?:the )?(?:{_SHEET} ({known})|({known}) {_SHEET})(?!\w),?"
    if not (found := re.search(pattern, clause, re.IGNORECASE)) or re.match(rf"(?i)rename (the )?{_SHEET}", clause):
        return clause, {}
    return clause.replace(found[0], "").strip(), {"sheet": _unquoted(found[1] or found[2])}


def _loosely(name: str) -> str:
    return r"[\s_]+".join(map(re.escape, re.split(r"[\s_]+", name)))


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(f"{_QUOTED}|`[^`]*`", text := text.strip()) else text


def _value(words: str) -> Any:
    """In quotes it is text, and so is a number with a leading zero."""
    if found := re.fullmatch(r"(-?)[$€£¥]?((?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,14})(\.\d+)?) ?(%?)", words):
        digits = found[1] + found[2].replace(",", "")
        return float(digits + "e-2" * bool(found[4])) if found[3] or found[4] else int(digits)
    return {"true": True, "false": False}.get(words.lower(), _unquoted(words))


def _formula(words: str, names: Names) -> str:
    """Columns go in brackets. So does any other word, and the tool then says which columns there are."""
    known = [
        rf"(?<!\w){_loosely(each)}(?![\w(])"
        for each in sorted(names.columns, key=len, reverse=True)
        if not each.isdigit()
    ]
    kept: list[str] = []

    def keep(found: re.Match[str]) -> str:
        name = _unquoted(found[0])
        kept.append(f"[{name}]" if names.has_column(name) else found[0])
        return f"\0{len(kept) - 1}\0"

    text = re.sub("|".join([_QUOTED, r"\[[^\]]*\]", *known]), keep, words.lstrip("= "), flags=re.IGNORECASE)
    for pattern, replacement in _IN_WORDS:
        text = re.sub(pattern, replacement, text, flags=re.IGNORECASE)
    text = re.sub(r"(?i)\b(?:the|columns?)\b ?", "", text)
    is_no_name = r"(?!\$?[A-Za-z]{1,3}\$?\d+\b|(?i:true|false)\b)"
    text = re.sub(rf"(?<![\w$.]){is_no_name}([^\W\d]\w*(?: \w+)*)(?![\w(!.$])", r"[\1]", text)
    return re.sub("\0(\\d+)\0", lambda found: kept[int(found[1])], text).strip()


def _set_cell(found: re.Match[str], _: Names) -> list[Edit]:
    edit, words = {"do": "set_cell", "cell": found["cell"]}, found.groupdict().get("value") or ""
    if formula := re.fullmatch(r"(?i)(?:(?:the )?formula =?|=)(.+)", words):
        return [edit | {"formula": f"={formula[1]}"}]
    return [edit | {"value": _value(words)} if words else edit]


def _add_column(found: re.Match[str], names: Names) -> list[Edit]:
    name, what = found["name"] or found["what"], found["what"]
    if not what and not re.fullmatch(_QUOTED, name):
        # "A column for price times quantity" is named after its formula.
        what = name if re.search(r"\] [-+*/] ", _formula(name, names)) else ""
        if not what and len(name.split()) > 4:
            return []
    edit: Edit = {"do": "add_column", "name": _unquoted(name)}
    if found["side"]:
        edit[found["side"].lower()] = names.column(found["beside"])
    words = re.sub(r"(?i)^(?:the )?(?:value|text) | (?:in|for|on) (?:every|each|all) rows?$", "", what or "")
    if words and not names.has_column(_unquoted(words)) and _value(words) != words:
        return [edit | {"values": [_value(words)]}]
    return [edit | {"formula": _formula(words, names)} if words else edit]


def _add_summary(found: re.Match[str], names: Names) -> list[Edit]:
    by, chart = without_chart(found["by"])
    measures = []
    for words in re.split(r",? and |, ", re.sub(r"(?i)^the ", "", found["what"] or "count")):
        word, column = next(_MEASURE.finditer(words)).groups() if not names.has_column(words) else (None, words)
        if re.match(r"(?i)(?:the |a )?(?:row )?(?:count|number of|rows$)", words) and not names.has_column(words):
            measures.append({"function": "count"})
        else:
            function = (word or "sum").lower()
            measures.append({"function": _FUNCTIONS.get(function, function), "column": names.column(column)})
    extras = {"chart": chart, "name": _unquoted(found["name"] or "")}
    edit = {"do": "add_summary", "measures": measures} | {key: each for key, each in extras.items() if each}
    return [edit | {"by": names.column(each)} for each in re.split(r",? and (?:by|per) ", by)]


def _delete_columns(found: re.Match[str], names: Names) -> list[Edit]:
    whole = names.column(found["names"])
    wanted = [whole] if names.has_column(whole) else [*map(names.column, re.split(r",? and |, ", whole))]
    is_named = "column" in found[0].lower() and not re.search(
        r"(?i)\b(?:empty|blank|duplicat\w+|from|in|with)\b", whole
    )
    # From the right, so that a letter still means the column that it did.
    wanted.sort(key=lambda name: (len(name), name), reverse=True)
    return [
        {"do": "delete_column", "column": name} for name in wanted if is_named or all(map(names.has_column, wanted))
    ]


def _rename(found: re.Match[str], names: Names) -> list[Edit]:
    old, new = found["old"], _unquoted(found["new"])
    sheet = _unquoted(re.sub(rf"(?i)^(?:the )?(?:{_SHEET}\b ?)?| {_SHEET}$", "", old))
    if not names.has_column(names.column(old)) and (
        re.search(rf"(?i)\b{_SHEET}\b", old) or sheet.lower() in map(str.lower, names.sheets)
    ):
        return [{"do": "rename_sheet", "sheet": sheet, "name": new}]
    return [{"do": "rename_column", "column": names.column(old), "name": new}]


def _of_a_sheet(action: str, argument: str) -> Callable[[re.Match[str], Names], list[Edit]]:
    return lambda found, _: [{"do": action, argument: _unquoted(found["name"])}]


_PLACE = r"(?:,? (?:right |just )?(?P<side>after|before) (?P<beside>.+?))?"
_NAMED_LAST = r"(?:,?(?: and)? (?:call it|name it|called|named) (?P<name>.+))?"
_WHAT = rf"(?:{_IS}(?P<what>.+?))?"
_READERS: Sequence[tuple[str, Callable[[re.Match[str], Names], list[Edit]]]] = (
    (rf"{_SET} {_CELL}(?: to(?: be)? | ?= ?(?!=))(?P<value>.+)", _set_cell),
    (rf"(?:put|write|enter|type) (?P<value>.+) in(?:to)? {_CELL}", _set_cell),
    (rf"(?:clear|empty) {_CELL}", _set_cell),
    (r"(?:把|将)?(?P<cell>[a-z]{1,2}\d+) ?(?:设为|设置为|改为|改成) ?(?P<value>.+)", _set_cell),
    (
        rf"{_ADD} column(?= \w){_IS}(?P<what>[^=]+?){_PLACE}{_NAMED_LAST}",
        _add_column,
    ),
    (
        rf"{_ADD} column(?:{_CALLED}| for)? (?P<name>[^=:]+?) \((?P<what>.+(?:[*/+×]| (?:-|x|times) ).+)\){_PLACE}",
        _add_column,
    ),
    (rf"{_ADD} column(?:{_CALLED}| for)? (?P<name>.+?){_PLACE}{_IS}(?P<what>.+)(?(side)|(?!))", _add_column),
    (rf"{_ADD} column(?:{_CALLED}| for|,|:)? (?!with |that |which )(?P<name>.+?){_WHAT}{_PLACE}", _add_column),
    (rf"{_ADD} (?!an? column|up |the |all )(?P<name>[^=:]+?) column{_WHAT}{_PLACE}", _add_column),
    (rf"(?:add|insert) (?P<name>[^=]+?) ?= ?(?P<what>.+?){_PLACE}", _add_column),
    (rf"(?:添加|增加|新增|加)一?列[ ::]*(?P<name>.+?) ?(?:=|等于) ?(?P<what>.+?){_PLACE}", _add_column),
    (
        rf"(?:{_ADD} (?:(?:summary|pivot) )?{_SHEET}|(?:add|insert) an? (?:summary|pivot)(?: table)?)"
        rf"(?:{_CALLED} (?P<name>.+?)|(?: summary))?"
        rf"(?: (?:of|with|showing|for|that (?:shows|sums(?: up)?)|summari[sz]ing)(?: a summary of)?)?"
        rf"(?: (?P<what>.+?))?? (?:by|per|for each) (?P<by>.+)",
        _add_summary,
    ),
    (rf"{_ADD} {_SHEET}{_CALLED}? (?!(?:with|of|for|that) )(?P<name>.+)", _of_a_sheet("add_sheet", "name")),
    (rf"{_DELETE} {_SHEET}{_CALLED}? (?P<name>.+)", _of_a_sheet("delete_sheet", "sheet")),
    (rf"{_DELETE} (?P<name>.+) {_SHEET}", _of_a_sheet("delete_sheet", "sheet")),
    (rf"{_DELETE} (?P<names>.+)", _delete_columns),
    (r"rename (?P<old>.+?) (?:to|as) (?P<new>.+)", _rename),
)
