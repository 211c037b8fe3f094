"""A competition or a dataset of Kaggle's, as a folder of the home and a named dataset."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tallyclaw.errors import SourceError
from tallyclaw.integrations.kaggle.account import signed_in
from tallyclaw.integrations.kaggle.references import Competition, Dataset
from tallyclaw.integrations.kaggle.unpacking import unpack
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.library import Library
from tallyclaw.query.tables import Table
from tallyclaw.settings import Settings
from tallyclaw.sources.finding import Source, table_name
from tallyclaw.sources.options import ReadOptions
from tallyclaw.sources.reading import Names, Unreadable
from tallyclaw.store.events import Emit
from tallyclaw.store.files import explained_write, private_folder, scratch_folder
from tallyclaw.wording import listed, quoted


@dataclass(frozen=True)
class Download:
    source: Source
    tables: list[Table]
    notes: list[str]
    """On the files that became no table."""


def download(subject: Competition | Dataset, settings: Settings, library: Library, tell: Emit) -> Download:
    """Once more takes the place of the last, under its name. One that fails changes nothing."""
    folder, largest = _folder_of(subject, settings.home), settings.kaggle.max_size
    with signed_in(settings) as kaggle, scratch_folder(settings.home) as scratch:
        name = kaggle.download(subject, scratch / "bundle", largest, tell)
        try:
            with explained_write(folder):
                left_out = unpack(scratch / "bundle", name, private_folder(scratch / "new"), largest)
        except Unreadable as error:
            raise SourceError(cause := f"Cannot unpack {subject}: {error}.", without_values=cause) from error
        known = next((each for each in library.named_sources() if each.location == str(folder)), None)
        source = known or _new_source(subject, folder, library)
        with _on_trial(scratch / "new", folder, scratch / "old"):
            catalog = library.catalog([source], tell)
            if not known:
                library.name(source.dataset or "", source, f"From Kaggle: {subject}", {}, None)
    others = [f"Left out {listed(map(quoted, left_out))}, of no kind that is read."] * bool(left_out)
    return Download(source, tables_of(source, catalog), [*others, *catalog.warnings])


def tables_of(source: Source, catalog: Catalog) -> list[Table]:
    return [table for table in catalog.tables if Path(table.origin).parent == Path(source.location)]


def _folder_of(subject: Competition | Dataset, home: Path) -> Path:
    if isinstance(subject, Competition):
        return home / "kaggle" / "competitions" / subject.slug
    return (
        home / "kaggle" / "datasets" / subject.owner / (subject.slug + f".v{subject.version}" * bool(subject.version))
    )


def _new_source(subject: Competition | Dataset, folder: Path, library: Library) -> Source:
    names = Names()
    for each in library.named_sources():
        names.claim(each.dataset or "")
    name = names.claim(table_name(folder.name))
    # A competition's training and test rows look alike, and must stay apart.
    return Source(str(folder), name, ReadOptions(stack=isinstance(subject, Dataset)), dataset=name)


@contextmanager
def _on_trial(new: Path, place: Path, aside: Path) -> Iterator[None]:
    """Puts a folder in its place, and brings back the one that was there if the block fails."""
    with explained_write(place):
        if place.exists():
            place.rename(aside)
        new.rename(private_folder(place.parent) / place.name)
    try:
        yield
    except BaseException:
        place.rename(new)
        if aside.exists():
            aside.rename(place)
        raise
