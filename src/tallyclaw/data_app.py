"""The part of the app that reads and queries tables. A command that needs no more starts sooner with it."""

from collections.abc import Sequence
from typing import Self

from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.library import Library
from tallyclaw.settings import Settings
from tallyclaw.sources.finding import Source
from tallyclaw.store.events import Emit
from tallyclaw.store.home import OWNER, Store
from tallyclaw.store.projects import Project


class DataApp:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.home)
        self.store.keep_secret(*settings.secrets())
        self.records = self.store.of(OWNER)
        self.library = Library(settings, self.records)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.library.close()
        self.store.close()

    def use(self, settings: Settings) -> None:
        """For runs that begin from now on."""
        self.store.keep_secret(*settings.secrets())
        self.settings = settings
        self.library.use(settings)

    def catalog(self, sources: Sequence[Source], listener: Emit | None = None) -> Catalog:
        return self.library.catalog(sources, listener)

    def evidence(self, catalog: Catalog, chat_id: str | None = None) -> Evidence:
        return Evidence(catalog, self.records, chat_id and self.records.chats.get(chat_id).id)

    def sql(self, query: str, sources: Sequence[Source], chat_id: str | None = None) -> Result:
        return self.evidence(self.catalog(sources), chat_id).query(query)

    def scope_of(
        self, chat_id: str | None, added: Sequence[Source] = (), project: Project | None = None
    ) -> list[Source]:
        """A chat's sources. One that is added takes the place of one with its name, or of itself read another way.

        A new chat of a project begins with that project's. Any other, with none at all, has the named datasets.
        """
        for source in added:
            self.library.keep_secrets_of(source)
        chat = self.records.chats.find(chat_id) if chat_id else None
        names = {source.name for source in added if source.name}
        again = {(source.location, source.name) for source in added}
        stored = map(Source.restored, chat.scope if chat else project.scope if project else ())
        kept = [
            each for each in stored if each in added or not (each.name in names or (each.location, each.name) in again)
        ]
        is_in_a_project = project or (chat and chat.project_id)
        return list(dict.fromkeys([*kept, *added])) or ([] if is_in_a_project else self.library.named_sources())
