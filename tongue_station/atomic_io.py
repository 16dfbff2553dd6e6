"""Atomic file operations that are durable across a crash or power failure."""

import errno
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

RETRY_DELAYS_S = (0.01, 0.03, 0.1, 0.3, 0.5, 1, 1, 2, 2, 3)
# Windows reports a file held by a virus scanner or an indexer as EACCES, an SMB mount as EBUSY.
_IN_USE_ERRORS = (errno.EACCES, errno.EBUSY)


def create_directory(directory: Path, *, private: bool = False) -> None:
    """Durably create `directory` and any missing parents.

    A `private` directory has mode 0o700, which on Windows excludes all other accounts. Any other
    inherits its parent's ACL on Windows, and has mode 0o770 less the umask elsewhere.
    """
    if not directory.is_dir():
        create_directory(directory.parent, private=private)
        directory.mkdir(mode=0o700 if private else 0o770, exist_ok=True)
        sync_directory(directory.parent)


def write_atomically(path: Path, data: bytes) -> None:
    """Write `data` to `path`. If interrupted, `path` retains its previous content."""
    with stage_file(path) as write_staged:
        write_staged(data)


@contextmanager
def stage_file(path: Path) -> Iterator[Callable[[bytes], None]]:
    """Yield a function that durably stages new content for `path`; call it once in the block.

    The content replaces `path` only if the block succeeds.
    """
    temporary_path = path.with_name(path.name + ".part")

    def write_staged(data: bytes) -> None:
        with temporary_path.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())

    create_directory(path.parent)
    try:
        yield write_staged
        rename_durably(temporary_path, path)
    finally:
        with suppress(OSError):  # must not mask the original error
            temporary_path.unlink()


@contextmanager
def stage_anonymous_file(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file that becomes `path` if the block succeeds, and vanishes if the process dies.

    If `path` exists or hard links are unsupported, the finished content is copied through
    `write_atomically`, during which a kill leaves a `.part` file.
    """
    with _open_anonymous_file(path.parent) as (file, source):
        yield file
        file.flush()
        os.fsync(file.fileno())
        try:
            os.link(source, path)
        except OSError:
            file.seek(0)
            write_atomically(path, file.read())
    sync_directory(path.parent)


@contextmanager
def _open_anonymous_file(directory: Path) -> Iterator[tuple[IO[bytes], str]]:
    """Yield a file that the system deletes on close, and the source path of a hard link to it."""
    descriptor = None
    if sys.platform == "linux":
        with suppress(OSError):  # `TemporaryFile` adds O_EXCL, which forbids links
            descriptor = os.open(directory, os.O_TMPFILE | os.O_RDWR, 0o666)
    if descriptor is None:
        with tempfile.TemporaryFile(dir=directory) as temporary:
            yield temporary, temporary.name if os.name == "nt" else ""
    else:
        with os.fdopen(descriptor, "r+b") as file:
            yield file, f"/proc/self/fd/{descriptor}"


def copy_durably(source: Path, target: Path) -> None:
    """Copy the content of `source` to `target` and flush it. The copy is not atomic."""
    shutil.copyfile(source, target)
    with target.open("r+b") as file:
        os.fsync(file.fileno())


def rename_durably(source: Path, target: Path) -> None:
    """Rename `source` to `target`, replacing it, and flush the directory entry.

    Retries for up to `sum(RETRY_DELAYS_S)` seconds while another process holds either path.
    """
    _retry_while_in_use(lambda: source.replace(target))
    sync_directory(target.parent)


def remove_file(path: Path) -> None:
    """Delete `path` if it exists, retrying as `rename_durably` does."""
    _retry_while_in_use(lambda: path.unlink(missing_ok=True))


def sync_directory(directory: Path) -> None:
    """Flush the entries of `directory` to disk.

    Does nothing on Windows, which cannot open a directory for `fsync`. NTFS journals directory
    entries, and a later flush persists them.
    """
    if os.name == "posix":
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _retry_while_in_use(operation: Callable[[], object]) -> None:
    for delay_s in RETRY_DELAYS_S:
        try:
            operation()
        except OSError as error:
            if error.errno not in _IN_USE_ERRORS:
                raise
            time.sleep(delay_s)
        else:
            return
    operation()
