"""What is public stays as it is, and nothing else passes for public. surface.py describes the snapshots."""

import ast
import inspect
import re
from importlib.resources import files
from typing import TypeVar, get_args, get_origin, get_type_hints

import pytest
from manual import PAGES, ROOT, examples_in
from surface import COMMAND, MODULES, REFUSAL, SURFACES, breaks, current, pinned

PUBLIC = {f"{path}.{name}": getattr(module, name) for path, module in MODULES.items() for name in module.__all__}


@pytest.mark.parametrize("name", SURFACES)
def test_the_surface_is_as_it_was_pinned(name):
    old, new = pinned(name), current(name)
    if found := breaks(old, new):
        pytest.fail("\n".join([REFUSAL, *found]), pytrace=False)
    if old != new:
        added = [f"Added: {line}" for line in new if line not in old]
        pytest.fail("\n".join([f"Nothing is broken. To promise this too, run: {COMMAND}", *added]), pytrace=False)


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("ask takes --yes: flag", "ask takes --sure: flag", "Removed"),
        ("Turn gives id: string", "", "Removed"),
        ("ask takes #2: str", "ask needs #2: str", "Changed"),
        ("ask takes --n: int = 5", "ask takes --n: int = 6", "Changed"),
        ("ask takes --n: int", "ask takes --n: int(max 9)", "Changed"),
        ("ask takes --n: int", "ask takes --n: list[int]", "Changed"),
        ('ask takes --as: "a" | "b"', 'ask takes --as: "a" | "c"', "Changed"),
        ("Turn gives id: string", "Turn gives id: null | string", "Changed"),
        ("Turn gives id: string", "Turn may give id: string", "Changed"),
        ("ask takes model (#2): str", "ask takes session (#2): str\nask takes model (#3): str", "Removed"),
        ("ask", "ask\nask needs --out: Path", "Now required"),
        ("ask", "ask\nask takes --out: Path\nfill\nfill needs --out: Path", None),
        ("ask needs --n: int", "ask takes --n: int = 5", None),
        ("Note takes text: string", "Note takes text: null | string", None),
        ('Turn gives kinds: array["a"]', 'Turn gives kinds: array["a" | "b"]', None),
        ("Turn may give id: string", "Turn gives id: string\nTurn needs id: string", None),
    ],
)
def test_a_break_is_told_from_an_addition(old, new, verdict):
    found = breaks(old.splitlines(), new.splitlines())
    assert [each.partition(":")[0] for each in found] == [verdict] * bool(verdict)


def types_in(hint):
    yield get_origin(hint) or hint
    inner = hint if isinstance(hint, list) else [hint.__bound__] if isinstance(hint, TypeVar) else get_args(hint)
    for each in inner:
        yield from types_in(each)


def test_no_public_signature_or_field_names_an_internal_type():
    members = [each for it in PUBLIC.values() if isinstance(it, type) for each in vars(it).values()]
    functions = filter(inspect.isfunction, (getattr(each, "fget", each) for each in members))
    hints = [hint for each in (*PUBLIC.values(), *functions) for hint in get_type_hints(each).values()]
    ours = {it for it in types_in(hints) if isinstance(it, type) and it.__module__.startswith("tallyclaw")}
    assert ours and ours <= {*PUBLIC.values()}


def test_completion_and_type_checkers_see_what_is_public():
    assert all(dir(module) == sorted(module.__all__) for module in MODULES.values())
    assert files("tallyclaw").joinpath("py.typed").is_file()


def names_in(code):
    for node in ast.walk(ast.parse(code)):
        match node:
            case ast.Import(names):
                yield from (each.name for each in names)
            case ast.ImportFrom(module, names):
                yield from (f"{module}.{each.name}" for each in names)
            case ast.Attribute(ast.Name(module), name):
                yield f"{module}.{name}"


def test_the_manual_the_examples_and_the_skills_use_only_public_names():
    pages = [*PAGES, *ROOT.glob("examples/*/*.md"), *ROOT.glob("src/tallyclaw/skills/library/**/*.md")]
    scripts = [*ROOT.glob("examples/*/*.py"), *ROOT.glob("src/tallyclaw/skills/library/**/*.py")]
    code = [each.text for page in pages for each in examples_in(page) if each.language == "python"]
    names = {name for each in (*code, *(it.read_text("utf-8") for it in scripts)) for name in names_in(each)}
    ours = {name for name in names if re.match(r"tallyclaw(_data)?\b", name)}
    assert "tallyclaw.extend.Plugin" in ours and ours <= {*MODULES, *PUBLIC}
