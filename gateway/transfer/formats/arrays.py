"""The items of a JSON array, one at a time, so that only one is ever in memory."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import IO, Any

import ijson

from gateway.dialects.json_reader import MAX_DEPTH, MAX_VALUES, TOO_DEEP, TOO_MANY
from gateway.domain.errors import RequestError
from gateway.language.pieces import paced
from gateway.transfer.formats.json_lines import LONGEST_LINE, NOT_UTF8, unmarked

# Keys under which an object holds the array, as in Mem0's {"results": [...]}.
WRAPPERS = frozenset({"results", "memories", "conversations"})
# The first key of LibreChat's file, which nests each message in the one before it.
NESTED_CHAT, _DEEPEST_CHAT = "conversationId", 20_000
_PIECE = 2**16
_SURROGATES = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)
# The least that Python can be set to read. A longer integer than it reads crashes the parser, and the process with it.
_MOST_DIGITS = 640
_LONG_NUMBER = re.compile(f"(?<![0-9])[0-9]{{{_MOST_DIGITS + 1}}}")
_TOO_LARGE = "holds a number that is too large to read; put it in quotes"
_STEPS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


def read_items(text: IO[str]) -> Iterator[tuple[str, object]]:
    """An object that is in no array, and wraps none, is an item too."""
    events = ijson.sendable_list()
    # With use_float, the parser refuses an integer past 64 bits.
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    items, line, next_line, size = _Items(), 1, 1, 0
    try:
        # Fed a line at a time, since the parser does not say where an error is.
        for piece, has_long_number in paced(_pieces(text)):
            line, next_line, size = next_line, next_line + piece.endswith("\n"), size + len(piece)
            if size > LONGEST_LINE:
                raise RequestError(f"longer than {LONGEST_LINE // 2**20} MiB")
            if has_long_number:
                raise RequestError(_TOO_LARGE)
            try:
                parser.send(piece.encode())
            finally:
                # Also before an error, so that it names the right item.
                done = items.take(events, line)
                events.clear()
            if done:
                size = 0
                yield from done
        if items.is_open:
            raise RequestError("the file ends before its JSON does")
        # With a value of our own, since the parser takes a blank file for a broken one.
        parser.send(b" null")
        parser.close()
    except (ijson.JSONError, UnicodeError, InvalidOperation, RequestError) as error:
        raise RequestError(f"Line {line}, item {items.count + 1}: {_reason(error)}") from None
    finally:
        with suppress(ijson.JSONError, InvalidOperation):
            parser.close()


def _reason(error: Exception) -> str:
    if isinstance(error, ijson.JSONError):
        said = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        return f"not JSON ({said.splitlines()[0].rstrip('.')}); look for a stray or missing comma, quote or other text"
    if isinstance(error, InvalidOperation):
        return _TOO_LARGE
    return NOT_UTF8 if isinstance(error, UnicodeError) else str(error)


def _pieces(text: IO[str]) -> Iterator[tuple[str, bool]]:
    """Each with whether a number in it, outside the strings, has too many digits."""
    in_string, before = False, ""
    while piece := _piece(text):
        parts = piece.replace("\\\\", "").replace('\\"', "").split('"')
        outside = before + " ".join(parts[in_string::2])
        yield piece, len(outside) > _MOST_DIGITS and bool(_LONG_NUMBER.search(outside))
        in_string ^= len(parts) % 2 == 0
        before = outside[-_MOST_DIGITS:] if not in_string and piece[-1].isdigit() else ""


def _piece(text: IO[str]) -> str:
    """A line, or a part of a long one that ends in no escape."""
    parts = [text.readline(_PIECE)]
    while "\\" in parts[-1][-6:] and not parts[-1].endswith("\n") and len(parts) * 100 < LONGEST_LINE:
        parts.append(text.readline(101))
    # Chats hold halves of emoji, which the parser would refuse or join to the next character.
    return _SURROGATES.sub(lambda found: r"\ufffd" if found[1] else found[0], unmarked("".join(parts)))


class _Items:
    """Builds items from the parser's events."""

    def __init__(self) -> None:
        self.count = self._values = 0
        self._depth, self._key, self._line, self._is_chat = 0, "", 0, False
        # The depth at which items start: 0 outside any array, and None in the rest of a wrapper.
        self._floor: int | None = 0
        self._builder = ijson.ObjectBuilder()
        # Whose the items are, where their wrapper says it; and whom wrappers named only after them.
        self._user: object = None
        self._named_late = set[object]()
        self._is_beside, self._passed_over = False, ""

    @property
    def is_open(self) -> bool:
        return self._depth > 0

    def take(self, events: list[tuple[str, Any]], line: int) -> list[tuple[str, object]]:
        done = []
        for event, value in paced(events):
            before, self._depth = self._depth, self._depth + _STEPS.get(event, 0)
            if self._depth > (_DEEPEST_CHAT if self._is_chat and self._floor == 0 else MAX_DEPTH):
                raise RequestError(TOO_DEEP)
            if before == 0:
                self._is_chat, self._user, self._passed_over = False, None, ""
            self._look_beside(before, event, value)
            if before == 1 and self._key == "user_id" and event in ("string", "number"):
                self._note_user(value)
            if before == 1 and event == "map_key":
                self._key, self._is_chat = value, self._is_chat or value == NESTED_CHAT
            if event == "start_array" and (before == 0 or (before == 1 and not self._floor and self._key in WRAPPERS)):
                self._floor = self._depth
            elif self._floor is None or self._depth < self._floor:
                self._floor = None if self._depth else 0
            else:
                if before == self._floor:
                    self._builder, self._line, self._values = ijson.ObjectBuilder(), line, 0
                self._values += event != "map_key" and self._depth >= before
                if self._values > MAX_VALUES:
                    raise RequestError(TOO_MANY)
                self._builder.event(event, float(value) if isinstance(value, Decimal) else value)
                if self._depth == self._floor:
                    self.count += 1
                    if self._floor == 2 and self._user and isinstance(item := self._builder.value, dict):
                        item |= {} if "type" in item or item.get("user_id") else {"user_id": self._user}
                    done.append((f"Line {self._line}, item {self.count}", self._builder.value))
        return done

    def _look_beside(self, depth: int, event: str, value: object) -> None:
        """A list of records beside the one that is read must not be lost in silence."""
        if depth == 1:
            self._is_beside = event == "start_array" and self._key not in WRAPPERS and not self._floor
        elif depth == 3 and self._is_beside and (event, value) == ("map_key", "type"):
            self._passed_over = self._key
        if self._passed_over and self._floor is None:
            raise RequestError(f"{self._passed_over[:60]!r} is a second list of records; put all in one list")

    def _note_user(self, user: object) -> None:
        self._user = user
        if self._floor is None:
            self._named_late.add(user)
        if len(self._named_late) > 1:
            raise RequestError("the file is of several users, so each 'user_id' must come before its list")
