"""WhatsApp's Cloud API. Messages come to a webhook, and only direct chats are served."""

import asyncio
import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import httpx
from pywa_async.api import GraphAPIAsync
from pywa_async.errors import AuthorizationError, WhatsAppError

from tallyclaw.channels.adapters.whatsapp_events import Json, challenge_of, messages_in, signed_changes
from tallyclaw.channels.adapters.whatsapp_markup import as_markup, most_length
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
    Webhook,
)
from tallyclaw.channels.text import Part
from tallyclaw.errors import TallyclawError
from tallyclaw.redaction import redacted
from tallyclaw.settings import Settings
from tallyclaw.threads import in_thread

logger = logging.getLogger(__name__)
# It would advise the owner to write Python whenever the network is down.
logging.getLogger("pywa").setLevel(logging.ERROR)

API_VERSION = 26.0
MEDIA_HOSTS = (".fbsbx.com", ".fbcdn.net", ".facebook.com", ".whatsapp.net")
_OFFICE = "application/vnd.openxmlformats-officedocument"
FILE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".pdf": "application/pdf",
    ".xls": "application/vnd.ms-excel",
    ".doc": "application/msword",
    ".ppt": "application/vnd.ms-powerpoint",
    ".xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    ".docx": f"{_OFFICE}.wordprocessingml.document",
    ".pptx": f"{_OFFICE}.presentationml.presentation",
}

WINDOW_CLOSED = 131047
PAUSES = {130429: 1, 131056: 6, 429: 6, 4: 300, 80007: 300}
"""Seconds, by error code. Meta names the limit (a second's, one person's, an hour's) but not the wait."""
PASSING = {1, 2, 131000, 131016, 131057, 133004}
CAUSES = {
    190: "WhatsApp's access token is wrong or has expired. A temporary one lasts a day at most: make a permanent one.",
    131026: "WhatsApp cannot deliver to this person. They may have to update the app or accept its terms.",
    131030: "A test number can write only to the recipients listed under API Setup. Add this person there.",
    WINDOW_CLOSED: "WhatsApp allows replies only for 24 hours after a person's last message. They must write again.",
}
NO_SUCH_NUMBER = "The access token opens no such phone number ID. Copy the ID, not the number, from API Setup."


