"""The files to read in an upload: itself, or some of those in a zip."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import ValidationError

from gateway.dialects.content import decoded
from gateway.domain.errors import RequestError
from gateway.transfer.formats.claude import WANTED_ZIP, Manifest
from gateway.transfer.formats.values import WEB_PAGE, Placed, read_values

Opener = Callable[[str], IO[bytes]]
# ChatGPT and Claude put other JSON beside these: the account, feedback, shared links.
_KNOWN = re.compile(
    r"(^|/)(conversations(-\d+)?( ?\(\d+\))?\.json|memories(/[^/]+)?\.json|[^/]*\.(jsonl|ndjson))$", re.IGNORECASE
)
# The files that were attached to ChatGPT's chats.
_ATTACHED = re.compile(r"file[-_][A-Za-z0-9]+-")
# Open WebUI's and LibreChat's files have no fixed name.
_OF_CHATS = re.compile(rb'"chat"\s*:\s*\{|\A\W*"conversationId"')
# Takeout names its folders and files in the account's language, and puts the chats' attachments beside them.
_BESIDE_GEMINIS = re.compile(r"(^|/)[^/]*gemini[^/]*/[^/]+\.(json|html)$", re.IGNORECASE)
_DAMAGED = (BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)
_HEAD, _LONGEST_MANIFEST = 1000, 2**20
_DEEPEST = 3


def read_upload(file: IO[bytes], depth: int = 0) -> Iterator[Placed]:
    """From the start of the file. Nothing is unpacked to disk."""
    file.seek(0)
    if (start := file.read(2)) == b"\x1f\x8b":
        raise RequestError("This is a .gz or .tgz file; unpack it, or export again as a .zip")
    if start != b"PK":
        yield from read_values(file)
        return
    if depth == _DEEPEST:
        raise RequestError("Too many zips inside each other; unzip it first")
    try:
        with ZipFile(file) as archive:
            yield from _read_archive(archive, depth)
    except _DAMAGED as error:
        raise RequestError(f"The zip is damaged or cut short ({error}); download it again") from None


def wanted(paths: Iterable[str], opener: Opener) -> list[str]:
    """Those of a zip's or a folder's files that are read."""
    # macOS adds a hidden "._" twin of each file.
    paths = sorted(path for path in paths if not _name(path).startswith("."))
    geminis = [path for path in paths if _BESIDE_GEMINIS.search(path)]
    if activity := [path for path in geminis if _is(path, ".json") and b'"header"' in _head(path, opener, _HEAD)]:
        return activity
    for path in paths:
        for name in listed_in(path, opener):
            if not any(name[: -len(".zip")] in other for other in paths):
                raise RequestError(f"{name} is missing; download it from its link in {_name(path)}, and put it beside")
    if any(_name(path).startswith("conversations") for path in paths):
        paths = [path for path in paths if not _ATTACHED.match(_name(path))]
    if known := {path for path in paths if _KNOWN.search(path) or WANTED_ZIP.fullmatch(_name(path))}:
        others = (path for path in paths if _is(path, ".json") and path not in known)
        return sorted(known.union(path for path in others if _OF_CHATS.search(_head(path, opener, _HEAD))))
    if any(_is(path, ".html") for path in geminis):
        raise RequestError(f"{next(path for path in geminis if _is(path, '.html'))}: {WEB_PAGE}")
    return [path for path in paths if _is(path, ".json")] or [path for path in paths if _is(path, ".zip")]


def listed_in(path: str, opener: Opener) -> list[str]:
    """The zips to read, if this is the manifest of a Claude export."""
    if not (_is(path, ".json") and "manifest" in _name(path).lower()):
        return []
    try:
        return Manifest.model_validate(decoded(_head(path, opener, _LONGEST_MANIFEST))).wanted
    except ValidationError:
        return []


def _read_archive(archive: ZipFile, depth: int) -> Iterator[Placed]:
    members = {member.filename.replace("\\", "/"): member for member in archive.infolist() if not member.is_dir()}

    def opener(path: str) -> IO[bytes]:
        # zipfile inflates the other methods with no limit on what one read gives.
        if members[path].flag_bits & 1 or members[path].compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise RequestError(f"{path}: has a password or an unusual compression; unzip it first")
        return archive.open(members[path])

    if not (paths := wanted(members, opener)):
        raise RequestError("The zip holds no .json, .jsonl or .zip file")
    for path in paths:
        with opener(path) as file:
            try:
                for place, value in read_upload(file, depth + 1):
                    yield f"{path}: {place}", value
            except RequestError as error:
                raise RequestError(f"{path}: {error}") from None


def _name(path: str) -> str:
    return PurePosixPath(path).name


def _is(path: str, suffix: str) -> bool:
    return path.lower().endswith(suffix)


def _head(path: str, opener: Opener, size: int) -> bytes:
    with opener(path) as file:
        return file.read(size)
