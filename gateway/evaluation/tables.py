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
                yield from ((f"Line {rows.line_num}", _cells(header, row)) for row in rows if "".join(row).strip())
                return
        except (csv.Error, GatewayError) as error:
            raise GatewayError(f"Line {rows.line_num}: {error}") from None
    raise GatewayError(
        "it is neither JSON nor a table with an Evidence column, separated by commas, semicolons or tabs"
    )


def _cells(header: list[str], row: list[str]) -> dict[str, object]:
    if "".join(row[len(header) :]).strip():
        raise GatewayError("has more cells than the header; put a text that holds the separator in quotes")
    filled = {name: cell.strip() for name, cell in zip(header, row, strict=False) if cell.strip()}
    cells = {name: cell for name, cell in with_known_keys(filled, _COLUMNS).items() if name in _COLUMNS}
    if "evidence" in cells or "question" in cells:
        return cells | {"evidence": [line for line in cells.get("evidence", "").splitlines() if line.strip()]}
    return {"type": "message" if "role" in cells else "memory", **cells}
