"""One workspace's MLflow store. Code cannot reach it: a kernel asks, and we write."""

import json
import logging
import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import PurePosixPath
from typing import Annotated, Any
from urllib.parse import quote

from filelock import FileLock
from pydantic import BaseModel, Field

from tallyclaw.errors import TallyclawError, UsageError
from tallyclaw.evidence.results import Read
from tallyclaw.extras import advice_for
from tallyclaw.store.files import private_folder, scratch_folder
from tallyclaw.workspace.folders import Workspace

MOST_LISTED = 200
_EXPERIMENT = "tallyclaw"
_READS, _CELL, _KEY = "tallyclaw.reads", "tallyclaw.cell", "tallyclaw.key"


class Entry(BaseModel, defer_build=True):
    """What code logs."""

    name: Annotated[str, Field(min_length=1, max_length=200)]
    params: Annotated[dict[str, str], Field(max_length=100)]
    metrics: Annotated[dict[str, float], Field(max_length=100)]
    artifacts: Annotated[list[str], Field(max_length=20)]


@dataclass(frozen=True)
class Experiment:
    id: str
    name: str
    at: float
    params: dict[str, str]
    metrics: dict[str, float]
    artifacts: list[str]
    data: dict[str, str]
    """The fingerprint of each table that its kernel had read."""
    cell_id: str | None


def is_installed() -> bool:
    return all(map(find_spec, ("mlflow", "sqlalchemy", "alembic")))


class Tracking:
    def __init__(self, workspace: Workspace) -> None:
        self._files = workspace.files
        self._folder = workspace.folder / "experiments"
        self.uri = f"sqlite:///{quote((self._folder / 'mlflow.db').as_posix(), safe='/: ')}"

    def log(
        self,
        entry: Entry,
        reads: Sequence[Read],
        cell_id: str = "",
        *,
        key: str = "",
        texts: Mapping[str, str] | None = None,
    ) -> str:
        """What has a `key` is logged only once. `texts` are further artifacts, by their names."""
        with self._client() as client, scratch_folder(self._folder) as copies:
            from mlflow.entities import Dataset, DatasetInput, Metric, Param

            for earlier in client.search_runs([self._experiment(client)], f"tags.`{_KEY}` = '{key}'") if key else ():
                if earlier.info.status == "FINISHED":
                    return str(earlier.info.run_id)
                client.delete_run(earlier.info.run_id)
            for name, text in (texts or {}).items():
                (copies / name).write_text(text, "utf-8")
            for path in entry.artifacts:
                self._files.copy_out(path, copies / PurePosixPath(self._files.name_of(path)).name)
            data = {read.name: read.fingerprint for read in reads}
            tags = {name: text for name, text in {_READS: json.dumps(data), _CELL: cell_id, _KEY: key}.items() if text}
            run_id = str(client.create_run(self._experiment(client), tags=tags, run_name=entry.name).info.run_id)
            try:
                now = int(time.time() * 1000)
                metrics = [Metric(name, value, now, 0) for name, value in entry.metrics.items()]
                client.log_batch(run_id, metrics, [Param(*each) for each in entry.params.items()])
                inputs = (
                    Dataset(each.name, each.fingerprint[:32], "tallyclaw", json.dumps(each.origin)) for each in reads
                )
                client.log_inputs(run_id, [*map(DatasetInput, inputs)])
                client.log_artifacts(run_id, str(copies))
                client.set_terminated(run_id)
            except BaseException:
                client.delete_run(run_id)
                raise
        return run_id

    def all(self) -> list[Experiment]:
        """The latest first."""
        if not (self._folder / "mlflow.db").exists():
            return []
        with self._client() as client:
            return [
                Experiment(
                    run.info.run_id,
                    run.info.run_name,
                    run.info.start_time / 1000,
                    run.data.params,
                    run.data.metrics,
                    sorted(each.name for each in self._folder.glob(f"artifacts/{run.info.run_id}/artifacts/*")),
                    json.loads(run.data.tags.get(_READS, "{}")),
                    run.data.tags.get(_CELL),
                )
                for run in client.search_runs([self._experiment(client)], max_results=MOST_LISTED)
            ]

    def _experiment(self, client: Any) -> str:
        artifacts = (self._folder / "artifacts").as_uri()
        if not (found := client.get_experiment_by_name(_EXPERIMENT)):
            return str(client.create_experiment(_EXPERIMENT, artifacts))
        if found.artifact_location != artifacts:
            self._follow_the_home(found.artifact_location, artifacts)
        return str(found.experiment_id)

    def _follow_the_home(self, old: str, new: str) -> None:
        """MLflow would go on writing artifacts where the home was, and has no call to change that."""
        with closing(sqlite3.connect(self._folder / "mlflow.db")) as database, database:
            for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                database.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))

    @contextmanager
    def _client(self) -> Iterator[Any]:
        if not is_installed():
            raise UsageError(f"Experiments need MLflow. {advice_for('mlflow')}.")
        os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_CONFIGURE_LOGGING": "false"}
        for name in ("mlflow", "alembic"):
            logging.getLogger(name).setLevel(logging.ERROR)
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException

        # Two processes that both make the store would leave half of one.
        with FileLock(private_folder(self._folder) / "lock"):
            try:
                # With no registry named, it would look for one in a Spark session.
                yield MlflowClient(self.uri, registry_uri=self.uri)
            except MlflowException as error:
                raise TallyclawError(f"MLflow refuses it: {error.message}") from error
