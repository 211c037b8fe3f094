"""Telegram's updates, as the messages that are meant for the bot.

They are read as plain JSON: the SDK's classes reject a whole batch for one field that they don't expect to be missing,
and the batch would then come back for a day.
"""

import re
from collections.abc import Iterator
from typing import Any

from tallyclaw.channels.protocol import Attachment, Incoming, Place

Json = dict[str, Any]

_WRITTEN_BY_PEOPLE = {
    *("text", "document", "photo", "voice", "sticker", "audio", "video", "video_note"),
    *("contact", "location", "poll", "dice", "story"),
}
"""Any other message is Telegram's own note, such as that someone joined."""


def album_of(update: Json) -> str | None:
    """Files that were sent together come as one update each."""
    album: str | None = update.get("message", {}).get("media_group_id")
    return album


def meant_for(bot: Json, updates: list[Json]) -> Iterator[Incoming]:
    together: dict[str | int, list[Json]] = {}
    for update in updates:
        together.setdefault(album_of(update) or update["update_id"], []).append(update)
    for group in together.values():
        # Another bot counts its updates by itself.
        key = f"{bot['id']}:{group[-1]['update_id']}"
        if (press := group[0].get("callback_query", {})).get("message"):
            yield _incoming(key, press["message"], press["from"], press.get("data", ""))
        elif "message" in group[0] and (said := _said(key, bot, [update["message"] for update in group])):
            yield said


def _said(key: str, bot: Json, messages: list[Json]) -> Incoming | None:
    first = messages[0]
    if "from" not in first or first["from"].get("is_bot") or not _WRITTEN_BY_PEOPLE & first.keys():
        return None
    typed = "\n".join(filter(None, (each.get("text") or each.get("caption") for each in messages)))
    text, is_mentioned = _without_mention(typed, bot["username"])
    quoted = first.get("reply_to_message", {})
    is_reply = quoted.get("from", {}).get("id") == bot["id"]
    if _is_group(first) and not (is_mentioned or is_reply):
        return None
    files = tuple(file for each in (messages if is_reply else [*messages, quoted]) if (file := _attachment(each)))
    return _incoming(key, first, first["from"], text, files)


def _without_mention(typed: str, name: str) -> tuple[str, bool]:
    mention = rf"@{re.escape(name)}\b"
    text = re.sub(rf"(?i)^(/\w+){mention}", r"\1", typed)
    text = re.sub(rf"(?i)(?<![\w@]){mention}[,:]? ?", "", text, flags=re.ASCII)
    return text.strip(), text != typed


def _incoming(key: str, message: Json, sender: Json, text: str, files: tuple[Attachment, ...] = ()) -> Incoming:
    place = Place(
        room=str(message["chat"]["id"]),
        # Outside a forum, a chain of replies has such an id too, and nothing can be sent to it.
        thread=str(message["message_thread_id"]) if message.get("is_topic_message") else "",
        is_group=_is_group(message),
        reply_to=str(message["message_id"]) if _is_group(message) else "",
    )
    return Incoming(
        id=key,
        place=place,
        sender=str(sender["id"]),
        sender_name=f"{sender.get('first_name', '')} {sender.get('last_name', '')}".strip(),
        room_name=message["chat"].get("title", ""),
        text=text,
        attachments=files,
    )


def _is_group(message: Json) -> bool:
    return message["chat"].get("type") in ("group", "supergroup")


def _attachment(message: Json) -> Attachment | None:
    if sizes := message.get("photo"):
        file, name = max(sizes, key=lambda size: size.get("width", 0)), "photo.jpg"
    elif (file := message.get("document")) and "animation" not in message:
        name = file.get("file_name", "file")
    else:
        return None
    return Attachment(name=name, handle=file["file_id"], size=file.get("file_size"))
