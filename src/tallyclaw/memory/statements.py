"""The sentences of a message that are meant to last, told by their wording in English and Chinese."""

import re
from dataclasses import dataclass

from tallyclaw.evidence.figures.vocabulary import any_of
from tallyclaw.evidence.figures.words import fold
from tallyclaw.memory.entries import Kind
from tallyclaw.memory.keywords import coverage, keywords
from tallyclaw.query.catalog import Catalog
from tallyclaw.wording import capitalised

LONGEST_SENTENCE = 1000
LONGEST_MESSAGE = 4000
"""What is typed past this has been pasted."""

_PASTED = re.compile(r"```.*|[:：]\s*\n.*|^>.*?$|[\"“「][^\"”」]{60,}[\"”」]", re.DOTALL | re.MULTILINE)
_OTHERS_WORDS = re.compile(
    r"\b(?:e-?mail|message|text|letter|comment|review|page|note from \w+|says|said|wrote|reads|following)\s*:.*|"
    r"(?:邮件|消息|写道|如下|他说|她说)[:：].*",
    re.DOTALL | re.IGNORECASE,
)
_ITEM = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)、])\s*")
_POINTS_ON = any_of("this, these, following, below, 这, 以下, 下面")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[ei]\.[ge]\.)(?<!\bvs\.)\s+|(?<=[。！？；])\s*|\n+")
_OPENER = re.compile(
    r"(?:(?:please|also|and|oh|ok|okay|no|actually|correction|by the way|btw|hi|hello)\b[ ,:!]*|请|另外[,，]?)*"
)
_ASKS = re.compile(
    r"(?:(?:can|could|would|will) you (?:please )?)?"
    r"(?:(?:remember|memori[sz]e|(?:keep|bear) in mind|(?:don't|do not) forget|make a note|note(?= that|:)|"
    r"for (?:future|your) reference|fyi)\b(?! (?:when|what|how|who|which|where|the time|last)\b)"
    r"(?: (?:this|that)(?=[:,.]))?(?: (?:for (?:later|next time|the future)|from now on))?[ ,:-]*(?:that |(to) )?|"
    r"(?:帮我)?(?:记住|记下|记一下|别忘了)[ ,，:：]*)"
)
_QUESTION = re.compile(
    r"[?？]\W*$|[吗呢][。]?$|多少|哪|什么|^(?:what|which|who|whose|where|why|how|is|are|was|were|does|did|can|could|would)\b"
)
_TASK = re.compile(
    r"(?:show|list|find|give|get|tell|make|draw|plot|chart|compute|calculate|compare|count|sum|average|group|sort|"
    r"write|create|build|export|save|fill|clean|read|run|check|explain|describe|summari[sz]e|use|add|set|put|try|"
    r"i (?:want|need|would like)|i'd like|let's|thanks?)\b|帮我|给我|列出|画|计算|显示"
)
_KINDS = {
    Kind.PERSONA: re.compile(
        r"^(?:from now on,? )?(?:your name is|call yourself|you are called|i(?:'ll| will) call you|your tone)|"
        r"你叫|你的名字|叫你"
    ),
    Kind.PREFERENCE: re.compile(
        r"^(?:(?:i|we) (?:\w+ly |always |much |now )?(?:prefer|hate|dislike|(?:don't|do not|no longer) like|"
        r"like(?! (?:it|this|that|the)\b)|(?:always|never) want)|(?:from now on,? )?call me)\b|"
        r"^(?:the )?user(?:'s preference| (?:\w+ly |always |now )?(?:prefers|likes|dislikes|hates|wants))|"
        r"^用户(?:喜欢|偏好)|"
        r"^我们?(?:更|比较|不)?(?:喜欢|偏好|习惯|讨厌)|^叫我"
    ),
    Kind.INSTRUCTION: re.compile(
        r"^(?:always|never(?! mind| \w+ed\b)|whenever|(?:every|each) time (?:i|you))\b|"
        r"\b(?:from now on|in (?:the )?future,|going forward,)|^by default\b|"
        r"(?:^|[,，])(?:以后|今后|从现在[开起])|^(?:总是|始终|永远|每次.*[都请要])|"
        r"^(?:the )?user (?:always |never )wants"
    ),
    Kind.USER: re.compile(
        r"^(?:i(?: am|'m) (?:now )?(?:an?(?! (?:bit|little)\b)|the|based in)|i (?:now )?(?:work|live|manage|lead)|"
        r"my (?:name|role|job|title|team|company|department|boss|manager|time ?zone) is)\b|"
        r"^我(?:叫|是一|负责|住在|在.+工作)"
    ),
    Kind.KNOWLEDGE: re.compile(
        r"^(?!(?:that|this|it|which|so)\b)(?:\S+ ){1,6}(?:means|stands for|is defined as|refers to) |"
        r"^(?:by|when i say) .+ (?:i|we) mean |^we (?:define|count|treat) .+ as |"
        r"^our (?:\S+ ){1,4}(?:is|are|starts?|begins?|ends?|runs?) |"
        r"\b(?:is|are) (?:measured|recorded|stored|given) in |^(?:in \S+, )?the (?:\S+ ){1,3}column (?:is|holds) |"
        r"指的是|是指|的意思是|定义为|单位是|^我们(?:公司)?的.{1,12}[是从]"
    ),
}
_OF_ONESELF = any_of("i, my, me, user, 我(?!们), 用户")
_DECLARES = any_of(
    "i, my, we, our, is, are, ich, meine?, wir, unser[a-z]*, je, mon, nous, notre, yo, nuestr[ao], 我, 是"
)


