"""A guest's or a group's autopilot never sees more than they may see now."""

from collections.abc import Iterable
from pathlib import Path

from tallyclaw.app import App
from tallyclaw.errors import UsageError
from tallyclaw.shelf import Shelf, id_of, title_of
from tallyclaw.sources.finding import Source
from tallyclaw.wording import listed


class Withdrawn(UsageError):
    pass


def check_still_shared(owners_shelf: Shelf, theirs: App, sources: Iterable[Source]) -> None:
    if theirs.is_the_owners:
        return
    member = theirs.store.members.find(theirs.records.principal.id)
    if not member or member.is_revoked:
        raise Withdrawn("The guest or the group that it is for may no longer use the bot.")
    lent = owners_shelf.all().keys() & {*member.shared}
    if gone := [title_of(each) for each in sources if id_of(each) not in lent and not _is_their_own(theirs, each)]:
        raise Withdrawn(f"It reads {listed(gone)}, which is no longer shared.")


def _is_their_own(theirs: App, source: Source) -> bool:
    """A file that they sent, or a table that one of their runs made."""
    path, outputs = Path(source.location), theirs.settings.home / "outputs"
    was_made = path.is_relative_to(outputs) and theirs.records.runs.find("".join(path.relative_to(outputs).parts[:1]))
    return bool(was_made) or Shelf(theirs).is_upload(source)
