"""The words by which a question says what to compute. All are folded: see `words.fold`."""

import re

from tallyclaw.evidence.figures.vocabulary import any_of, word_set

STATISTICS = {
    "AVG": any_of("avg, averages?, mean(?! by that), typical, typically"),
    "MEDIAN": any_of("medians?"),
    "STDDEV": any_of("standard deviation, std, stddev"),
    "VARIANCE": any_of("variance"),
    "SUM": any_of("sums?, totals?, combined, altogether, summed, add up, how much"),
    "COUNT": any_of("how many, how often, numbers? of, counts?, headcount, frequency, frequencies"),
}
VAGUE_STATISTICS = ("how much", "how many", "altogether", "combined")
HIGHEST = any_of(
    "highest, largest, biggest, greatest, most, best, top, peak, max, maximum, maximal, longest, busiest, oldest, "
    "tallest, heaviest, richest, priciest, fastest, farthest, furthest, latest, newest, strongest, happiest, hottest, "
    "wettest, quickest, widest, deepest, dearest, costliest, wealthiest, healthiest, warmest, densest"
)
LOWEST = any_of(
    "lowest, smallest, least, fewest, worst, bottom, min, minimum, minimal, shortest, cheapest, youngest, lightest, "
    "poorest, slowest, earliest, quietest, weakest, rarest, coldest, driest"
)
EXTREME = re.compile(f"(?:{HIGHEST.pattern}|{LOWEST.pattern})")
GREATER = any_of("more, higher, larger, bigger, greater, longer, older")
LESSER_ONE = any_of("less, fewer, lower, smaller, shorter, younger, cheaper")
BY_MERIT = any_of("best, top, worst, bottom, highest, lowest")
BY_SIZE = any_of("most, least, fewest, top, bottom, largest, biggest, smallest, busiest, quietest, rarest, peak")
COMMON = any_of(
    "common, commonly, frequent, frequently, popular, recurring, represented, often, usual, repeated, prevalent"
)
CLOSEST = any_of("closest to, nearest to")
FIRST, LAST = any_of("first"), any_of("last")
IN_FILE_ORDER = any_of("rows?, records?, entry, entries, file, table, data ?set, listed")
SORTED = any_of(
    "sort, sorted, order(?:ed)? by, ordered(?= in| alpha| from), (?:in|by) [a-z ]*order, ascending, descending, "
    "rank the, alphabetical, alphabetically, lexicographical, lexicographically, chronological, chronologically"
)
DESCENDING = any_of("descending, decreasing, desc, reverse, reversed, (?:high|larg|old)[a-z]* (?:first|to), rank the")
DISTINCT = any_of("distinct, unique, different, possible, kinds of, types of, what values, which values")
REPEATS = any_of("non-unique, repeated, duplicates?, duplicated")
SIGNS = {"<": any_of("negative"), ">": any_of("positive")}
GROUPED = any_of("by, per, each, every, across, for all")
BEFORE_A_GROUP = re.compile(
    r"\b(?:(?<!sorted )(?<!ordered )(?<!order )(?<!sort )(?<!ranked )by|across|every|"
    r"(?:each|per)(?: [a-z]+(?<! by))??) (?:the |their )?$"
)
BREAKDOWN = any_of("breakdown, break down, distribution, split, compare, comparison, vs, versus")
OVER_TIME = any_of("over time, trend, timeline")
SOLD = any_of("sold, sells?, selling, bought, purchased, ordered(?! by), pieces")
OF_SPEED = any_of("fastest, quickest, slowest")
SHARE = any_of("share, percent, percentage, proportion, fraction, rate, %")
DIFFERENCE = any_of("difference, differ, gap, range, spread, minus")
BY_HOW_MUCH = any_of(
    "how (?:much|many) (?:more|less|fewer|[a-z]+er(?=.* than )), how much [a-z]+er, by how (?:much|many)"
)
CORRELATION = any_of("correlat[a-z]*")
NEGATION = any_of("not, no, non(?!-unique), never, without, except, excluding, other than, outside, [a-z]+n't")
BLANK = any_of("null, nulls, missing, blank, blanks, empty, unknown")
FILLED = any_of("(?:non|not)[ -](?:null|missing|blank|empty), valid, known, filled in")
EVERY = any_of("all, every, each, always, everyone, everybody")
SAME = any_of("same, identical, constant")
ABOVE_AVERAGE = any_of("(?:above|over|[a-z]+ than|below|under)[ -](?:the |an? )?(?:overall )?(?:average|mean)")