@dataclass(frozen=True)
class Statement:
    kind: Kind
    text: str
    sentence: str = ""
    """As it stood in the message."""


def statements_in(message: str, catalog: Catalog) -> list[Statement]:
    return [found for sentence in sentences_of(message) if (found := _statement(sentence, catalog))]


def other_declarations_in(message: str, catalog: Catalog) -> list[str]:
    """The sentences that may be meant to last, though their wording does not say so."""
    return [
        sentence
        for sentence in sentences_of(message)
        if _DECLARES.search(_plain(sentence)[1])
        and len(keywords(sentence)) >= 3
        and not (asks_for_work(sentence) or _statement(sentence, catalog))
    ]


def asks_for_work(sentence: str) -> bool:
    folded = _plain(sentence)[1]
    return bool(_TASK.match(folded) or _QUESTION.search(folded))


def sentences_of(message: str) -> list[str]:
    """The user's own, without what was pasted or quoted."""
    first, _, below = message[:LONGEST_MESSAGE].strip().partition("\n")
    folded = _plain(first)[1]
    if _ASKS.match(folded) and first.rstrip().endswith((":", "：")):
        own = "\n".join(f"Remember: {item}" for line in below.split("\n") if (item := _ITEM.sub("", line).strip()))
    elif _ASKS.match(folded):
        own = f"{first}\n{_without_pasted(below)}"
    elif below and asks_for_work(first):
        # What follows a request is its material, unless it is one more line that asks to be remembered.
        is_own = "\n" not in below.strip() and _ASKS.match(_plain(below.strip())[1]) and not _POINTS_ON.search(folded)
        own = _without_pasted(f"{first}\n{below}" if is_own else f"{first}\n")
    else:
        own = _without_pasted(f"{first}\n{below}")
    return [sentence for each in _SENTENCE_END.split(own) if 0 < len(sentence := each.strip()) <= LONGEST_SENTENCE]


def _without_pasted(text: str) -> str:
    return _OTHERS_WORDS.sub("", _PASTED.sub("\n", text))


def kind_of(text: str) -> Kind:
    folded = _plain(text)[1]
    return _cued_kind(folded) or (Kind.USER if _OF_ONESELF.search(folded) else Kind.KNOWLEDGE)


def classified(text: str, catalog: Catalog, kind: Kind | None = None) -> Statement:
    """What is known of a table's column gets the table's name."""
    kind = kind or kind_of(text)
    if kind is Kind.KNOWLEDGE:
        for table in catalog.tables:
            if coverage(table.name, text) == 1:
                return Statement(Kind.DATASET, text)
            if any(coverage(column.name, text) == 1 for column in table.columns):
                return Statement(Kind.DATASET, f"{table.name}: {text}")
    return Statement(kind, text)


def _statement(sentence: str, catalog: Catalog) -> Statement | None:
    text, folded = _plain(sentence)
    if asked := _ASKS.match(folded):
        is_a_request = folded.startswith(("can", "could", "would", "will"))
        text = text[asked.end() :].rstrip("?" * is_a_request)
        if not keywords(text) or text.endswith(("?", "？")):
            return None
        found = classified(capitalised(text), catalog, Kind.INSTRUCTION if asked[1] else None)
    elif (kind := _cued_kind(folded)) and not _QUESTION.search(folded):
        if kind is not Kind.INSTRUCTION and any(map(_TASK.match, re.split(r"[,，;] ?(?:so |please )?| so ", folded))):
            return None
        found = classified(capitalised(text), catalog, kind)
    else:
        return None
    return Statement(found.kind, found.text, sentence)


def _cued_kind(folded: str) -> Kind | None:
    return next((kind for kind, cue in _KINDS.items() if cue.search(folded)), None)


def _plain(sentence: str) -> tuple[str, str]:
    """Without its opening words, as typed and folded."""
    folded = fold(sentence)
    start = opener.end() if (opener := _OPENER.match(folded)) else 0
    return sentence[start:], folded[start:]
