"""Searching the text of documents, and the documentation of datasets."""

import math
import re
from dataclasses import dataclass

from tallyclaw.data.relevance import stems_of
from tallyclaw.evidence.figures.words import fold
from tallyclaw.query.catalog import Catalog
from tallyclaw.quoting import quote_name

EXCERPT_LENGTH = 500


@dataclass(frozen=True)
class Passage:
    document: str
    page: int | None
    text: str

    @property
    def place(self) -> str:
        return self.document if self.page is None else f"{self.document}, page {self.page}"


def has_text(catalog: Catalog) -> bool:
    return bool(catalog.documents) or any(table.documentation for table in catalog.tables)


def search(catalog: Catalog, words: str, most: int) -> list[Passage]:
    """A rare word counts for more than a common one, and the very phrase for most."""
    passages, phrase = _passages(catalog), " ".join(fold(words).split())
    texts = [" ".join(fold(passage.text).split()) for passage in passages]
    holders = {stem: {at for at, text in enumerate(texts) if stem in text} for stem in stems_of(words)}
    weights = {stem: math.log(1 + len(texts) / len(found)) for stem, found in holders.items() if found}
    scores = [sum(weight for stem, weight in weights.items() if at in holders[stem]) for at in range(len(texts))]
    scores = [score + sum(weights.values(), 1) * (phrase in text) for score, text in zip(scores, texts, strict=True)]
    best = sorted((at for at, score in enumerate(scores) if score and phrase), key=lambda at: -scores[at])[:most]
    rarest_first = [phrase, *sorted(weights, key=lambda stem: -weights[stem])]
    return [_excerpt(passages[at], rarest_first) for at in best]


def _passages(catalog: Catalog) -> list[Passage]:
    documented = {table.documentation: table.name for table in reversed(catalog.tables) if table.documentation}
    return [
        *(
            Passage(table.title, page, text)
            for table in catalog.documents
            for page, text in catalog.engine.rows(f"FROM {quote_name(table.name)}")
        ),
        *(
            Passage(f"documentation of {name}", None, part)
            for text, name in documented.items()
            for part in re.split(r"\n\s*\n", text)
        ),
    ]


def _excerpt(passage: Passage, wanted: list[str]) -> Passage:
    text = " ".join(passage.text.split())
    found = next((at for each in wanted if (at := fold(text).find(each)) >= 0), 0)
    start = text.rfind(" ", 0, max(min(found - EXCERPT_LENGTH // 3, len(text) - EXCERPT_LENGTH), 0)) + 1
    end = text.find(" ", start + EXCERPT_LENGTH)
    excerpt = "…" * (start > 0) + (text[start:] if end < 0 else f"{text[start:end]}…")
    return Passage(passage.document, passage.page, excerpt)
