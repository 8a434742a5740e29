"""What `import` is pointed at, as one file that can be read twice."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZipFile

from gateway.domain.errors import GatewayError
from gateway.transfer.formats.archives import listed_in, wanted


@contextmanager
def opened(name: str) -> Iterator[IO[bytes]]:
    """A file, standard input, a folder, or a Claude export's manifest with the zips beside it."""
    path = Path(name)
    with ExitStack() as stack:
        try:
            if name == "-":
                file: IO[bytes] = sys.stdin.buffer
            elif path.is_dir():
                file = _zipped(path, [path], stack.enter_context(TemporaryFile()))
            elif path.is_file() and (zips := listed_in(name, lambda _: path.open("rb"))):
                # A browser may have numbered or unpacked them.
                stems = tuple(Path(one).stem for one in zips)
                beside = [one for one in path.parent.iterdir() if one.name.startswith(stems)]
                file = _zipped(path.parent, [path, *beside], stack.enter_context(TemporaryFile()))
            else:
                file = stack.enter_context(path.open("rb"))
            if not file.seekable():
                pipe, file = file, stack.enter_context(TemporaryFile())
                shutil.copyfileobj(pipe, file)
        except OSError as error:
            raise GatewayError(f"cannot read {error.filename or name}: {error.strerror}") from error
        yield file


def _zipped(folder: Path, roots: Iterable[Path], file: IO[bytes]) -> IO[bytes]:
    # With the folder's own name, which may be all that tells what its files are.
    top = folder.resolve().name or "export"
    found = (one for root in roots for one in (root, *root.rglob("*")) if one.is_file())
    files = {f"{top}/{one.relative_to(folder).as_posix()}": one for one in found}
    if not (names := wanted(files, lambda name: files[name].open("rb"))):
        raise GatewayError(f"{folder} is a folder with no .json, .jsonl or .zip file in it")
    with ZipFile(file, "w", strict_timestamps=False) as archive:
        for name in names:
            archive.write(files[name], name)
    return file
