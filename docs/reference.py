"""Writes settings.md, commands.md and routes.md from the code. A test fails while one of them is out of date."""

import ast
import inspect
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer
from fastapi import FastAPI
from pydantic import BaseModel, ByteSize

from tallyclaw import settings
from tallyclaw.cli.program import program
from tallyclaw.cli.reading_options import with_reading_options
from tallyclaw.cli.sections import SECTIONS
from tallyclaw.server.routes import routers

DOCS = Path(__file__).parent
COMMAND = "python run.py tool python docs/reference.py"
SHARED_BY = 7
"""An option that so many commands have is explained once."""
READING = inspect.signature(with_reading_options(lambda: None)).parameters
MOST_FIELDS = 8
"""A larger object goes by its name in the OpenAPI schema."""

SETTINGS = """\
Settings come from `settings.toml` in the home folder, overridden by `.env` there, and then by the environment. In
the last two, `max_steps` is `TALLYCLAW_MAX_STEPS`, `query.timeout` is `TALLYCLAW_QUERY__TIMEOUT`, and a list is
JSON.

```toml file=home/settings.toml
model = "anthropic:claude-sonnet-5-5"
fallback_models = ["local"]
privacy = "aggregates"

[budget]
per_day = 2.00
```

A running server follows both files. A run keeps the models and limits that it began with, though a stricter
`privacy` holds once it resumes. A file with a fault changes nothing. `home`, `host`, `port`, `token` and
`read_only` need a restart."""
COMMANDS = """\
A [SOURCE](data.md#sources) is a file, a folder, a glob, a database URL or a dataset. [Scripts](scripts.md) has the
JSON and the exit codes. `tallyclaw --install-completion` sets up the shell."""
ROUTES = """\
Every route is under `/api`, and all but `/api/health` need the token. `/openapi.json` has the types, and [the
server](server.md) tells how to ask and follow a run. After `?` come a route's query parameters; in braces, the
fields of its JSON, where `name?` is optional."""


def pages() -> dict[Path, str]:
    parts = {
        "Settings": [SETTINGS, *_settings()],
        "Commands": [COMMANDS, *_commands()],
        "Routes": [ROUTES, *_routes()],
    }
    note = f"<!-- Made from the code by `{COMMAND}`. Edit the code, and run that. -->"
    return {DOCS / f"{name.lower()}.md": "\n\n".join([f"# {name}", note, *each]) + "\n" for name, each in parts.items()}


def _table(header: str, rows: Iterable[Iterable[str]]) -> str:
    lines = [" | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) for row in rows]
    return "\n".join([f"| {header} |", "|---" * (header.count("|") + 1) + "|", *(f"| {line} |" for line in lines)])


def _prose(text: str | None) -> str:
    """Code names a page by its path, and a flag bare."""

    def link(found: re.Match[str]) -> str:
        title = (DOCS / found[1]).read_text("utf-8").partition("\n")[0].removeprefix("# ")
        return f"[{title}]({found[1]})"

    text = re.sub(r"docs/([\w-]+\.md)", link, " ".join((text or "").split()))
    return re.sub(r"(?<![`\w-])(--[a-z][\w-]*)", r"`\1`", text)


def _choices(annotation: Any) -> list[str]:
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return [each.value for each in annotation]
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for each in get_args(annotation) for choice in _choices(each)]


def _value(value: Any) -> str:
    match value:
        case ByteSize():
            return f"`{value.human_readable().replace('.0', '')}`"
        case bool():
            return f"`{str(value).lower()}`"
        case int() | float():
            return f"{value:,}".removesuffix(".0") if value >= 10_000 else f"{value:g}"
        case str() if value:
            return f"`{value}`"
    return ""


def _settings() -> Iterator[str]:
    """Pydantic could read the docstrings, but would then parse the source at every start."""
    meanings = {
        (node.name, ast.unparse(field.target)): ast.literal_eval(following.value)
        for node in ast.parse(inspect.getsource(settings)).body
        if isinstance(node, ast.ClassDef)
        for field, following in pairwise(node.body)
        if isinstance(field, ast.AnnAssign) and isinstance(following, ast.Expr)
    }

    def row(model: type[BaseModel], name: str, shown: str) -> list[str]:
        field = model.model_fields[name]
        meaning = next(filter(None, (meanings.get((each.__name__, name)) for each in model.__mro__)), None)
        if not meaning:
            raise SystemExit(f"The setting {shown} needs a docstring, in settings.py.")
        choices = ", ".join(map(_value, _choices(field.annotation)))
        return [f"`{shown}`", _value(field.default), _prose(meaning) + f" Choices: {choices}." * bool(choices)]

    top, header = settings.Settings, "Setting | Default | Meaning"
    sections = {name: type(it.default) for name, it in top.model_fields.items() if isinstance(it.default, BaseModel)}
    unprefixed = [name for name, field in top.model_fields.items() if field.validation_alias]
    yield "## General"
    yield _table(header, (row(top, name, name) for name in top.model_fields if name not in [*sections, *unprefixed]))
    yield "## Keys and addresses\n\nThese keep their providers' names, with no prefix."
    yield _table(header, (row(top, name, name.upper()) for name in sorted(unprefixed)))
    for section, model in sorted(sections.items()):
        yield f"## {section}\n\n{_prose(model.__doc__)}"
        yield _table(header, (row(model, name, f"{section}.{name}") for name in model.model_fields))


