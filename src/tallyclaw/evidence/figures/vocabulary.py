"""The words that the check understands, in English, German, French and Chinese. All are folded: see `words.fold`."""

import re


def any_of(words: str) -> re.Pattern[str]:
    """Matches whole words; Chinese has no spaces, so there any place will do."""
    choices = sorted((word.strip() for word in words.split(",")), key=len, reverse=True)
    spaced = "|".join(word.replace(" ", r"\s+") for word in choices if word.isascii())
    unspaced = "".join(f"|{word}" for word in choices if not word.isascii())
    return re.compile(rf"(?:(?<![a-z])(?:{spaced})(?![a-z]){unspaced})")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


SCALES = {
    3: "k, thousand, tsd, tausend, mille, millier, milliers, 千",
    4: "万, 萬",
    6: "mn, mln, mm, million, millions, mio, millionen, 百万",
    7: "千万",
    8: "亿, 億",
    9: "bn, billion, billions, mrd, milliarde, milliarden, milliard, milliards, md, mds",
    12: "tn, trillion, billionen, 万亿",
}
SCALE_WORDS = {word.strip(): power for power, words in SCALES.items() for word in words.split(",")}
SCALE = any_of(", ".join(SCALE_WORDS))
PERCENT = any_of("percent, per cent, pct, prozent, pour cent")
POINTS = any_of("percentage points?, points? de pourcentage, pp, ppt, prozentpunkte?n?, 个百分点")
TIMES = any_of("x, times, fold, mal, fach[a-z]*, fois, ×, 倍")
CURRENCY = any_of("dollars?, euros?, pounds?, usd, eur, gbp, chf, cny, rmb, yuan, yen, 美元, 欧元, 元")

ABOUT = any_of(
    "about, around, roughly, approximately, approx, some, circa, ca, close to, near, nearly, almost, etwa, rund, "
    "ungefahr, fast, knapp, gut, environ, pres de, presque, quelque, 约, 约为, 约有, 大约, 近, 接近, 将近"
)
ABOVE = any_of("over, above, more than, at least, north of, uber, mehr als, plus de, 超过, 逾, 高于, 大于")
BELOW = any_of("under, below, less than, fewer than, shy of, unter, weniger als, moins de, 不到, 不足, 低于, 小于")
LEADING = any_of("top, bottom, first, last, best, worst, ersten, letzten, premiers, premieres, 前, 后")

MORE = any_of(
    "more, higher, greater, larger, bigger, longer, older, above, ahead, up, extra, premium, exceed[a-z]*, "
    "increas[a-z]*, rise, rises, rose, risen, grew, grown, growth, gain[a-z]*, jump[a-z]*, climb[a-z]*, beats?, "
    "leads?, mehr, hoher[a-z]*, uber, anstieg, stieg[a-z]*, gestiegen, zuwachs, wachstum, plus, hausse, "
    "superieure?s?, augment[a-z]*, croissance, 多, 高出, 高于, 高, 增长, 增加, 上升, 上涨"
)
LESS = any_of(
    "less, fewer, lower, smaller, shorter, cheaper, younger, below, behind, down, short, trail[a-z]*, decreas[a-z]*, "
    "declin[a-z]*, drop[a-z]*, fell, fall[a-z]*, shr[aiu]nk, dip[a-z]*, slip[a-z]*, loss, losses, lost, deficit, "
    "negative, minus, reduc[a-z]*, weniger, niedriger[a-z]*, geringer[a-z]*, ruckgang, sank[a-z]*, gesunken, fiel, "
    "verlust, moins, baisse, inferieure?s?, recul[a-z]*, diminu[a-z]*, perte, 少, 低于, 低, 下降, 减少, 下跌, 亏损"
)
DIFFERENCE = any_of(
    "gap, difference, differ, differs, spread, margin, apart, change, range, swing, leaving, leaves, unterschied, "
    "differenz, abstand, ecart, variation, 相差, 差距, 差额, 差"
)
TOGETHER = any_of(
    "together, combined, total, totals, totall?ing, in all, altogether, sum, between them, adds? up, zusammen, "
    "insgesamt, summe, ensemble, cumul[a-z]*, 合计, 总计, 总共, 共, 加起来"
)
RATIO = any_of("ratio, factor, per, each, verhaltnis, faktor, pro, je, rapport, par, 比值, 每")
SHARE = any_of(
    "of, share, rate, accounts? for, accounting for, makes? up, represent[a-z]*, that is, that's, or, anteil, der, "
    "des, aller, von, also, part, du, de, soit, 占, 比例, 即"
)

