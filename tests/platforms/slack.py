"""Slack's Web API and Socket Mode on loopback, with the limits that Slack documents."""

import json
import re
from xml.sax.saxutils import escape

from aiohttp import WSMsgType, web
from platforms.seen import Seen
from platforms.sockets import Posted, SocketPlatform, seen_file

BOT = "UBOT"
BOT_TOKEN = "xoxb-loopback-bot-token"
APP_TOKEN = "xapp-loopback-app-token"
STYLES = {"bold", "italic", "strike", "code"}
SCOPES = {
    "bots.info": "users:read",
    "users.info": "users:read",
    "conversations.info": "channels:read",
    "conversations.replies": "channels:history",
    "chat.postMessage": "chat:write",
    "chat.update": "chat:write",
    "files.info": "files:read",
    "files.getUploadURLExternal": "files:write",
    "files.completeUploadExternal": "files:write",
}
SENDS = ("chat.postMessage", "chat.update", "files.completeUploadExternal")


class Broken(Exception):
    """Slack's code for it, and the rule."""


def require(condition, code, rule):
    if not condition:
        raise Broken(code, rule)


def shown(blocks):
    """The text, and the buttons' values by label."""
    require(len(json.dumps(blocks)) <= 13_000, "msg_blocks_too_long", "the blocks are too long")
    require(0 < len(blocks) <= 50, "invalid_blocks", "a message has 1 to 50 blocks")
    paragraphs, values = [], {}
    for block in blocks:
        require(block["type"] in ("rich_text", "actions") and block["elements"], "invalid_blocks", "an empty block")
        if block["type"] == "rich_text":
            paragraphs += map(_paragraph, block["elements"])
        else:
            values |= _buttons(block["elements"])
    return "\n\n".join(paragraphs), values


def _paragraph(element):
    kinds = ("rich_text_section", "rich_text_preformatted")
    require(element["type"] in kinds and element["elements"], "invalid_blocks", "an empty section")
    for each in element["elements"]:
        require(each["type"] == "text", "invalid_blocks", "a mention or a link")
        require(each["text"] and set(each.get("style", {})) <= STYLES, "invalid_blocks", "no text, or no such style")
    return "".join(each["text"] for each in element["elements"])


def _buttons(buttons):
    require(len({each["action_id"] for each in buttons}) == len(buttons) <= 25, "invalid_blocks", "buttons' ids")
    for each in buttons:
        fits = 0 < len(each["text"]["text"]) <= 75 and 0 < len(each["value"]) <= 2000
        require(fits and each["text"]["type"] == "plain_text", "invalid_blocks", "a button's label or value")
    return {each["text"]["text"]: each["value"] for each in buttons}


