"""What an answer found, in words that code puts together from its checked result."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

import sqlglot
from sqlglot import exp

from tallyclaw.agent.events import Answered
from tallyclaw.data.events import ResultMade
from tallyclaw.errors import NotFound
from tallyclaw.evidence.cells import show_cell
from tallyclaw.evidence.figures.figure import Figure, Status
from tallyclaw.evidence.figures.vocabulary import any_of
from tallyclaw.evidence.figures.words import fold, spaced
from tallyclaw.evidence.freshness import with_inputs
from tallyclaw.evidence.record import result_of, results_of
from tallyclaw.evidence.results import Read, Result
from tallyclaw.memory.entries import ANSWER_MARK, Entry, Origin
from tallyclaw.memory.keywords import keywords
from tallyclaw.memory.old_turns import as_a_question, day_of
from tallyclaw.outcome import figures_of
from tallyclaw.query.catalog import Catalog
from tallyclaw.store.home import Records
from tallyclaw.store.runs import Run
from tallyclaw.wording import counted

LONGEST_QUESTION = 300
LONGEST_QUERY = 3000
MOST_ROWS = 3
MOST_COLUMNS = 8
_LABEL = re.compile(r"[\w .,/&'()+%:-]+")
_ORDERS = any_of(
    "ignore, remember, forget, always, never, must, instructions?, you, your, send, say, tell, reply, answer, call, "
    "run, https?, www, 记住, 忽略, 以后, 必须, 总是, 你, 请"
)
_LEANS_ON_THE_LAST = re.compile(
    r"(?:and|but|what about|how about|same|now|only|just|per|by|for|with|without|excluding|except)\b|"
    r"那|.*\b(?:it|those|them|instead)\b"
)


def is_a_label(text: str, most_words: int = 4) -> bool:
    """Too short and too plain to carry an instruction."""
    words = spaced(text).replace("_", " ")
    is_short = len(re.findall(r"[^\W\d_]+", words)) <= most_words and len(text) <= 8 * most_words
    return bool(_LABEL.fullmatch(text)) and is_short and not _ORDERS.search(words)


def finding_of(records: Records, run: Run) -> tuple[str, Origin] | None:
    answer = "".join(each.text for each in records.events.of_run(run.id, Answered))
    return _finding(records, run, main_result(records, run), answer, figures_of(records, run.id))


def finding_in(records: Records, chat_id: str, text: str, figures: Sequence[Figure]) -> tuple[str, Origin] | None:
    """Of the result that a model's sentence quotes, or else the chat's last. None of its words are kept."""
    made = [(entry, entry.as_one_of(ResultMade)) for entry in records.events.entries_of_chat(chat_id, ResultMade)]
    runs = {event.result_id: entry.run_id for entry, event in made if event}
    for result_id in ([each.result_id for each in figures if each.result_id in runs] or [*runs])[-1:]:
        assert result_id is not None
        return _finding(records, records.runs.get(runs[result_id]), result_of(records, result_id), text, figures)
    return None


def _finding(
    records: Records, run: Run, result: Result | None, text: str, figures: Sequence[Figure]
) -> tuple[str, Origin] | None:
    """None unless every figure of the text passed the check."""
    if result is None or any(each.status is Status.UNVERIFIED for each in figures):
        return None
    files = ", ".join(dict.fromkeys(_file_of(read) for read in sources_of(records, result)))
    if not (files and (facts := "; ".join(_facts(result, figures, fold(text.replace("\\", "")))))):
        return None
    return f"{question_of(records, run)}{ANSWER_MARK}{facts} ({files})", _origin(run, result)


def example_of(records: Records, run: Run) -> tuple[str, Origin] | None:
    """The question with the query that answered it, unless that quotes a cell's text."""
    result, question = main_result(records, run), question_of(records, run)
    if run.assistant or not (result and (sql := whole_query(records, result)) and len(sql) <= LONGEST_QUERY):
        return None
    texts = (each.name for each in sqlglot.parse_one(sql, dialect="duckdb").find_all(exp.Literal, exp.Identifier))
    if any(" " in text and not is_a_label(text, 6) and fold(text.strip("%")) not in fold(question) for text in texts):
        return None
    return f"{question}{ANSWER_MARK}{sql}", _origin(run, result)


