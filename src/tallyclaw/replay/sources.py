"""Which sources a replay reads: those that are given, in the place of the old ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

from tallyclaw.errors import TallyclawError, UsageError
from tallyclaw.evidence.results import Read
from tallyclaw.query.library import Library
from tallyclaw.replay.recipe import origin_name
from tallyclaw.sources.finding import Source, table_name
from tallyclaw.sources.options import ReadOptions
from tallyclaw.wording import listed


def sources_for(
    needed: Mapping[str, Read], given: Sequence[Source], old: Sequence[Source], library: Library
) -> list[Source]:
    """One that is given replaces the table of its name, or the only table. It is read as the old one was."""
    chosen, missing = [], dict(needed)
    for source in given:
        names = {*library.catalog([source]).by_name}
        replaced = [read for name, read in missing.items() if name in names]
        is_named = source.name not in (None, source.dataset)
        if not replaced and not is_named and len({read.origin for read in needed.values()}) == 1 and missing:
            replaced = [*missing.values()]
            is_one_table = len(needed) == len(library.catalog([source]).tables) == 1
            source = replace(source, name=replaced[0].name if is_one_table else _name_of(replaced[0], old))
        if not replaced:
            advice = f"Say which it replaces, as NAME=SOURCE. The tables are {listed(needed, 10)}."
            raise UsageError(f"{PurePath(source.location).name} has the name of no table that is read. {advice}")
        if source.options == ReadOptions() and (former := _former(replaced[0], old)):
            source = replace(source, options=former.options)
        chosen.append(source)
        missing = {name: read for name, read in missing.items() if name not in library.catalog([source]).by_name}
    return [*chosen, *_of_the_old(missing, old, library)]


def _of_the_old(missing: Mapping[str, Read], old: Sequence[Source], library: Library) -> list[Source]:
    kept, left, causes = [], {*missing}, []
    for source in old:
        try:
            names = library.catalog([source]).by_name.keys() if left else set[str]()
        except TallyclawError as error:
            causes.append(str(error))
            continue
        kept += [source] * bool(left & names)
        left -= names
    if left:
        raise TableMissing(" ".join([*causes, f"Give a source for {listed(sorted(left), 10)}."]))
    return kept


class TableMissing(UsageError):
    pass


def _former(read: Read, old: Sequence[Source]) -> Source | None:
    return next((each for each in old if origin_name(each.location) == read.origin), None)


def _name_of(read: Read, old: Sequence[Source]) -> str:
    former = _former(read, old)
    return (former.name if former else None) or table_name(PurePath(read.origin).stem)
