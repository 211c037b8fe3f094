"""Discord's API and gateway on loopback, with the limits that Discord documents and the way its apps read Markdown."""

import json
import math
import re

from aiohttp import WSMsgType, web
from platforms.seen import Seen
from platforms.sockets import Posted, SocketPlatform, seen_file

BOT = "900000000000000001"
SERVER = "900000000000000002"
TOKEN = "loopback.discord.bot-token"
DIRECT = 7 * 10**17
PRIVILEGED = 1 << 1 | 1 << 8 | 1 << 15
SUPPRESS_EMBEDS = 1 << 2

# The first that matches wins. "text" is shown as it is, "inner" is read again, and a match with neither is replaced.
RULES = [
    (style, re.compile(pattern, re.DOTALL))
    for style, pattern in [
        ("code", r"```(?:[a-zA-Z0-9-]+?\n+)?\n*(?P<text>.+?)\n*```"),
        (None, r"(?:\A|(?<=\n)) *(?:>>> |> |#{1,3} |-# |[*-] |\d+\. )"),
        (None, r"\\(?P<text>[^0-9A-Za-z\s])"),
        (None, r"<(?P<text>[^: >]+:/[^ >]+)>"),
        (None, r"(?P<text>https?://[^\s<]+[^<.,:;\"')\]\s])"),
        (None, r"\[(?P<inner>[^\]]*)\]\([^)]*\)"),
        ("bold", r"\*\*(?P<inner>(?:\\.|[^\\])+?)\*\*(?!\*)"),
        ("italic", r"\*(?=\S)(?P<inner>(?:\*\*|\\.|\s+(?:\\.|[^\s*\\]|\*\*)|[^\s*\\])+?)\*(?!\*)"),
        ("underline", r"__(?P<inner>(?:\\.|[^\\])+?)__(?!_)"),
        ("italic", r"_(?P<inner>(?:__|\\.|[^\\_])+?)_\b"),
        ("strike", r"~~(?P<inner>.+?)~~(?!_)"),
        ("spoiler", r"\|\|(?P<inner>.+?)\|\|"),
        ("code", r"(`+)(?P<text>.*?[^`])\1(?!`)"),
        (None, r"<(?:@[!&]?\d+|#\d+|a?:\w+:\d+|t:\d+(?::\w)?|id:\w+)>|:[\w+-]+:"),
        (None, r"(?P<text>.)"),
    ]
]


def runs(markdown, styles=frozenset()):
    """Pieces of text, each with its styles."""
    at = 0
    while at < len(markdown):
        style, found = next((style, found) for style, rule in RULES if (found := rule.match(markdown, at)))
        groups, within, at = found.groupdict(), styles | {style} - {None}, found.end()
        yield from runs(groups["inner"], within) if "inner" in groups else [(groups.get("text", "\ufffd"), within)]


def shown(content):
    return "".join(text for text, _ in runs(content.strip())).replace("\u200b", "")


def reply(body, status=200, **headers):
    """With no charset, as Discord sends it and discord.py requires."""
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers, content_type="application/json")


def person(user):
    name = "tallyclaw" if user == BOT else f"User {user}"
    return {"id": user, "username": name, "discriminator": "0", "avatar": None, "bot": user == BOT}


def channel(room):
    return {"id": room, "type": 0, "name": f"group-{room}", "position": 0}


def faults(body):
    rows = [row["components"] for row in body.get("components", [])]
    buttons = [button for row in rows for button in row]
    checks = {
        "more than 2,000 characters": len((body.get("content") or "").encode("utf-16-le")) > 4000,
        "an empty message": not (body.get("content") or "").strip() and not body.get("attachments"),
        "mentions may ping": {key: value for key, value in body.get("allowed_mentions", {"": 1}).items() if value},
        "a nonce of more than 25 characters": len(body.get("nonce", "")) > 25,
        "more than 5 rows of 5 buttons": len(rows) > 5 or any(not 0 < len(row) <= 5 for row in rows),
        "two buttons with one id": len({each["custom_id"] for each in buttons}) < len(buttons),
        "a button's size": any(not 0 < len(each["label"]) <= 80 or len(each["custom_id"]) > 100 for each in buttons),
    }
    return [rule for rule, is_broken in checks.items() if is_broken]


def values(body):
    return {each["label"]: each["custom_id"] for row in body.get("components", []) for each in row["components"]}


