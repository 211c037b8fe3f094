"""The manual's pages, and their examples. After a fence's language, a mark says what the tests do with it.

(none)       shell and Python are run, a page's in order; of `console`, what it shows must be printed
parse-only   it needs something outside, so its commands are only parsed
kernel       Python that runs as a cell of a chat
file=PATH    it is saved there, where `home/` is the home folder
"""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
SHELLS = ("sh", "console")


class Example(NamedTuple):
    language: str
    mark: str
    text: str


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def examples_in(page):
    return [Example(*each.info.partition(" ")[::2], each.content) for each in tokens_of(page) if each.type == "fence"]


def lines_of(example):
    """The words of each command line."""
    lines = example.text.replace("\\\n", "").splitlines()
    if example.language == "console":
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def arguments_in(words):
    """What a line gives to Tallyclaw, however it starts it. None if it does not."""
    if words[:2] == ["python", "run.py"]:
        return None if words[2:3] in (["test"], ["tool"]) else words[2:] or ["serve"]
    starts = [
        at
        for at, word in enumerate(words)
        if word == "tallyclaw" and (at == 0 or re.fullmatch(r"--|tallyclaw|\w+=.*", words[at - 1]))
    ]
    return words[starts[-1] + 1 :] or ["serve"] if starts else None