def _tree(path: str, command: Any) -> Iterator[tuple[str, Any]]:
    if not command.hidden:
        yield path, command
        for name, inner in getattr(command, "commands", {}).items():
            yield from _tree(f"{path} {name}", inner)


def _spelling(parameter: Any) -> str:
    value = parameter.metavar or "|".join(_choices(parameter.type_descriptor.annotation)) or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return value.removesuffix("...") + "..." * (parameter.nargs < 0)
    names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {value}"


def _explained(parameter: Any) -> tuple[str, str]:
    default = "" if isinstance(parameter.default, bool) or not parameter.show_default else _value(parameter.default)
    return f"`{_spelling(parameter)}`", _prose(parameter.help) + f" Default: {default}." * bool(default)


def _commands() -> Iterator[str]:
    tops = typer.main.get_command(program).commands
    commands = {name: each for names in SECTIONS.values() for top in names for name, each in _tree(top, tops[top])}
    parameters = {name: [each for each in it.params if not each.hidden] for name, it in commands.items()}
    reading = [_explained(each) for each in parameters["read"] if each.name in READING]
    uses = Counter(_explained(each) for some in parameters.values() for each in some)
    shared = sorted(
        row for row, count in uses.items() if count >= SHARED_BY and row[0][1] == "-" and row not in reading
    )
    index = ([title, ", ".join(f"[`{name}`](#{name})" for name in names)] for title, names in SECTIONS.items())
    yield _table("For | Commands", index)
    yield "## Shared options\n\n" + _table("Option | Meaning", shared)
    yield "## Reading options\n\n" + _table("Option | Meaning", reading)
    for name, command in commands.items():
        arguments = [each for each in parameters[name] if each.param_type_name == "argument"]
        options = [each for each in parameters[name] if each not in arguments]
        usage = [_spelling(each) if each.required else f"[{_spelling(each)}]" for each in arguments]
        usage += [_spelling(each) for each in options if each.required]
        rows = [_explained(each) for each in arguments if each.help and uses[_explained(each)] < SHARED_BY]
        rows += map(_explained, options)
        also = [f"`{each.opts[0]}`" for each in options if _explained(each) in shared]
        also += ["the [reading options](#reading-options)"] * (reading[0] in rows)
        yield f"##{'#' * name.count(' ')} {name}\n\n`{' '.join(['tallyclaw', name, *usage])}`"
        yield _prose(command.help) + f" Takes {', '.join(also)}." * bool(also)
        if own := [row for row in rows if row not in shared + reading]:
            yield _table("Option | Meaning", own)


def _routes() -> Iterator[str]:
    api = FastAPI()
    for router in routers():
        api.include_router(router)
    document = api.openapi()

    def shape(holder: dict[str, Any]) -> str:
        schema = holder.get("content", {}).get("application/json", {}).get("schema", {})
        name = schema.get("items", schema).get("$ref", "").rpartition("/")[2]
        named = document["components"]["schemas"].get(name, {})
        fields = [each + "?" * (each not in named.get("required", ())) for each in named.get("properties", ())]
        shown = f"{{{', '.join(fields)}}}" if 0 < len(fields) <= MOST_FIELDS else name
        return shown and (f"`[{shown}]`" if "items" in schema else f"`{shown}`")

    def row(method: str, path: str, operation: dict[str, Any]) -> list[str]:
        query = ", ".join(each["name"] for each in operation.get("parameters", ()) if each["in"] == "query")
        takes = f"`?{query}` " * bool(query) + shape(operation.get("requestBody", {}))
        about = f"{operation['summary'].capitalize()}. {_prose(operation.get('description'))}"
        return [f"`{method.upper()} {path}`", about, takes, shape(next(iter(operation["responses"].values())))]

    routes = [(method, path, each) for path, methods in document["paths"].items() for method, each in methods.items()]
    for tag, some in groupby(sorted(routes, key=lambda route: route[2]["tags"][0]), lambda route: route[2]["tags"][0]):
        yield f"## {tag}\n\n" + _table("Route | What it does | Takes | Gives", (row(*each) for each in some))


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8", newline="\n")
