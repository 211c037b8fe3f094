"""The recipe for forms: list a form's fields, fill it, or read filled ones back. Code reads all of the request."""

import re
from pathlib import Path

from tallyclaw.evidence.figures.words import fold
from tallyclaw.guided.turn import Steps, Turn, call
from tallyclaw.models.messages import Reply, ToolReply
from tallyclaw.query.tables import Table

_DOCUMENTS, _WORKBOOKS = (".pdf", ".docx"), (".xlsx", ".xlsm")
_SURELY_A_FORM = re.compile(r"\b(?:forms?|templates?|mail[- ]?merge)\b|表单|模板")
_A_FORM = (
    r"(?:(?:form|template|pdf|letter|application|certificate|contract|invoice|questionnaire|document)s?|docx|"
    r"(?:[a-z]-|[wi] ?)\d{1,4}s?)\b(?! (?:of|columns?|table)\b)"
)
_SOME_WORDS = r"(?:(?!(?:blank|missing|empty|null|gap|column|cell|value|down|with|from|by)s?\b)[\w.'-]+ ){0,4}"
_FILL = re.compile(
    rf"\b(?:(?:pre-?)?fill(?: in| out| up)?|(?:complete|populate)(?= (?:the|this|that|a|my|one) )) "
    rf"(?:(?:the|this|that|a) blank )?{_SOME_WORDS}{_A_FORM}"
    rf"|\b(?:make|create|generate) {_SOME_WORDS}{_A_FORM}(?=.*\btemplate)(?=.*\b(?:each|every|per)\b)"
    r"|\bmail[- ]?merge\b|填(?:写|好|一下)?.{0,12}(?:表单|模板|申请表|pdf|[a-z]-?\d)"
)
_FILL_IT = re.compile(
    r"\bfill(?: in| out)? (?:it|this|that|them|these|one)(?: in| out)?(?:\W*$|:| (?:for|with|from|using)\b)"
)
_LIST = re.compile(rf"\bfields\b.*\b{_A_FORM}|\b{_A_FORM}(?:'s)? (?:\w+ )?fields\b|(?:表单|模板).*字段")
_ASKS = re.compile(r"(?:please |can you |could you )*(?:what|which|list|show|tell|how many)\b|.*(?:哪些|列出)")
_READ = re.compile(
    rf"\b(?:read|collect|extract|gather|turn|put|combine|compile)\b (?:back )?(?:[\w-]+ ){{0,6}}?(?:forms|filled\b|"
    rf"[a-z]-?\d{{1,4}}s\b)(?! of\b)|\bread {_SOME_WORDS}(?:form|them|these|it) back\b|\bread {_SOME_WORDS}form into\b"
    r"|(?:读取|汇总|提取).*表单"
)
_EACH_ROW = re.compile(r"\b(?:each|every|per|all)\b|每")
_INTRODUCTION = re.compile(
    r"^([^:：=\n]*(?:\b(?:form|template|it|in|out|with|values|details|follows|following|info|information|data|this|row|"
    r"pdf|docx|xlsx|[a-z]-?9)|表单|模板))\s*[:：]",
    re.IGNORECASE,
)
_PAIR = re.compile(
    r"(?:^|[,;\n，；]\s*(?:and |- )?|\s(?:and|with|using)\s+)"
    r"([^\W\d_](?:(?! (?:and|with|using) )[\w '’./#()\[\]-]){0,50}?)\s*[:=：](?!//)"
)
_OVERRIDE = re.compile(
    r"\b(?:put|use|map)(?:ing|ting|ping)? (?:the )?(?:column )?(?P<column>[^,;]+?)(?: column)? (?:in|into|for|as|to) "
    r"(?:the )?(?:field )?(?P<field>[^,;]+?)(?: field)?(?=[,;]|\.?$|\. | and (?:put|use|map|leave)\b)"
    r"|\bleav(?:e|ing) (?:the )?(?P<spared>[^,;]+?)(?: field)? (?:empty|blank)\b",
    re.IGNORECASE,
)
_NARROWS = re.compile(r"\b(?:first|last|top|only|two|three|(?<![wi] )(?<!-)\d\d?)(?= )")
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")
_FILLER = frozenset(
    """a again all also an and attached back blank can complete copies copy could csv data detail do each entry every
    everybody everyone excel file fill following for form from give hello here hi i in info information into is it just
    like list mail me merge my need now of ok on once one out pdf people per person please populate prefill record
    result row send sent sheet spreadsheet table template thank that the them then these this those to up uploaded use
    using value want with word would xlsx you zip
    请 帮 我 为 给 把 用 按 根 据 每 一 行 个 人 这 份 张 的 数 表 格 单 模 板 中 里 填 写 好 下""".split()  # noqa: SIM905
)
_HOW = (
    'Say "fill the form for each row", or give the values as in "fill the form with name: …, address: …". '
    'For only some rows, ask for those rows first, and then say "fill the form from that result".'
)


