"""All that programs may rely on, as lines of text. Run it to write tests/snapshots/, which it does only for additions.

A line names a thing, or is `THING VERB NAME: TYPE = DEFAULT`. The verb says who must do what:

needs      the caller must give it
takes      the caller may give it
gives      the caller always gets it
may give   the caller may get it
"""

import dataclasses
import inspect
import json
import re
import sys
import tempfile
from collections.abc import Callable
from enum import Enum
from types import NoneType, UnionType
from typing import Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import typer
from manual import ROOT, json_keys
from pydantic import BaseModel

import tallyclaw
from tallyclaw import built_in, discovery, extend
from tallyclaw.app import App
from tallyclaw.cli.program import program
from tallyclaw.extensions import hooks
from tallyclaw.mcp_server import protocol
from tallyclaw.notebooks.inside import tallyclaw_data
from tallyclaw.server.access import Access
from tallyclaw.server.application import application
from tallyclaw.server.services import Services
from tallyclaw.settings import Settings, load_settings

SNAPSHOTS = ROOT / "tests/snapshots"
COMMAND = "python run.py tool python tests/surface.py"
REFUSAL = "This breaks programs written against a release. Keep the old beside the new: see CONTRIBUTING.md."
MODULES = {"tallyclaw": tallyclaw, "tallyclaw.extend": extend, "tallyclaw_data": tallyclaw_data}
MADE_BY_CALLERS = (tallyclaw.TallyclawError, extend.Channel, extend.MemoryStore, extend.Message, extend.Plugin)
"""The constructors of the other classes are ours alone."""
OF_AG_UI = re.compile("RunAgentInput|(Activity|Assistant|Developer|Reasoning|System|Tool|User)Message")
"""That protocol defines their fields."""
LIMITS = (
    *("format", "pattern", "minLength", "maxLength", "minItems", "maxItems", "maxProperties"),
    *("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"),
)


def parameter_line(thing, name, kind, is_required, default=None):
    shown = "" if default is None or is_required else f" = {json.dumps(default, ensure_ascii=False, sort_keys=True)}"
    return f"{thing} {'needs' if is_required else 'takes'} {name}: {kind}{shown}"


def either(kinds):
    return " | ".join(sorted(set(kinds)))


def python_type(hint):
    """Without `repr`, which differs between versions of Python."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return either(map(python_type, arguments))
    if origin is Literal:
        return either(map(json.dumps, arguments))
    if isinstance(hint, TypeVar):
        return python_type(hint.__bound__)
    if isinstance(hint, list):
        return f"[{', '.join(map(python_type, hint))}]"
    if origin:
        return python_type(origin) + python_type([*arguments])
    if isinstance(hint, type) and issubclass(hint, Enum):
        return either(json.dumps(each.value) for each in hint)
    return {NoneType: "None", Ellipsis: "...", Callable: "Callable"}.get(hint) or getattr(hint, "_name", hint.__name__)


def json_type(schema, *, with_limits):
    def inner(schema):
        return json_type(schema, with_limits=with_limits)

    if "$ref" in schema:
        # The verb tells the two forms of a model apart.
        return re.sub(r".*/|-Input$|-Output$", "", schema["$ref"])
    if kinds := schema.get("anyOf") or schema.get("oneOf"):
        return either(map(inner, kinds))
    if "enum" in schema or "const" in schema:
        return either(map(json.dumps, schema.get("enum") or [schema["const"]]))
    kind = schema.get("type", "any")
    values = [schema.get("items"), *schema.get("prefixItems", ()), schema.get("additionalProperties")]
    if values := [each for each in (*values, *schema.get("patternProperties", {}).values()) if isinstance(each, dict)]:
        kind += f"[{', '.join(map(inner, values))}]"
    limits = [f"{name} {schema[name]!r}".removesuffix(".0") for name in LIMITS if with_limits and name in schema]
    return kind + f"({', '.join(limits)})" * bool(limits)


def schema_lines(thing, schema, *, is_given, named, seen, within=""):
    """An object's fields, or a named type; and then those of the named types that it reaches."""
    if "properties" not in schema and thing:
        yield f"{thing} is: {json_type(schema, with_limits=is_given)}"
    for name, field in schema.get("properties", {}).items():
        kind, is_required = json_type(field, with_limits=is_given), name in schema.get("required", ())
        if is_given:
            yield parameter_line(thing, name, kind, is_required, field.get("default"))
        else:
            yield f"{thing} {'gives' if is_required else 'may give'} {name}: {kind}"
    for reference in re.findall(r'"\$ref": "(.*?)"', json.dumps(schema)):
        name = reference.rpartition("/")[2]
        if (name, is_given) not in seen and not OF_AG_UI.fullmatch(name):
            seen.add((name, is_given))
            shown = within + json_type({"$ref": reference}, with_limits=False)
            yield from schema_lines(shown, named[name], is_given=is_given, named=named, seen=seen, within=within)


