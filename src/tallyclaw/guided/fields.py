"""What a question can refer to: a column, a part of a date, or a product of two columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from tallyclaw.evidence.cells import is_quantity
from tallyclaw.evidence.figures.vocabulary import FILLER
from tallyclaw.evidence.figures.words import spaced, words_of
from tallyclaw.guided import english
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.profile import ColumnProfile
from tallyclaw.query.tables import GLANCE_ROWS, Column, Table
from tallyclaw.quoting import quote_name

DATE_PARTS = {
    "year": "year({0})",
    "quarter": "year({0}) || '-Q' || quarter({0})",
    "month": "strftime({0}, '%Y-%m')",
    "week": "CAST(date_trunc('week', {0}) AS DATE)",
    "weekday": "dayname({0})",
    "day": "CAST({0} AS DATE)",
    "hour": "hour({0})",
    "month number": "month({0})",
    "month name": "monthname({0})",
    "quarter name": "'Q' || quarter({0})",
}
_SHAPES = {
    "BIGINT": r"0|-?[1-9]\d*",
    "DOUBLE": r"-?(0|[1-9]\d{0,14})(\.\d+)?",
    "DATE": r"\d\d\d\d-\d\d-\d\d",
    "TIMESTAMP": r"\d\d\d\d-\d\d-\d\d[ T]\d\d:\d\d(:\d\d)?",
}
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?")
_NAMES_A_ROW = ("name", "title")
_WHEN_IT_WAS = re.compile(r"^q\d+ (?=\w)|(?<=\w)[ .](?:last|prev|previous|this|next|per) y(?:ea)?r$")
_QUOTIENT = "{0} / nullif({1}, 0)"


class Kind(Enum):
    AMOUNT = auto()
    """A number that can be summed."""
    CODE = auto()
    """A number that cannot: an id or a year."""
    TIME = auto()
    TEXT = auto()


ORDERED = (Kind.AMOUNT, Kind.CODE, Kind.TIME)


@dataclass(frozen=True)
class Field:
    label: str
    kind: Kind
    sources: tuple[tuple[Table, Column], ...]
    template: str = "{0}"
    """SQL, with a place for each source."""

    def __hash__(self) -> int:
        return hash((self.label, self.table.name, self.column.name))

    @property
    def table(self) -> Table:
        return self.sources[0][0]

    @property
    def column(self) -> Column:
        return self.sources[0][1]

    @property
    def is_column(self) -> bool:
        return self.template == "{0}"

    @property
    def is_as_stored(self) -> bool:
        """But perhaps for its type."""
        return self.is_column or (self.template.startswith("CAST({0} AS ") and self.label == self.column.name)

    @property
    def is_a_length(self) -> bool:
        return self.template.startswith("len")

    @property
    def is_quotient(self) -> bool:
        return self.template.endswith(_QUOTIENT)

    @property
    def is_number(self) -> bool:
        return self.kind in (Kind.AMOUNT, Kind.CODE)

    @cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(" ".join(english.ABBREVIATIONS.get(word, word) for word in telling_words(self.label)).split())

    @cached_property
    def short_names(self) -> list[tuple[str, ...]]:
        """What is left of `Weight (kg)` without its unit, `retweet_count` without its count, or `Town or city`."""
        if self.kind is not Kind.AMOUNT or not self.words:
            either = re.fullmatch(r"(\w+) or (\w+)", spaced(self.label))
            return [telling_words(each) for each in either.groups()] if either else []
        bare = telling_words(
            re.sub(r"(?i)^(?:avg|average|mean|q\d+)[ _]|(?<=total)[ _]?(?:amt|amount)$", "", _without_aside(self.label))
        )
        bare = bare[:-1] if bare[1:] and bare[-1] in english.UNITS else bare
        uncounted = tuple(word for word in bare if word not in english.OF_A_COUNT)
        is_an_id = self.words[-1] in ("number", "no") and len(uncounted) == 1
        names = dict.fromkeys([bare, () if is_an_id else uncounted])
        return [name for name in names if name != self.words and any(map(str.isalpha, name))]

    def glance(self, catalog: Catalog) -> ColumnProfile:
        return catalog.glance(self.table, self.column)

    def is_mostly_distinct(self, catalog: Catalog) -> bool:
        """It tells rows apart, more than it sorts them into groups."""
        return self.is_as_stored and self.glance(catalog).distinct * 2 > min(self.table.row_count, GLANCE_ROWS)


def telling_words(name: str) -> tuple[str, ...]:
    words = words_of(spaced(name))
    return tuple(word for word in words if word not in FILLER) or words


def _without_aside(name: str) -> str:
    return re.sub(r"(?<=\S)\s*[(\[].*[)\]]$", "", name)


def words_of_table(table: Table) -> tuple[str, ...]:
    words = telling_words(table.label or table.name)
    return tuple(word for word in words if word not in english.OF_ANY_SCHEMA) or words


def snake(name: str) -> str:
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_").lower()


def columns_of(table: Table) -> list[Field]:
    return [Field(column.name, _kind(column), ((table, column),)) for column in table.columns]


def typed_columns(table: Table, catalog: Catalog) -> list[Field]:
    """A column may keep numbers or dates as text. If every cell is one, and none in doubt, it counts as such."""
    return [_as_its_cells_are(field, catalog) if field.column.is_text else field for field in columns_of(table)]


def _as_its_cells_are(field: Field, catalog: Catalog) -> Field:
    common = (
        [value for value, _ in field.glance(catalog).common] if not (field.table.live or field.table.doubts) else []
    )
    for kind, shape in _SHAPES.items():
        if common and all(re.fullmatch(shape, value) for value in common):
            name, table = quote_name(field.label), quote_name(field.table.name)
            misfit = f"NOT regexp_full_match({name}, '{shape}') OR TRY_CAST({name} AS {kind}) IS NULL"
            if not catalog.router.all_rows(f"SELECT 1 FROM {table} WHERE {name} IS NOT NULL AND ({misfit}) LIMIT 1"):
                return Field(field.label, _kind(Column(field.label, kind)), field.sources, f"CAST({{0}} AS {kind})")
    return field


def length_of(field: Field, *, in_words: bool) -> Field:
    if in_words:
        return Field(
            f"words_in_{snake(field.label)}", Kind.AMOUNT, field.sources, r"len(regexp_extract_all({0}, '\S+'))"
        )
    return Field(f"length_of_{snake(field.label)}", Kind.AMOUNT, field.sources, "length({0})")


def place_in(table: Table) -> Field:
    return Field("row", Kind.CODE, ((table, table.columns[0]),), "row_number() OVER ()")


def field_named(table: Table, name: str) -> Field:
    return columns_of(table)[table.columns.index(table.column(name))]


def date_part(field: Field, part: str) -> Field:
    kind = (
        Kind.CODE if part in ("year", "hour", "month number") else Kind.TIME if part in ("day", "week") else Kind.TEXT
    )
    return Field(f"{snake(field.label)}_{snake(part)}", kind, field.sources, DATE_PARTS[part].format(field.template))


def quantities(fields: Sequence[Field]) -> list[Field]:
    return [
        each for each in fields if each.kind is Kind.AMOUNT and ("quantity" in each.words or each.words == ("unit",))
    ]


def clocks(fields: Sequence[Field], catalog: Catalog) -> list[Field]:
    """Those that tell the time of day. A timestamp may be midnight throughout, so a time alone is preferred."""
    alone = [
        replace(each, template="TRY_CAST({0} AS TIME)")
        for each in fields
        if each.column.type == "TIME"
        or ("time" in each.words and any(_CLOCK.fullmatch(value) for value, _ in each.glance(catalog).common[:1]))
    ]
    return alone or [each for each in fields if each.kind is Kind.TIME and each.column.type != "DATE"]


def revenues(fields: Sequence[Field]) -> Iterator[Field]:
    """A line's total has any discount in it, which quantity times price has not."""
    amounts = [field for field in fields if field.kind is Kind.AMOUNT]
    totals = [
        each for each in amounts if each.words in (("total",), ("line", "total"), ("total", "amount"), ("total", "amt"))
    ]
    yield from totals
    for price in (field for field in amounts if "price" in field.words and not totals):
        for quantity in quantities(amounts):
            yield Field("revenue", Kind.AMOUNT, quantity.sources + price.sources, "{0} * {1}")


