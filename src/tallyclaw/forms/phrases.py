"""Labels and column names, reduced to what they mean."""

import re

from tallyclaw.evidence.figures.words import spaced, words_of

_ASIDE = re.compile(r"[(（\[][^()（）\[\]]*[)）\]]")
_NUMBERING = re.compile(r"^\W*(?:(?:line|box|item) )?(?:\d{1,2}[a-z]?[.):、]?\s|\d{1,2}[.)、]|[a-z][.)]\s)", re.I)
_SENTENCE_END = re.compile(r"(?<=\w{4})\s*[.;?]\s|[。；]|,\s*(?:if|as|see|where|when)\b|\s[-–—]\s", re.I)
_CRYPTIC = re.compile(
    r"(?:(?:[a-z]{1,2}|te?xt|text ?(?:field|box)|field|fld|check ?box|chk|radio ?button|group|drop ?down|combo ?box|"
    r"list ?box|untitled|undefined|control|.*!\$?[a-z]{1,3}(?=\d))(?![a-z]))?[\W\d_]*",
    re.I,
)
_INSTRUCTION = re.compile(r"^(?:(?:please|enter|list|print|type|select|choose|your|the) )+(?!of )| here$")
_SAME = (
    "name, full name, legal name, full legal name, 姓名",
    "first name, given name, forename",
    "last name, surname, family name",
    "address, street address, street, address line 1, address 1, 地址",
    "city, town, 城市",
    "zip, zip code, postal code, post code, 邮编, 邮政编码",
    "phone, phone number, telephone, telephone number, tel, 电话, 联系电话",
    "email, email address, 邮箱, 电子邮箱",
    "date of birth, birth date, birthday, dob, 出生日期",
    "business name, company name, company",
)
_SHORT = {"no": "number", "num": "number", "nr": "number", "addr": "address", "qty": "quantity", "amt": "amount"}


def words(text: str) -> tuple[str, ...]:
    plain = spaced(re.sub(r"['’]s\b", "", text.replace("#", " number ")))
    return tuple(_SHORT.get(word, word) for word in words_of(plain))


def spelling(text: str) -> str:
    """The same for `FirstName`, `first_name` and `First name:`, but not for `f1_11` and `f11_1`."""
    return "".join(f"{word}." if word.isdigit() else word for word in words(text))


_MEANINGS = {spelling(each): spelling(group.partition(",")[0]) for group in _SAME for each in group.split(",")}


def meaning(text: str) -> str:
    spelled = spelling(_INSTRUCTION.sub("", text.lower()) if " " in text else text)
    return _MEANINGS.get(spelled, spelled)


def shortened(label: str) -> str:
    """Without its number, its asides and its instructions: `5 Address (number and street) See page 3` is `Address`."""
    text = _NUMBERING.sub("", " ".join(label.split())).replace("(s)", "")
    text = _ASIDE.sub("", re.sub(r"\) (?=[A-Z])", "). ", text))
    return " ".join(_SENTENCE_END.split(text)[0].split()).strip(" .:：*▶►?_") or label


def alternatives(label: str) -> list[str]:
    """`City or town` asks for either. In `Home or work phone` the first alone names nothing, so it is left out."""
    *others, last = re.split(r"\s*/\s*|,? or ", shortened(label))
    return [*(each for each in others if " " in each or " " not in last), last]


def items(label: str) -> list[str]:
    """`City, state, and ZIP code` asks for all three."""
    return re.split(r", (?:and )?| and |、", shortened(label))


def is_cryptic(name: str) -> bool:
    """Such as `f1_1`, `Text12` or `B4`."""
    return _CRYPTIC.fullmatch(name) is not None
