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


def json_keys():
    """For each command in the tables of scripts.md, the keys that it prints, such as `results.rows`."""
    rows = re.findall(r"^\| (.+?) \| `(.+?)`", (ROOT / "docs/scripts.md").read_text("utf-8"), re.MULTILINE)
    shapes = {name: shape for name, shape in rows if name.isupper()}

    def keys_in(shape):
        keys, above, last = [], [], ""
        for word, has_inside in re.findall(r"(\w+|[{}])(:?)", shape):
            prefix = last or (above[-1] if above else "")
            if word == "{":
                above.append(prefix)
            elif word == "}":
                above.pop()
            elif word.isupper():
                keys += [prefix + each for each in keys_in(shapes[word])]
            else:
                keys.append(prefix + word)
            last = f"{prefix}{word}." if has_inside else ""
        return keys

    return {command: keys_in(shape) for names, shape in rows for command in re.findall("`(.+?)`", names)}
