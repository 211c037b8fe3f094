"""Files that are made for one reply."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fastapi import Request
from starlette.responses import FileResponse
from starlette.types import Receive, Scope, Send

from tallyclaw.server.services import Services, while_wanted
from tallyclaw.store.files import private_folder

BYTES = "application/octet-stream"
A_FILE: dict[int | str, dict[str, Any]] = {
    200: {"description": "The file", "content": {BYTES: {"schema": {"type": "string", "format": "binary"}}}}
}


class _Temporary(FileResponse):
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            shutil.rmtree(Path(self.path).parent, ignore_errors=True)


async def download(request: Request, services: Services, name: str, write: Callable[[Path], object]) -> FileResponse:
    folder = Path(tempfile.mkdtemp(dir=private_folder(services.app.settings.home / "scratch")))
    try:
        await while_wanted(request, write, folder / name)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return _Temporary(folder / name, media_type=BYTES, filename=name)
