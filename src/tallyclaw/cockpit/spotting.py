"""Tells a secret that nobody declared, by its name or its shape. No pattern backtracks, so the time is linear."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

Span = tuple[int, int]
Holds = Literal["secret", "counts", "maybe", "nothing"]
"""What a name holds. Under `counts` only numbers are harmless, and under `maybe` all but what looks random."""

NAMING = ("name", "key", "header", "path")
"""As in {"name": "API_KEY", "value": "..."}."""
_LONGEST_NAME = 200
_SECRET = re.compile(
    r"secret(?!ar)|passw(?:or)?d|passphrase|passcode|credential|authori[sz]ation|cookie|bearer|connectionstring"
    r"|(?:api|access|private|signing|encryption|master|licen[cs]e|auth|account|subscription|client|ssh)key"
    r"|pwd$|jwt$|(?<!by)(?<!com)(?<!sur)(?<!over)(?<!under)pass$|密码|密钥|口令|令牌$"
)
_COUNTS = re.compile(r"tokens|token(?:count|usage|limit|budget|total)")
_TOKEN = re.compile(r"token(?!i[sz])")
_MAYBE = re.compile(r"(?:auth|signature|^sig|key|^access|^refresh)$")
_IDENTIFIES = re.compile(r"(?:session|idempotency|public|cache|dedupe)key$")
_KEY_LETTERS = re.compile(r"[\w+/%~-]{16,}+=*+", re.ASCII)
_LETTER_BY_DIGIT = re.compile(r"[A-Za-z][0-9]|[0-9][A-Za-z]")

_START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt]))"
_SHAPES = re.compile(
    rf"""
    -----BEGIN[A-Z ]{{0,30}}PRIVATE\ KEY(?:[^-]++|-(?!----END))*+(?:-----END[A-Z ]{{0,40}}+-*+)?
    | ://[^\s/:"]*+:(?P<password>(?:[^\s/@"]*+@)++)
    | ://[\w.%~-]*+:(?!\d*+/)(?P<slashed>[^\s@"]{{1,200}}+)@
    | ://(?P<user>[\w.%~-]{{20,}}+)@
    | hooks\.slack\.com/services/(?P<slack>[\w/]++) | /api/webhooks/\d++/(?P<discord>[\w-]++)
    | (?<!\d)\d{{8,10}}+:AA[\w-]{{30,}}+
    | {_START}(?:
        (?i:bearer)[ \t]++(?P<bearer>[\w.~+/=-]{{8,}}+)
        | (?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|AIza|ya29\.|syt_|KGAT_|pypi-AgE)
          [\w-]{{16,}}+
        | (?:hf|npm|gsk)_[A-Za-z0-9]{{30,}}+
        | (?:AKIA|ASIA)[A-Z0-9]{{16}}
        | eyJ[\w-]{{8,}}+\.[\w.-]++
        | (?:-u|--user)[ =]["']?+[^\s:]{{1,100}}+:(?P<login>[^\s"']++)
    )
    """,
    re.VERBOSE | re.ASCII,
)
_NAMED = re.compile(
    r"""
    <(?P<tag>[\w.:-]++)>(?=[^<]++</)
    | (?<![\w.-])(?:
        (?P<flag>--?+[^\W\d][\w.-]*+)(?:=|\\*+["']?+,[ ]?+|[ \t]++)(?!--)
        | (?P<name>(?:(?i:api|access|private|secret)[ ])?+[\w.-]++)(?:\\*+["'])?+\]?+[ \t]*+
          (?:=>|:=|[:=\uff1a]|%3[Dd])[ \t]*+
    )
    """,
    re.VERBOSE,
)
_ON_THE_NEXT_LINE = re.compile(r"(?P<block>[|>][+-]?+)?+(?:\r?+\n|\\n)[ \t]++")
_ESCAPED = re.compile(r"(?<!\\)\\++u([0-9a-fA-F]{4})")
_ONE_VALUE = re.compile(r"""\\*+["'](.*[^\\])\\*+["'],\s*+\\*+["']?+""")
_QUOTE = re.compile(r"""(?<!\\)(\\*+)(["'])""")
_OPENING = re.compile(r"""\\*+["']""")
_BRACKET = re.compile(r"[\[\]{}]")
_WORD = re.compile(r"""(?:(?i:basic|bearer|token|bot)[ ])?+(?:[^\s;&|<>"'\\]|\\(?![nrt"'\\]))*+""")
_REST_OF_LINE = re.compile(r"""(?:[^\r\n"'\\]|\\(?![nr"'\\]))*+""")
_HEADER = re.compile(r"(?i)(?:set-)?cookie|(?:proxy-)?authorization")
_HARMLESS = re.compile(r"(?i)(?:true|false|null|none|\$\{?+\w++\}?+)?[,.)\]}]*+")
_NUMBER = re.compile(r"[\d.,_]++[kKM]?+[,.)\]}]*+")
_A_NAME = re.compile(r"""\\*+["']?+([\w.-]++)""")
_SESSION_KEY = re.compile(r"agent:[\w.:@!+-]++")
"""An agent may be called `cookie`, and its sessions must still be told apart."""
_RUNS_SOMETHING = re.compile(r"\$\(|`")


def held_under(name: str) -> Holds:
    """Whatever its case, its separators or the width of its letters."""
    return _held_under(name[-_LONGEST_NAME:])


@lru_cache(4096)
def _held_under(name: str) -> Holds:
    letters = "".join(filter(str.isalpha, unicodedata.normalize("NFKC", name).casefold()))
    if _SECRET.search(letters):
        return "secret"
    if _TOKEN.search(letters):
        return "counts" if _COUNTS.search(letters) else "secret"
    return "maybe" if _MAYBE.search(letters) and not _IDENTIFIES.search(letters) else "nothing"


def looks_random(text: str) -> bool:
    return bool(_KEY_LETTERS.fullmatch(text) and _LETTER_BY_DIGIT.search(text))


def secrets_in(text: str) -> list[Span]:
    """In order. They may overlap."""
    named = () if _SESSION_KEY.fullmatch(text) else _by_name(_ESCAPED.sub(_as_a_letter, text))
    return sorted([*_by_shape(text), *named])


def _as_a_letter(escape: re.Match[str]) -> str:
    """Padded with a separator, so that all else stays in its place."""
    letter = chr(int(escape[1], 16))
    return letter.ljust(len(escape[0]), "_") if letter.isalpha() else escape[0]


def _by_shape(text: str) -> Iterator[Span]:
    for found in _SHAPES.finditer(text):
        start, end = found.span(found.lastgroup or 0)
        # "Bearer authentication" is prose.
        if found.lastgroup != "bearer" or not (found["bearer"].isalpha() and found["bearer"].islower()):
            yield start, end - (found.lastgroup == "password")


def _by_name(text: str) -> Iterator[Span]:
    at, announced, value_at = 0, False, None
    while found := _NAMED.search(text, at):
        name, at = found["flag"] or found["name"] or found["tag"], found.end()
        holds = "secret" if announced and name.lower() == "value" else held_under(name)
        naming = name.lower() in NAMING and _A_NAME.match(text, at, at + _LONGEST_NAME)
        announced = bool(naming and held_under(naming[1]) == "secret")
        if announced and value_at and (before := _ONE_VALUE.fullmatch(text, value_at, found.start())):
            yield before.span(1)
        value_at = at if name.lower() == "value" else None
        below = _ON_THE_NEXT_LINE.match(text, at) if holds == "secret" else None
        if below:
            at = below.end()
            # A bare word there may as well be code, or the next name.
            holds = holds if below["block"] or _OPENING.match(text, at) else "maybe"
        if holds == "maybe":
            opening = _OPENING.match(text, at)
            start = opening.end() if opening else at
            word = _KEY_LETTERS.match(text, start)
            if word and looks_random(word[0]):
                yield word.span()
                at = word.end()
        elif holds == "secret" or (holds == "counts" and not text.startswith("{", at)):
            fills_line = bool(below or _HEADER.fullmatch(name))
            start, end = (at, text.index("<", at)) if found["tag"] else _value_at(text, at, fills_line=fills_line)
            value, at = text[start:end], end
            if not (_HARMLESS.fullmatch(value) or (holds == "counts" and _NUMBER.fullmatch(value))):
                yield from _but_for_commands(value, start)


def _but_for_commands(value: str, start: int) -> Iterator[Span]:
    """Whoever approves `TOKEN="$(rm -r ~)"` must see what it runs."""
    end = command.start() if (command := _RUNS_SOMETHING.search(value)) else len(value)
    if end:
        yield start, start + end


def _value_at(text: str, at: int, *, fills_line: bool) -> Span:
    if opening := _OPENING.match(text, at):
        return opening.end(), _closing_quote(text, opening.end(), opening[0])
    if text.startswith(("{", "["), at):
        return at, _closing_bracket(text, at)
    word = (_REST_OF_LINE if fills_line else _WORD).match(text, at)
    return word.span() if word else (at, at)


def _closing_quote(text: str, at: int, opening: str) -> int:
    """In JSON inside JSON, a quote that ends a string has as many backslashes as the one that began it."""
    escapes = len(opening) - 1
    for quote in _QUOTE.finditer(text, at):
        if quote[2] == opening[-1] and len(quote[1]) % (2 * escapes + 2) == escapes:
            return quote.end() - len(opening)
    return len(text)


def _closing_bracket(text: str, at: int) -> int:
    depth = 0
    for bracket in _BRACKET.finditer(text, at):
        if not (depth := depth + (1 if bracket[0] in "[{" else -1)):
            return bracket.end()
    return len(text)
