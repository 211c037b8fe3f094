"""Python's values as a PDF's, so that the rest can be written in plain dicts."""

from dataclasses import dataclass
from typing import Any

from pypdf import PdfWriter, generic


@dataclass(frozen=True)
class Stream:
    content: bytes
    entries: dict[str, Any]


def pdf_object(value: Any, writer: PdfWriter) -> Any:
    """A `str` is a name, and `bytes` are a string. Streams and fonts are indirect, as viewers require."""
    match value:
        case generic.PdfObject():
            return value
        case Stream():
            stream = generic.DecodedStreamObject()
            stream.update(pdf_object(value.entries, writer))
            stream.set_data(value.content)
            return writer._add_object(stream.flate_encode())
        case dict():
            made = generic.DictionaryObject({generic.NameObject(key): pdf_object(value[key], writer) for key in value})
            return writer._add_object(made) if value.get("/Type") in ("/Font", "/FontDescriptor") else made
        case list():
            return generic.ArrayObject(pdf_object(each, writer) for each in value)
        case str():
            return generic.NameObject(value)
        case bytes():
            return generic.TextStringObject(value.decode())
        case _:
            return generic.NumberObject(value) if isinstance(value, int) else generic.FloatObject(value)
