"""Reading JSON Lines."""

from collections.abc import Iterator
from itertools import count
from typing import IO

from gateway.dialects.json_reader import read_json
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
            if (line := unmarked(line)).strip():
                yield f"Line {number}", read_json(line.removesuffix("\n").encode())
        except UnicodeError:
            raise RequestError(f"Line {number}: {NOT_UTF8}") from None
        except RequestError as error:
            raise RequestError(f"Line {number}: {error}") from None


def unmarked(line: str) -> str:
    """Files joined end to end have a byte-order mark at each seam, and a codec drops only the first."""
    return line.lstrip("\ufeff")
