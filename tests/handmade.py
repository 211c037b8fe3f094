"""Results made straight from DuckDB, for tests of what only reads results."""

import duckdb
import pyarrow.parquet

from tallyclaw.evidence.results import Read, Result
from tallyclaw.query.tables import Column


class Bench:
    """An in-memory database whose queries come back as results, named `result_1`, `result_2`, ..."""

    def __init__(self, folder, setup=""):
        self.folder = folder
        self.results = []
        self.connection = duckdb.connect(
            config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        )
        self.connection.execute(setup)

    def query(self, sql):
        earlier = {result.name: result.id for result in self.results}
        reads = tuple(
            Read(
                name,
                "result" if name in earlier else "source",
                earlier.get(name, name),
                self._columns(f'FROM "{name}"'),
            )
            for (name,) in self.connection.sql("SHOW TABLES").fetchall()
            if name.lower() in sql.lower()
        )
        name = f"result_{len(self.results) + 1}"
        self.connection.execute(f"CREATE TABLE {name} AS {sql}")
        table = self.connection.table(name).to_arrow_table()
        path = self.folder / f"{name}.parquet"
        pyarrow.parquet.write_table(table, path)
        result = Result(f"id_{name}", name, sql, reads, self._columns(f"FROM {name}"), table.num_rows, path)
        self.results.append(result)
        return result

    def _columns(self, sql):
        relation = self.connection.sql(sql)
        return tuple(Column(name, str(kind)) for name, kind in zip(relation.columns, relation.types, strict=True))
