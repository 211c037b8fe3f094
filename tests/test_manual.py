"""The manual is current, its links lead somewhere, and what it names exists."""

import ast
import json
import re
import runpy
import tomllib
from functools import cache
from itertools import pairwise

import pytest
import typer
import yaml
from manual import PAGES, ROOT, SHELLS, arguments_in, examples_in, lines_of, name_of, tokens_of
from pydantic import BaseModel

from tallyclaw.cli.program import program
from tallyclaw.server.routes import routers
from tallyclaw.settings import Settings

PROGRAM = typer.main.get_command(program)
tokens_of = cache(tokens_of)


def inline(page, *kinds):
    return [each for token in tokens_of(page) for each in token.children or () if each.type in kinds]


def links_in(page):
    targets = (each.attrs.get("href") or each.attrs["src"] for each in inline(page, "link_open", "image"))
    parts = (target.partition("#") for target in targets if "://" not in target)
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in parts]


def anchors_in(page):
    titles = (title.content for opening, title in pairwise(tokens_of(page)) if opening.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def parse(arguments):
    command = PROGRAM
    while arguments and arguments[0] in getattr(command, "commands", ()):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    assert not hasattr(command, "commands") or not arguments or arguments[0].startswith("-"), "no such command"
    return command, arguments


def test_the_reference_is_that_of_this_code():
    reference = runpy.run_path(str(ROOT / "docs/reference.py"))
    stale = [path.name for path, text in reference["pages"]().items() if path.read_text("utf-8") != text]
    assert not stale, f"Out of date. Run: {reference['COMMAND']}"


def test_links_and_their_anchors_lead_somewhere():
    broken = [
        f"{name_of(page)}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links_in(page)
        if not target.exists() or (anchor and anchor not in anchors_in(target))
    ]
    assert broken == []


def test_the_index_has_every_page():
    index = ROOT / "docs/README.md"
    assert {*ROOT.glob("docs/*.md")} - {index} <= {target for target, _ in links_in(index)}


def test_commands_options_and_settings_that_the_text_names_exist():
    sections = {name: it.default for name, it in Settings.model_fields.items() if isinstance(it.default, BaseModel)}
    files = ("json", "md", "py", "yaml", "toml")
    unknown = []
    for page in PAGES:
        for text in (each.content for each in inline(page, "code_inline")):
            if re.match(r"tallyclaw [a-z]", text):
                command, rest = parse(re.findall(r"(?<![\w\[.])-{0,2}[a-z][\w-]*", text.partition('"')[0])[1:])
                known = {"--help", *(name for each in command.params for name in each.opts + each.secondary_opts)}
                unknown += [(page.name, text) for word in rest if word.startswith("--") and word not in known]
            elif (found := re.fullmatch(r"(\w+)\.(\w+)( = .*)?", text)) and found[1] in sections:
                is_known = hasattr(sections[found[1]], found[2]) or found[2] in files
                unknown += [(page.name, text)] * (not is_known)
    assert unknown == []


def test_routes_that_the_text_names_exist():
    def shape(path):
        return re.sub(r"{.*?}", "{}", path.partition("?")[0])

    known = {(*route.methods, shape(f"/api{route.path}")) for router in routers() for route in router.routes}
    texts = [each.content for page in PAGES for each in inline(page, "code_inline")]
    named = [found.groups() for text in texts if (found := re.fullmatch(r"([A-Z]+) (/api/\S+)", text))]
    assert named
    assert [(method, path) for method, path in named if (method, shape(path)) not in known] == []


@pytest.mark.parametrize("page", [page for page in PAGES if examples_in(page)], ids=name_of)
def test_every_example_parses(page, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parsers = {"python": ast.parse, "json": json.loads, "toml": tomllib.loads, "yaml": yaml.safe_load}
    for example in examples_in(page):
        assert re.fullmatch(r"|parse-only|kernel|file=\S+", example.mark)
        if example.language in parsers:
            parsers[example.language](example.text)
        elif example.language in SHELLS:
            for arguments in filter(None, map(arguments_in, lines_of(example))):
                command, rest = parse(arguments)
                for name in filter(re.compile(r"[\w.]+\.[a-z]+").fullmatch, rest):
                    write(name, "")
                command.make_context(" ".join(arguments), rest)
