"""A question set that a spreadsheet saved: a row for each record or question, under a header."""

import csv
import io
import json
import re
from collections.abc import Iterator

from gateway.domain.errors import GatewayError
from gateway.transfer.formats.json_lines import NOT_UTF8
from gateway.transfer.formats.spelling import keyword, with_known_keys
from gateway.transfer.formats.values import Placed
from gateway.transfer.records import MemoryRecord, MessageRecord

# Other columns are people's own notes.
_COLUMNS = {"type", "question", "evidence", *MessageRecord.model_fields, *MemoryRecord.model_fields}


def is_table(content: bytes) -> bool:
    """JSON under a stray line is still JSON, so that the error names that line."""
    head = content[:1000].decode(json.detect_encoding(content), "ignore").strip()
    return head[:1] not in ("", "[", "{") and not re.search(r'[\r\n][\s[]*\{\s*"', head)


def read_table(content: bytes) -> Iterator[Placed]:
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeError:
        raise GatewayError(NOT_UTF8) from None
    for delimiter in ",;\t":
        rows = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
        try:
            # A title may stand above it.
            if header := next((row for row in rows if "evidence" in map(keyword, row)), None):
                yield from ((f"Line {rows.line_num}", one) for row in rows for one in _items(header, row))
                return
        except (csv.Error, GatewayError) as error:
            raise GatewayError(f"Line {rows.line_num}: {error}") from None
    raise GatewayError(
        "it is neither JSON nor a table with an Evidence column, separated by commas, semicolons or tabs"
    )


def _items(header: list[str], row: list[str]) -> Iterator[dict[str, object]]:
    """A record, a question, or both."""
    if "".join(row[len(header) :]).strip():
        raise GatewayError("has more cells than the header; put a text that holds the separator in quotes")
    filled = {name: cell.strip() for name, cell in zip(header, row, strict=False) if cell.strip()}
    cells = {name: cell for name, cell in with_known_keys(filled, _COLUMNS).items() if name in _COLUMNS}
    asked = dict[str, object]()
    if "question" in cells and cells.keys() & {"text", "content"}:
        asked = {name: cells.pop(name) for name in ("question", "evidence") if name in cells}
        asked |= {"scope": cells["scope"]} if "scope" in cells else {}
    elif "evidence" in cells or "question" in cells:
        asked, cells = dict(cells), {}
    if cells:
        yield {"type": "message" if "role" in cells else "memory", **cells}
    if asked:
        yield asked | {"evidence": [line for line in str(asked.get("evidence", "")).splitlines() if line.strip()]}
