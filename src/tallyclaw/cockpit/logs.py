"""The server's log: one JSON object on each line, with no key, question or cell in it."""

import json
import logging
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from tallyclaw.cockpit.boundary import Boundary
from tallyclaw.quoting import inert_json
from tallyclaw.store.files import private_folder

LOG_BYTES = 5 * 1024**2
OLD_LOGS = 3
_LONGEST_TRACE = 100_000
_TAIL_BYTES = 256 * 1024


class _JsonLines(logging.Formatter):
    def __init__(self, secrets: Collection[str]) -> None:
        super().__init__()
        self._boundary = Boundary(secrets)

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": self._boundary.text(record.getMessage().strip()),
            "facts": self._boundary.value(getattr(record, "facts", {})),
        }
        if record.exc_info:
            line["trace"] = self._boundary.text(self.formatException(record.exc_info), _LONGEST_TRACE)
        return inert_json(json.dumps(line, ensure_ascii=False))


def start_logging(home: Path, secrets: Collection[str]) -> None:
    """Warnings and errors go to standard error too."""
    private_folder(_path(home).parent)
    file = RotatingFileHandler(_path(home), "a", LOG_BYTES, OLD_LOGS, "utf-8", errors="backslashreplace")
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    for handler in (file, terminal):
        handler.setFormatter(_JsonLines(secrets))
        logging.getLogger().addHandler(handler)
    logging.getLogger("tallyclaw").setLevel(logging.INFO)


def newest_lines(home: Path, limit: int) -> list[dict[str, Any]]:
    lines: list[dict[str, Any]] = []
    with suppress(FileNotFoundError), _path(home).open("rb") as file:
        file.seek(max(0, _path(home).stat().st_size - _TAIL_BYTES))
        for line in reversed(file.readlines()[-limit:]):
            with suppress(ValueError):
                lines.append(json.loads(line))
    return lines


def _path(home: Path) -> Path:
    return home / "logs" / "server.jsonl"