def recipe(turn: Turn) -> Steps | None:
    folded = " ".join(fold(turn.questions[-1]).split())
    files = {*map(_file_of, _tables(turn))}
    documents, workbooks = (
        [each for each in files if each.suffix.lower() in kinds] for kinds in (_DOCUMENTS, _WORKBOOKS)
    )
    # A workbook that is only mentioned may as well be the data.
    to_fill = [each for each in (*documents, *workbooks) if _says(folded, each.stem, r"fill(?: in| out)? (?:the )?")]
    forms = to_fill or [each for each in documents if _says(folded, each.stem)]
    form = {"form": forms[0].name} if len(forms) == 1 else {}
    if _ASKS.match(folded):
        wants_fields = _LIST.search(folded) or (forms and "fields" in folded)
        return _list(form) if wants_fields and (documents or workbooks) else None
    is_about_a_form = documents or any(_SURELY_A_FORM.search(fold(each)) for each in turn.questions)
    if is_about_a_form and (_FILL.search(folded) or _FILL_IT.search(folded)):
        return _fill(turn, form)
    if to_fill and (documents or _EACH_ROW.search(folded) or _values(turn.questions[-1])[1]):
        return _fill(turn, form)
    has_forms = documents or workbooks or any(each.suffix.lower() == ".zip" for each in files)
    return _read() if has_forms and _READ.search(folded) else None


async def _list(form: dict[str, str]) -> Steps:
    yield _passed_on((yield call("form_fields", **form)))


async def _read() -> Steps:
    reply = yield call("form_read")
    yield _passed_on(reply) if reply.failed else Reply(text="Here is what the forms hold, with a row for each.")


async def _fill(turn: Turn, form: dict[str, str]) -> Steps:
    question = turn.questions[-1].strip()
    request, values = _values(question)
    if not values and not _EACH_ROW.search(fold(question)) and _unread(fold(question), turn):
        listing = yield call("form_fields", **form)
        if listing.failed:
            yield _passed_on(listing)
            return
        request, values = _values(_with_colons(question, re.findall(r"^- `([^`(]+)", listing.text.full, re.M)))
    request, columns = _overrides(request, turn)
    table = _table(fold(request), turn, has_values=bool(values))
    # In "each row with city = Paris", that may as well pick the rows.
    unclear = [key for key in values if table is not None and fold(key) in _columns(turn)]
    if unread := unclear + _unread(fold(request), turn):
        words = ", ".join(f"`{word}`" for word in unread)
        yield Reply(text=f"I did not understand {words} here, so I filled nothing. {_HOW}")
        return
    given = {"table": table, "values": values or None, "columns": columns or None}
    reply = yield call("form_fill", **form, **{name: value for name, value in given.items() if value is not None})
    is_open = "may be meant for" in reply.text.full or "is clearly for" in reply.text.full
    yield _passed_on(reply, '\n\nTo settle that, ask again and add "put COLUMN in FIELD".' * (is_open and not values))


def _passed_on(reply: ToolReply, advice: str = "") -> Reply:
    """In backticks, the digits of a name such as fw9-2018.pdf are not taken for figures."""
    names = r'"[^"`]*\d[^"`]*"|[^\s"]*\d[^\s"]*\.(?:pdf|docx|xls[xm])'
    return Reply(text=(re.sub(names, r"`\g<0>`", reply.text.full) if reply.failed else reply.text.full) + advice)


