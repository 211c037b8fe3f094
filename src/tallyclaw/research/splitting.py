"""A table as training, validation and final rows. The same rows and seed give the same split, in whatever order."""

import hashlib
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy
import pyarrow
import pyarrow.compute
import pyarrow.parquet

from tallyclaw.errors import UsageError
from tallyclaw.evidence.freshness import digest_of
from tallyclaw.evidence.record import Evidence, reads_in
from tallyclaw.evidence.results import Read
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.tables import Column, Table
from tallyclaw.quoting import quote_name
from tallyclaw.research.metrics import METRICS, Metric, Values
from tallyclaw.research.task import MetricName, Task

CUTS = 0.6, 0.8
FEWEST_ROWS = 5
"""In each part."""
MOST_CLASSES = 100
_NUMBERS_ROWS = re.compile(r"(^|[\W_])(id|index|idx|row|key|unnamed|column)($|[\W_\d])|^#$|编号|序号", re.IGNORECASE)


@dataclass(frozen=True)
class Part:
    features: pyarrow.Table
    labels: pyarrow.Array
    truth: Values
    """The labels as a metric takes them."""
    groups: Values


@dataclass(frozen=True)
class Split:
    task: Task
    """With nothing left to a default."""
    metric: Metric
    training: Part
    validation: Part
    final: Part
    classes: Sequence[Any]
    """Those of the training rows, as code knows them."""
    positive: Any
    """What a binary metric's 1 stands for."""
    left_out: dict[str, str]
    """Columns that code does not get, and why."""
    blank_rows: int
    repeated_rows: int
    """Held-out rows that the training rows have too, label and all."""
    digest: str
    read: Read


def split_for(task: Task, evidence: Evidence) -> Split:
    task = _with_exact_names(task, table := _table_for(task, evidence.catalog))
    everything, digest, read = _all_rows(table, evidence)
    rows = everything
    for name in filter(None, (task.target, task.time_column)):
        rows = rows.filter(rows[name].is_valid())
    if rows.num_rows < FEWEST_ROWS * 5:
        raise UsageError(f"Research needs at least {FEWEST_ROWS * 5} rows in which {task.target} is not blank.")
    # Code may know the seed, but not the digest, so it cannot undo the shuffle.
    random = numpy.random.RandomState([task.seed, *hashlib.sha256(digest.encode()).digest()])
    rows = rows.take(random.permutation(rows.num_rows))
    labels = rows[task.target].combine_chunks()
    metric_name = _metric_for(task, table.column(task.target), len(labels.unique()))
    metric = METRICS[metric_name]
    groups = _codes(rows[task.group_column]) if task.group_column else numpy.arange(rows.num_rows)
    sides = numpy.digitize(_places(task, rows, groups, by_class=metric.wants != "number"), CUTS)
    if numpy.bincount(sides, minlength=3).min() < FEWEST_ROWS:
        by = task.time_column or task.group_column or task.target
        raise UsageError(f"{by} cannot be split into three parts of at least {FEWEST_ROWS} rows each.")
    left_out = _left_out(task, rows)
    features = rows.drop_columns([task.target, *left_out])
    if not features.num_columns:
        raise UsageError(f"No column is left to predict {task.target} from.")
    positive = _positive(labels, sides == 0) if metric.is_binary else None
    if metric.is_binary:
        labels = pyarrow.compute.equal(labels, positive).cast("int64")
    classes, truth = _encoded(labels, sides == 0, metric)
    parts = [Part(features.filter(at), labels.filter(at), truth[at], groups[at]) for at in (sides == [[0], [1], [2]])]
    if not all(math.isfinite(metric.score(each.truth, each.truth)) for each in parts[1:]):
        cause = "is zero in some" if metric_name == "mape" else "does not vary among the"
        raise UsageError(f"{metric.title} is undefined, since {task.target} {cause} held-out rows.")
    return Split(
        task.model_copy(update={"metric": metric_name}),
        metric,
        _in_time_order(parts[0], rows[task.time_column].filter(sides == 0)) if task.time_column else parts[0],
        parts[1],
        parts[2],
        classes,
        positive,
        left_out,
        everything.num_rows - rows.num_rows,
        _repeats(rows.drop_columns([*left_out]), sides == 0),
        digest,
        read,
    )


def _table_for(task: Task, catalog: Catalog) -> Table:
    if task.table:
        return catalog.table(task.table)
    if not (tables := catalog.best_tables):
        raise UsageError("Research needs a table. Give it a source, or a project that has one.")
    fitting = [each for each in tables if each.find_column(task.target)]
    if len(fitting or tables) > 1:
        raise UsageError(f"Say which table is meant: {', '.join(each.name for each in (fitting or tables)[:20])}.")
    return (fitting or tables)[0]


def _with_exact_names(task: Task, table: Table) -> Task:
    target = table.column(task.target)
    time, group = (table.column(name) if name else None for name in (task.time_column, task.group_column))
    if time and group:
        raise UsageError("Split by time or by group, not by both.")
    if target in (time, group):
        raise UsageError(f"{target.name} is what is predicted, so the rows cannot be split by it.")
    if time and not (time.is_temporal or time.is_numeric):
        raise UsageError(f"{time.name} was not read as dates or numbers, so it does not say which rows are later.")
    if not (target.is_numeric or target.is_text or target.type == "BOOLEAN"):
        raise UsageError(f"{target.name} is of the type {target.type}. Only numbers and classes can be predicted.")
    names = {"target": target.name, "time_column": time and time.name, "group_column": group and group.name}
    without = tuple(dict.fromkeys(table.column(name).name for name in task.without))
    return task.model_copy(update=names | {"table": table.name, "without": without})


