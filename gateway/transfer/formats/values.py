"""The JSON values in one file, whatever its encoding and layout."""

import io
import json
import re
from collections.abc import Iterator
from typing import IO

from gateway.dialects.content import decoded
from gateway.domain.errors import RequestError
from gateway.transfer.formats.arrays import NESTED_CHAT, WRAPPERS, read_items
from gateway.transfer.formats.json_lines import read_lines

# A value, after the words that tell a person where it is.
Placed = tuple[str, object]
_HEAD = 2**16
WEB_PAGE = (
    "This is a web page, and only JSON is read. In Google Takeout, set the format of My Activity to JSON under "
    "'Multiple formats', and export again"
)


def read_values(file: IO[bytes]) -> Iterator[Placed]:
    file.seek(0)
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors="surrogateescape" if encoding.startswith("utf-8") else "replace")
    try:
        head = text.read(_HEAD)
        if re.match(r"\s*<(!doctype html|html)", head, re.IGNORECASE):
            raise RequestError(WEB_PAGE)
        text.seek(0)
        yield from read_lines(text) if _is_lines(head) else read_items(text)
    finally:
        # A reader that stopped early gets here only when it is collected.
        if not file.closed:
            text.detach()


def _is_lines(head: str) -> bool:
    first = head.lstrip().partition("\n")[0]
    if (value := decoded(first.encode(errors="replace"))) is None:
        # A record that is broken, or longer than the head.
        return bool(re.match(r'\{\s*"type"', first))
    return isinstance(value, dict) and not value.keys() & {NESTED_CHAT, *WRAPPERS}
