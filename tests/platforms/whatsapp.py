"""A loopback Cloud API that enforces WhatsApp's documented rules, and posts signed events until they are taken."""

import asyncio
import hashlib
import hmac
import json
import re
import time
from itertools import count

import aiohttp
from aiohttp import web
from platforms.hosting import Hosted, Rejection, units
from platforms.seen import Seen

TOKEN, APP_SECRET, VERIFY_TOKEN = "EAAloopbackAccessToken", "loopback-app-secret", "loopback-verify-token"
PHONE_ID = "106540352242922"
OFFICE = "application/vnd.openxmlformats-officedocument"
MEGABYTES = {"image/png": 5, "image/jpeg": 5} | dict.fromkeys(
    [
        *("text/plain", "application/pdf", "application/msword", "application/vnd.ms-excel"),
        *("application/vnd.ms-powerpoint", f"{OFFICE}.spreadsheetml.sheet", f"{OFFICE}.wordprocessingml.document"),
        f"{OFFICE}.presentationml.presentation",
    ],
    100,
)
# Meta publishes no grammar. This one takes the most: only an underscore needs to stand at a word's edge to open.
MARKUP = re.compile(
    r"```(?P<block>(?s:.+?))```|`(?P<code>[^`\s](?:[^`\n]*[^`\s])?)`"
    r"|(?P<marker>[*~]|(?<![A-Za-z0-9])_)(?P<styled>\S(?:.*?\S)??)(?P=marker)(?![A-Za-z0-9])"
)


def shown(markup):
    def unmarked(found):
        return found["block"] or found["code"] or MARKUP.sub(unmarked, found["styled"])

    # Lists and quotes, outside code.
    markup = re.sub(r"(?ms)(```.+?```)|^ *[-*>] ", lambda found: found[1] or "• ", markup)
    return re.sub("[\u2060\u200a]", "", MARKUP.sub(unmarked, markup))


def error(code, message, status=400, **more):
    return Rejection(
        status, {"error": {"message": f"(#{code}) {message}", "type": "OAuthException", "code": code} | more}
    )


def signature(body):
    return "sha256=" + hmac.new(APP_SECRET.encode(), body, hashlib.sha256).hexdigest()


def event(phone_id=PHONE_ID, **value):
    metadata = {"display_phone_number": "15550001111", "phone_number_id": phone_id}
    change = {"field": "messages", "value": {"messaging_product": "whatsapp", "metadata": metadata} | value}
    return json.dumps({"object": "whatsapp_business_account", "entry": [{"id": "1", "changes": [change]}]}).encode()


