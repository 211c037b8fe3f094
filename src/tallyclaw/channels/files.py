"""Taking in a file that was sent, and saying how it was read."""

import asyncio
import hashlib
import os
from dataclasses import replace
from pathlib import Path

from tallyclaw.channels.conversation import Conversation
from tallyclaw.channels.post import Post
from tallyclaw.channels.protocol import Attachment, Button, Place, RateLimited, Unreachable
from tallyclaw.channels.text import prose
from tallyclaw.errors import UsageError
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.tables import Table
from tallyclaw.shelf import Shelf
from tallyclaw.sources.finding import Source, table_name_of
from tallyclaw.sources.options import Doubt
from tallyclaw.store.files import private_folder, scratch_folder
from tallyclaw.threads import in_thread
from tallyclaw.wording import counted

DOWNLOAD_WAITS = (1.0, 5.0, 20.0)
MOST_TABLES_NAMED = 12


async def take_in(conversation: Conversation, attachment: Attachment) -> Source:
    """It is named after its file, so that next month's takes its place in the chat."""
    is_the_owners = conversation.speaker.is_the_owner_in_private
    shelf = conversation.office.shelf if is_the_owners else Shelf(conversation.app)
    await in_thread(_check_size, conversation, shelf, attachment, attachment.size or 0)
    with scratch_folder(private_folder(conversation.app.settings.home / "scratch")) as folder:
        await _download(conversation, attachment, draft := folder / "download")
        await in_thread(_check_size, conversation, shelf, attachment, draft.stat().st_size)
        source = await in_thread(shelf.add_upload, draft, attachment.name, lambda _: None)
    # Even if it has been sent before, it is now the latest.
    os.utime(source.location)
    return replace(source, name=table_name_of(Path(source.location)))


def described(catalog: Catalog) -> list[str]:
    lines = [
        f"• {table.name}: " + ("text" if table.is_text else f"{table.size}, {counted(len(table.columns), 'column')}")
        for table in catalog.tables
    ]
    more = len(lines) - MOST_TABLES_NAMED
    return lines[:MOST_TABLES_NAMED] + [f"• and {counted(more, 'more table')}"] * (more > 0)


def doubts_in(catalog: Catalog) -> dict[str, tuple[Table, Doubt]]:
    """By a name that is short enough for a button."""
    found = ((table, doubt) for table in catalog.tables for doubt in table.doubts)
    return {
        hashlib.sha256(repr((table.name, doubt)).encode()).hexdigest()[:12]: (table, doubt) for table, doubt in found
    }


def offer_doubts(post: Post, place: Place, chat_id: str, catalog: Catalog) -> None:
    """One at a time, since an answer may settle the others."""
    for name, (table, doubt) in [*doubts_in(catalog).items()][:1]:
        choices = [Button(label=meaning, value=f"/read {name} {value}") for value, meaning in doubt.choices]
        question = prose(f"In {table.title or table.name}, {doubt.question}. Which is it?")
        post.offer(place, f"doubt {chat_id} {name}", [question], choices)


async def _download(conversation: Conversation, attachment: Attachment, path: Path) -> None:
    for wait in DOWNLOAD_WAITS:
        try:
            return await conversation.office.adapter.download(attachment, path)
        except Unreachable as error:
            await asyncio.sleep(error.seconds if isinstance(error, RateLimited) else wait)
    return await conversation.office.adapter.download(attachment, path)


def _check_size(conversation: Conversation, shelf: Shelf, attachment: Attachment, size: int) -> None:
    if size > (most := conversation.office.adapter.limits.download):
        raise UsageError(
            f"{attachment.name} is larger than the {most / 1e6:.0f} MB that a bot can be sent here. "
            "Zip it, or have it added in the console."
        )
    if not conversation.speaker.is_the_owner_in_private:
        quota = conversation.app.settings.guests.storage
        if size + sum(path.stat().st_size for path in shelf.uploads.rglob("*") if path.is_file()) > quota:
            raise UsageError(
                f"{attachment.name} does not fit in your {quota / 1024**2:,.0f} MB. "
                "Send /files clear to delete the files that you sent before."
            )