class WhatsApp(Adapter):
    limits = Limits(
        text=4096,
        picture=5_000_000,
        file=100_000_000,
        download=100 * 1024**2,
        buttons=3,
        button_label=20,
        text_with_buttons=1024,
        edits=False,
        takes_zips=False,
        per_second=20,
    )

    def __init__(self, settings: Settings) -> None:
        keys = settings.whatsapp_access_token, settings.whatsapp_app_secret, settings.whatsapp_verify_token
        self._keys = [key.get_secret_value().strip() if key else "" for key in keys]
        # Anyone could sign with a blank secret.
        if not all(self._keys):
            raise Refused("WhatsApp needs an access token, an app secret and a verify token.")
        token, self._app_secret, self._verify_token = self._keys
        self._phone_id = str(settings.whatsapp.phone_id).strip()
        self._http = httpx.AsyncClient(timeout=httpx.Timeout(120, connect=15), event_hooks={"request": [self._guard]})
        self._api = GraphAPIAsync(quote(token), self._http, API_VERSION)
        # Only now, because the SDK has just set its own.
        self._http.base_url = httpx.URL(f"{settings.whatsapp.api_url.rstrip('/')}/v{API_VERSION}")
        self._sent_since_heard: defaultdict[str, set[str]] = defaultdict(set)
        self._closed_rooms: set[str] = set()

    def size(self, part: Part) -> int:
        return most_length(part)

    async def connect(self) -> Account:
        with self._explaining():
            phone = await self._api.get_business_phone_number(self._phone_id, ("display_phone_number",))
            number = phone["display_phone_number"]
        return Account(number, f"https://wa.me/{re.sub('[^0-9]', '', number)}?text={{code}}")

    async def listen(self, inbox: Inbox) -> None:
        await asyncio.Event().wait()

    async def answer_webhook(self, request: Webhook, inbox: Inbox) -> str:
        if request.method == "GET":
            return challenge_of(request, self._verify_token)
        for change in signed_changes(request, self._app_secret, self._phone_id):
            for status in change.get("statuses", []):
                self._note_failures(status)
            for message in messages_in(change):
                self._sent_since_heard.pop(message.place.room, None)
                self._closed_rooms.discard(message.place.room)
                inbox.accept(message)
        return ""

    async def download(self, attachment: Attachment, path: Path) -> None:
        with self._explaining(missing="WhatsApp no longer has the file. Send it again."):
            media = await self._api.get_media_url(attachment.handle)
            async with self._api.stream_media_bytes(media["url"]) as response:
                content = await response.raise_for_status().aread()
        await in_thread(path.write_bytes, content)

    async def send(self, place: Place, part: Part, buttons: Sequence[Button], key: str) -> str:
        text = as_markup(part)
        if not buttons:
            return await self._send(place, "text", {"body": text, "preview_url": False})
        replies = [{"type": "reply", "reply": {"id": button.value, "title": button.label}} for button in buttons]
        question = {"type": "button", "body": {"text": text}, "action": {"buttons": replies}}
        return await self._send(place, "interactive", question)

    async def send_file(self, place: Place, path: Path, key: str, *, as_picture: bool) -> None:
        content, kind = await in_thread(_as_upload, path)
        with self._explaining():
            media = (await self._api.upload_media(self._phone_id, content, kind, path.name))["id"]
        if as_picture and kind.startswith("image/"):
            await self._send(place, "image", {"id": media})
        else:
            await self._send(place, "document", {"id": media, "filename": path.name})

    async def close(self) -> None:
        await self._http.aclose()

    async def _send(self, place: Place, kind: str, content: Json) -> str:
        if place.room in self._closed_rooms:
            raise Refused(CAUSES[WINDOW_CLOSED])
        number, user_id = (place.room, None) if place.room.isdigit() else (None, place.room)
        with self._explaining():
            sent = await self._api.send_message(self._phone_id, number, user_id, "individual", kind, content)
            message_id: str = sent["messages"][0]["id"]
        self._sent_since_heard[place.room].add(message_id)
        return message_id

    def _note_failures(self, status: Json) -> None:
        """Meta often takes a message, and says only later that it could not deliver it."""
        room = status.get("recipient_id") or status.get("recipient_user_id", "")
        for error in status.get("errors", []):
            logger.warning("A WhatsApp message was not delivered: %s", CAUSES.get(error["code"], error.get("title")))
            if error["code"] == WINDOW_CLOSED and status["id"] in self._sent_since_heard.get(room, ()):
                self._closed_rooms.add(room)

    async def _guard(self, request: httpx.Request) -> None:
        """Sees each redirect too."""
        url, api = request.url, self._http.base_url
        is_metas = url.scheme == "https" and url.host.endswith(MEDIA_HOSTS)
        if not is_metas and (url.scheme, url.netloc) != (api.scheme, api.netloc):
            raise Refused(f"The file is at {url.host}, which is not WhatsApp's, so it was not fetched.")

    @contextmanager
    def _explaining(self, missing: str = NO_SUCH_NUMBER) -> Iterator[None]:
        try:
            yield
        except WhatsAppError as error:
            raise _explained(error, redacted(error.details or error.message, self._keys)[:200], missing) from None
        except httpx.HTTPError as error:
            raise Unreachable(f"WhatsApp cannot be reached ({type(error).__name__}).") from None
        except (KeyError, ValueError):
            raise Unreachable("The server at whatsapp.api_url does not answer as WhatsApp does.") from None


def _as_upload(path: Path) -> tuple[bytes, str]:
    """CSV, HTML and the like are not on WhatsApp's list, but plain text is, under any name."""
    content = path.read_bytes()
    if kind := FILE_TYPES.get(path.suffix.lower()):
        return content, kind
    if b"\0" in content:
        raise Refused(f"WhatsApp cannot carry {path.name}. Ask for it as PDF, Excel or Word, or use the console.")
    return content, "text/plain"


def _explained(error: WhatsAppError, said: str, missing: str) -> TallyclawError:
    if error.code in PAUSES:
        return RateLimited(PAUSES[error.code])
    if error.code in CAUSES:
        return Refused(CAUSES[error.code])
    if error.code in PASSING or error.is_transient or (error.status_code or 0) >= 500:
        return Unreachable(f"WhatsApp is out of service for now (error {error.code}).")
    if isinstance(error, AuthorizationError):
        return Refused("WhatsApp's access token needs the whatsapp_business_messaging and _management permissions.")
    if (error.code, error.subcode) == (100, 33):
        return Refused(missing)
    return Refused(f"WhatsApp refused: {' '.join(said.split())} (error {error.code}).")
