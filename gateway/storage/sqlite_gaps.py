"""The unused middle of SQLite's pages.

When SQLite rearranges a page it leaves old copies of rows there, which `secure_delete` never reaches. VACUUM would,
but it writes the whole file again while every writer waits. The layout is that of SQLite's "Database File Format".
"""

import asyncio
import os
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

# By its first byte, the length of the header of a page that holds rows.
_HEADER = np.zeros(256, np.int32)
_HEADER[[2, 5]], _HEADER[[10, 13]] = 12, 8
# With this many pages, or with auto_vacuum, other pages can begin with those bytes too.
_MOST_PAGES = 2 << 24
# The page at this byte holds only locks, and on Windows cannot be read.
_LOCKS = 2**30
_READ_AT_ONCE = 2**22


class Gaps:
    def __init__(self, file: Path) -> None:
        self._file, self._seeking = file.open("r+b", buffering=0), threading.Lock()

    async def find(self) -> list[int]:
        """Where the pages begin whose gaps are not empty. It takes no lock, so `wipe` looks again."""
        size, found = self._page_size(), []
        for start in range(0, self._length(), _READ_AT_ONCE):
            first = start + size if start == _LOCKS else start
            found += await asyncio.to_thread(self._find_in, first, start + _READ_AT_ONCE, size)
        return found

    async def wipe(self, pages: Sequence[int]) -> None:
        """Only with the write lock and an empty log, when SQLite cannot write to the file. It never reads a gap."""
        size, length = self._page_size(), self._length()
        pages = [at for at in pages if at + size <= length and not at % size]
        # Not on a thread, which would go on after a cancellation had given up the lock.
        for page, start, end in _used_gaps(b"".join(self._read(at, size) for at in pages), size):
            with self._seeking:
                self._file.seek(pages[page] + start)
                self._file.write(bytes(end - start))
        await asyncio.to_thread(os.fsync, self._file.fileno())

    def close(self) -> None:
        """Only after the connections: closing a file drops every lock that the process has on it."""
        self._file.close()

    def _find_in(self, start: int, end: int, size: int) -> list[int]:
        return [start + page * size for page, _, _ in _used_gaps(self._read(start, end - start), size)]

    def _length(self) -> int:
        """0 for a file that must be left alone."""
        length, has_auto_vacuum = os.fstat(self._file.fileno()).st_size, any(self._read(52, 4))
        return 0 if has_auto_vacuum or length >= _MOST_PAGES * self._page_size() else length

    def _page_size(self) -> int:
        return size if (size := int.from_bytes(self._read(16, 2))) > 1 else 2**16

    def _read(self, start: int, length: int) -> bytes:
        with self._seeking:
            self._file.seek(start)
            return self._file.read(length)


def _used_gaps(data: bytes, size: int) -> list[tuple[int, int, int]]:
    """The page's number in `data`, and where in it the gap starts and ends."""
    pages = np.frombuffer(data, np.uint8, len(data) // size * size).reshape(-1, size)

    def number(at: int) -> NDArray[np.int32]:
        return pages[:, at].astype(np.int32) << 8 | pages[:, at + 1]

    header = _HEADER[pages[:, 0]]
    starts, ends = header + 2 * number(3), np.minimum((number(5) - 1) % 2**16 + 1, size)
    if not len(having := np.flatnonzero((header > 0) & (starts + 1 < ends))):
        return []
    starts, ends = starts[having], ends[having]
    # Most gaps have old pointers into their own page, which tell nothing. Those pairs of bytes begin with a low one.
    edges = (np.column_stack([starts, ends]) + having[:, None] * size).ravel() // 2
    highest = np.maximum.reduceat(np.append(pages.ravel()[::2], np.uint8(0)), edges)[::2]
    used = highest >= min(size // 256, ord(" "))
    return list(zip(having[used].tolist(), starts[used].tolist(), ends[used].tolist(), strict=True))
