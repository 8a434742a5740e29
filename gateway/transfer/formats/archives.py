"""The files to read in an upload: itself, or some of those in a zip."""

import re
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from gateway.domain.errors import RequestError
from gateway.transfer.formats.values import Placed, read_values

# ChatGPT and Claude put other JSON beside these: the account, feedback, shared links.
_KNOWN = re.compile(r"conversations(-\d+)?\.json|memories\.json|.*\.(jsonl|ndjson)", re.IGNORECASE)
_DAMAGED = (BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)


def read_upload(file: IO[bytes]) -> Iterator[Placed]:
    """From the start of the file. Nothing is unpacked to disk."""
    file.seek(0)
    if file.read(2) != b"PK":
        yield from read_values(file)
        return
    try:
        with ZipFile(file) as archive:
            for member in _wanted(archive):
                yield from _read_member(archive, member)
    except _DAMAGED as error:
        raise RequestError(f"The zip is damaged or cut short ({error}); download it again") from None


def _wanted(archive: ZipFile) -> list[ZipInfo]:
    members = sorted(archive.infolist(), key=lambda member: member.filename)
    # macOS adds a hidden "._" twin of each file.
    named = [(PurePosixPath(member.filename.replace("\\", "/")).name, member) for member in members]
    named = [(name, member) for name, member in named if not name.startswith(".")]
    known = [member for name, member in named if _KNOWN.fullmatch(name)]
    if wanted := known or [member for name, member in named if name.lower().endswith(".json")]:
        return wanted
    raise RequestError("The zip holds no .json or .jsonl file; if it holds another zip, import that one")


def _read_member(archive: ZipFile, member: ZipInfo) -> Iterator[Placed]:
    # zipfile inflates the other methods with no limit on what one read gives.
    if member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise RequestError(f"{member.filename}: has a password or an unusual compression; unzip it first")
    try:
        with archive.open(member) as file:
            for place, value in read_values(file):
                yield f"{member.filename}: {place}", value
    except RequestError as error:
        raise RequestError(f"{member.filename}: {error}") from None