def _table(folded: str, turn: Turn, *, has_values: bool) -> str | None:
    """Empty for whichever suits the form best, and None for one copy from the values alone."""
    if re.search(r"\b(?:result|those)\b", folded) and (results := turn.evidence.results()):
        return results[-1].name
    if has_values and not _EACH_ROW.search(folded):
        return None
    tables = [each for each in turn.evidence.catalog.tables if _file_of(each).suffix.lower() not in _DOCUMENTS]
    named = [each.name for each in tables if _says(folded, each.name, r"(?:from|with|in|of|using) (?:the |my )?")]
    return named[0] if len(named) == 1 else ""


def _with_colons(question: str, labels: list[str]) -> str:
    """`with name Ann and my city is Rome` becomes `with name: Ann and city: Rome`."""
    keys = {key for label in labels for key in (label.strip(), re.split(r"\W", label)[0]) if key}
    either = "|".join(map(re.escape, sorted(keys, key=len, reverse=True)))
    return re.sub(
        rf"(\bwith|\band|[,;.:]) (?:my |the )?({either})(?: is| as)? (?!and\b)", _as_pair, question, flags=re.I
    )


def _as_pair(found: re.Match[str]) -> str:
    return f"{found[1] if found[1].isalpha() else ','} {found[2]}: "


def _values(question: str) -> tuple[str, dict[str, str]]:
    """The request, and the `field: value` pairs that follow it. A value may hold commas, as an address does."""
    question = _INTRODUCTION.sub(r"\1;", question)
    pairs = [pair for pair in _PAIR.finditer(question) if pair.start()]
    ends = [*(pair.start() for pair in pairs[1:]), len(question)][: len(pairs)]
    texts = (question[pair.end() : end].strip(" \t\n,;，；。") for pair, end in zip(pairs, ends, strict=True))
    # A last full stop ends the sentence, unless it ends something like "Inc.".
    texts = (re.sub(r"(?<=\w{4})(?<!Corp)\.$|(?<=\d)\.$", "", text) for text in texts)
    values = {
        pair[1].strip(): re.sub(r'^["“](.*)["”]\.?$', r"\1", text) for pair, text in zip(pairs, texts, strict=True)
    }
    return question[: pairs[0].start()] if pairs else question, values


def _overrides(request: str, turn: Turn) -> tuple[str, dict[str, str]]:
    """Without its "put COLUMN in FIELD" and "leave FIELD empty", which become a column for each field."""
    known, columns = _columns(turn), {}

    def taken(found: re.Match[str]) -> str:
        column = "" if found["spared"] else known.get(fold(found["column"]).strip("\"' "))
        if column is None:
            return found[0]
        columns[(found["spared"] or found["field"]).strip("\"'` ")] = column
        return " "

    return _OVERRIDE.sub(taken, request), columns


def _unread(folded: str, turn: Turn) -> list[str]:
    """Words that may narrow the rows or give a value. To pass over them would fill the wrong forms."""
    names = [*_columns(turn), *(fold(name) for table in _tables(turn) for name in (table.name, _file_of(table).name))]
    known = _FILLER | {word.removesuffix("s") for name in names for word in _WORD.findall(name)}
    rest = _FILL.sub(lambda found: " ".join(["", *_NARROWS.findall(found[0]), ""]), folded)
    words = _WORD.findall(re.sub(r"\b(?:each|every|per) \w+|\ball (?:the |my )?\w+s\b", " ", rest))
    return [*dict.fromkeys(word for word in words if known.isdisjoint({word, word.removesuffix("s")}))]


def _columns(turn: Turn) -> dict[str, str]:
    return {fold(column.name): column.name for table in turn.evidence.catalog.tables for column in table.columns}


def _tables(turn: Turn) -> list[Table]:
    return [*turn.evidence.catalog.by_name.values()]


def _file_of(table: Table) -> Path:
    return Path(table.origin)


def _says(folded: str, name: str, after: str = "") -> bool:
    words = r"\W*".join(re.findall(r"[^\W_]+", fold(name)))
    return bool(words and re.search(rf"(?<![a-z0-9]){after}{words}(?![a-z0-9])", folded))