HIGHEST = any_of(
    "highest, largest, biggest, greatest, most, best, top, peak[a-z]*, max, maximum, longest, busiest, oldest, "
    "leader, hochste[a-z]*, grosste[a-z]*, großte[a-z]*, meisten, beste[a-z]*, plus elevee?s?, plus grande?s?, "
    "meilleure?s?, maximale?, 最高, 最大, 最多"
)
LOWEST = any_of(
    "lowest, smallest, least, fewest, worst, bottom, min, minimum, shortest, cheapest, youngest, niedrigste[a-z]*, "
    "kleinste[a-z]*, geringste[a-z]*, wenigsten, plus faibles?, plus bass?e?, plus petite?s?, minimale?, 最低, 最小, "
    "最少"
)
RANGE = any_of("rang(?:e|es|ed|ing), var(?:y|ies|ied), between, reicht, reichen, zwischen, varient?, entre, 之间, 范围")
OVERALL = any_of(
    "overall, altogether, combined, together, across all, in all, all, everyone, whole, entire, elsewhere, "
    "[a-z]+wide, insgesamt, alle[nr]?, global[a-z]*, ensemble, tous, toutes, ailleurs, 总体, 整体, 全部, 所有, 合计"
)
THE_REST = any_of(
    "the rest, others?, otherwise, remaining, remainder, everyone else, "
    "(?:those|ones) (?:who|that) [a-z]+(?: not|n't), ubrigen?, anderen, rest, sonst, le reste, autres, sinon, 其余, "
    "其他, 其它"
)
NEGATION = any_of("non, not, no, never, without, [a-z]+n't, ohne, nicht, keine?n?, sans, pas, 不, 无, 非, 未, 没有")

COMPARISON = any_of(
    "than, versus, vs, compared (?:to|with), against, ahead of, behind, unlike, beats?, beating, edg(?:es|ing) out, "
    "outpac(?:es|ing), trails, trailing, (?:up|down) from, (?:well|far|just|way) (?:above|below), als, gegenuber, "
    "verglichen mit, im vergleich zu[rm]?, contre, par rapport a, devant, que, 相比, 高于, 低于, (?<!占)比(?!例), "
    "as (?:much|many|long|high|large) as"
)
JOINER = any_of(
    "and, but, while, whereas, then, followed by, or, und, aber, wahrend, gefolgt von, sowie, et, mais, tandis que, "
    "alors que, puis, suivie?s? (?:de|par), 和, 而, 与, 及, 但, 其次"
)
SPAN_END = any_of("to, auf, bis, a, 到, 至")
SPAN_START = any_of("from, von, de, 从")
ATTACHING = any_of(
    "in, for, at, from, on, by, among, with, via, im, fur, bei, aus, am, mit, a, au, en, pour, dans, chez, par, 的"
)
RELATIVE = any_of("which, where, whose, who, wo, dessen, deren, ou, qui, dont")
PER = any_of("(?:per|pro|par|je) [a-z]+, 每.")

ROWS = word_set(
    "row result record entry group line item match value category different distinct unique zeile zeilen "
    "eintrage gruppen ligne groupe resultat 行 条 个 组 种 "
)
FILLER = word_set(
    "a an the of in on at to for from by with and or but is are was were be been has have had do does did "
    "it its this that these those there their they as than per each all any no not yes none other new may "
    "may so if then about over under up down out off only just also very more most less while which who "
    "what how der die das den dem des ein eine und oder ist sind hat haben im am von mit bei fur zu pro "
    "auf le la les un une du de et ou est sont en au aux par pour dans avec sur d l s t "
)

