"""Published pages."""

from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import Field
from starlette.responses import FileResponse

from tallyclaw.reports.artifacts import LARGEST_PAGE, Artifacts, Receipt
from tallyclaw.server.downloads import A_FILE, download
from tallyclaw.server.routes.reports import FileType, Version
from tallyclaw.server.services import Given, Input

router = APIRouter(tags=["published"])


class NewPage(Input):
    path: Annotated[str, Field(max_length=4000)]
    """In the chat's workspace."""
    artifact_id: Annotated[str, Field(max_length=100)] | None = None
    revises: Annotated[int, Field(ge=1, le=10**6)] | None = None


@router.get("/artifacts")
def list_artifacts(services: Given) -> list[Receipt]:
    """The receipt of each version, the latest first."""
    return Artifacts(services.records).receipts()[::-1]


@router.post("/sessions/{session_id}/artifacts", status_code=201)
def publish_page(session_id: str, page: NewPage, services: Given) -> Receipt:
    """Any self-contained HTML, marked as unchecked."""
    content = services.app.desk(session_id).workspace.files.content(page.path, LARGEST_PAGE)
    return Artifacts(services.records).add_unchecked(content, page.path, session_id, page.artifact_id, page.revises)


@router.get("/artifacts/{artifact_id}/file", response_class=FileResponse, responses=A_FILE)
async def export_artifact(
    artifact_id: str, services: Given, request: Request, kind: FileType = "html", version: Version = None
) -> FileResponse:
    receipt = Artifacts(services.records).receipt(artifact_id, version)
    return await download(
        request, services, f"report.{kind}", lambda path: services.app.export_published(receipt, path)
    )


@router.delete("/artifacts/{artifact_id}", status_code=204)
def delete_artifact(artifact_id: str, services: Given) -> None:
    """With all of its versions."""
    Artifacts(services.records).delete(artifact_id)
