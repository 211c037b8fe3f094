"""Many ways of asking the same thing, put into one. What stands in quotes stays."""

import re

from tallyclaw.guided.english import EXTREME, ONLY_END_IN_EST

QUOTED = re.compile(r"""(?<![\w'])(?:'(.+?)'|"(.+?)"|“(.+?)”|‘(.+?)’|`(.+?)`)(?!\w)""")
_POLITELY = r"^(?:(?:please|kindly),? )?(?:(?:can|could|would|will) you (?:please |kindly )?)?"
_WONDERING = (
    r"(?:tell me|let me know|find out|i(?:'d| would| should)? (?:like|want|need) to (?:know|see)|do you know|"
    r"(?:can|could|may|might) i (?:have|get|see)|i(?:'d| would) (?:be grateful for|appreciate)|"
    r"(?:identify|state|report|enumerate|advise|furnish|set out|indicate|retrieve|extract|obtain|compute|calculate|"
    r"determine|output|print)(?= (?:the|all|every|wh\w+|how)\b))"
)
_NO_QUESTION_WORD = r"(?!.*\b(?:wh(?:at|ich|o|en|ere)|how|list|show|give)\b)"
_NOT_INVERTED = r"(?!(?:is|are|was|were|do|does|did|has|have|had|can|will|would)\b)"
_DEGREES = {"big": "bigg", "hot": "hott", "large": "larg", "heavy": "heavi"} | {
    word: word for word in ("small", "high", "low", "long", "short", "cheap", "old", "young", "cold", "fast", "slow")
}
_NO_SUPERLATIVE = "|".join(["closest", "nearest", *sorted(ONLY_END_IN_EST)])
_RARE_SUPERLATIVE = rf"(?!{EXTREME.pattern}|[a-z]*(?:{_NO_SUPERLATIVE})\b)(?-i:[a-z]{{3,}}est)\b"
_ASIDE = (
    r"(?:(?:ignor|exclud|skip|omit|leav)\w*(?: out)? (?:any |the )?"
    r"(?:blank|null|missing|empty|nan|tie)s?(?: values| ones)?|"
    r"(?:duplicates|repeats|ties) (?:are )?(?:allowed|ok|fine|included)|in (?:that|this|any) order|"
    r"(?:includ|keep|allow)\w* (?:any )?(?:duplicates|repeats|ties|repeated values)(?: if any)?)(?=[.?!]|$)"
)
_ON_FORM = (
    r"(?:answer|reply|respond|the answer|if there (?:are|is)|(?:just )?(?:yes|true) or (?:no|false)|"
    r"(?:round|format) (?:it|to|off|as|the|your)|sort the (?:counts|results?|list|answer)|"
    r"repeated values|absolute value|"
    r"(?:they|these|values) (?:do not|don't|need not|can|may) (?:have to )?(?:be (?:distinct|unique|repeated)|repeat)|"
    r"(?:give|return|provide|express)(?: me)? "
    r"(?:an? (?:\w+ )?(?:number|list|percentage)(?! of)|(?:the|your) (?:answer|result)|it as))\b(?:[^.?!]|\.\d)*"
)
_REWORDINGS = [
    (
        rf"^{_NOT_INVERTED}{_NO_QUESTION_WORD}(.+?)[,.?] (?:answer )?(?:true or false|yes or no)\W*$",
        r"Is it so that \1?",
    ),
    (r"[.?] one (?:number|value|count|figure)(?= per| for each)", ""),
    (r"^((?!.*\band their\b).*\b(?:total|how many|number of)\b.*, .* and .*), in th(?:at|is) order\b", r"\1 breakdown"),
    (rf"(?<=[.?!] )(?:{_ON_FORM}|{_ASIDE})[.?!]?|, {_ASIDE}", ""),
    (rf"{_POLITELY}(?:{_WONDERING}|check|confirm|verify|determine|say|i wonder) (?:if|whether)\b", "Is it so that"),
    (r"^(?:true or false|yes or no)\W+|^is it (?:true|correct|the case) that ", "Is it so that "),
    (rf"{_POLITELY}{_WONDERING},? (?=wh|how)", ""),
    (rf"{_POLITELY}{_WONDERING}", "Show"),
    (rf"{_POLITELY}(?<=.)", ""),
    (r"\ban? (?:complete|full) list\b", "a list"),
    (r"^# ?(?:of )?", "Number of "),
    (r"^(?=any(?:one|body)?\b.*\?$)", "Is there "),
    (r"^exists?\b(?=.*\?$)", "Is there"),
    (
        rf"^(?=(?:there (?:is|are|was|were)|(?:you|we) have|some(?:one|body))\b{_NO_QUESTION_WORD}.*\?$)",
        "Is it so that ",
    ),
    *((rf"\bmost {word}(?=\W*$)|(?<=\d )most {word}\b", f"{root}est") for word, root in _DEGREES.items()),
    *((rf"\bmore {word}(?= than\b)", f"{root}er") for word, root in _DEGREES.items()),
    (r"\bcommonest\b", "most common"),
    (rf"(?:(?<=\bthe )|(?<=\d ))(?={_RARE_SUPERLATIVE})", "most "),
    (r"\bmore ((?:\w+ ){1,5})than any other \w+", r"the most \1"),
    (r"^(how many [^?]*?),? and how many (?!do|did|are|have)([^?]*)", r"\1 and \2 breakdown"),
    (r"\bmore (frequent|common|popular|used)\b(?!.*\b(?:than|or)\b)", r"most \1"),
    (r"\bless (frequent|common|popular|used)\b(?!.*\b(?:than|or)\b)", r"least \1"),
    (r"\bthe (most|least) used\b", r"the \1 common"),
    (r"\b(more|less) of(?= \d)", r"\1 than"),
    (r"\bpre-(?=\d{4})", "before "),
    (r"\bpost-(?=\d{4})", "after "),
    (r"\bthe '?([3-9])0'?s\b", r"the 19\g<1>0s"),
    (r"\bin their ([2-9])0'?s\b", r"aged \g<1>0 to \g<1>9"),
    (r"(?<=\d) (?:o'clock )?in the morning\b|(?<=\d) ?a\.m\.", " am"),
    (r"(?<=\d) (?:o'clock )?in the (?:afternoon|evening)\b|(?<=\d) ?p\.m\.", " pm"),
    (r"^how (?:many \w+|much) (?:\w+ ){0,2}(?:between|separates?)(?= the \w+est\b)", "What is the difference between"),
    (r",? from (?:small|low) to (?:big|large|high)\b", ", ascending"),
    (r",? from (?:big|large|high) to (?:small|low)\b", ", descending"),
    (r" \((?:including|incl\.|inclusive|i\.e\.|e\.g\.)[^()]*\)", ""),
    (r"\b(?:each|every)((?: \w+)?) (?:only |just )?once\b", r"distinct\1"),
    (r"\b(1[89]|20)(\d)0'?s\b", r"\g<1>\g<2>0 to \g<1>\g<2>9"),
    (r"\b(?:shared by|common to)\b", "of both"),
    (r"\b(?:as well as|along with|together with|and also)\b", "and"),
    (r"\bfirst(?:,| and| &) last (names?)\b", r"first \1 and last \1"),
    (r"\b(?:surname|family name)(s?)\b", r"last name\1"),
    (r"\b(?:without (?:any )?|with no |(?<=[.?] )no )(?:repeats?|duplicates|repetitions?)\b", "distinct"),
    (r"\black(?:s|ing)?(?: an?| any)?\b", "have no"),
    (r"\b(?:that )?(?:nobody|no one|no-one) (?:has|had|ever)\b", "never"),
    (r"\bthan a single\b", "than one"),
    (r"\bthan an?(?= \d)", "than"),
    (r"\b(with|ha(?:ve|s|d)|in) (?:multiple|several)(?= [a-z]+s\b)", r"\1 more than one"),
    (r"^(are|do|did|were|have|is|does) (?:most(?: of)?|the majority of)\b", r"\1 more than 50% of"),
    (r"^((?:is|are|was|were|do|does|did)\b.* )the majority of\b", r"\1more than 50% of"),
    (r"\b(than|over|under|least|most) half(?: of)?\b", r"\1 50% of"),
    (r"\b(than|over|under|least|most) (?:a|one) quarter of\b", r"\1 25% of"),
    (r"\b(than|over|under|least|most) (?:a|one) third of\b", r"\1 33.333% of"),
    (r"\b(?:is|are|was|were) there at least one\b", "Is there any"),
    (r"(?<=^Is it so that )there (?:is|are|was|were) at least one\b", "there is any"),
    (r"\b(?:ranks?|ranked|comes?|is) (second|third|fourth|fifth) (?:in|by|for)\b", r"has the \1 highest"),
    (r"(\b(?:how many|total|number of)\b.*?),? respectively\b", r"\1 breakdown"),
    (r" at once\b| at all\b|,? respectively\b|(?<=\bthe) very(?= first| last)", ""),
]


def reworded(text: str) -> str:
    for pattern, replacement in _REWORDINGS:
        quoted = [found.span() for found in QUOTED.finditer(text)]
        for found in reversed([*re.finditer(pattern, text, re.IGNORECASE)]):
            if not any(start < found.start() < end for start, end in quoted):
                text = text[: found.start()] + found.expand(replacement) + text[found.end() :]
    return text.strip()