def signature_lines(thing, function):
    yield thing
    hints = get_type_hints(function)
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for place, each in enumerate(parameters, 1):
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        name = stars + each.name + f" (#{place})" * (each.kind < each.KEYWORD_ONLY)
        name += " by place" * (each.kind is each.POSITIONAL_ONLY)
        default = None if each.default is each.empty else each.default
        yield parameter_line(
            thing, name, python_type(hints[each.name]), each.default is each.empty and not stars, default
        )
    if function.__name__ != "__init__":
        yield f"{thing} gives {'awaited ' * inspect.iscoroutinefunction(function)}value: {python_type(hints['return'])}"


def class_lines(thing, kind):
    yield f"{thing} is: a subclass of {kind.__bases__[0].__name__}"
    if kind in MADE_BY_CALLERS:
        yield from signature_lines(thing, kind.__init__)
    fields = get_type_hints(kind)
    yield from (f"{thing} gives {name}: {python_type(hint)}" for name, hint in fields.items() if name[0] != "_")
    if kind in MADE_BY_CALLERS and not dataclasses.is_dataclass(kind):
        stored = re.findall(r"self\.([a-z]\w*) = ", inspect.getsource(kind.__init__))
        yield from (f"{thing} gives {name}: as it was given" for name in stored)
    for name, member in vars(kind).items():
        if name[0] == "_" and name not in ("__str__", "_repr_html_"):
            continue
        if isinstance(member, property):
            yield f"{thing} gives {name}: {python_type(get_type_hints(member.fget)['return'])}"
        elif inspect.isfunction(member):
            if inspect.isabstract(kind):
                yield parameter_line(thing, name, "a subclass's method", name in kind.__abstractmethods__)
            yield from signature_lines(f"{thing}.{name}", member)


def python():
    for module_name, module in MODULES.items():
        for name in module.__all__:
            member = getattr(module, name)
            yield from (class_lines if isinstance(member, type) else signature_lines)(f"{module_name}.{name}", member)
    yield f"entry points in the group {discovery.GROUP}"
    for stage, (_, offered) in hooks._STAGES.items():
        yield from (f"hook {stage} gives {name}" for name in (*offered, *hooks._ALWAYS_GIVEN))


def every_command(thing="tallyclaw", command=None):
    """Hidden ones too, since they are other spellings that work."""
    command = command or typer.main.get_command(program)
    yield thing, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from every_command(f"{thing} {name}", inner)


def commands():
    for thing, command in every_command():
        yield thing
        if getattr(command, "invoke_without_command", False):
            yield f"{thing} runs alone"
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        for each in command.params:
            kind = "flag" if getattr(each, "is_flag", False) else python_type(each.type_descriptor.annotation)
            limits = [f"{end} {limit}" for end in ("min", "max") if (limit := getattr(each, end, None)) is not None]
            kind += f"({', '.join(limits)})" * bool(limits)
            names = [f"#{arguments.index(each) + 1}"] if each in arguments else each.opts + each.secondary_opts
            yield from (parameter_line(thing, name, kind, each.required, each.default) for name in names)


def printed():
    """As the manual has it. test_json_output.py holds the commands to that."""
    return (f"tallyclaw {command} --json gives {key}" for command, keys in json_keys().items() for key in keys)


