"""Tables in PDFs against their ground truth: `python benchmarks/pdf_tables.py FOLDER [-v]`."""

import json
import statistics
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pdfplumber
from reading import f1, fresh_app, normalised, tables_in


def neighbours(tables: list[list[list[object]]]) -> Counter:
    """Each cell that is not empty, with the next such across and the next down. Spaces do not count."""
    pairs: Counter = Counter()
    for table in tables:
        rows = [[normalised(cell, blanks=()).replace(" ", "") for cell in row] for row in table]
        for direction, lines in (("across", rows), ("down", zip(*rows, strict=False))):
            pairs.update((direction, *pair) for line in lines for pair in pairwise(filter(None, line)))
    return pairs


def by_pdfplumber(path: Path) -> list[list[list[object]]]:
    with pdfplumber.open(path) as pdf:
        return [table for page in pdf.pages for table in page.extract_tables()]


def main(folder: Path) -> None:
    scores = []
    with fresh_app() as app:
        for path in sorted(folder.glob("*.pdf")):
            truth = neighbours(json.loads(path.with_suffix(".json").read_text("utf-8")))
            scores.append((f1(neighbours(tables_in(app, path)), truth), f1(neighbours(by_pdfplumber(path)), truth)))
            if "-v" in sys.argv:
                print(path.name, *(f"{score:.2f}" for score in scores[-1]))
    ours, theirs = map(statistics.mean, zip(*scores, strict=True))
    print(f"F1 over {len(scores)} files: Tallyclaw {ours:.3f}, pdfplumber {theirs:.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