def _all_rows(table: Table, evidence: Evidence) -> tuple[pyarrow.Table, str, Read]:
    """Sorted, since neither a server nor a saved file promises an order."""
    engine = evidence.catalog.engine
    with TemporaryDirectory() as folder:
        read, ordered = Path(folder, "read.parquet"), Path(folder, "ordered.parquet")
        record = evidence.write(evidence.translated(f"SELECT * FROM {quote_name(table.name)}"), read, finds_traps=False)
        if record["truncated"]:
            raise UsageError(f"{table.name} has more than {record['row_count']:,} rows (the setting query.max_rows).")
        columns = [Column(**each) for each in record["columns"]]
        engine.write(
            f"SELECT {', '.join(map(_plain, columns))} FROM whole ORDER BY ALL", ordered, beside={"whole": read}
        )
        with pyarrow.parquet.ParquetFile(ordered) as file:
            return file.read(), digest_of(read, columns, engine), reads_in(record)[0]


def _plain(column: Column) -> str:
    """As a type that every library for fitting takes."""
    name = quote_name(column.name)
    if column.is_numeric and ("INT" not in column.type or "HUGE" in column.type):
        return f"if(isfinite({name}::DOUBLE), {name}::DOUBLE, NULL) AS {name}"
    return name if column.is_numeric or column.is_temporal or column.type == "BOOLEAN" else f"{name}::VARCHAR AS {name}"


def _metric_for(task: Task, target: Column, distinct: int) -> MetricName:
    name = task.metric or ("rmse" if target.is_numeric and distinct > 2 else "accuracy")
    metric = METRICS[name]
    if distinct < 2:
        raise UsageError(f"{target.name} is the same in every row, so there is nothing to predict.")
    if metric.wants == "number" and not target.is_numeric:
        raise UsageError(f"{name} is for numbers, and {target.name} was not read as numbers. Try accuracy.")
    if metric.is_binary and distinct > 2:
        raise UsageError(f"{name} is for two classes, and {target.name} has {distinct:,} values.")
    if metric.wants == "class" and distinct > MOST_CLASSES:
        raise UsageError(f"{name} is for at most {MOST_CLASSES} classes, and {target.name} has {distinct:,} values.")
    return name


def _codes(column: pyarrow.ChunkedArray) -> Values:
    """Each value as a number, in the order of first appearance."""
    return numpy.asarray(column.combine_chunks().dictionary_encode("encode").indices)


def _places(task: Task, rows: pyarrow.Table, groups: Values, *, by_class: bool) -> Values:
    """Where each of the shuffled rows stands, from 0 to 1. Those that must stay together stand in one place."""
    if task.time_column:
        groups = numpy.asarray(pyarrow.compute.rank(rows[task.time_column], tiebreaker="dense"), int)
    if task.time_column or task.group_column or not by_class:
        sizes = numpy.bincount(groups)
        return numpy.asarray((sizes.cumsum() - sizes / 2)[groups] / rows.num_rows)
    classes, places = _codes(rows[task.target]), numpy.empty(rows.num_rows)
    for each, size in enumerate(numpy.bincount(classes)):
        places[classes == each] = (numpy.arange(size) + 0.5) / size
    return places


def _left_out(task: Task, rows: pyarrow.Table) -> dict[str, str]:
    def fault_of(name: str) -> str:
        if name in task.without:
            return "as asked"
        if rows[name].equals(rows[task.target]):
            return "a copy of the target"
        # In a file that is sorted by its target, a row's number gives its label away.
        is_named_so = name != task.time_column and _NUMBERS_ROWS.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", name))
        is_a_key = not pyarrow.types.is_floating(rows[name].type) and len(rows[name].unique()) == rows.num_rows
        return "it numbers the rows" * bool(is_named_so and is_a_key)

    return {name: fault for name in rows.column_names if name != task.target and (fault := fault_of(name))}


def _repeats(rows: pyarrow.Table, is_training: Values) -> int:
    keys = [str(at) for at in range(rows.num_columns)]
    marked = rows.rename_columns(keys).append_column("held", [~is_training])
    alike = marked.group_by(keys).aggregate([("held", "all"), ("held", "sum")])
    return int(numpy.asarray(alike["held_sum"])[~numpy.asarray(alike["held_all"])].sum())


def _positive(labels: pyarrow.Array, is_training: Values) -> Any:
    """Of two words, the rarer."""
    values, trained_on = sorted(labels.unique().to_pylist(), reverse=True), labels.filter(is_training).to_pylist()
    return min(values, key=trained_on.count) if isinstance(values[0], str) else values[0]


def _encoded(labels: pyarrow.Array, is_training: Values, metric: Metric) -> tuple[list[Any], Values]:
    if metric.wants == "number":
        return [], numpy.asarray(labels, float)
    known = [0, 1] if metric.is_binary else sorted(labels.filter(is_training).unique().to_pylist())
    classes = [*dict.fromkeys([*known, *labels.unique().to_pylist()])]
    return known, numpy.asarray(pyarrow.compute.index_in(labels, pyarrow.array(classes, labels.type)))


def _in_time_order(part: Part, times: pyarrow.ChunkedArray) -> Part:
    order = numpy.asarray(pyarrow.compute.sort_indices(times))
    return Part(part.features.take(order), part.labels.take(order), part.truth[order], part.groups[order])
