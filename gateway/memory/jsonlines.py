"""Reading records from JSON Lines, as editors really save them."""

import io
import json
from collections.abc import Iterator
from itertools import count
from typing import IO

from gateway.dialects.document import MAX_DEPTH, is_too_deep
from gateway.domain.errors import RequestError
from gateway.memory.records import Record, read_record

# As long as the largest request, so that whatever was stored can be imported again.
LONGEST_LINE = 64 * 2**20


def read_records(file: IO[bytes]) -> Iterator[Record]:
    """From the start of the file. An error names its line."""
    file.seek(0)
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors="surrogateescape" if encoding.startswith("utf-8") else "replace")
    try:
        for number in count(1):
            if not (line := text.readline(LONGEST_LINE + 1)):
                return
            try:
                if line.strip():
                    yield read_record(_parsed(line))
            except RequestError as error:
                raise RequestError(f"Line {number}: {error}. Nothing was imported.") from None
    finally:
        # A reader that stopped early gets here only when it is collected.
        if not file.closed:
            text.detach()


def _parsed(line: str) -> object:
    if len(line) > LONGEST_LINE:
        raise RequestError(f"longer than {LONGEST_LINE // 2**20} MiB")
    too_deep = RequestError(f"nested more than {MAX_DEPTH} levels deep")
    try:
        # Files joined end to end have a byte-order mark at each seam.
        value = json.loads(line.lstrip("\ufeff").encode())
    except UnicodeError:
        raise RequestError("not UTF-8 text; save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        raise RequestError(f"not one whole JSON object: {error.msg} at column {error.colno}") from None
    except ValueError as error:
        raise RequestError(str(error)) from None
    except RecursionError:
        raise too_deep from None
    if isinstance(value, dict) and is_too_deep(value):
        raise too_deep
    return value
