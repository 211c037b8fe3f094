"""Keeps keys out of what is stored, logged and sent."""

import json
from collections.abc import Collection
from typing import Any

SHORTEST_SECRET = 8
"""A shorter one is a placeholder, such as "none", and would match ordinary words."""


def redacted(text: str, secrets: Collection[str]) -> str:
    for secret in secrets:
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, "[key]")
    return text


def redacted_json(document: str, secrets: Collection[str]) -> str:
    """Only its values change, so that it stays JSON of the same shape."""

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: clean(each) for key, each in value.items()}
        if isinstance(value, list):
            return [*map(clean, value)]
        return redacted(value, secrets) if isinstance(value, str) else value

    if any(json.dumps(secret, ensure_ascii=False)[1:-1] in document for secret in secrets):
        return json.dumps(clean(json.loads(document)), ensure_ascii=False)
    return document


def masked(secret: str) -> str:
    """Enough to tell two keys apart."""
    return "••••" + secret[-4:] * (len(secret) >= 20)
