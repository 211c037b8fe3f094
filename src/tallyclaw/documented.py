"""A model whose fields are described by the docstrings under them, at no cost until its schema is wanted."""

import ast
import inspect
from functools import cache
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel, GetJsonSchemaHandler
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema


class Documented(BaseModel, defer_build=True):
    """Pydantic's `use_attribute_docstrings` reads the source of each class as it is defined, at every start."""

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler, /) -> JsonSchemaValue:
        schema = handler(core_schema)
        properties = handler.resolve_ref_schema(schema)["properties"]
        for base in (each for each in cls.__mro__ if issubclass(each, Documented)):
            for name, text in _docstrings_in(inspect.getfile(base)).get(base.__name__, {}).items():
                if name in properties:
                    properties[name].setdefault("description", text)
        return schema


@cache
def _docstrings_in(file: str) -> dict[str, dict[str, str]]:
    """By class and field."""
    classes = (each for each in ast.parse(Path(file).read_bytes()).body if isinstance(each, ast.ClassDef))
    return {each.name: _docstrings_of(each) for each in classes}


def _docstrings_of(definition: ast.ClassDef) -> dict[str, str]:
    found = {}
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                found[name] = inspect.cleandoc(text)
    return found
