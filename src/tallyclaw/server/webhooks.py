"""What a chat app posts to the server. It carries no token, so its adapter checks its signature."""

from fastapi import APIRouter, HTTPException, Request
from starlette.responses import PlainTextResponse

from tallyclaw.channels.protocol import Refused, Webhook
from tallyclaw.server.guard import WEBHOOKS
from tallyclaw.server.services import Given

router = APIRouter(include_in_schema=False)


@router.api_route(WEBHOOKS + "{channel}", methods=["GET", "POST"])
async def webhook(channel: str, services: Given, request: Request) -> PlainTextResponse:
    line = services.channels.lines.get(channel)
    if not (line and line.platform.has_a_webhook and line.state != "off"):
        raise HTTPException(404, "There is no such webhook.")
    given = Webhook(request.method, dict(request.query_params), dict(request.headers), await request.body())
    try:
        return PlainTextResponse(await line.answer_webhook(given))
    except Refused as refusal:
        raise HTTPException(403, str(refusal)) from refusal
