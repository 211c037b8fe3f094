"""The rows of each chat's ledger. They are only ever added to. `findings`, `review` and `reports` give them meaning."""

from tallyclaw.errors import NotFound
from tallyclaw.store.database import Database


class LedgerRows:
    def __init__(self, database: Database, principal: str) -> None:
        self._database = database
        self._principal = principal

    def add(self, entry_id: str, chat_id: str, kind: str, record: str) -> None:
        self._database.rows(
            "INSERT INTO ledger VALUES (?, ?, ?, ?, ?)", entry_id, self._principal, chat_id, kind, record
        )

    def of_chat(self, chat_id: str, kind: str) -> list[str]:
        sql = "SELECT record FROM ledger WHERE chat = ? AND kind = ? AND principal = ? ORDER BY rowid"
        return [record for (record,) in self._database.rows(sql, chat_id, kind, self._principal)]

    def chat_of(self, entry_id: str) -> str:
        if row := self._database.row(
            "SELECT chat FROM ledger WHERE id = ? AND principal = ?", entry_id, self._principal
        ):
            return str(row["chat"])
        raise NotFound(f'There is no "{entry_id}".')

    def chats_with(self, kind: str, *, with_firings: bool = True) -> list[str]:
        """The latest first. The chat of an autopilot's firing is its own parent, until someone asks in it."""
        sql = """
            SELECT chat FROM ledger WHERE kind = ? AND principal = ? GROUP BY chat
            HAVING ? OR (SELECT parent FROM chats WHERE chats.id = chat) IS NOT chat ORDER BY max(rowid) DESC
        """
        return [chat for (chat,) in self._database.rows(sql, kind, self._principal, with_firings)]