YES_OR_NO = re.compile(r"(?:^|, )(?:is|are|was|were|do|does|did|has|have|had|can(?! you)|will|would(?! you))\b")
ASKS_WHICH = any_of("which, who, whose, whom, where, when")
WHICH_OF_TWO = re.compile(r"^(?:which|who|what)\b.*\b(?:more|less|fewer|(?!either|whether)[a-z]+er)\b.*\bor\b")
LIKELY = any_of("often, likely, frequently")
_A_FEW_WORDS = "(?: [a-z]+)?" * 3
COMPARISONS = {
    ">=": any_of("at least, no (?:less|fewer) than, not (?:less|fewer|lower) than, minimum of, since, >="),
    "<=": any_of("at most, no more than, not (?:more|higher|greater) than, up to, within, until, <="),
    "<": any_of(
        f"(?:less|fewer|lower|smaller|shorter|younger|cheaper|lighter|earlier|worse){_A_FEW_WORDS} than, "
        "under, below, before, <"
    ),
    ">": any_of(f"(?:more|[a-z]+er){_A_FEW_WORDS} than, over, above, after, exceed[a-z]*, beyond, >"),
    "=": any_of("exactly, equals? to, equals?, only, ="),
}
BEFORE_A_NOUN = re.compile(r"\b(under|below|before|over|above|after|since) (?:the )?(?:age|year|level|hour)(?: of)? $")
OF_TIME = any_of("in, during, before, after, since, until, year")
RELATIVE_TIME = any_of(
    "(?:last|this|next|past|previous) (?:[0-9]+ )?(?:day|week|month|quarter|year)s?(?! of), yesterday, today, ytd"
)
ALTERS_THE_MEASURE = any_of(
    "los[est]+, losing, grew, grow[a-z]*, increase[ds]?, decrease[ds]?, declined?, change[ds]?, margin, ratio, "
    "cumulative, running, moving, forecast, predict, mode, weighted, outliers?"
)
OR_MORE = re.compile(r"\+| onwards?\b|(?: [a-z]+)? (?:or|and) (?:more|higher|above|over|older|later|greater|up)\b")
OR_LESS = re.compile(r"(?: [a-z]+)? (?:or|and) (?:less|fewer|lower|below|under|younger|earlier)\b")
LESSER = any_of("less, fewer, lower, smaller, shorter, younger, cheaper, lighter, earlier, worse, below, under")
BEFORE_A_SUBJECT = re.compile(
    r"\b(?:which|what|by|per|each|many|most|fewest|number of|distinct|unique|different|common|popular|frequent|"
    r"list|show|(?:top|bottom|what are) \w+|(?:list|show) (?:the|all|me the)|\d+)\s+$"
)
BEFORE_A_LIMIT = any_of("the, which, what, list, show, me, give, find, name, our, first, last, are")

NUMBERS = {
    word: value
    for value, word in enumerate("zero one two three four five six seven eight nine ten eleven twelve".split())  # noqa: SIM905
} | {"fifteen": 15, "twenty": 20, "thirty": 30, "fifty": 50, "once": 1, "twice": 2}
ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5}
YES, NO = word_set("yes y true t 1"), word_set("no n false f 0")

CHART = any_of("chart, plot, graph, visuali[sz]e, draw, histogram")
SAVE = re.compile(r"\b(?:save|export)\b.*?\b(csv|excel|xlsx|workbook|parquet)\b|\b(?:save|export) (?:it|this|that)\b")
REPORT = re.compile(
    r"\b(?:make|write|create|build|give|prepare|produce|generate|want|need)\b[^.?!]{0,24}\ban? (?:\w+ ){0,2}report\b"
    r"|^(?:an? )?report (?:on|about)\b|(?:写|做|生成|出一|出份).{0,20}报告"
)
REPORT_AS = {
    "html": any_of("html, web ?page"),
    "docx": any_of("docx, word"),
    "xlsx": any_of("xlsx, excel, workbook"),
    "md": any_of("markdown"),
}
OVERVIEW = re.compile(
    r"\b(?:describe|summari[sz]e|overview|summary of|tell me about|what(?:'s| is) in|(?:what|which|how many|list the) "
    r"(?:are the )?(?:columns|tables|fields))\b"
)

