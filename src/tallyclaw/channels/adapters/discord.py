"""Discord, with no privileged intent: it shows a bot its direct messages and those that mention it."""

import hashlib
import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import aiohttp
import discord
from discord.http import Route
from yarl import URL

from tallyclaw.channels.adapters.discord_failures import explained
from tallyclaw.channels.adapters.discord_gateway import Client, Event
from tallyclaw.channels.adapters.discord_markup import as_markdown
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
from tallyclaw.channels.text import Part, length
from tallyclaw.settings import Settings
from tallyclaw.threads import in_thread

MB = 1024**2
FILE_ORIGINS = (URL("https://cdn.discordapp.com"), URL("https://media.discordapp.net"))

# Below this it logs people's messages, and addresses that hold a token.
logging.getLogger("discord").setLevel(logging.WARNING)


class Discord(Adapter):
    limits = Limits(text=2000, picture=20 * MB, file=20 * MB, download=500 * MB, buttons=25, button_label=80)

    def __init__(self, settings: Settings) -> None:
        assert settings.discord_bot_token
        self._token = settings.discord_bot_token.get_secret_value().strip()
        Route.BASE = settings.discord.api_url.rstrip("/")
        self._file_origins = (*FILE_ORIGINS, URL(Route.BASE).origin())
        self._client = Client()
        self._me = 0

    def size(self, part: Part) -> int:
        return length(as_markdown(part))

    async def connect(self) -> Account:
        if not re.fullmatch(r"[!-~]+", self._token):
            raise Refused("DISCORD_BOT_TOKEN holds a space or a character that no token has. Copy it again.")
        with explained():
            await self._client.login(self._token)
        me = self._client.user
        assert me
        self._me = me.id
        return Account(me.name, f"https://discord.com/users/{me.id}")

    async def listen(self, inbox: Inbox) -> None:
        await self._client.follow(inbox, partial(self._take, inbox))

    async def download(self, attachment: Attachment, path: Path) -> None:
        if (url := URL(attachment.handle)).origin() not in self._file_origins:
            raise Refused(f"{attachment.name} is not kept in Discord. Upload the file itself.")
        with explained():
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(sock_connect=30, sock_read=60)) as session,
                session.get(url, allow_redirects=False) as response,
            ):
                if response.status == 429 or response.status >= 500:
                    raise Unreachable(f"Discord does not hand over files just now ({response.status}).")
                if response.status != 200:
                    raise Refused(f"Discord no longer has {attachment.name}. Send it again.")
                with path.open("wb") as file:
                    async for chunk in response.content.iter_chunked(MB):
                        await in_thread(file.write, chunk)

    async def send(self, place: Place, part: Part, buttons: Sequence[Button], key: str) -> str:
        view = discord.ui.View()
        for button in buttons:
            view.add_item(discord.ui.Button(label=button.label, custom_id=button.value))
        view.stop()  # or the SDK would keep it, to wait for a press
        return await self._post(place, key, content=as_markdown(part), view=view, suppress_embeds=True)

    async def send_file(self, place: Place, path: Path, key: str, *, as_picture: bool) -> None:
        await self._post(place, key, file=discord.File(path, path.name))

    async def edit(self, place: Place, message_id: str, part: Part) -> None:
        message = self._client.get_partial_messageable(int(place.room)).get_partial_message(int(message_id))
        with explained():
            await message.edit(content=as_markdown(part), view=None)

    async def close(self) -> None:
        await self._client.close()

    async def _post(self, place: Place, key: str, **content: Any) -> str:
        room = self._client.get_partial_messageable(int(place.room))
        if place.reply_to:
            content["reference"] = room.get_partial_message(int(place.reply_to)).to_reference(fail_if_not_exists=False)
        with explained():
            # Discord drops a second message with the same nonce, which may have 25 characters.
            return str((await room.send(nonce=hashlib.sha256(key.encode()).hexdigest()[:25], **content)).id)

    async def _take(self, inbox: Inbox, event: Event) -> None:
        if isinstance(event, discord.Message):
            if message := await self._incoming(event):
                inbox.accept(message)
        elif event.type is discord.InteractionType.component and event.message and event.data:
            asked = event.message.reference
            place = Place(
                room=str(event.channel_id),
                is_group=event.guild_id is not None,
                reply_to=str(asked.message_id) if asked else "",
            )
            inbox.accept(_from(event.user, event, place, str(event.data.get("custom_id", ""))))
            # It is too late for a press that was replayed, which counts all the same.
            with suppress(Refused, Unreachable), explained():
                await event.response.defer()

    async def _incoming(self, message: discord.Message) -> Incoming | None:
        if message.author.bot or message.is_system():
            return None
        is_group = not isinstance(message.channel, discord.DMChannel)
        above = message.reference and message.reference.resolved
        above = above if isinstance(above, discord.Message) else None
        replies_to_bot = above is not None and above.author.id == self._me
        if is_group and not replies_to_bot and all(each.id != self._me for each in message.mentions):
            return None
        place = Place(room=str(message.channel.id), is_group=is_group, reply_to=str(message.id) if is_group else "")
        whole = await _in_full(message)
        files = whole.attachments + [file for forwarded in whole.message_snapshots for file in forwarded.attachments]
        if above and not replies_to_bot:
            files += (await _in_full(above)).attachments
        text = whole.content or "\n".join(forwarded.content for forwarded in whole.message_snapshots)
        return _from(message.author, message, place, re.sub(rf"<@!?{self._me}> ?", "", text).strip(), files)


async def _in_full(message: discord.Message) -> discord.Message:
    """One that does not mention the bot comes blank. It can be fetched if the owner allowed Message Content."""
    if not (message.content or message.attachments or message.stickers or message.message_snapshots):
        with suppress(Refused, Unreachable), explained():
            return await message.fetch()
    return message


def _from(
    sender: discord.abc.User, event: Event, place: Place, text: str, files: Sequence[discord.Attachment] = ()
) -> Incoming:
    return Incoming(
        id=str(event.id),
        place=place,
        sender=str(sender.id),
        sender_name=sender.display_name,
        room_name=getattr(event.channel, "name", None) or "",
        text=text,
        attachments=tuple(
            Attachment(name=_name(file), handle=file.url, size=file.size)
            for file in files
            if not file.is_voice_message()
        ),
    )


def _name(file: discord.Attachment) -> str:
    """Discord drops accents and other scripts from a file's name, and keeps them in its title."""
    suffix = PurePosixPath(file.filename).suffix
    return file.title.removesuffix(suffix) + suffix if file.title else file.filename
