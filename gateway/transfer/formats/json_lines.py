"""Reading JSON Lines."""

import json
from collections.abc import Iterator
from itertools import count
from typing import IO

from gateway.dialects.json_limits import TOO_DEEP, check_extent, is_too_deep
from gateway.domain.errors import RequestError
from gateway.language.pieces import paced

# As long as the largest request, so that whatever was stored can be imported again.
LONGEST_LINE = 64 * 2**20
NOT_UTF8 = "not UTF-8 text; save the file as UTF-8"


def read_lines(text: IO[str]) -> Iterator[tuple[str, object]]:
    """Each value, after its place."""
    for number in paced(count(1)):
        if not (line := text.readline(LONGEST_LINE + 1)):
            return
        try:
            if len(line) > LONGEST_LINE:
                raise RequestError(f"longer than {LONGEST_LINE // 2**20} MiB")
            # Files joined end to end have a byte-order mark at each seam.
            if (line := line.lstrip("\ufeff")).strip():
                yield f"Line {number}", _parsed(line)
        except RequestError as error:
            raise RequestError(f"Line {number}: {error}") from None


def _parsed(line: str) -> object:
    try:
        check_extent(data := line.encode())
        value = json.loads(data)
    except UnicodeError:
        raise RequestError(NOT_UTF8) from None
    except json.JSONDecodeError as error:
        raise RequestError(f"not one whole JSON object: {error.msg} at column {error.colno}") from None
    except ValueError as error:
        raise RequestError(str(error)) from None
    except RecursionError:
        raise RequestError(TOO_DEEP) from None
    if isinstance(value, dict) and is_too_deep(value):
        raise RequestError(TOO_DEEP)
    return value