class WhatsAppPlatform(Hosted):
    name = "whatsapp"

    def __init__(self):
        super().__init__()
        self.webhook_url = ""
        self.failure = None
        """The `error` that every request gets."""
        self.media_url = None
        """Where the bot is told that files are, if not here."""
        self.open_windows = set()
        self.unacknowledged = []
        self._media = {}
        self._buttons = {}
        self._ids = count(9000)

    @property
    def environment(self):
        return {
            "WHATSAPP_ACCESS_TOKEN": TOKEN,
            "WHATSAPP_APP_SECRET": APP_SECRET,
            "WHATSAPP_VERIFY_TOKEN": VERIFY_TOKEN,
            "TALLYCLAW_WHATSAPP__API_URL": self.url,
            "TALLYCLAW_WHATSAPP__PHONE_ID": PHONE_ID,
        }

    def say(self, user, text="", *, file=None, group=None, mention=True, twice=False):
        kind, content = ("text", {"body": text}) if text else ("sticker", {"id": "1"})
        if file:
            kind, content = "document", {"id": self.stored(file[1]), "filename": file[0], "caption": text}
        self.deliver(user, kind, content, twice=twice, **{"group_id": group} if group else {})

    def press(self, user, label):
        reply = {"id": self._buttons[user, label], "title": label}
        self.deliver(user, "interactive", {"type": "button_reply", "button_reply": reply})

    def stored(self, content, kind="application/octet-stream"):
        self._media[handle := str(next(self._ids))] = content, kind
        return handle

    def deliver(self, user, kind, content, twice=False, **more):
        self.open_windows.add(user)
        # One who hides their number has an id such as "US.123".
        sender, contact = ({"from": user}, {"wa_id": user}) if user.isdigit() else ({}, {})
        user_id = f"US.{user}" if sender else user
        head = {"id": f"wamid.{next(self._ids)}", "timestamp": str(int(time.time())), "from_user_id": user_id}
        contact |= {"user_id": user_id, "profile": {"name": f"User {user}"}}
        body = event(contacts=[contact], messages=[head | sender | {"type": kind, kind: content} | more])
        self.unacknowledged += [body] * (1 + twice)

    async def _start(self):
        await super()._start()
        self._posting = asyncio.create_task(self._post_events())

    async def _post_events(self):
        async with aiohttp.ClientSession() as session:
            while True:
                if self.webhook_url and self.unacknowledged and await self._is_taken(session, self.unacknowledged[0]):
                    del self.unacknowledged[0]
                else:
                    await asyncio.sleep(0.02)

    async def _is_taken(self, session, body):
        headers = {"Content-Type": "application/json", "X-Hub-Signature-256": signature(body)}
        try:
            async with session.post(self.webhook_url, data=body, headers=headers) as response:
                return response.status == 200
        except aiohttp.ClientError:
            return False

    def _require(self, holds, rule, code=100, **more):
        if not holds:
            self.violations.append(rule)
            raise error(code, rule, **more)

    async def _answer(self, request):
        is_known = request.headers.get("Authorization") == f"Bearer {TOKEN}"
        self._require(is_known, "Invalid OAuth access token", 190, status=401)
        if self.failure:
            raise Rejection(self.failure.response.status, json.loads(self.failure.response.text))
        match request.method, re.sub(r"^/v\d+\.\d/", "api/", request.path).split("/"):
            case "GET", ["", "attachments", handle]:
                return web.Response(body=self._media[handle][0])
            case "GET", ["api", node] if node == PHONE_ID:
                return web.json_response({"id": node, "display_phone_number": "+1 555-000-1111"})
            case "GET", ["api", node] if node in self._media:
                return web.json_response({"id": node, "url": f"{self.media_url or self.url}/attachments/{node}"})
            case "POST", ["api", node, "media"] if node == PHONE_ID:
                return web.json_response({"id": self._upload(await request.post())})
            case "POST", ["api", node, "messages"] if node == PHONE_ID:
                return web.json_response({"messages": [{"id": self._send(await request.json())}]})
        raise error(100, "Unsupported request. The object does not exist.", error_subcode=33)

    def _upload(self, form):
        content, kind = form["file"].file.read(), form["file"].content_type
        self._require(form["messaging_product"] == "whatsapp", "The parameter messaging_product is required")
        self._require(kind in MEGABYTES, f"Param file must be of a listed type. Received file of type '{kind}'")
        self._require(0 < len(content) <= MEGABYTES[kind] * 1024**2, "The file is empty or too large")
        return self.stored(content, kind)

    def _send(self, message):
        user, kind = message.get("to") or message["recipient"], message["type"]
        self._require(message["messaging_product"] == "whatsapp", "The parameter messaging_product is required")
        self._require(user.isdigit() == ("to" in message), "A number goes in `to`, and a user id in `recipient`")
        if (seconds := self._pause_for(user)) is not None:
            # Meta gives no time. Its code says which limit it was: a second's, one person's, or an hour's.
            raise error(130429 if seconds <= 1 else 131056 if seconds <= 6 else 80007, "Rate limit hit", 429)
        if user not in self.open_windows:
            raise error(131047, "Re-engagement message")
        read = {"text": self._text, "interactive": self._question, "image": self._image, "document": self._document}
        self._seen[user].append(read[kind](user, message[kind]))
        return f"wamid.{next(self._ids)}"

    def _text(self, _, content):
        self._require(content["body"].strip() and units(content["body"]) <= 4096, "text.body has 1 to 4096 characters")
        self._require(not content.get("preview_url"), "Link previews were on")
        return Seen(shown(content["body"]))

    def _question(self, user, content):
        text, replies = content["body"]["text"], [button["reply"] for button in content["action"]["buttons"]]
        values = {reply["title"]: reply["id"] for reply in replies}
        self._require(text.strip() and units(text) <= 1024, "The body has 1 to 1024 characters", 131009)
        self._require(1 <= len(replies) <= 3, "There are 1 to 3 buttons", 131009)
        self._require(len({*values.values()}) == len(replies), "Duplicate button title or id", 131009)
        fits = all(1 <= units(title) <= 20 and 1 <= len(value) <= 256 for title, value in values.items())
        self._require(fits, "A button's title has 1 to 20 characters, and its id 1 to 256", 131009)
        self._buttons |= {(user, title): value for title, value in values.items()}
        return Seen(shown(text), [*values])

    def _image(self, _, content):
        picture, kind = self._media[content["id"]]
        self._require(kind.startswith("image/"), "An image is a PNG or a JPEG", 131053)
        return Seen(file=(f"photo.{kind.removeprefix('image/')}", picture), is_picture=True)

    def _document(self, _, content):
        return Seen(file=(content.get("filename", "Untitled"), self._media[content["id"]][0]))
