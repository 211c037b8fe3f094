"""A `CodeAgent` with its defaults. As its text-to-SQL guide advises, one tool's description holds the schema."""

from typing import Any

import duckdb
import host
from smolagents import ChatMessage, CodeAgent, Model, tool


class Hosted(Model):
    def generate(self, messages: list[Any], stop_sequences: list[str] | None = None, **_: Any) -> ChatMessage:
        asked = self._prepare_completion_kwargs(messages)["messages"]
        return ChatMessage(role="assistant", content=host.complete(asked, stop_sequences))


@tool
def sql_engine(query: str) -> str:
    """Runs a SQL query, and returns its rows as text, one on each line.

    Args:
        query: The query, in DuckDB's SQL.
    """
    return "\n".join(map(str, database.sql(query).fetchall()))


database = duckdb.connect()
for name, frame in host.tables().items():
    database.register(name, frame.astype(dict.fromkeys(frame.select_dtypes("category"), object)))
    columns = ", ".join(f'"{column}" {kind}' for column, kind, *_ in database.sql(f'DESCRIBE "{name}"').fetchall())
    sql_engine.description += f"\nThe table {name} has the columns {columns}."
host.answer_with(CodeAgent([sql_engine], Hosted(flatten_messages_as_text=True)).run)
