"""One gateway to a data dir."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gateway.domain.errors import GatewayError

LOCK_FILE = "lock"


@contextmanager
def lock_data_dir(directory: Path) -> Iterator[None]:
    lock = FileLock(directory / LOCK_FILE, thread_local=False)
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise GatewayError(
            f"another gateway is using {directory}: stop it, or give this one its own --data-dir"
        ) from None
    except OSError as error:
        raise GatewayError(f"storage.data_dir: cannot use {directory}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()


def is_locked(file: Path) -> bool:
    try:
        with FileLock(file, timeout=0):
            return False
    except Timeout:
        return True
