"""What the proposer is told, and how its reply is read. It learns nothing of held-out rows but validation scores."""

import re
from collections.abc import Sequence
from importlib.resources import files
from itertools import islice

import pyarrow
from markdown_it import MarkdownIt

from tallyclaw.models.messages import WITHHELD, Text
from tallyclaw.query.arrow import rows_of
from tallyclaw.research.records import History, Proposal, Trial
from tallyclaw.research.splitting import Split
from tallyclaw.settings import Privacy
from tallyclaw.wording import cut

MOST_COLUMNS = 80
TRIES_TOLD = 20
EXAMPLES = 3
LONGEST_DESCRIPTION = 200

ROLE = files("tallyclaw.research").joinpath("proposer.md").read_text("utf-8").strip()
_LABEL = re.compile(r"^\W*change\W*:\W*?(\s|$)", re.IGNORECASE)
_RETURNS = {
    "number": "a number",
    "class": "one of the values of y_train",
    "probability": "the probability that y is 1",
}
_PATTERN = """\
A first model usually looks like this:
```python
import pandas as pd
from sklearn.ensemble import RandomForest{kind}


def predict(X_train, y_train, X_test):
    both = pd.concat([X_train, X_test]).select_dtypes(exclude=["datetime", "datetimetz"])
    both = both.apply(lambda column: column if column.dtype.kind in "biuf" else pd.factorize(column)[0]).fillna(-1)
    model = RandomForest{kind}(n_estimators=50, random_state=0)
    model.fit(both[: len(X_train)], y_train)
    return model.{method}(both[len(X_train) :]){column}
```"""


def baseline_for(split: Split) -> tuple[str, str]:
    """Its description and its code: the best guess that ignores every feature."""
    if split.task.metric == "f1":
        what, guess = "the positive class", "1"
    elif split.metric.wants == "class":
        what, guess = "the commonest class", "y_train.mode()[0]"
    elif split.task.metric in ("mae", "mape"):
        what, guess = "the median", "y_train.median()"
    else:
        what, guess = "the mean", "y_train.mean()"
    return f"Always predict {what}.", f"def predict(X_train, y_train, X_test):\n    return [{guess}] * len(X_test)\n"


def briefing(history: History, split: Split, instructions: str, packages: Sequence[str], seconds: float) -> Text:
    """What changes from try to try comes last, so that prompt caches hit."""
    task, metric, best = split.task, split.metric, history.best
    assert best
    features = split.training.features
    columns = [_column(name, features[name]) for name in features.column_names[:MOST_COLUMNS]]
    last, its_trial = history.tries[-1]
    parts = [
        f"Predict {task.target}. The score is {metric.title}, and {metric.direction}.",
        f"For each row, return {_RETURNS[metric.wants]}. The code may run for {seconds:g} s.",
        "y_train is 0 or 1." * metric.is_binary,
        _labels(split),
        f"The rows of X_test are later than those of X_train, by {task.time_column}." * bool(task.time_column),
        f"No {task.group_column} is in both X_train and X_test." * bool(task.group_column),
        f"Installed: {', '.join(packages)}." * bool(packages),
        instructions,
        history.study.notes,
        f"\nX_train has {features.num_rows:,} rows, and these columns:",
        *columns,
        f"and {features.num_columns - MOST_COLUMNS} more." * (features.num_columns > MOST_COLUMNS),
        "\nThe tries so far:",
        *(_told(*each, metric.title) for each in history.tries[-TRIES_TOLD:]),
        *(_block("The last try, which failed:", last.code) if its_trial.verdict == "failed" and last.code.full else ()),
        *_block(f"The best code so far, of try {best.number}:", history.proposals[best.number].code),
        _pattern(split) * (best.number == 0 and (not packages or any("scikit" in each for each in packages))),
        '\nMake one change to the best code. Write "Change:" and one sentence about it, then the whole new file.',
    ]
    return Text.join(parts)


def read_reply(reply: Text) -> tuple[Text, Text]:
    """Its description and its code, each as sensitive as the whole."""
    description, code = _parts_of(reply.full)

    def as_sensitive(text: str) -> Text:
        return Text.of({level: text if reply.at(level) == reply.full else WITHHELD for level in Privacy})

    return as_sensitive(description), as_sensitive(code)


def _parts_of(reply: str) -> tuple[str, str]:
    # A fence that follows words on its line is no fence to Markdown.
    reply = re.sub(r"(?<=[^\s`]) *(```py)", r"\n\1", reply.encode(errors="replace").decode())
    tokens = MarkdownIt().parse(reply)
    blocks = [each.content for each in tokens if each.type == "fence"]
    if not blocks and (bare := re.search(r"^(import |from \S+ import |def )", reply, re.MULTILINE)):
        blocks, tokens = [reply[bare.start() :]], MarkdownIt().parse(reply[: bare.start()])
    code = next((each for each in reversed(blocks) if "def predict" in each), max(blocks, key=len, default=""))
    paragraphs = (" ".join(_LABEL.sub("", each.content).split()) for each in tokens if each.type == "inline")
    words = next(filter(None, paragraphs), "No description.")
    return cut(words, LONGEST_DESCRIPTION), code


def _column(name: str, values: pyarrow.ChunkedArray) -> Text:
    kind = "date" if pyarrow.types.is_temporal(values.type) else "text" if "string" in str(values.type) else values.type
    line, distinct = f"- {name!r}: {kind}" + ", with blanks" * bool(values.null_count), values.drop_null().unique()
    examples = ", ".join(str(value)[:30] for (value,) in rows_of(pyarrow.table([distinct[:EXAMPLES]], [name])))
    return Text.cells(f"{line}, {len(distinct):,} values such as {examples}", line)


def _labels(split: Split) -> Text:
    truth = split.training.truth
    if split.metric.wants == "number":
        return Text.cells(
            f"y_train runs from {truth.min():.6g} to {truth.max():.6g}, with the mean {truth.mean():.6g}.", ""
        )
    shares = (f"{str(label)[:40]} ({(truth == at).mean():.0%})" for at, label in enumerate(split.classes))
    return Text.cells(f"The classes of y_train include {', '.join(islice(shares, 12))}.", "")


def _told(proposal: Proposal, trial: Trial, metric: str) -> Text:
    """A score is as private as a cell, since code could choose its predictions so as to spell one."""
    score = Text.cells(f"({metric} {trial.score:.6g})" if trial.score is not None else "", "")
    return Text.join([f"{trial.number}.", proposal.description, f"-> {trial.verdict}", score, trial.cause], " ")


def _block(heading: str, code: Text) -> list[Text | str]:
    return [f"\n{heading}\n```python", Text.of({level: code.at(level).rstrip() for level in Privacy}), "```"]


def _pattern(split: Split) -> str:
    """A small model seldom gets text and blanks through scikit-learn by itself."""
    wants = split.metric.wants
    method, column = ("predict_proba", "[:, 1]") if wants == "probability" else ("predict", "")
    return _PATTERN.format(kind="Regressor" if wants == "number" else "Classifier", method=method, column=column)