class SlackPlatform(SocketPlatform):
    name = "slack"

    def __init__(self):
        super().__init__()
        self.scopes = set(SCOPES.values())
        self.unacknowledged = {}
        """Delivered again to each new connection."""
        self.said = []
        self.downloads = []
        self._tickets = set()

    @property
    def environment(self):
        url = f"{self.url}/api"
        return {"TALLYCLAW_SLACK__API_URL": url, "SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN}

    def routes(self):
        return [
            web.route("*", "/api/{method}", self._call),
            web.get("/link", self._link),
            web.post("/upload/{id}", self._upload),
            web.get("/files/{id}", self._download),
        ]

    def direct_room(self, user):
        return f"D{user}"

    def say(self, user, text="", *, file=None, group=None, mention=True, twice=False, **fields):
        """`fields` go into the event as they are."""
        mention = bool(group and mention)
        event = {
            "type": "message",
            "user": user,
            "channel": self.room_for(user, group),
            "channel_type": "channel" if group else "im",
            "ts": self._time(),
            "text": f"<@{BOT}> " * mention + re.sub(r"https?://\S+", r"<\g<0>>", escape(text)),
        }
        if file:
            event |= {"subtype": "file_share", "files": [self._keep(*file)]}
        self.said.append(event := event | fields)
        events = [event]
        if mention:
            events.append({key: event[key] for key in event.keys() - {"subtype", "channel_type"}})
            events[1]["type"] = "app_mention"
        for each in events * (1 + twice):
            self._run(self._deliver("events_api", {"type": "event_callback", "event": each}))

    def disconnect(self, reason):
        self._run(self.write({"type": "disconnect", "reason": reason}))

    async def _press(self, user, message, value):
        payload = {
            "type": "block_actions",
            "user": {"id": user},
            "channel": {"id": message.room},
            "message": {"ts": message.id} | ({"thread_ts": message.seen.thread} if message.seen.thread else {}),
            "actions": [{"type": "button", "value": value, "action_ts": self._time()}],
        }
        await self._deliver("interactive", payload)

    def _time(self):
        return f"1700000000.{next(self.numbers):06}"

    def _keep(self, name, content):
        key = f"F{next(self.numbers)}"
        about = {"id": key, "name": name, "size": len(content), "url_private_download": f"{self.url}/files/{key}"}
        self.files[key] = (about, content)
        return about

    async def _deliver(self, kind, payload):
        envelope = {"type": kind, "envelope_id": f"envelope-{next(self.numbers)}", "payload": payload}
        self.unacknowledged[envelope["envelope_id"]] = envelope
        await self.write(envelope)

    async def _link(self, request):
        self._tickets.remove(request.query["ticket"])
        await (socket := web.WebSocketResponse()).prepare(request)
        await socket.send_json({"type": "hello", "num_connections": 1})
        self._socket = socket
        for envelope in list(self.unacknowledged.values()):
            await self.write(envelope | {"retry_attempt": 1, "retry_reason": "timeout"})
        async for frame in socket:
            if frame.type is WSMsgType.TEXT:
                self.unacknowledged.pop(frame.json()["envelope_id"], None)
        return socket

    async def _upload(self, request):
        about, _ = self.files[request.match_info["id"]]
        self.files[about["id"]] = (about, await request.read())
        return web.Response(text="OK")

    async def _download(self, request):
        self.downloads.append(request.path)
        if "to" in request.query:
            raise web.HTTPFound(request.query["to"])
        if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}" or request.match_info["id"] not in self.files:
            return web.Response(text="<html>Sign in to Slack</html>", content_type="text/html")
        return web.Response(body=self.files[request.match_info["id"]][1])

    async def _call(self, request):
        method = request.match_info["method"]
        body = await request.json() if request.content_type == "application/json" else await request.post()
        given = {**request.query, **body}
        token = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
        if method in SENDS and self.failures:
            return self.failures.pop(0)
        if method in SENDS and (wait := self._pause_for(given.get("channel") or given["channel_id"])) is not None:
            limited = {"ok": False, "error": "ratelimited"}
            return web.json_response(limited, status=429, headers={"Retry-After": f"{wait:g}"})
        if method in SCOPES and SCOPES[method] not in self.scopes:
            return web.json_response({"ok": False, "error": "missing_scope", "needed": SCOPES[method]})
        try:
            require(request.headers.get("Authorization") == f"Bearer {token}", "invalid_auth", "a wrong token")
            return web.json_response({"ok": True} | self._result(method, given))
        except Broken as broken:
            self.violations.append(f"{method}: {broken.args[1]}")
            return web.json_response({"ok": False, "error": broken.args[0]})

    def _result(self, method, given):
        return {
            "auth.test": lambda _: {"user": "tallyclaw", "user_id": BOT, "bot_id": "B1", "team_id": "T1"},
            "bots.info": lambda _: {"bot": {"id": "B1", "app_id": "A1"}},
            "users.info": lambda _: {"user": {"real_name": f"User {given['user']}"}},
            "conversations.info": lambda _: {"channel": {"name": f"group-{given['channel']}"}},
            "conversations.replies": self._replies,
            "apps.connections.open": self._open,
            "chat.postMessage": self._post,
            "chat.update": self._update,
            "files.info": lambda _: {"file": self.files[given["file"]][0]},
            "files.getUploadURLExternal": self._begin_upload,
            "files.completeUploadExternal": self._complete_upload,
        }[method](given)

    def _open(self, _):
        self._tickets.add(ticket := f"ticket-{next(self.numbers)}")
        return {"url": f"{self.url.replace('http', 'ws')}/link?ticket={ticket}"}

    def _replies(self, given):
        theirs = [each for each in self.said if given["ts"] in (each["ts"], each.get("thread_ts"))]
        return {"messages": theirs + [{"user": BOT} for each in self.posted if each.seen.thread == given["ts"]]}

    def _read(self, given):
        require(len(given["text"]) <= 4000, "msg_too_long", "the text is too long")
        require(not re.search("<[@!#]", given["text"]) and not given.get("link_names"), "invalid_arguments", "a ping")
        require(given.get("parse") == "none", "invalid_arguments", "addresses would become links")
        return shown(given["blocks"])

    def _post(self, given):
        text, values = self._read(given)
        require(given.get("unfurl_links") is given.get("unfurl_media") is False, "invalid_arguments", "link previews")
        seen = Seen(text, list(values), thread=given.get("thread_ts", ""))
        self.posted.append(message := Posted(self._time(), given["channel"], seen, values, given))
        echo = {"type": "message", "user": BOT, "bot_id": "B1", "channel": message.room, "ts": message.id}
        self._loop.create_task(self._deliver("events_api", {"event": echo | {"text": given["text"]}}))
        return {"channel": message.room, "ts": message.id}

    def _update(self, given):
        require(message := self.find(given["channel"], given["ts"]), "message_not_found", "no such message")
        message.seen.text, message.values = self._read(given)
        message.seen.buttons = list(message.values)
        message.seen.edits += 1
        return {"channel": message.room, "ts": message.id}

    def _begin_upload(self, given):
        require(0 < int(given["length"]) <= 1024**3, "invalid_arguments", "a file has 1 byte to 1 GB")
        about = self._keep(given["filename"], b"")
        about["size"] = int(given["length"])
        return {"file_id": about["id"], "upload_url": f"{self.url}/upload/{about['id']}"}

    def _complete_upload(self, given):
        files = json.loads(given["files"])
        for about, content in (self.files[each["id"]] for each in files):
            require(len(content) == about["size"], "file_not_found", "the upload is not of the length that was given")
            seen = seen_file(about["name"], content, given.get("thread_ts", ""))
            self.posted.append(Posted(self._time(), given["channel_id"], seen))
        return {"files": files}
