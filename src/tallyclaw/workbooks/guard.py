"""The one way in for a new formula. It must be well formed, and read nothing but its own workbook."""

import re

from openpyxl.utils import FORMULAE
from openpyxl.workbook import Workbook

from tallyclaw.errors import UsageError
from tallyclaw.workbooks.formulas import Token, function_name, parsed, rewritten

MAX_LENGTH = 8_192

_REACHES_OUT = re.compile(
    r"WEBSERVICE|DDE|RTD|CALL|REGISTER.*|EXEC|HYPERLINK|IMAGE|IMPORT.*|INDIRECT|CUBE.*|STOCKHISTORY|INFO|CELL|SQL\..*"
)
_NEWER = {
    *("CONCAT", "DAYS", "IFNA", "IFS", "ISOWEEKNUM", "MAXIFS", "MINIFS", "NUMBERVALUE", "SWITCH", "TEXTAFTER"),
    *("TEXTBEFORE", "TEXTJOIN", "XLOOKUP", "XMATCH", "XOR", "MODE.SNGL", "RANK.AVG", "RANK.EQ", "STDEV.P", "STDEV.S"),
    *("VAR.P", "VAR.S", "PERCENTILE.EXC", "PERCENTILE.INC", "QUARTILE.EXC", "QUARTILE.INC", "FORECAST.LINEAR"),
}
"""A file spells these with a prefix, without which Excel shows #NAME?."""
_OLDER = {*FORMULAE, "STDEV", "STDEVA", "DATEDIF", "AGGREGATE"}


def admitted(formula: str, book: Workbook) -> str:
    """As a file spells it."""
    formula = "=" + formula.strip().removeprefix("=")
    if len(formula) > MAX_LENGTH or re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", formula):
        raise UsageError(f"A formula holds at most {MAX_LENGTH:,} characters, and no control character.")
    spelled = rewritten(formula, lambda token: _admitted(token, book))
    parsed(formula)
    return spelled


def _admitted(token: Token, book: Workbook) -> Token:
    name = function_name(token)
    is_a_link = token.text == "|" or re.search(r"[\[\\/]", token.sheet)
    if is_a_link or (token.kind == "function" and (token.prefix or _REACHES_OUT.fullmatch(name))):
        raise UsageError(f"A formula may not reach outside its workbook, as {str(token)[:80]} can.")
    if token.prefix and token.sheet.lower() not in map(str.lower, book.sheetnames):
        raise UsageError(f'The formula names a sheet, "{token.sheet}", that the workbook does not have.')
    if token.kind == "function":
        if name not in _NEWER | _OLDER:
            raise UsageError(f"{name} is not among the functions that can be written. Use Excel's English names.")
        return token._replace(text="_xlfn." * (name in _NEWER) + name)
    if token.kind in ("name", "table") and token.text.partition("[")[0].upper() not in _names(book):
        raise UsageError(f'The formula has "{token.text[:80]}", which is no cell, table or name of the workbook.')
    return token


def _names(book: Workbook) -> set[str]:
    of_sheets = (name for sheet in book.worksheets for name in (*sheet.defined_names, *sheet.tables))
    return {name.upper() for name in ("true", "false", *book.defined_names, *of_sheets)}
