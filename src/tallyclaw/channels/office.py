"""What the parts of one connected channel work with."""

import re
from dataclasses import dataclass

from tallyclaw.app import App
from tallyclaw.channels.people import People
from tallyclaw.channels.post import Post
from tallyclaw.channels.protocol import Adapter
from tallyclaw.shelf import Shelf
from tallyclaw.store.mail import Mail
from tallyclaw.supervisor import Supervisor


@dataclass(frozen=True)
class Office:
    app: App
    """The owner's, like the shelf."""
    shelf: Shelf
    supervisor: Supervisor
    people: People
    mail: Mail
    adapter: Adapter
    post: Post

    def for_anyone(self, cause: str) -> str:
        """A failure's words, with no key and no path of the home in them."""
        home = re.escape(str(self.app.settings.home))
        return re.sub(rf"{home}(\S*[/\\])?", "", self.app.redacted(cause))