STATISTICS = {
    "avg": any_of("avg, averag[a-z]*, mean, typical[a-z]*, [a-z]*schnitt[a-z]*, mittel[a-z]*, moyen[a-z]*, 平均, 均"),
    "median": any_of("median[a-z]*, 中位"),
    "stddev": any_of("standard deviation, std, stdd?ev, sd, standardabweichung, ecart-type, 标准差"),
    "sum": any_of("sum, summ[a-z]*, total[a-z]*, combined, gesamt[a-z]*, insgesamt, somme, 总, 合计"),
    "count": any_of(
        "count, counts, cnt, num, n, number, how many, volume, busiest, [a-z]*anzahl, zahl, nombre, 数量, 次数"
    ),
    "max": HIGHEST,
    "min": LOWEST,
}
PERCENT_NAME = any_of(
    "pct, perc, percent[a-z]*, share, rate, ratio, margin, growth, change, prozent, anteil, taux, 率, 比"
)
CHANGE_NAME = any_of("change, growth, diff[a-z]*, delta, yoy, mom, variance")

# Words for one measure. The first stands for them all.
SYNONYMS = (
    "tip gratuity trinkgeld pourboire 小费",
    "price fare preis fahrpreis prix tarif 价格 车费 票价 单价",
    "cost expense spend spent kosten ausgaben cout depense 成本 费用 支出",
    "revenue sale turnover umsatz erlos einnahmen affaires vente recette 收入 营收 销售额",
    "profit gewinn benefice 利润",
    "salary wage earn earner gehalt lohn salaire 工资 薪资 薪",
    "trip ride journey fahrt course trajet 行程 趟",
    "order bestellung auftrag commande 订单",
    "unit quantity qty stuck menge quantite unite 销量 件",
    "employee staff headcount people person worker mitarbeiter employe salarie effectif 员工 人",
    "customer client kunde 客户",
    "distance mile km kilometer kilometre strecke entfernung 距离 英里 公里",
    "rating score star bewertung note 评分",
    "satisfaction satisfied happy happier happiest zufriedenheit satisfait 满意",
    "age old alter 年龄 岁",
    "passenger rider fahrgast passager 乘客",
    "response respondent antwort reponse",
    "discount rabatt remise 折扣",
    "toll maut peage 过路费",
    "weight weigh mass gewicht poids 重量 体重",
)

MONTHS = (
    "january jan januar janvier janv",
    "february feb februar fevrier fevr",
    "march mar marz mars",
    "april apr avril",
    "may mai",
    "june jun juni juin",
    "july jul juli juillet",
    "august aug aout",
    "september sep sept septembre",
    "october oct oktober okt octobre",
    "november nov novembre",
    "december dec dezember dez decembre",
)
WEEKDAYS = (
    "sunday sun sonntag dimanche 周日 星期日",
    "monday mon montag lundi 周一 星期一",
    "tuesday tue dienstag mardi 周二 星期二",
    "wednesday wed mittwoch mercredi 周三 星期三",
    "thursday thu donnerstag jeudi 周四 星期四",
    "friday fri freitag vendredi 周五 星期五",
    "saturday sat samstag samedi 周六 星期六",
)
BEFORE_A_YEAR = any_of(
    "in, since, until, through, during, for, from, between, by, before, after, year, fy, fiscal, early, late, mid, "
    "q[1-4], h[12], jahr, seit, bis, fur, ab, en, depuis, annee, pour"
)
SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905

DECIMAL_COMMA_LANGUAGE = any_of(
    "der, die, das, und, ist, sind, betragt, liegt, bei, mit, von, wie, im, fur, gab, gibt, wurden, hat, es, le, la, "
    "les, est, sont, des, du, de, pour, avec, une, quel, quelle, il, au, el, los, del, het, een"
)
DECIMAL_POINT_LANGUAGE = any_of(
    "the, is, are, was, were, of, and, with, has, had, for, what, how, which, by, 的, 为, 是"
)
