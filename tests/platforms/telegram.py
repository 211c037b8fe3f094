"""A loopback Bot API that enforces Telegram's documented rules. Group "500" is the chat -500."""

import asyncio
import html
import io
import json
import re
import time
from itertools import count

from aiohttp import web
from PIL import Image, UnidentifiedImageError
from platforms.hosting import Hosted, Rejection, units
from platforms.seen import Seen

TOKEN = "424242:loopback-telegram-token"
BOT = {"id": 424242, "is_bot": True, "first_name": "Tally", "username": "tally_bot"}
TAGS = {"b", "strong", "i", "em", "u", "ins", "s", "strike", "del", "code", "pre", "blockquote", "tg-spoiler"}
SENDS = {"sendMessage", "editMessageText", "sendPhoto", "sendDocument"}


def parsed(markup):
    """The text that is shown, and the names in it that are notified. A ValueError for what Telegram forbids."""
    shown, prose, open_tags = "", "", []
    for piece in re.split(r"(</?[a-z-]+>)", markup):
        if not (tag := re.fullmatch(r"<(/?)([a-z-]+)>", piece)):
            if re.search(r"[<>]|&(?!(lt|gt|amp|quot|#\d+);)", piece):
                raise ValueError(f"a character is not escaped in {piece!r}")
            shown += html.unescape(piece)
            prose += " " if {"code", "pre"} & {*open_tags} else html.unescape(piece)
        elif tag[2] not in TAGS:
            raise ValueError(f"unsupported tag {piece}")
        elif tag[1]:
            if not open_tags or open_tags.pop() != tag[2]:
                raise ValueError(f"unmatched end tag {piece}")
        elif open_tags and {"code", "pre"} & {*open_tags, tag[2]} and [*open_tags, tag[2]] != ["pre", "code"]:
            raise ValueError("code cannot be nested with other styles")
        else:
            open_tags.append(tag[2])
    if open_tags:
        raise ValueError(f"no end tag for <{open_tags[-1]}>")
    return shown, re.findall(r"(?<!\w)@\w{4,32}", prose, re.ASCII)


def error(status, description, **parameters):
    more = {"parameters": parameters} if parameters else {}
    return Rejection(status, {"ok": False, "error_code": status, "description": description} | more)


