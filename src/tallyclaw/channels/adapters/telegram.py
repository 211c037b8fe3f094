"""Telegram's Bot API, by long polling."""

import asyncio
import logging
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import quote

from telegram import Bot, InputFile
from telegram.error import BadRequest, ChatMigrated, Conflict, Forbidden, InvalidToken, RetryAfter, TelegramError
from telegram.request import HTTPXRequest
from telegram.warnings import PTBUserWarning

from tallyclaw.channels.adapters.telegram_updates import Json, album_of, meant_for
from tallyclaw.channels.html import as_html
from tallyclaw.channels.protocol import (
    Account,
    Adapter,
    Attachment,
    Button,
    Inbox,
    Limits,
    Place,
    RateLimited,
    Refused,
    Unreachable,
)
from tallyclaw.channels.text import Part, length
from tallyclaw.errors import TallyclawError
from tallyclaw.redaction import redacted
from tallyclaw.settings import Settings
from tallyclaw.threads import in_thread

KINDS = ("message", "callback_query")
POLL_SECONDS = 25
IDLE_SECONDS = 0.2
"""Between polls that bring nothing, in case the server does not hold them open."""
ALBUM_SECONDS = 0.8
"""For the rest of some files that were sent together."""
MOST_STYLES = 100
"""Telegram drops a message's styles after so many."""
_MENTION = re.compile(r"(<(code|pre)>.*?</\2>)|(?<!\w)@(?=\w)", re.DOTALL | re.ASCII)

# Both would log addresses, and each address holds the token.
for _logger in ("httpx", "telegram"):
    logging.getLogger(_logger).setLevel(logging.WARNING)


