"""Telling that two spellings are the same, after a file has been through an editor."""

from unicodedata import normalize

from gateway.language.text import one_line


def plain(text: str) -> str:
    """For ids that are made from a text. What is stored stays as it was written."""
    return one_line(normalize("NFKC", text))


def keyword(value: object) -> object:
    """One of a fixed set of words, such as a role."""
    return plain(value).lower().rstrip(".") if isinstance(value, str) else value
