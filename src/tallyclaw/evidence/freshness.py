"""Whether the data behind a result is still what it read."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from tallyclaw.errors import TallyclawError
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.query.engine import Engine
from tallyclaw.query.tables import Column
from tallyclaw.quoting import quote_name


def with_inputs(ids: Iterable[str], known: Mapping[str, Result]) -> list[Result]:
    """The results and all that they read, each after its inputs."""
    ordered: dict[str, Result] = {}
    for result in (known[each] for each in ids if each in known):
        inputs = (
            read.fingerprint for read in result.reads if read.kind == "result" and read.fingerprint not in ordered
        )
        ordered |= {each.id: each for each in (*with_inputs(inputs, known), result)}
    return [*ordered.values()]


def changed_tables(ids: Iterable[str], evidence: Evidence, *, asks_servers: bool = False) -> list[str]:
    """A database has changed only if the query now gives other rows, and that takes running it."""
    changed = []
    for result in with_inputs(ids, {each.id: each for each in evidence.results()}):
        for read in (each for each in result.reads if each.kind == "source"):
            table = evidence.catalog.by_name.get(read.name)
            if table and table.live:
                is_same = not (asks_servers and result.language == "sql") or _gives_the_same(result, evidence)
            else:
                is_same = bool(table and table.fingerprint == read.fingerprint and read.columns in ((), table.columns))
            changed += [read.name] * (not is_same)
    return [*dict.fromkeys(changed)]


def digest_of(rows: Path, columns: Iterable[Column], engine: Engine) -> str:
    """The same for the same rows in any order, and for floats that differ only by the order of summing."""
    cells = [
        f"printf('%.10g', {quote_name(each.name)}::DOUBLE + 0)"
        if each.is_numeric
        else f"{quote_name(each.name)}::VARCHAR"
        for each in columns
    ]
    row = ", ".join(f"coalesce({cell}, chr(30))" for cell in cells)
    sql = f"SELECT count(*), sum(md5_number_lower(concat_ws(chr(31), {row}))) FROM digested"
    return "{}-{}".format(*engine.rows(sql, beside={"digested": rows})[0])


def _gives_the_same(result: Result, evidence: Evidence) -> bool:
    with TemporaryDirectory() as folder:
        try:
            evidence.write(result.code, again := Path(folder, "again.parquet"), finds_traps=False)
            return len({digest_of(each, result.columns, evidence.catalog.engine) for each in (again, result.path)}) == 1
        except TallyclawError:
            return False