class TelegramPlatform(Hosted):
    name = "telegram"

    def __init__(self):
        super().__init__()
        self.failures = {}
        """By method, the `error` that it gets."""
        self.calls = []
        self.holds_polls = True
        self.unacknowledged = []
        self._repeats = []
        self._files = {}
        self._sent = {}
        self._rooms = {}
        self._update_ids, self._message_ids = count(7000), count(1)
        self._news = asyncio.Event()

    @property
    def environment(self):
        return {"TELEGRAM_BOT_TOKEN": TOKEN, "TALLYCLAW_TELEGRAM__API_URL": self.url}

    def say(self, user, text="", *, file=None, group=None, mention=True, twice=False):
        if group and mention:
            text = f"@{BOT['username']} {text}".strip()
        content = {"caption" if file else "text": text} if text else {}
        content |= {"document": self.stored(*file)} if file else {}
        self.deliver({"message": self.message(user, group, **content or {"sticker": {}})}, twice=twice)

    def press(self, user, label):
        for message, _, values in reversed(list(self._sent.values())):
            if label in values and user in self._rooms[message["chat"]["id"]]:
                press = {"id": str(next(self._message_ids)), "from": person(user), "chat_instance": "1"}
                self.deliver({"callback_query": press | {"message": message, "data": values[label]}})
                return
        raise LookupError(f"{user} has no button {label!r}")

    def message(self, user, group=None, **content):
        chat = {"id": int(user), "type": "private"}
        if group:
            chat = {"id": -int(group), "type": "supergroup", "title": f"Group {group}"}
        self._rooms.setdefault(chat["id"], set()).add(user)
        head = {"message_id": next(self._message_ids), "date": int(time.time())}
        return head | {"chat": chat, "from": person(user)} | content

    def stored(self, name, content):
        self._files[handle := f"file-{next(self._message_ids)}"] = content
        return {"file_id": handle, "file_unique_id": handle, "file_name": name, "file_size": len(content)}

    def deliver(self, update, twice=False):
        async def queue():
            self.unacknowledged.append({"update_id": next(self._update_ids)} | update)
            self._repeats += self.unacknowledged[-1:] * twice
            self._news.set()

        self._run(queue())

    def _broken(self, description, status=400):
        self.violations.append(description)
        return error(status, f"Bad Request: {description}" if status == 400 else description)

    async def _answer(self, request):
        is_file, token, method = re.fullmatch(r"/(file/)?bot([^/]*)/(.*)", request.path).groups()
        if token != TOKEN:
            raise self._broken("Unauthorized", 401)
        if is_file:
            if (content := self._files.get(method.removeprefix("documents/"))) is None:
                raise error(404, "Not Found")
            return web.Response(body=content)
        form = await request.post()
        self.calls.append((method, form))
        if failure := self.failures.get(method):
            raise Rejection(failure.response.status, json.loads(failure.response.text))
        if method in SENDS:
            if int(form["chat_id"]) not in self._rooms:
                raise self._broken("chat not found")
            if (seconds := self._pause_for(form["chat_id"])) is not None:
                raise error(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)
        if method == "getUpdates":
            return web.json_response({"ok": True, "result": await self._updates(form)})
        methods = {
            "getMe": lambda _: BOT,
            "answerCallbackQuery": lambda _: True,
            "getFile": self._get_file,
            "sendMessage": self._send_message,
            "editMessageText": self._edit,
            "sendPhoto": self._send_photo,
            "sendDocument": self._send_document,
        }
        if method not in methods:
            raise self._broken("Not Found", 404)
        return web.json_response({"ok": True, "result": methods[method](form)})

    async def _updates(self, form):
        offset = int(form.get("offset", 0))
        again = [each for each in self._repeats if each["update_id"] < offset]
        self._repeats = [each for each in self._repeats if each not in again]
        self.unacknowledged = again + [each for each in self.unacknowledged if each["update_id"] >= offset]
        if self.holds_polls and not self.unacknowledged:
            self._news.clear()
            try:
                await asyncio.wait_for(self._news.wait(), int(form.get("timeout", 0)))
            except TimeoutError:
                return []
        return self.unacknowledged[:100]

    def _get_file(self, form):
        handle = form["file_id"]
        if len(self._files.get(handle, b"")) > 20 * 1024**2:
            raise error(400, "Bad Request: file is too big")
        return {"file_id": handle, "file_unique_id": handle, "file_path": f"documents/{handle}"}

    def _shown(self, form):
        try:
            text, names = parsed(form["text"]) if form.get("parse_mode") == "HTML" else (form["text"], [])
        except ValueError as fault:
            raise self._broken(f"can't parse entities: {fault}") from None
        if not text.strip():
            raise self._broken("message text is empty")
        if units(text) > 4096:
            raise self._broken("message is too long")
        if names and int(form["chat_id"]) < 0:
            self.violations.append(f"{names[0]} was notified.")
        if not json.loads(form.get("link_preview_options", "{}")).get("is_disabled"):
            self.violations.append("Link previews were on.")
        return text.replace("\u2060", "").strip()

    def _send_message(self, form):
        rows = json.loads(form.get("reply_markup", "{}")).get("inline_keyboard", [])
        buttons = [button for row in rows for button in row]
        if len(buttons) > 100 or any(len(row) > 8 for row in rows):
            raise self._broken("reply markup is too long")
        if not all(button["text"] and 1 <= len(button["callback_data"].encode()) <= 64 for button in buttons):
            raise self._broken("BUTTON_DATA_INVALID")
        values = {button["text"]: button["callback_data"] for button in buttons}
        return self._show(form, Seen(self._shown(form), [*values]), values)

    def _edit(self, form):
        message, seen, values = self._sent.get(int(form["message_id"]), (None, None, None))
        if not message or message["chat"]["id"] != int(form["chat_id"]):
            raise self._broken("message to edit not found")
        if (text := self._shown(form)) == seen.text and not values:
            raise error(400, "Bad Request: message is not modified: specified new message content is the same")
        seen.text, seen.buttons, seen.edits = text, [], seen.edits + 1
        values.clear()
        return message

    def _send_photo(self, form):
        name, content = self._upload(form["photo"], 10 * 1024**2)
        try:
            sides = Image.open(io.BytesIO(content)).size
        except UnidentifiedImageError:
            raise error(400, "Bad Request: IMAGE_PROCESS_FAILED") from None
        if sum(sides) > 10_000 or max(sides) > 20 * min(sides):
            raise error(400, "Bad Request: PHOTO_INVALID_DIMENSIONS")
        return self._show(form, Seen(file=(name, content), is_picture=True), {})

    def _send_document(self, form):
        return self._show(form, Seen(file=self._upload(form["document"], 50 * 1024**2)), {})

    def _upload(self, field, most):
        if not (content := field.file.read()):
            raise self._broken("file must be non-empty")
        if len(content) > most:
            raise self._broken("Request Entity Too Large", 413)
        return field.filename, content

    def _show(self, form, seen, values):
        room = int(form["chat_id"])
        chat = {"id": room, "type": "private" if room > 0 else "supergroup"}
        message = {"message_id": next(self._message_ids), "date": int(time.time()), "chat": chat, "from": BOT}
        if thread := form.get("message_thread_id"):
            seen.thread = thread
            message |= {"message_thread_id": int(thread), "is_topic_message": True}
        self._sent[message["message_id"]] = message, seen, values
        self._seen[str(abs(room))].append(seen)
        return message


def person(user):
    return {"id": int(user), "is_bot": False, "first_name": "User", "last_name": user}
