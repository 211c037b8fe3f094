"""One question, put to one contestant."""

import asyncio
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from endpoint import Endpoint
from hosting import MOST_TOKENS, answer_of
from marking import holds_the_answer

from tallyclaw.app import App
from tallyclaw.errors import TallyclawError
from tallyclaw.evals.running import MOST_ROWS, Verdict, score
from tallyclaw.evals.scoring import is_right
from tallyclaw.evals.suites import Case
from tallyclaw.quoting import quote_name

INSTRUCTIONS = "Answer the question with one DuckDB query over these tables. Write only the SQL.\n\n"


@dataclass(frozen=True)
class Attempt:
    verdict: Verdict
    seconds: float
    tokens: int
    said: str


@dataclass(frozen=True)
class Contest:
    app: App
    endpoint: Endpoint

    def attempt(self, contestant: str, case: Case, suite: Path) -> Attempt:
        """Nobody is timed while the model loads or a file is imported."""
        self.endpoint.client().close()
        self.app.catalog(case.sources_beside(suite))
        return CONTESTANTS[contestant](self, case, suite)


def _tallyclaw(contest: Contest, case: Case, suite: Path) -> Attempt:
    scored = asyncio.run(score(contest.app, case, suite))
    return Attempt(scored.verdict, scored.seconds, scored.output_tokens, f"{scored.answer}\n{scored.sql or ''}")


def _single_prompt(contest: Contest, case: Case, suite: Path) -> Attempt:
    began, sources = time.monotonic(), case.sources_beside(suite)
    schema = "\n".join(
        f"CREATE TABLE {quote_name(table.label or table.name)} "
        f"({', '.join(f'{quote_name(column.name)} {column.type}' for column in table.columns)});"
        for table in contest.app.catalog(sources).tables
    )
    messages = [{"role": "system", "content": INSTRUCTIONS + schema}, {"role": "user", "content": case.question}]
    reply = contest.endpoint.complete(messages, MOST_TOKENS)
    fenced = re.search(r"```(?:sql)?(.*?)(?:```|$)", reply.text, re.DOTALL)
    query = (fenced[1] if fenced else reply.text).partition(";")[0].strip()
    try:
        rows = contest.app.sql(query, sources).rows(MOST_ROWS)
    except TallyclawError as error:
        return Attempt("declined", time.monotonic() - began, reply.tokens, f"{query}\n{error}")
    verdict = "right" if is_right(case.type, case.answer, rows) else "wrong"
    return Attempt(verdict, time.monotonic() - began, reply.tokens, query)


def _peer(script: str, packages: list[str], contest: Contest, case: Case, suite: Path) -> Attempt:
    files = [suite.parent / each for each in case.sources]
    given = answer_of(script, packages, case.question, files, contest.endpoint, contest.app.settings)
    verdict = "declined" if given.failure else "right" if holds_the_answer(case, given.value) else "wrong"
    return Attempt(verdict, given.seconds, given.tokens, (given.failure or repr(given.value))[:1000])


CONTESTANTS: dict[str, Callable[[Contest, Case, Path], Attempt]] = {
    "tallyclaw": _tallyclaw,
    "single-prompt": _single_prompt,
    "pandasai": partial(_peer, "with_pandasai.py", ["pandasai==3.0.0"]),
    "smolagents": partial(_peer, "with_smolagents.py", ["smolagents==1.26.0", "duckdb"]),
}