class Telegram(Adapter):
    limits = Limits(
        text=4096,
        picture=10_000_000,
        file=50_000_000,
        download=20 * 1024**2,
        buttons=8,
        button_label=40,
        pause_in_group=3,
    )

    def __init__(self, settings: Settings) -> None:
        assert settings.telegram_bot_token
        # The SDK would rather have its own classes used than JSON.
        warnings.filterwarnings("ignore", category=PTBUserWarning)
        root = settings.telegram.api_url.rstrip("/")
        self._http = HTTPXRequest(read_timeout=POLL_SECONDS + 20, connect_timeout=15, media_write_timeout=120)
        token = settings.telegram_bot_token.get_secret_value().strip()
        self._bot = Bot(token, f"{root}/bot", f"{root}/file/bot", request=self._http, get_updates_request=self._http)
        self._me: Json = {}

    def size(self, part: Part) -> int:
        html = _html(part, is_group=True)
        return max(length(html), html.count("</") * (self.limits.text // MOST_STYLES + 1))

    async def connect(self) -> Account:
        self._me = await self._call("getMe")
        name = self._me["username"]
        return Account(f"@{name}", f"https://t.me/{name}?start={{code}}")

    async def listen(self, inbox: Inbox) -> None:
        # Not stored: Telegram remembers it, and starts counting afresh after a quiet week.
        offset = None
        while True:
            updates = await self._updates(offset)
            for message in meant_for(self._me, updates):
                inbox.accept(message)
            for press in filter(None, (update.get("callback_query") for update in updates)):
                # It only stops the button's spinner.
                with suppress(Refused, Unreachable):
                    await self._call("answerCallbackQuery", callback_query_id=press["id"])
            before, offset = offset, updates[-1]["update_id"] + 1 if updates else offset
            if offset == before:
                await asyncio.sleep(IDLE_SECONDS)

    async def download(self, attachment: Attachment, path: Path) -> None:
        file = await self._call("getFile", file_id=attachment.handle)
        with self._explaining():
            try:
                content = await self._http.retrieve(f"{self._bot.base_file_url}/{quote(file['file_path'])}")
            except InvalidToken:  # the SDK's name for any 404
                raise Refused("Telegram no longer has the file. Send it again.") from None
        await in_thread(path.write_bytes, content)

    async def send(self, place: Place, part: Part, buttons: Sequence[Button], key: str) -> str:
        rows = [[{"text": button.label, "callback_data": button.value}] for button in buttons]
        keyboard = {"inline_keyboard": rows} if rows else None
        sent = await self._call("sendMessage", **_to(place), **_text(place, part), reply_markup=keyboard)
        return str(sent["message_id"])

    async def send_file(self, place: Place, path: Path, key: str, *, as_picture: bool) -> None:
        file = InputFile(await in_thread(path.read_bytes), path.name)
        if as_picture:
            # One that is very long or very narrow is no photo to Telegram, but is still a file.
            with suppress(Refused):
                await self._call("sendPhoto", **_to(place), photo=file)
                return
        await self._call("sendDocument", **_to(place), document=file)

    async def edit(self, place: Place, message_id: str, part: Part) -> None:
        try:
            await self._call("editMessageText", chat_id=place.room, message_id=message_id, **_text(place, part))
        except Refused as refusal:
            if "not modified" not in str(refusal):
                raise

    async def close(self) -> None:
        await self._http.shutdown()

    async def _updates(self, offset: int | None) -> list[Json]:
        """Asking from an offset acknowledges all before it."""
        known = 0
        while True:
            wait = 0 if known else POLL_SECONDS
            updates: list[Json] = await self._call("getUpdates", offset=offset, timeout=wait, allowed_updates=KINDS)
            if len(updates) <= known or not album_of(updates[-1]):
                return updates
            known = len(updates)
            await asyncio.sleep(ALBUM_SECONDS)

    async def _call(self, method: str, **arguments: Any) -> Any:
        with self._explaining():
            return await self._bot.do_api_request(method, arguments)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except TelegramError as error:
            # Not chained, because a cause may quote the address.
            raise _explained(error, redacted(error.message, [self._bot.token])[:200]) from None
        except KeyError:
            raise Unreachable("The server at telegram.api_url does not answer as Telegram does.") from None


def _to(place: Place) -> Json:
    quoting = {"message_id": int(place.reply_to), "allow_sending_without_reply": True} if place.reply_to else None
    return {"chat_id": place.room, "message_thread_id": place.thread or None, "reply_parameters": quoting}


def _text(place: Place, part: Part) -> Json:
    return {"text": _html(part, place.is_group), "parse_mode": "HTML", "link_preview_options": {"is_disabled": True}}


def _html(part: Part, is_group: bool) -> str:
    """Outside code, Telegram finds @names by itself and notifies the group's member. A word joiner hides them."""
    html = as_html(part)
    return _MENTION.sub(lambda found: found[1] or "@\u2060", html) if is_group else html


def _explained(error: TelegramError, said: str) -> TallyclawError:
    match error:
        case RetryAfter(retry_after=wait):
            return RateLimited(wait.total_seconds() if isinstance(wait, timedelta) else wait)
        case InvalidToken():
            return Refused("Telegram does not accept the bot's token. Copy it again from @BotFather.")
        case Conflict() if "webhook" in said.lower():
            return Refused(
                "Another service gets this bot's messages through a webhook. Disconnect it there, or make a new bot."
            )
        case Conflict():
            return Unreachable(
                "Another program, perhaps a second Tallyclaw, is reading this bot's messages. "
                "Stop it, or give each its own bot."
            )
        case ChatMigrated():
            return Refused("The group has become a supergroup, which to Telegram is a new chat. Ask again there.")
        case Forbidden():
            return Refused(f"The bot was blocked or removed, or was never started in this chat ({said}).")
        case BadRequest() if "too big" in said:
            return Refused("Telegram lets a bot fetch files of up to 20 MB. Send a smaller one, or zip it.")
    if isinstance(error, BadRequest) or "too large" in said.lower():
        return Refused(f"Telegram refused: {said}.")
    return Unreachable(f"Telegram cannot be reached ({said}).")
