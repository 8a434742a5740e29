"""Telling that two spellings are the same, after a file has been through an editor."""

import re
from collections.abc import Collection
from typing import Any
from unicodedata import normalize

from gateway.language.text import one_line


def plain(text: str) -> str:
    """For ids that are made from a text. What is stored stays as it was written."""
    return one_line(normalize("NFKC", text))


def keyword(value: object) -> object:
    """One of a fixed set of words, such as a role."""
    return plain(value).lower().rstrip(".") if isinstance(value, str) else value


def with_known_keys(values: dict[str, Any], known: Collection[str]) -> dict[str, Any]:
    """A spreadsheet's "Created At" is `created_at`. Other keys stay as they are, for an error to name."""
    respelled: dict[str, Any] = {}
    for key, value in values.items():
        own = key if key in known else re.sub(r"[ -]", "_", str(keyword(key)))
        respelled[own if own in known and own not in values and own not in respelled else key] = value
    return respelled
