"""Published pages. A version is written once, and outlives the chat that made it."""

from tallyclaw.store.database import Database


class ArtifactRows:
    def __init__(self, database: Database, principal: str) -> None:
        self._database = database
        self._principal = principal

    def add(self, artifact_id: str, version: int, sha256: str, receipt: str, page: bytes) -> None:
        values = artifact_id, version, self._principal, sha256, receipt, page
        self._database.rows("INSERT INTO artifacts VALUES (?, ?, ?, ?, ?, ?)", *values)

    def receipts(self, artifact_id: str | None = None) -> list[str]:
        """The oldest first."""
        sql = "SELECT receipt FROM artifacts WHERE principal = ? AND id = coalesce(?, id) ORDER BY rowid"
        return [receipt for (receipt,) in self._database.rows(sql, self._principal, artifact_id)]

    def page(self, artifact_id: str, version: int) -> bytes:
        sql = "SELECT page FROM artifacts WHERE principal = ? AND id = ? AND version = ?"
        return b"".join(page for (page,) in self._database.rows(sql, self._principal, artifact_id, version))

    def delete(self, artifact_id: str) -> None:
        self._database.rows("DELETE FROM artifacts WHERE id = ? AND principal = ?", artifact_id, self._principal)
