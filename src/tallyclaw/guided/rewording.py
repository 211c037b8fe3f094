"""Many ways of asking the same thing, put into one. What stands in quotes stays."""

import re

QUOTED = re.compile(r"""(?<![\w'])(?:'(.+?)'|"(.+?)"|“(.+?)”|‘(.+?)’|`(.+?)`)(?!\w)""")
_POLITELY = r"^(?:please,? )?(?:(?:can|could|would) you (?:please )?)?"
_WONDERING = r"(?:tell me|let me know|find out|i(?:'d| would)? (?:like|want|need) to (?:know|see)|do you know)"
_ASIDE = (
    r"(?:(?:ignor|exclud|skip|omit|leav)\w*(?: out)? (?:any |the )?"
    r"(?:blank|null|missing|empty|nan|tie)s?(?: values| ones)?|"
    r"(?:duplicates|repeats|ties) (?:are )?(?:allowed|ok|fine|included)|in (?:that|any) order)(?=[.?!]|$)"
)
_ON_FORM = (
    r"(?:answer|reply|respond|the answer|if there (?:are|is)|(?:just )?(?:yes|true) or (?:no|false)|"
    r"(?:round|format) (?:it|to|off|as|the|your)|sort the (?:counts|results?|list|answer)|"
    r"(?:they|these|values) (?:do not|don't|need not|can|may) (?:have to )?(?:be (?:distinct|unique|repeated)|repeat)|"
    r"(?:give|return|provide|express)(?: me)? "
    r"(?:an? (?:\w+ )?(?:number|list|percentage)(?! of)|(?:the|your) (?:answer|result)|it as))\b(?:[^.?!]|\.\d)*"
)
_REWORDINGS = [
    (rf"(?<=[.?!] )(?:{_ON_FORM}|{_ASIDE})[.?!]?|, {_ASIDE}", ""),
    (rf"{_POLITELY}(?:{_WONDERING}|check|confirm|verify|determine|say|i wonder) (?:if|whether)\b", "Is it so that"),
    (r"^(?:true or false|yes or no)\W+|^is it (?:true|correct|the case) that ", "Is it so that "),
    (rf"{_POLITELY}{_WONDERING},? (?=wh|how)", ""),
    (rf"{_POLITELY}{_WONDERING}", "Show"),
    (r" \((?:including|incl\.|inclusive|i\.e\.|e\.g\.)[^()]*\)", ""),
    (r"\b(?:each|every)((?: \w+)?) (?:only |just )?once\b", r"distinct\1"),
    (r"\b(1[89]|20)(\d)0'?s\b", r"\g<1>\g<2>0 to \g<1>\g<2>9"),
    (r"\b(?:shared by|common to)\b", "of both"),
    (r"\b(?:as well as|along with|together with|and also)\b", "and"),
    (r"\bfirst(?:,| and| &) last (names?)\b", r"first \1 and last \1"),
    (r"\b(?:surname|family name)(s?)\b", r"last name\1"),
    (r"\b(?:without (?:any )?|with no )(?:repeats|duplicates|repetitions?)\b", "distinct"),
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
    (r"^(how many\b.*?),? respectively\b", r"\1 breakdown"),
    (r" at once\b| at all\b|,? respectively\b|(?<=\bthe) very(?= first| last)", ""),
]


def reworded(text: str) -> str:
    for pattern, replacement in _REWORDINGS:
        quoted = [found.span() for found in QUOTED.finditer(text)]
        for found in reversed([*re.finditer(pattern, text, re.IGNORECASE)]):
            if not any(start < found.start() < end for start, end in quoted):
                text = text[: found.start()] + found.expand(replacement) + text[found.end() :]
    return text.strip()
