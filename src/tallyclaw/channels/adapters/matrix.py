"""Matrix, through matrix-nio, in rooms that are not encrypted."""

import asyncio
import json
import logging
import mimetypes
import re
from collections.abc import Awaitable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import aiohttp
import nio

from tallyclaw.channels.html import as_html
from tallyclaw.channels.protocol import (
    Account,
    Adapter,
    Attachment,
    Button,
    Inbox,
    Incoming,
    Limits,
    Place,
    RateLimited,
    Refused,
    Unreachable,
)
from tallyclaw.channels.text import Part, plain, prose
from tallyclaw.settings import Settings

SYNC_MILLISECONDS = 30_000
LONGEST_REQUEST_SECONDS = 600
"""nio sets no limit on a transfer or on a first sync."""
JOIN_TRIES = 3
_FILTER = {
    "presence": {"types": []},
    "account_data": {"types": []},
    "room": {"timeline": {"limit": 200}, "ephemeral": {"types": []}, "account_data": {"types": []}},
}
_WITH_A_FILE = ("m.file", "m.image")
_ENCRYPTED = "I cannot read encrypted messages. Make a room with encryption turned off, and invite me to that."
_QUOTED_REPLY = re.compile(r"\A(>.*\n)+\n")

T = TypeVar("T")
# It logs whole events, which hold what people wrote.
logging.getLogger("nio").setLevel(logging.CRITICAL)


