"""One clause of a request, as cleaning steps. A phrase must match all of it, so that no condition is passed over."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tallyclaw.guided.chores.cleaning_columns import Columns, NoColumn, bare, items

Steps = list[dict[str, Any]]
Reader = Callable[[re.Match[str], Columns], Steps]

_PARTS = {
    "DROP": r"(?:remove|drop|delete|get rid of|eliminate|take out|strip|discard)",
    "FIX": r"(?:fix|correct|clean(?: up)?|tidy(?: up)?|standardi[sz]e|normali[sz]e|unify|harmoni[sz]e|merge|repair)",
    "ALL": r"(?:(?:all|any|every|the|those|these|its|of) )*",
    "BLANK": r"(?:blanks?|empty|empties|missing|nulls?|gaps)(?: (?:values?|cells?|entries|fields?|ones))?",
    "TYPOS": r"(?:(?:inconsistent |different )?(?:mis)?spellings?(?: mistakes| errors)?"
    r"|typos|inconsistencies|capitali[sz]ation)",
    "ROWS": r"(?:rows?|records?|lines?|entries)",
    "IN": r"(?: (?:in|of|from|for|on) (?P<where>.+?))?",
    "TO": r"(?:to|into|as|in)",
    "AT": r"(?: (?:at|on|by|with|using|separated by) (?P<%s>.+?))?",
}
_SEPARATORS = {
    "comma": ",", "space": " ", "dash": "-", "hyphen": "-", "slash": "/", "semicolon": ";", "colon": ":",
    "underscore": "_", "pipe": "|", "bar": "|", "dot": ".", "nothing": "",
}  # fmt: skip
_FILLERS = {
    "mean": "mean|average",
    "median": "median",
    "commonest": "mode|commonest|most (?:common|frequent)",
    "previous": "(?:(?:value|one|row|cell) )?(?:previous|above|before|last)(?: row| one)?",
}
_SEGMENTS = re.compile(r"\b(?:high|low|top|bottom|returning|groups?|segments?|buckets?|bins?|tiers?|bands?)\b", re.I)
"""Rows are to be put in groups, which is a question and no split."""
_PHRASES: list[tuple[re.Pattern[str], Reader]] = []


def steps_in(clause: str, columns: Columns) -> Steps | None:
    for pattern, reader in _PHRASES:
        with suppress(NoColumn):
            if (found := pattern.fullmatch(clause)) and (steps := reader(found, columns)):
                return steps
    return None


def _phrase(*patterns: str) -> Callable[[Reader], Reader]:
    def register(reader: Reader) -> Reader:
        for pattern in patterns:
            whole = re.sub(r"<AT (\w+)>", lambda part: _PARTS["AT"] % part[1], pattern)
            whole = re.sub(r"(?<!P)<([A-Z]+)>", lambda part: _PARTS[part[1]], whole)
            _PHRASES.append((re.compile(whole, re.IGNORECASE), reader))
        return reader

    return register


def _where(found: re.Match[str], columns: Columns) -> list[str]:
    """Empty if it is about the whole table."""
    groups = found.groupdict()
    return [name for key in ("column", "where") if groups.get(key) for name in columns.several(groups[key])]


def _fixes(what: str, names: list[str]) -> Steps:
    return [{"step": "fix", "what": what, "column": name} for name in names] or [{"step": "fix", "what": what}]


def _separator(found: re.Match[str]) -> str | None:
    if not (said := found.groupdict().get("before") or found.groupdict().get("after")):
        return None
    word = re.sub(r"^(?:the|an?|each) |s?(?: (?:in )?between(?: them)?)?$", "", said.lower())
    if word not in _SEPARATORS and said == bare(said) and len(said) > 1:
        raise NoColumn(said)
    return _SEPARATORS.get(word, said[1:-1] if len(said) > 2 else said)


@_phrase(
    r"(?:<DROP>|<FIX>) <ALL>(?:exact )?(?:duplicates?|duplicated|dupes|repeated|repeats)(?: <ROWS>| (?P<noun>\w+))?"
    r"(?: (?:in|from|by|on|based on|with the same) (?P<where>.+?))?(?:,? keeping the (?P<keep>first|last)(?: one)?)?",
    r"de-?dup(?:e|licate)?(?: (?:it|this|them|(?:the|this|my) \w+))?(?: (?:by|on) (?P<where>.+))?",
    r"(?:请|帮我)*(?:去重|(?:删除|去掉|去除)重复[的行项值数据]*)",
)
def _duplicates(found: re.Match[str], columns: Columns) -> Steps:
    groups = found.groupdict()
    key = _where(found, columns) or [*filter(None, [columns.exactly(groups.get("noun") or "")])]
    return [{"step": "duplicates", "columns": key, "keep": (groups.get("keep") or "first").lower()}]


@_phrase(
    r"(?:<FIX>|<DROP>) <ALL>(?:(?P<column>.+?) )??<TYPOS><IN>",
    r"<FIX> <ALL>(?:misspell?(?:ed|t)|inconsistent) (?P<column>.+)",
    r"make <ALL>(?!the |dates? |units? )(?:(?P<column>.+?) )??(?:<TYPOS> )?consistent",
)
def _spellings(found: re.Match[str], columns: Columns) -> Steps:
    return _fixes("spellings", _where(found, columns))


@_phrase(
    r"(?:<DROP>|<FIX>|trim) <ALL>(?:(?:extra|stray|leading|trailing|double|and) )*(?:white ?spaces?|spaces|spacing)<IN>"
)
def _spaces(found: re.Match[str], columns: Columns) -> Steps:
    return _fixes("spaces", _where(found, columns))


@_phrase(
    r"<FIX> <ALL>(?:mixed )?(?P<what>date|number|unit|type|data type)(?:s| formats?)<IN>",
    r"make <ALL>(?P<what>date|number|unit)(?:s| formats?)<IN> (?:consistent|the same)",
)
def _kinds(found: re.Match[str], columns: Columns) -> Steps:
    kinds = ["numbers", "dates"] if "type" in found["what"].lower() else [f"{found['what'].lower()}s"]
    return [step for kind in kinds for step in _fixes(kind, _where(found, columns))]


@_phrase(r"(?P<verb><DROP>|flag|mark) <ALL>(?:<ROWS> with )?(?:(?P<column>.+?) )??outliers<IN>")
def _outliers(found: re.Match[str], columns: Columns) -> Steps:
    flags, names = found["verb"].lower() in ("flag", "mark"), _where(found, columns)
    if flags and not names:
        return _fixes("outliers", [])
    action = "flag" if flags else "drop"
    return [{"step": "outliers", "column": name, "action": action} for name in names or columns.only_measure()]


@_phrase(
    r"(?:fill(?: in)?|replace|set|impute) <ALL><BLANK>(?: (?P<column>.+?))??<IN>"
    r" (?:with|to|as|by|using) (?P<value>.+?)",
    r"(?:fill(?: in)?|replace|set) <ALL><BLANK> (?:with|to|as|by) (?P<value>.+?) (?:in|for) (?P<where>.+)",
    r"(?:fill(?: in)?|replace) <ALL>(?P<column>.+?) <BLANK> (?:with|by) (?P<value>.+)",
    r"fill (?P<value>down)(?: (?P<column>.+))?",
    r"(?P<value>forward)[- ]fill(?: (?P<column>.+))?",
)
def _fill(found: re.Match[str], columns: Columns) -> Steps:
    said, names = found["value"], _where(found, columns)
    plain = re.sub(r"^(?:the|its|an?) (?:column(?:'s)? )?| value$", "", said.lower())
    using = "previous" if plain in ("down", "forward") else None
    using = using or next((name for name, words in _FILLERS.items() if re.fullmatch(words, plain)), None)
    value = "0" if re.fullmatch("zero(?:e?s)?|0s", plain) else bare(said)
    if not using and said == value and re.search(r" (?:where|if|when|in|for|of|by|per|except|unless|from) ", said):
        return []
    is_number = using in ("mean", "median") or (not using and re.fullmatch(r"-?[\d.]+", value))
    names = names or columns.with_blanks(numeric=None if using and not is_number else bool(is_number))
    return [{"step": "fill", "column": name} | ({"using": using} if using else {"value": value}) for name in names]


@_phrase(
    r"<DROP> <ALL>(?P<whole>(?:completely )?(?:blank|empty) <ROWS>)",
    r"<DROP> <ALL><ROWS> (?:with|that have|having) (?:an? |any )?(?:<BLANK>|no)(?: (?:in |for )?(?P<where>.+))?",
    r"<DROP> <ALL><ROWS> (?:without|missing) (?:an? )?(?P<where>.+)",
    r"<DROP> <ALL><ROWS> (?:where|whose|if) (?P<where>.+?) (?:is|are) <BLANK>",
)
def _drop_blanks(found: re.Match[str], columns: Columns) -> Steps:
    when = "all" if "whole" in found.groupdict() else "any"
    return [{"step": "drop_blanks", "columns": _where(found, columns), "when": when}]


@_phrase(
    r"<DROP> <ALL>(?:blank|empty) columns?", r"<DROP> (?:the )?columns? (?P<where>.+)", r"<DROP> (?P<where>.+) columns?"
)
def _drop_columns(found: re.Match[str], columns: Columns) -> Steps:
    names = _where(found, columns) if found.groupdict() else [*columns.table.empty]
    return [{"step": "drop_columns", "columns": names}] * bool(names)


@_phrase(r"(?:split|separate|break)(?: up)? (?P<column>.+?)<AT before> into (?P<names>.+?)<AT after>")
def _split(found: re.Match[str], columns: Columns) -> Steps:
    column = columns.one(found["column"])
    names = [*map(bare, items(re.sub(r"^(?:\w+ )?columns(?: called| named|:|,)? | columns$", "", found["names"])))]
    if len(names) == 1 and re.fullmatch(r"(two|2)( columns| parts)?", names[0]):
        names = [f"{column}_1", f"{column}_2"]
    if len(names) < 2 or columns.is_numeric(column) or _SEGMENTS.search(found["names"]):
        return []
    if names[0].lower() in ("first", "last") and (noun := re.search(r" (name)s?$", names[-1], re.IGNORECASE)):
        names = [f"{name.split()[0]} {noun[1]}" for name in names]
    separator = _separator(found) or columns.separator_of(column)
    # "Lovelace, Ada"
    if separator == "," and len(names) == 2 and names[0].lower().startswith("first"):
        names.reverse()
    return [{"step": "split", "column": column, "into": names, "separator": separator}]


@_phrase(r"(?:split|separate) (?:the )?(?:first and last |full )?(?P<column>names?)(?: column)?")
def _split_names(found: re.Match[str], columns: Columns) -> Steps:
    return steps_in(f'split "{columns.one(found["column"])}" into first and last name', columns) or []


@_phrase(r"(?:join|combine|merge|concatenate) (?P<where>.+?)<AT before>(?: (?:into|as) (?P<name>.+?))?<AT after>")
def _join(found: re.Match[str], columns: Columns) -> Steps:
    names = _where(found, columns)
    # To combine amounts is to add them.
    if len(names) < 2 or (all(map(columns.is_numeric, names)) and _separator(found) is None):
        return []
    name = re.sub(
        r"^(?:one|a single|a new|an?)\b ?(?:column\b ?)?(?:called |named )?| column$", "", found["name"] or ""
    )
    separator = {None: " ", ",": ", "}.get(said := _separator(found), said)
    return [{"step": "join", "columns": names, "into": bare(name) or "_".join(names), "separator": separator}]


@_phrase(r"rename (?P<column>.+?) (?:to|as) (?P<name>.+)")
def _rename(found: re.Match[str], columns: Columns) -> Steps:
    return [{"step": "rename", "column": columns.one(found["column"]), "to": bare(found["name"])}]


@_phrase(
    r"(?:make|put|convert|change|turn) (?P<where>.+?) (?:<TO> )?(?:all )?(?P<case>upper|lower|title|proper) ?case",
    r"(?P<case>upper|lower|title)[- ]?case (?P<where>.+)",
    r"(?P<case>capitali[sz]e) (?P<where>.+)",
)
def _case(found: re.Match[str], columns: Columns) -> Steps:
    to = found["case"].lower() if found["case"].lower() in ("upper", "lower") else "title"
    return [{"step": "case", "column": name, "to": to} for name in _where(found, columns)]


@_phrase(r"(?:read |treat )?(?:the |all )?dates<IN> (?:are|as) (?P<first>day|month)[- ]first")
def _date_order(found: re.Match[str], columns: Columns) -> Steps:
    order = "dmy" if found["first"].lower() == "day" else "mdy"
    names = _where(found, columns) or [doubt.column for doubt in columns.table.doubts if doubt.option == "dates"]
    return [{"step": "convert", "column": name, "to": "date", "dates": order} for name in names]


@_phrase(
    r"(?:convert|change|turn|make|read|put|standardi[sz]e) (?P<where>.+?) (?:<TO> )?(?:an? )?"
    r"(?:(?P<type>number|numeric|date|text)s?|(?P<unit>[mk]?g|(?:kilo)?gram|kilo|lb|pound|oz|ounce|[mck]?m|"
    r"(?:kilo|centi|milli)?met(?:er|re)|mile|inche?|feet|m?l|lit(?:er|re)|hour|minute|second)s?)"
)
def _convert(found: re.Match[str], columns: Columns) -> Steps:
    step, to = ("convert", found["type"]) if found["type"] else ("units", found["unit"])
    to = to.lower().replace("numeric", "number").replace("inche", "inch")
    return [{"step": step, "column": name, "to": to} for name in _where(found, columns)]


@_phrase(
    r"(?:replace|change) (?!(?:in|of|the|it|this|that|over|from) )"
    r"(?P<old>.+?) (?:with|to|by) (?P<new>.+?)(?: in (?P<where>.+))?"
)
def _replace(found: re.Match[str], columns: Columns) -> Steps:
    new, held = bare(found["new"]), columns.holding(bare(found["old"]), _where(found, columns))
    if re.fullmatch(r"(?:an? )?(?:blanks?|nothing|empty)", found["new"], re.IGNORECASE):
        return [{"step": "blank", "column": name, "values": cells} for name, cells in held.items()]
    if re.search(r" (?:where|if|when|except|unless) ", found["new"]):
        return []
    return [{"step": "replace", "column": name, "values": dict.fromkeys(cells, new)} for name, cells in held.items()]


_TABLE = r"(?: (?:it|this|(?:the|this|my) \w+))?"
_RESHAPE = rf"(?:reshape|convert|turn|make|change|pivot){_TABLE}(?: back)?"


@_phrase(
    rf"(?:unpivot{_TABLE}|melt{_TABLE}|{_RESHAPE}(?: from wide)?(?: <TO>)? long(?: format| form)?)"
    r"(?:,? keeping (?P<where>.+))?",
    r"(?:unpivot|melt) (?:the )?(?P<names>month|year|quarter|week|day|date)s?(?: columns)?",
    r"turn (?:the )?(?:(?P<names>month|year|quarter|week|day|date)s?(?: columns)?|columns) into rows",
    r"(?:unpivot|melt) (?P<moved>.+)",
)
def _long(found: re.Match[str], columns: Columns) -> Steps:
    groups = found.groupdict()
    moved = columns.several(groups["moved"]) if "moved" in groups else columns.last_numbers()
    keep = _where(found, columns) or [name for name in columns.names if name not in moved]
    names = (groups.get("names") or ("variable" if columns.exactly("name") else "name")).lower()
    return [{"step": "long", "keep": keep, "names": names, "values": "value"}] * (len(keep) < len(columns.names))


@_phrase(
    rf"{_RESHAPE}(?: from long)?(?: <TO>)? wide(?: format| form)?"
    r"(?:,? (?:by|on|with a column for each|with one column per|with) (?P<names>.+?)(?: as (?:the )?columns)?)?"
    r"(?:,? (?:and|with|using) (?P<values>.+?) as (?:the )?values)?"
)
def _wide(found: re.Match[str], columns: Columns) -> Steps:
    values = columns.one(found["values"]) if found["values"] else columns.names[-1]
    others = [name for name in columns.names if name != values]
    names = [columns.one(found["names"])] if found["names"] else others[-1:]
    return [{"step": "wide", "names": name, "values": values} for name in names]


@_phrase(
    r"(?:clean(?:se)?|tidy|scrub)(?: up)?(?: (?P<where>.+?))??(?: up)?",
    r"(?:请|帮我)*(?:清理|清洗|整理)(?:一下)?(?:这[个份张])?(?:文件|表格?|数据)?",
)
def _safe(found: re.Match[str], columns: Columns) -> Steps:
    return _fixes("safe", _where(found, columns))


@_phrase(r"<FIX> (?!(?:it|this|that|them)$)(?P<where>.+)")
def _column(found: re.Match[str], columns: Columns) -> Steps:
    """ "Fix the cities" asks for more than the safe steps."""
    names = _where(found, columns)
    return _fixes("spellings", names) + _fixes("safe", names) if names else _fixes("safe", [])