def routes():
    with tempfile.TemporaryDirectory() as home, App(load_settings(home=home, read_only=False)) as app:
        document = application(Services(app, Access("unused"), []), with_console=False).openapi()
    named, seen = document["components"]["schemas"], set()

    def carried(holder, *, is_given):
        kinds = holder.get("content", {}).items()
        shown = (json_type(it["schema"], with_limits=is_given) if "/json" in media else media for media, it in kinds)
        return either(shown) or "nothing"

    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            thing, parameters = f"{method.upper()} {path}", operation.get("parameters", ())
            yield f"{thing} is: {operation['operationId']}"
            for each in parameters:
                name, kind = f"{each['name']} in {each['in']}", json_type(each["schema"], with_limits=True)
                yield parameter_line(thing, name, kind, each["required"], each["schema"].get("default"))
            if body := operation.get("requestBody"):
                yield parameter_line(thing, "body", carried(body, is_given=True), body.get("required", False))
            replies = operation["responses"]
            yield from (
                f"{thing} gives {code}: {carried(it, is_given=False)}" for code, it in replies.items() if code != "4XX"
            )
            yield from schema_lines("", {"in": [parameters, body]}, is_given=True, named=named, seen=seen)
            yield from schema_lines("", replies, is_given=False, named=named, seen=seen)


def settings(model=Settings, section=""):
    for name, field in model.model_fields.items():
        if isinstance(field.default, BaseModel):
            yield from settings(type(field.default), f"{name}.")
        else:
            prefix, delimiter = (Settings.model_config[key] for key in ("env_prefix", "env_nested_delimiter"))
            variable = (field.validation_alias or prefix + section.replace(".", delimiter) + name).upper()
            is_required = field.is_required() and name != "home"
            yield parameter_line(
                "settings", f"{section}{name} or {variable}", python_type(field.annotation), is_required
            )


def tools():
    ours = [tool.spec for toolset in built_in.toolsets() for tool in toolset.tools.values()]
    served = [protocol._listed(tool) for toolset in protocol.TOOLSETS for tool in toolset.tools.values()]
    schemas = {f"tool {it.name}": it.parameters for it in ours} | {f"mcp {it.name}": it.input_schema for it in served}
    for thing, schema in schemas.items():
        yield thing
        yield from schema_lines(thing, schema, is_given=True, named=schema.get("$defs"), seen=set(), within=f"{thing}.")


SURFACES = {each.__name__: each for each in (python, commands, printed, routes, settings, tools)}


def current(name):
    return sorted(set(SURFACES[name]()))


def pinned(name):
    return (SNAPSHOTS / f"{name}.txt").read_text("utf-8").splitlines()


def thing_of(line):
    return re.split(r" (?:is:|needs|takes|gives|may give) ", line)[0]


def place_of(line):
    """What a line speaks of, whether that is required or not."""
    return line.partition(": ")[0].replace(" needs ", " takes ").replace(" may give ", " gives ")


def is_kept(old, new):
    """Whether `new` promises all that `old` did: it may need less, take more, give always, or have more choices."""
    was, _, old_type = old.partition(": ")
    now, _, new_type = new.partition(": ")
    (old_type, _, old_default), (new_type, _, new_default) = old_type.partition(" = "), new_type.partition(" = ")
    # What is given may gain a value of an enumeration, but no other type, such as null.
    choice = r'(?:"[^"]*"|\w+)' if " takes " in place_of(old) else r'"[^"]*"'
    choices = re.compile(rf"{choice}(?: \| {choice})*")
    pairs = zip(choices.findall(old_type), choices.findall(new_type), strict=False)
    return (
        now in (was, place_of(was))
        and (old_default == new_default or " needs " in was)
        and choices.sub("", old_type) == choices.sub("", new_type)
        and all({*before.split(" | ")} <= {*after.split(" | ")} for before, after in pairs)
    )


def breaks(old, new):
    """What a program written against the lines `old` would miss in `new`."""
    gone, added = sorted({*old} - {*new}), sorted({*new} - {*old})
    successors, found = {place_of(line): line for line in added}, []
    for line in gone:
        if not (successor := successors.pop(place_of(line), None)):
            found.append(f"Removed: {line}")
        elif not is_kept(line, successor):
            found.append(f"Changed: {line}\n     to: {successor}")
    known = {thing_of(line) for line in old if " gives " not in place_of(line)}
    return found + [f"Now required: {it}" for it in successors.values() if " needs " in it and thing_of(it) in known]


if __name__ == "__main__":
    surfaces = {name: current(name) for name in SURFACES}
    if found := [each for name, lines in surfaces.items() for each in breaks(pinned(name), lines)]:
        sys.exit("\n".join([*found, f"Nothing was written. {REFUSAL}"]))
    for name, lines in surfaces.items():
        (SNAPSHOTS / f"{name}.txt").write_text("\n".join(lines) + "\n", "utf-8", newline="\n")