class Matrix(Adapter):
    # An event holds 64 KiB, and an edit has the text twice.
    limits = Limits(text=24_000, picture=10 * 1024**2, file=50 * 1024**2, download=100 * 1024**2, pause=0.2)

    def __init__(self, settings: Settings) -> None:
        config = nio.AsyncClientConfig(max_limit_exceeded=0, max_timeouts=0, encryption_enabled=False)
        address = (settings.matrix.homeserver or "").rstrip("/")
        self._client = nio.AsyncClient(address if "://" in address else f"https://{address}", config=config)
        self._client.access_token = (
            settings.matrix_access_token.get_secret_value() if settings.matrix_access_token else ""
        )

    def size(self, part: Part) -> int:
        return len(json.dumps(_text(part)))

    async def connect(self) -> Account:
        self._client.user_id = (await _answer(self._client.whoami())).user_id
        return Account(self._client.user_id, f"https://matrix.to/#/{self._client.user_id}")

    async def listen(self, inbox: Inbox) -> None:
        """What was said before the very first start is left alone."""
        account, _, since = inbox.cursor.partition(" ")
        since, is_first = since * (account == self._client.user_id), True
        while True:
            wait = 0 if is_first else SYNC_MILLISECONDS
            news = await _answer(self._client.sync(wait, _FILTER, since or None, full_state=is_first))
            for room_id, room in news.rooms.join.items() if since else ():
                for event in _since_invited([each.source for each in room.timeline.events], self._client.user_id):
                    await self._hear(self._client.rooms[room_id], event, inbox)
            for room_id in news.rooms.invite:
                await self._join(room_id)
            since, is_first = news.next_batch, False
            inbox.cursor = f"{self._client.user_id} {since}"

    async def download(self, attachment: Attachment, path: Path) -> None:
        await _answer(self._client.download(attachment.handle, save_to=path))

    async def send(self, place: Place, part: Part, buttons: Sequence[Button], key: str) -> str:
        return await self._send(place, _text(part) | _in_thread(place), key)

    async def edit(self, place: Place, message_id: str, part: Part) -> None:
        relation = {"rel_type": "m.replace", "event_id": message_id}
        await self._send(place, _text(part) | {"m.new_content": _text(part), "m.relates_to": relation}, None)

    async def send_file(self, place: Place, path: Path, key: str, *, as_picture: bool) -> None:
        kind, size = mimetypes.guess_type(path)[0] or "application/octet-stream", path.stat().st_size
        uploaded, _ = await _sent(self._client.upload(lambda *_: path, kind, path.name, filesize=size))
        if isinstance(uploaded, nio.ErrorResponse):
            raise _failure(uploaded)
        content = {
            "msgtype": _WITH_A_FILE[as_picture],
            "body": path.name,
            "url": uploaded.content_uri,
            "m.mentions": {},
        }
        await self._send(place, content | {"info": {"mimetype": kind, "size": size}} | _in_thread(place), key)

    async def close(self) -> None:
        await self._client.close()

    async def _send(self, place: Place, content: dict[str, Any], key: str | None) -> str:
        if not place.is_group and (room := self._client.rooms.get(place.room)) and room.member_count > 2:
            raise Refused("A private room has got another member, so what was meant for it alone was not sent.")
        return str((await _answer(self._client.room_send(place.room, "m.room.message", content, key))).event_id)

    async def _join(self, room_id: str) -> None:
        """Anyone may invite the bot, even to a server that is gone, so no failure here ends the connection."""
        for _ in range(JOIN_TRIES):
            try:
                await _answer(self._client.join(room_id))
            except RateLimited as limit:
                await asyncio.sleep(limit.seconds)
                continue
            except (Refused, Unreachable):
                pass
            return

    async def _hear(self, room: Any, event: dict[str, Any], inbox: Inbox) -> None:
        me, content = self._client.user_id, _mapping(event, "content")
        relation, is_group = _mapping(content, "m.relates_to"), room.member_count > 2
        if event.get("sender") == me or relation.get("rel_type") == "m.replace":
            return
        if event.get("type") == "m.room.encrypted" and not is_group:
            await _sent(
                self._client.room_send(room.room_id, "m.room.message", _text((prose(_ENCRYPTED),)), "encrypted")
            )
        if event.get("type") != "m.room.message" or content.get("msgtype") in (None, "m.notice"):
            return
        quoted = {} if relation.get("is_falling_back") else await self._quoted(room.room_id, relation)
        text = _words(content)
        is_named = me in str(_mapping(content, "m.mentions")) or me in str(content.get("formatted_body")) + text
        if is_group and not (is_named or quoted.get("sender") == me):
            return
        names = f"{re.escape(me)}|@?{re.escape(room.user_name(me) or me)}"
        thread = relation.get("event_id") if relation.get("rel_type") == "m.thread" else event["event_id"] * is_group
        files = [content, *[_mapping(quoted, "content")] * (quoted.get("sender") != me)]
        inbox.accept(
            Incoming(
                id=event["event_id"],
                place=Place(room=room.room_id, thread=str(thread), is_group=is_group, reply_to=event["event_id"]),
                sender=event["sender"],
                sender_name=room.user_name(event["sender"]) or "",
                room_name=room.display_name,
                text=re.sub(rf"(?<!\w)({names})(?!\w)[:,]?", "", text, count=1).strip() if is_named else text,
                attachments=tuple(_attachment(each) for each in files if each.get("msgtype") in _WITH_A_FILE),
            )
        )

    async def _quoted(self, room_id: str, relation: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(event_id := _mapping(relation, "m.in_reply_to").get("event_id"), str):
            return {}
        try:
            return dict((await _answer(self._client.room_get_event(room_id, event_id))).event.source)
        except Refused:
            return {}


def _since_invited(events: list[dict[str, Any]], user_id: str) -> list[dict[str, Any]]:
    """A room that was just joined comes with its past."""
    mine = ((at, each) for at, each in enumerate(events) if each.get("state_key") == user_id)
    return events[
        max((at for at, each in mine if _mapping(each, "content").get("membership") == "invite"), default=0) :
    ]


def _mapping(parent: dict[str, Any], name: str) -> dict[str, Any]:
    """Anyone in a room may send an event of any shape."""
    return found if isinstance(found := parent.get(name), dict) else {}


def _words(content: dict[str, Any]) -> str:
    """A file's body is its caption only if it has another name."""
    has_caption = content.get("msgtype") in _WITH_A_FILE and content.get("filename") not in (None, content.get("body"))
    body = str(content.get("body", "")) if has_caption or content.get("msgtype") in ("m.text", "m.emote") else ""
    return _QUOTED_REPLY.sub("", body) if "m.in_reply_to" in _mapping(content, "m.relates_to") else body


def _attachment(content: dict[str, Any]) -> Attachment:
    size = _mapping(content, "info").get("size")
    name = str(content.get("filename") or content.get("body"))
    return Attachment(name=name, handle=str(content.get("url")), size=size if isinstance(size, int) else None)


def _text(part: Part) -> dict[str, Any]:
    """The empty mentions keep a cell that says @room from calling everyone."""
    html = {"format": "org.matrix.custom.html", "formatted_body": as_html(part, "<br>")}
    return {"msgtype": "m.text", "body": plain(part), "m.mentions": {}, **html}


def _in_thread(place: Place) -> dict[str, Any]:
    quote = {"is_falling_back": True, "m.in_reply_to": {"event_id": place.reply_to or place.thread}}
    return {"m.relates_to": {"rel_type": "m.thread", "event_id": place.thread, **quote}} if place.thread else {}


async def _sent(request: Awaitable[T]) -> T:
    try:
        return await asyncio.wait_for(request, LONGEST_REQUEST_SECONDS)
    except (aiohttp.ClientError, TimeoutError) as error:
        raise Unreachable(f"The homeserver cannot be reached ({type(error).__name__}).") from error


async def _answer(request: Awaitable[Any]) -> Any:
    if isinstance(response := await _sent(request), nio.ErrorResponse):
        raise _failure(response)
    return response


def _failure(response: Any) -> Refused | Unreachable:
    status = response.transport_response.status if response.transport_response else 500
    if status == 429:
        return RateLimited((response.retry_after_ms or 5000) / 1000)
    if status == 401:
        return Refused("The homeserver does not know this access token. Sign the bot in again, and copy the new one.")
    return (Unreachable if status >= 500 else Refused)(f"The homeserver says {status}: {response.message}.")
