"""What Meta posts to the webhook."""

import hashlib
import hmac
import json
from mimetypes import guess_extension
from typing import Any

from tallyclaw.channels.protocol import Attachment, Incoming, Place, Refused, Webhook

Json = dict[str, Any]

_WRITTEN_BY_PEOPLE = {"text", "document", "image", "interactive", "audio", "video", "sticker", "location", "contacts"}
"""Not reactions, edits or WhatsApp's own notes."""


def challenge_of(request: Webhook, verify_token: str) -> str:
    if request.query.get("hub.mode") != "subscribe" or not _is(request.query.get("hub.verify_token"), verify_token):
        raise Refused("The verify token is not the one that Tallyclaw was given.")
    return request.query.get("hub.challenge", "")


def signed_changes(request: Webhook, app_secret: str, phone_id: str) -> list[Json]:
    """Those of one number: an app's webhook hears of all its numbers."""
    digest = hmac.new(app_secret.encode(), request.body, hashlib.sha256).hexdigest()
    if not _is(request.headers.get("x-hub-signature-256"), f"sha256={digest}"):
        raise Refused("The request is not signed with the app secret that Tallyclaw was given.")
    try:
        changes = [change for entry in json.loads(request.body)["entry"] for change in entry.get("changes", [])]
        values = [change["value"] for change in changes if change["field"] == "messages"]
        return [value for value in values if value["metadata"]["phone_number_id"] == phone_id]
    except (ValueError, KeyError, TypeError):
        raise Refused("The request is not one of WhatsApp's events.") from None


def messages_in(change: Json) -> list[Incoming]:
    contacts = change.get("contacts", [])
    names = {each.get("wa_id") or each.get("user_id"): each.get("profile", {}).get("name", "") for each in contacts}
    return [
        _incoming(message, names)
        for message in change.get("messages", [])
        if message["type"] in _WRITTEN_BY_PEOPLE and "group_id" not in message
    ]


def _incoming(message: Json, names: Json) -> Incoming:
    # Someone with a username may hide their number.
    sender = message.get("from") or message["from_user_id"]
    kind = message["type"]
    content = {} if kind == "contacts" else message[kind]
    files = []
    if kind in ("document", "image"):
        ending = guess_extension(content.get("mime_type", "")) or ""
        name = content.get("filename") or ("photo" if kind == "image" else "file") + ending
        files.append(Attachment(name=name, handle=content["id"]))
    return Incoming(
        id=message["id"],
        place=Place(room=sender),
        sender=sender,
        sender_name=names.get(sender, ""),
        text=content.get("body") or content.get("caption") or content.get("button_reply", {}).get("id", ""),
        attachments=tuple(files),
    )


def _is(given: str | None, expected: str) -> bool:
    return hmac.compare_digest((given or "").encode(errors="replace"), expected.encode())