OF_ANY_SCHEMA = word_set("ref tbl dim fact")
FREE_TEXT = word_set("remark comment note description text review")
OF_A_COUNT = word_set("num number no nr n count cnt")
UNITS = word_set(
    "yr yrs mph kph sqft kg g lb oz km mi m cm mm ft sec second min minute hour "
    "usd eur gbp dollar euro k thousand million billion mb gb"
)
PEOPLE = word_set(
    "winner player author artist person employee customer client driver owner manager director actor user member "
    "student teacher creator seller buyer agent rep athlete candidate founder ceo competitor runner writer pupil"
)
PLACES = word_set("place birthplace location city town country state region origin site venue address")
PAST_FORMS = word_set(
    "won spoken written wrote born built sent held run ran known shown seen saw gave took lent kept met left drawn "
    "grown chosen driven flown taught brought caught led lost read said told begun began done eaten own lie live "
    "speak play serve occur win happen charge hold"
)
PRICES = word_set("price cost fare rent fee budget")
SHORT_WORDS = word_set(
    "age air art bar car cnt day end fee fat gap gas job key law log man map men net pay per pet red run sea set sex "
    "sum tag tax ten tip top use war win"
)
"""They stand for themselves, not for a longer word that starts alike."""
ONLY_END_IN_EST = word_set(
    "interest forest harvest request contest protest arrest suggest invest earnest honest modest manifest digest "
    "west pretest posttest"
)
RANKS = word_set("rank ranking position place")
OF_DURATION = word_set("time min minute sec second")
QUALIFIERS = word_set("id ids level type category kind amount code index")
OF_ANY_TABLE = word_set(
    "row record entry line element entity observation case instance data dataset database table file sheet "
    "spreadsheet column value field list answer "
)
ROW_NOUNS = OF_ANY_TABLE | word_set(
    "passenger party invoice ticket guest visitor item result people person anyone someone everyone employee staff "
    "worker customer client user member student patient respondent response participant player trip ride journey "
    "order transaction purchase sale payment product visit event time company business taxi cab day "
    "athlete competitor pupil listing reply somebody everybody anybody"
)
FIND_THE_ROW = re.compile(
    rf"(?:find|show|list|name|identify)(?: me)? the (?:\w+ ){{0,2}}(?:{'|'.join(sorted(ROW_NOUNS - OF_ANY_TABLE))})s? "
    r"(?:with|that|by)\b"
)
IDLE_WORDS = word_set(
    "placed ordered board shipped received i we you me us my our your he she his her them please tell show give find "
    "get return display provide can could would should will want know need see look where when why whose whom much "
    "many some such same both either here ever overall given single one exist present found appear contain include "
    "associated according recorded listed used made make take taken go goes went come came work working worked paid "
    "pay paying buy bought sell sold spend spent belong belonging named called term general whole entire specific "
    "particular existing available current number amount name id kind sort type method category come comes into among "
    "between during within through without across since until before after get got being having based considered "
    "compared regard respect along now instead again then them actually strictly week percentile chart plot graph bar "
    "pie line scatter histogram heatmap dollar euro pound kg kilogram gram meter metre cm ids wise terms recent "
    "recently someone provide provided associate start started end ended picked dropped information info detail "
    "everything thing common least set use using corresponding correspond respective well like want just inclusive "
    "exactly currently total overall possible along order ranked ever still already individual tend"
)

SAME_THINGS = ("film movie", "car vehicle", "home house property flat apartment", "pupil student kid", "shop store")
# A word on the left may stand for a column with any word on the right.
STANDS_FOR = {things: things for things in SAME_THINGS} | {
    "old older oldest young younger youngest aged": "age",
    "tall taller tallest short shorter shortest": "height",
    "heavy heavier heaviest light lighter lightest weigh weighing": "weight mass",
    "long longer longest short shorter shortest": "length duration distance runtime",
    "duration runtime": "duration runtime length",
    "far farther farthest furthest mile km kilometer kilometre": "distance mile km",
    "mileage odometer": "mileage odometer km kms mile",
    "fast faster fastest quickest slow slower slowest": "speed time",
    "rain rainfall wettest driest": "rain rainfall precip precipitation",
    "hot hottest cold coldest": "temperature temp",
    "expensive cheap cheaper cheapest priciest dearest costly costliest cost price": "price cost fare",
    "team club": "team club",
    "outcome": "status result",
    "paid": "payment pay",
    "product item": "product item",
    "writer author": "writer author",
    "floor storey": "floor storey",
    "rank position place": "rank position",
    "fee bill charge": "fee charge price",
    "people person": "individual people person",
    "feet foot": "ft",
    "pound": "lb",
    "earn earner earning pay paid salary wage income": "salary wage income pay earning",
    "revenue sale turnover money": "revenue sale turnover",
    "profitable": "profit",
    "rich richest poor poorest wealth": "worth wealth income",
    "populous populated inhabitant resident": "population",
    "happy happier happiest satisfied": "satisfaction happiness",
    "rated rating score grade": "rating score grade",
    "quantity qty unit volume": "quantity qty unit",
    "nation country nationality": "country nationality nation",
    "department dept": "department dept",
    "category type kind": "category type kind",
    "gender sex": "gender sex",
    "location": "location place city",
    "identifier ids": "id",
    "title name": "title name",
    "number": "no num nr",
    "born": "birth",
    "altitude elevation": "altitude elevation",
    "kid child": "children",
    "maker manufacturer brand": "maker manufacturer brand make",
    "job occupation profession": "job occupation profession",
    "description": "desc",
    "temperature": "temp",
    "amount": "amt",
    "level tier": "level tier",
}
ABBREVIATIONS = {
    "fname": "first name",
    "firstname": "first name",
    "lname": "last name",
    "lastname": "last name",
    "surname": "last name",
    "dob": "date birth",
    "lat": "latitude",
    "lon": "longitude",
    "lng": "longitude",
    "qty": "quantity",
    "dept": "department",
    "addr": "address",
    "yr": "year",
    "pos": "position",
}
# Likewise for a column's values.
STANDS_FOR_VALUE = {
    "woman women female lady girl": "female f woman women w",
    "man men male boy": "male m man men",
    "card": "credit",
    "automatic": "auto",
    "died die death": "dead deceased",
    "american us": "usa",
    "british": "uk britain",
    "french": "france",
    "dutch": "netherland",
    "swiss": "switzerland",
    "danish": "denmark",
    "greek": "greece",
    "irish": "ireland",
}


def is_a_verb(words: str) -> bool:
    last = words.lower().rpartition(" ")[2]
    return last.endswith(("ed", "ing")) or last.removesuffix("s") in PAST_FORMS