def quotient(above: Field, below: Field, *, is_percent: bool) -> Field:
    label = ("_as_percent_of_" if is_percent else "_per_").join([snake(above.label), snake(below.label)])
    return Field(label, Kind.AMOUNT, above.sources + below.sources, "100 * " * is_percent + _QUOTIENT)


def durations(times: Sequence[Field]) -> Iterator[Field]:
    if len(times) == 2:
        unit, seconds = ("days", 86_400) if times[0].column.type == "DATE" else ("minutes", 60)
        template = f"(epoch({{1}}) - epoch({{0}})) / {seconds}"
        yield Field(f"duration_in_{unit}", Kind.AMOUNT, times[0].sources + times[1].sources, template)


def naming_field(table: Table, catalog: Catalog) -> Field | None:
    """The column that says which row is which."""
    fields = columns_of(table)
    named = [
        field for field in fields if field.kind is Kind.TEXT and field.words[-1:] and field.words[-1] in _NAMES_A_ROW
    ]
    keys = (field for field in fields[:4] if field.kind is not Kind.AMOUNT and field.is_mostly_distinct(catalog))
    named = sorted(named, key=lambda field: not field.is_mostly_distinct(catalog))
    return next(iter(named), None) or min(keys, key=lambda field: field.kind is not Kind.TEXT, default=None)


def yes_and_no(field: Field, catalog: Catalog) -> tuple[str, str] | None:
    """The two literals of a column that is a flag."""
    if field.column.type == "BOOLEAN":
        return "TRUE", "FALSE"
    if not field.is_column or (profile := field.glance(catalog)).distinct != 2:
        return None
    if field.is_number:
        return ("1", "0") if (profile.minimum, profile.maximum) == (0, 1) else None
    values = [value for value, _ in profile.common]
    yes, no = ([value for value in values if value.lower() in words] for words in (english.YES, english.NO))
    return (f"'{yes[0]}'", f"'{no[0]}'") if yes and no else None


def _kind(column: Column) -> Kind:
    if column.is_numeric:
        name = _WHEN_IT_WAS.sub("", spaced(_without_aside(column.name)))
        return Kind.AMOUNT if is_quantity(name.strip().replace(" ", "_")) or re.search("y(ea)?rs", name) else Kind.CODE
    return Kind.TIME if column.is_temporal else Kind.TEXT
