"""Slack, in Socket Mode. Bolt acknowledges an event before its listener runs, so this uses the clients beneath it."""

import asyncio
import json
import logging
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import aiohttp
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from tallyclaw.channels.adapters.slack_failures import APP_TOKEN, explained
from tallyclaw.channels.adapters.slack_markup import Json, as_blocks, as_notification, as_typed
from tallyclaw.channels.protocol import (
    Account,
    Adapter,
    Attachment,
    Button,
    Inbox,
    Incoming,
    Limits,
    Place,
    Refused,
    Unreachable,
)
from tallyclaw.channels.text import Part, length, plain
from tallyclaw.settings import Settings
from tallyclaw.threads import in_thread

MB = 1024**2
FILE_HOSTS = (".slack.com", ".slack-edge.com", ".slack-files.com")
SAID_BY_A_PERSON = {None, "file_share", "thread_broadcast"}

# It would log the socket's address, which holds a ticket, and every failure is reported from here anyway.
logging.getLogger("slack_sdk").setLevel(logging.CRITICAL)


class _Socket(SocketModeClient):
    """Leaves its queue to be read in order, and says there that it was cut off instead of trying again for ever."""

    async def process_messages(self) -> None:
        pass

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        await self.enqueue_message('{"type": "disconnect"}')


