"""The answer to "what is in this file?", which needs no model."""

from dataclasses import dataclass

from tallyclaw.guided import english
from tallyclaw.guided.question import Question
from tallyclaw.guided.table_names import table_mentions
from tallyclaw.query.catalog import Catalog
from tallyclaw.quoting import quote_name, quote_text

_MOST_TABLES = 100


@dataclass(frozen=True)
class Overview:
    query: str
    text: str


def overview_of(text: str, catalog: Catalog) -> Overview | None:
    """None unless the question asks for an overview, and for nothing in particular."""
    question = Question(text)
    cue = english.OVERVIEW.search(question.folded)
    if not (cue and catalog.tables):
        return None
    named = table_mentions(question, catalog.tables)
    rest = [word for word in question.between(cue.end(), len(question.text)) if question.is_telling(word)]
    if any(not any(span.holds(word) for span, _ in named) for word in rest):
        return None
    tables = [table for _, table in named] or catalog.tables[:_MOST_TABLES]
    if len(tables) > 1:
        counts = (
            f"SELECT {quote_text(each.name)} AS name, count(*) AS row_count FROM {quote_name(each.name)}"
            for each in tables
        )
        return Overview(" UNION ALL ".join(counts), "These are the tables, with the number of rows in each.")
    if tables[0].live:
        return Overview(
            f"SELECT * FROM {quote_name(tables[0].name)} LIMIT 10", f"These are the first rows of `{tables[0].name}`."
        )
    shown = "column_name, column_type, min, max, null_percentage"
    query = f"SELECT {shown} FROM (SUMMARIZE {quote_name(tables[0].name)})"
    return Overview(query, f"These are the columns of `{tables[0].name}`, with their types, ranges and blanks.")