class DiscordPlatform(SocketPlatform):
    name = "discord"

    def __init__(self):
        super().__init__()
        self.said = []
        self.allows_message_content = False
        self.sessions = 0
        self.unanswered = set()
        """Presses that the bot has not acknowledged."""
        self._session, self._events, self._held = None, [], []

    @property
    def environment(self):
        return {"TALLYCLAW_DISCORD__API_URL": f"{self.url}/api/v10", "DISCORD_BOT_TOKEN": TOKEN}

    def routes(self):
        calls = {
            ("GET", "/users/@me"): self._me,
            ("GET", "/oauth2/applications/@me"): self._application,
            ("GET", "/gateway"): self._gateway_address,
            ("POST", "/channels/{room}/messages"): self._post,
            ("PATCH", "/channels/{room}/messages/{id}"): self._edit,
            ("GET", "/channels/{room}/messages/{id}"): self._fetch,
        }
        return [
            *(web.route(method, f"/api/v10{path}", self._guarded(call)) for (method, path), call in calls.items()),
            web.post("/api/v10/interactions/{id}/{token}/callback", self._callback),
            web.get("/gateway", self._gateway),
            web.get("/attachments/{id}", self._download),
        ]

    def direct_room(self, user):
        return str(DIRECT + int(user))

    def say(self, user, text="", *, file=None, group=None, mention=True, twice=False, reply_to=None, **fields):
        """Held until the bot has a session. `reply_to` is a message's id, and `fields` go into the event."""
        message = self._message(self._id(), self.room_for(user, group), user, text)
        if group and all(each["channel_id"] != group for each in self.said):
            rooms = {group, *(each["channel_id"] for each in self.said if "guild_id" in each)}
            self._run(self._dispatch("GUILD_CREATE", {"id": SERVER, "channels": [*map(channel, rooms)]}))
        if group and mention:
            message |= {"content": f"<@{BOT}> {text}", "mentions": [person(BOT)]}
        if file:
            self.files[key := self._id()] = file[1]
            url = f"{self.url}/attachments/{key}"
            message["attachments"] = [
                {"id": key, "filename": file[0], "size": len(file[1]), "url": url, "proxy_url": url}
            ]
        if reply_to:
            above = self._said(reply_to) or self._message(reply_to, message["channel_id"], BOT, "")
            reference = {"message_id": reply_to, "channel_id": message["channel_id"]}
            message |= {"type": 19, "message_reference": reference, "referenced_message": self._visible(above)}
        self.said.append(message := message | fields)
        for _ in range(1 + twice):
            self._run(self._dispatch("MESSAGE_CREATE", self._visible(message)))

    def ask_to_reconnect(self):
        self._run(self.write({"op": 7, "d": None}))

    def forget_session(self):
        self._session = None

    async def _press(self, user, message, value):
        self.unanswered.add(key := self._id())
        pressed = self._message(message.id, message.room, BOT, "")
        if reference := message.request.get("message_reference"):
            pressed["message_reference"] = reference
        press = {
            "id": key, "application_id": BOT, "type": 3, "token": f"press-{key}", "version": 1, "message": pressed,
            "data": {"custom_id": value, "component_type": 2}, "attachment_size_limit": 20 * 1024**2,
        }  # fmt: skip
        if "guild_id" in pressed:
            member = {"user": person(user), "roles": [], "flags": 0}
            press |= {"guild_id": SERVER, "channel": channel(message.room), "member": member}
        else:
            press |= {"channel": {"id": message.room, "type": 1}, "user": person(user)}
        await self._dispatch("INTERACTION_CREATE", press)

    def _id(self):
        return str(8 * 10**17 + next(self.numbers))

    def _said(self, message_id):
        return next((each for each in self.said if each["id"] == message_id), None)

    def _message(self, message_id, room, user, content):
        message = {"id": message_id, "channel_id": room, "author": person(user), "content": content, "type": 0}
        return message | {"mentions": [], "attachments": []} | ({} if int(room) > DIRECT else {"guild_id": SERVER})

    def _visible(self, message):
        """To a bot that does not have the Message Content intent."""
        is_for_bot = "guild_id" not in message or person(BOT) in (message["author"], *message["mentions"])
        return message if is_for_bot else message | {"content": "", "attachments": []}

    async def _dispatch(self, name, data):
        if self._session is None:
            self._held.append((name, data))
        else:
            self._events.append(event := {"op": 0, "t": name, "s": len(self._events) + 1, "d": data})
            await self.write(event)

    async def _gateway(self, request):
        await (socket := web.WebSocketResponse()).prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41250}})
        while (frame := await socket.receive()).type is WSMsgType.TEXT:
            op, given = frame.json()["op"], frame.json()["d"]
            if op == 1:
                await socket.send_json({"op": 11})
            elif given["token"] != TOKEN or given.get("intents", 0) & PRIVILEGED:
                self.violations.append("gateway: a wrong token, or a privileged intent")
                await socket.close(code=4004 if given["token"] != TOKEN else 4014)
            elif op == 2:
                await self._identify(socket)
            elif given["session_id"] != self._session:
                await socket.send_json({"op": 9, "d": False})
            else:
                self._socket = socket
                for event in self._events[given["seq"] :]:
                    await self.write(event)
                await self._dispatch("RESUMED", {})
        if self._socket is socket:
            self._socket = None
            if frame.type is WSMsgType.CLOSE and frame.data in (1000, 1001):
                self._session = None
        return socket

    async def _identify(self, socket):
        self.sessions += 1
        self._socket, self._session, self._events = socket, f"session-{self.sessions}", []
        ready = {"user": person(BOT), "guilds": [], "session_id": self._session}
        await self._dispatch("READY", ready | {"resume_gateway_url": self._socket_url})
        while self._held:
            await self._dispatch(*self._held.pop(0))

    @property
    def _socket_url(self):
        return f"{self.url.replace('http', 'ws')}/gateway"

    def _guarded(self, call):
        async def guarded(request):
            if request.headers.get("Authorization") != f"Bot {TOKEN}":
                return self._refuse(["a wrong token"], 401, 0)
            if request.method == "GET":
                return await call(request)
            await (request.post() if request.content_type == "multipart/form-data" else request.read())
            if self.failures:
                return self.failures.pop(0)
            if (wait := self._pause_for(request.match_info["room"])) is not None:
                body = {"message": "You are being rate limited.", "retry_after": wait, "global": False}
                return reply(body, 429, **{"Retry-After": str(math.ceil(wait)), "Via": "1.1 google"})
            return await call(request)

        return guarded

    def _refuse(self, rules, status=400, code=50035):
        self.violations += rules
        return reply({"message": rules[0], "code": code}, status)

    async def _me(self, _):
        return reply(person(BOT))

    async def _application(self, _):
        about = {"id": BOT, "name": "Tallyclaw", "description": "", "icon": None, "owner": person("1")}
        return reply(about | {"bot_public": False, "bot_require_code_grant": False, "verify_key": "", "flags": 0})

    async def _gateway_address(self, _):
        return reply({"url": self._socket_url})

    async def _post(self, request):
        room, form = request.match_info["room"], await request.post()
        body = json.loads(form["payload_json"]) if form else await request.json()
        previews = ["link previews"] * bool(body.get("content") and not body.get("flags", 0) & SUPPRESS_EMBEDS)
        if broken := faults(body) + previews:
            return self._refuse(broken)
        if form:
            with form["files[0]"].file as file:
                seen = seen_file(body["attachments"][0]["filename"], file.read())
            if len(seen.file[1]) > 20 * 1024**2:
                return self._refuse(["a file of more than 20 MiB"], 413, 40005)
        else:
            seen = Seen(shown(body["content"]), list(values(body)))
        repeats = (each for each in self.posted if body.get("enforce_nonce") and each.request["nonce"] == body["nonce"])
        if not (message := next(repeats, None)):
            self.posted.append(message := Posted(self._id(), room, seen, values(body), body))
            await self._dispatch("MESSAGE_CREATE", self._message(message.id, room, BOT, body.get("content") or ""))
        return reply(self._message(message.id, room, BOT, body.get("content") or ""))

    async def _edit(self, request):
        body = await request.json()
        if not (message := self.find(request.match_info["room"], request.match_info["id"])):
            return self._refuse(["no such message"], 404, 10008)
        if broken := faults(body) + ["link previews"] * (not body.get("flags", SUPPRESS_EMBEDS) & SUPPRESS_EMBEDS):
            return self._refuse(broken)
        message.values = values(body) if "components" in body else message.values
        message.seen.text, message.seen.buttons = shown(body["content"]), list(message.values)
        message.seen.edits += 1
        return reply(self._message(message.id, message.room, BOT, body["content"]))

    async def _fetch(self, request):
        message = self._said(request.match_info["id"])
        return reply(message if self.allows_message_content else self._visible(message))

    async def _callback(self, request):
        if (key := request.match_info["id"]) not in self.unanswered:
            return reply({"message": "Interaction has already been acknowledged.", "code": 40060}, 400)
        self.unanswered.remove(key)
        return reply({"interaction": {"id": key, "type": 3}})

    async def _download(self, request):
        if "Authorization" in request.headers:
            self.violations.append("the token was sent with a download")
        content = self.files.get(request.match_info["id"])
        return web.Response(status=404) if content is None else web.Response(body=content)
