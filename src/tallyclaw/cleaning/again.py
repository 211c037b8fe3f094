"""Work that read a cleaned table is replayed on the raw one, which is first cleaned by the same recipe."""

import hashlib
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePath

from pydantic import BaseModel

from tallyclaw.cleaning.cleaner import cleaning
from tallyclaw.cleaning.events import TableCleaned
from tallyclaw.cleaning.recipe import Recipe, overrides_in
from tallyclaw.cleaning.saving import cleaned
from tallyclaw.cleaning.wording import described
from tallyclaw.errors import TallyclawError
from tallyclaw.evidence.results import Read
from tallyclaw.query.catalog import Catalog
from tallyclaw.replay.recipe import origin_name
from tallyclaw.replay.sources import TableMissing
from tallyclaw.sources.finding import Source, table_name
from tallyclaw.store.events import Emit, Notice
from tallyclaw.store.files import private_folder, written_whole


class Cleaning(BaseModel, frozen=True, defer_build=True):
    name: str
    """Of the cleaned table."""
    raw: str
    origin: str
    """The name of the raw table's file."""
    recipe: Recipe
    folder: str
    """For its chat's later versions of the cleaned table."""


def cleanings_in(scope: Sequence[Source], events: Sequence[TableCleaned], catalog: Catalog) -> Iterator[Cleaning]:
    for event in events:
        folder = Path(event.location).with_suffix("")
        for source in scope:
            if source.name and (source.location == event.location or Path(source.location).is_relative_to(folder)):
                raw = catalog.by_name.get(event.original)
                yield Cleaning(
                    name=source.name,
                    raw=event.original,
                    origin=origin_name(raw.origin) if raw else event.original,
                    recipe=Recipe.model_validate_json(event.recipe),
                    folder=str(folder),
                )


def read_as_proved(source: Source, cleanings: Sequence[Cleaning]) -> Source:
    """The first file may have proved an order of days and months that the next one leaves in doubt."""
    own = next((each.recipe.reading for each in cleanings if each.origin == origin_name(source.location)), None)
    return replace(source, options=replace(own, **overrides_in(source.options))) if own else source


def not_given(cleanings: Sequence[Cleaning], given: Sequence[Source]) -> tuple[Cleaning, ...]:
    """A source with the cleaned table's own name is taken to be clean."""
    names = {each.name or table_name(PurePath(each.location).stem) for each in given}
    return tuple(each for each in cleanings if each.name not in names)


def raw_tables(needed: Mapping[str, Read], cleanings: Sequence[Cleaning]) -> dict[str, Read]:
    raw = {each.name: replace(needed[each.name], name=each.raw, origin=each.origin) for each in cleanings}
    return {raw.get(name, read).name: raw.get(name, read) for name, read in needed.items()}


def cleaned_again(wanted: Cleaning, catalog: Catalog, home: Path, folder: Path, listener: Emit) -> Source:
    """The same raw table is cleaned into one folder only once."""
    table = catalog.table(wanted.raw)
    digest = hashlib.sha256(f"{wanted.name} {table.fingerprint}".encode()).hexdigest()[:16]
    title = PurePath(origin_name(table.origin)).stem[:50] or wanted.raw
    path = folder / digest / f"{title}-clean.parquet"
    if not path.is_file():
        with cleaning(catalog, table, home, wanted.recipe.reading) as cleaner:
            try:
                cleaner.replay(wanted.recipe)
            except TallyclawError as error:
                advice = f"If it is clean already, give it as {wanted.name}=SOURCE."
                cause = error.without_values or "A step failed."
                raise TableMissing(f"It cannot be cleaned as before. {cause} {advice}") from error
            private_folder(path.parent)
            with written_whole(path, private=True) as draft:
                shutil.copyfile(cleaned(cleaner).path, draft)
            for done in (each for each in cleaner.done if not each.is_idle):
                listener(Notice(text=f"Cleaned as before. {done}"))
            missed = (each.step for each in cleaner.suggestions() if each.step.step != "outliers")
            for warning in (
                *cleaner.warnings,
                *(text for each in cleaner.done for text in each.warnings),
                *(f"The recipe does not cover this. {described(step)}." for step in missed),
            ):
                listener(Notice(text=warning, warning=True))
    return Source(str(path), wanted.name)