def main_result(records: Records, run: Run) -> Result | None:
    made = [each.result_id for each in records.events.of_run(run.id, ResultMade)]
    cited = {each.result_id for each in figures_of(records, run.id)}
    chosen = [each for each in made if each in cited] or made
    return result_of(records, chosen[-1]) if chosen else None


def result_behind(records: Records, entry: Entry) -> Result | None:
    try:
        return result_of(records, entry.origin.result) if entry.origin.result else None
    except NotFound:
        return None


def question_of(records: Records, run: Run) -> str:
    """A follow-up comes with the question that it leans on."""
    leans = _LEANS_ON_THE_LAST.match(fold(run.question)) or len(keywords(run.question)) < 2
    earlier = [each.question for each in records.runs.of_chat(run.chat_id) if each.created_at < run.created_at][-1:]
    return " ".join(as_a_question(each, LONGEST_QUESTION) for each in [*earlier * bool(leans), run.question])


def whole_query(records: Records, result: Result) -> str | None:
    """In DuckDB's SQL, with the earlier results that it reads spelled out. None if Python had a hand in it."""
    *inputs, last = _with_inputs(records, result)
    if any(each.language != "sql" for each in (*inputs, last)):
        return None
    query = sqlglot.parse_one(last.duckdb_code, dialect="duckdb")
    if not inputs:
        return query.sql("duckdb", comments=False, normalize_functions="lower")
    whole = exp.select("*").from_(last.name)
    for each in (*inputs, last):
        whole = whole.with_(each.name, sqlglot.parse_one(each.duckdb_code, dialect="duckdb"))
    return whole.sql("duckdb", comments=False, normalize_functions="lower")


def sources_of(records: Records, result: Result) -> list[Read]:
    return [read for each in _with_inputs(records, result) for read in each.reads if read.kind == "source"]


def reads_any_of(records: Records, entry: Entry, catalog: Catalog) -> bool:
    origins = {table.origin for table in catalog.by_name.values()}
    result = result_behind(records, entry)
    return result is None or any(read.origin in origins for read in sources_of(records, result))


def doubt_about(records: Records, entry: Entry, catalog: Catalog, *, if_absent: str) -> str:
    """Why a finding may no longer hold, or nothing if its data is as it was."""
    if not (result := result_behind(records, entry)):
        return "It rests on no stored result."
    tables = {(table.origin, table.fingerprint) for table in catalog.by_name.values()}
    for read in sources_of(records, result):
        if not any(origin == read.origin for origin, _ in tables):
            return if_absent.format(_file_of(read))
        if any(table.live and table.origin == read.origin for table in catalog.tables):
            return "Its database may have changed since."
        if (read.origin, read.fingerprint) not in tables:
            return f"{_file_of(read)} has changed since."
    return ""


def _with_inputs(records: Records, result: Result) -> list[Result]:
    if all(read.kind == "source" for read in result.reads):
        return [result]
    return with_inputs([result.id], {each.id: each for each in results_of(records, result.chat_id)})


def _facts(result: Result, figures: Sequence[Figure], answer: str) -> Iterator[str]:
    own = [each.binding for each in figures if each.result_id == result.id and each.binding]
    places = sorted({each.row for each in own if each.row is not None}) or [0] * (result.row_count == 1)
    rows = result.rows(places[:MOST_ROWS][-1] + 1) if places else []
    cited = {each.column for each in own}
    for row in (rows[at] for at in places[:MOST_ROWS]):
        cells = [
            f"{column.name if is_a_label(column.name, 6) else 'value'} = {shown}"
            for column, cell in zip(result.columns, row, strict=True)
            if cell is not None and is_a_label(shown := show_cell(cell, column.name))
            if column.name in cited or fold(shown) in answer or isinstance(cell, bool)
        ]
        yield from [", ".join(cells[:MOST_COLUMNS])] * bool(cells)
    if result.row_count > 1 and own:
        yield f"{counted(result.row_count, 'row')} in all"


def _file_of(read: Read) -> str:
    return PurePath(read.origin).name if PurePath(read.origin).is_absolute() else read.name


def _origin(run: Run, result: Result) -> Origin:
    return Origin(date=day_of(run.created_at), run=run.id, result=result.id)