class Slack(Adapter):
    limits = Limits(
        text=4000, picture=250 * MB, file=250 * MB, download=1024 * MB,
        buttons=10, button_label=75, text_with_buttons=2000, per_second=10,
    )  # fmt: skip

    def __init__(self, settings: Settings) -> None:
        assert settings.slack_bot_token and settings.slack_app_token
        token, url = settings.slack_bot_token.get_secret_value(), settings.slack.api_url
        self._web = AsyncWebClient(token, url, retry_handlers=[])
        self._uploads = AsyncWebClient(token, url, retry_handlers=[], timeout=900)
        self._app_token = settings.slack_app_token.get_secret_value().strip()
        self._me = ""
        self._names: dict[str, str] = {}

    def size(self, part: Part) -> int:
        """Slack also refuses blocks whose JSON is past about 13,000 characters."""
        return max(length(plain(part)), len(json.dumps(as_blocks(part))) // 3)

    async def connect(self) -> Account:
        if not re.fullmatch(r"[!-~]+", f"{self._web.token}{self._app_token}"):
            raise Refused("One of the Slack tokens holds a space or a character that no token has. Copy it again.")
        with explained():
            me = await self._web.auth_test()
            if "bot_id" not in me:
                raise Refused("SLACK_BOT_TOKEN is not a bot's token. Copy the one that starts with xoxb-.")
            app = (await self._web.bots_info(bot=me["bot_id"]))["bot"]["app_id"]
        await self._socket_address()
        self._me = me["user_id"]
        return Account(me["user"], f"https://slack.com/app_redirect?app={app}&team={me['team_id']}")

    async def listen(self, inbox: Inbox) -> None:
        while True:
            async with self._socket() as socket:
                while (envelope := json.loads(await socket.message_queue.get()))["type"] != "disconnect":
                    if message := await self._incoming(envelope.get("payload", {})):
                        inbox.accept(message)
                    if "envelope_id" in envelope:
                        with explained():
                            await socket.send_socket_mode_response({"envelope_id": envelope["envelope_id"]})
            if envelope.get("reason") == "link_disabled":
                raise Refused("Socket Mode is off. Turn it on in the Slack app's settings.")
            if envelope.get("reason") not in ("warning", "refresh_requested"):  # these come every few hours
                raise Unreachable("The connection to Slack was lost.")

    async def download(self, attachment: Attachment, path: Path) -> None:
        headers = {"Authorization": f"Bearer {self._web.token}"}
        timeout = aiohttp.ClientTimeout(sock_connect=30, sock_read=60)
        with explained():
            about = (await self._web.files_info(file=attachment.handle))["file"]
            if about.get("is_external") or not (url := about.get("url_private_download")):
                raise Refused(f"{attachment.name} is not kept in Slack. Upload the file itself.")
            async with (
                aiohttp.ClientSession(timeout=timeout, middlewares=[self._only_to_slack]) as session,
                session.get(url, headers=headers, proxy=self._web.proxy) as response,
            ):
                is_sign_in = response.content_type == "text/html" and about.get("filetype") != "html"
                if response.status in (401, 403, 404) or (response.ok and is_sign_in):
                    raise Refused(f"Slack does not let the app read {attachment.name}.")
                response.raise_for_status()
                with path.open("wb") as file:
                    async for chunk in response.content.iter_chunked(MB):
                        await in_thread(file.write, chunk)

    async def send(self, place: Place, part: Part, buttons: Sequence[Button], key: str) -> str:
        with explained():
            sent = await self._web.chat_postMessage(
                channel=place.room, thread_ts=place.thread or None,
                blocks=as_blocks(part, buttons), text=as_notification(part),
                parse="none", mrkdwn=False, unfurl_links=False, unfurl_media=False,
            )  # fmt: skip
        return str(sent["ts"])

    async def send_file(self, place: Place, path: Path, key: str, *, as_picture: bool) -> None:
        content = await in_thread(path.read_bytes)
        with explained():
            await self._uploads.files_upload_v2(
                channel=place.room, thread_ts=place.thread or None, filename=path.name, file=content
            )

    async def edit(self, place: Place, message_id: str, part: Part) -> None:
        with explained():
            await self._web.chat_update(
                channel=place.room, ts=message_id, blocks=as_blocks(part), text=as_notification(part), parse="none"
            )

    async def close(self) -> None:
        """Each request has a connection of its own, and `listen` closes its socket."""

    async def _socket_address(self) -> str:
        with explained(APP_TOKEN):
            return str((await self._web.apps_connections_open(app_token=self._app_token))["url"])

    @asynccontextmanager
    async def _socket(self) -> AsyncIterator[_Socket]:
        address = await self._socket_address()
        socket = _Socket(self._app_token, web_client=self._web)
        socket.wss_uri = address
        try:
            with explained():
                await asyncio.wait_for(socket.connect(), 20)  # type: ignore[no-untyped-call]
            yield socket
        finally:
            await socket.close()  # type: ignore[no-untyped-call]

    async def _only_to_slack(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """Sees each redirect too."""
        url = request.url
        is_slacks = url.scheme == "https" and f".{url.host}".endswith(FILE_HOSTS)
        if not is_slacks and url.origin() != URL(self._web.base_url).origin():
            raise Refused("The file is not kept in Slack. Upload the file itself.")
        return await send(request)

    async def _incoming(self, payload: Json) -> Incoming | None:
        if payload.get("type") == "block_actions":
            action, room, sender = payload["actions"][0], payload["channel"]["id"], payload["user"]["id"]
            place = _place(room, payload["message"])
            return await self._named(f"{room}:{action['action_ts']}:{sender}", place, sender, action["value"], [])
        event = payload.get("event", {})
        if event.get("type") not in ("message", "app_mention") or event.get("subtype") not in SAID_BY_A_PERSON:
            return None
        if event.get("bot_id") or "edited" in event or event.get("user") in (None, self._me, "USLACKBOT"):
            return None
        place, text, mention = _place(event["channel"], event), event.get("text", ""), f"<@{self._me}>"
        if place.is_group and mention not in text and event.get("parent_user_id") != self._me:
            return None
        text = as_typed(text.replace(f"{mention} ", "").replace(mention, "")).strip()
        files = event.get("files", []) + (await self._files_above(place) if "thread_ts" in event else [])
        # A mention comes as two events, which share only the message's time.
        return await self._named(f"{place.room}:{event['ts']}", place, event["user"], text, files)

    async def _files_above(self, place: Place) -> list[Json]:
        """Those that began a thread. Every message in it replies to them, so they count until the bot has joined in."""
        thread = (await self._look_up("conversations.replies", channel=place.room, ts=place.thread)).get("messages")
        return thread[0].get("files", []) if thread and all(each.get("user") != self._me for each in thread) else []

    async def _named(self, identity: str, place: Place, sender: str, text: str, files: list[Json]) -> Incoming:
        if not self._names.get(sender):
            user = (await self._look_up("users.info", user=sender)).get("user", {})
            self._names[sender] = user.get("real_name") or user.get("name", "")
        if place.is_group and not self._names.get(place.room):
            room = (await self._look_up("conversations.info", channel=place.room)).get("channel", {})
            self._names[place.room] = room.get("name", "")
        attachments = tuple(
            Attachment(name=file.get("name") or file["id"], handle=file["id"], size=file.get("size"))
            for file in files
            if file.get("subtype") != "slack_audio" and file.get("mode") != "tombstone"
        )
        return Incoming(
            id=identity, place=place, text=text, attachments=attachments,
            sender=sender, sender_name=self._names[sender], room_name=self._names.get(place.room, ""),
        )  # fmt: skip

    async def _look_up(self, method: str, **arguments: str) -> Json:
        """A message can do without it, and Slack waits only three seconds to hear that it arrived."""
        with suppress(Refused, Unreachable), explained():
            found = await asyncio.wait_for(self._web.api_call(method, params=arguments), 2)
            return found.data if isinstance(found.data, dict) else {}
        return {}


def _place(room: str, message: Json) -> Place:
    is_group = not room.startswith("D")
    return Place(room=room, thread=message.get("thread_ts", message["ts"] if is_group else ""), is_group=is_group)
