"""Writes that happen whole or not at all. Whether a file may be replaced is for `outputs` to say."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from voorval.errors import VoorvalError
from voorval.files import StrPath


@contextmanager
def replacing(path: StrPath, durable: bool = True) -> Iterator[Path]:
    """Yield a temporary file that takes the place of `path` once the block has ended well.

    A durable file is on the disk before it does, so that a power cut cannot leave half of it.
    """
    target = Path(os.path.realpath(path))
    # Hidden, so that a reader of the folder passes over it.
    temporary = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        with naming_the_output(path):
            target.parent.mkdir(parents=True, exist_ok=True)
            temporary.touch()
            yield temporary
            if durable:
                with temporary.open("rb+") as file:
                    os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, temporary)
            os.replace(temporary, target)
    finally:
        with suppress(OSError):
            temporary.unlink()


def write_file(path: StrPath, content: bytes | str, durable: bool = True) -> None:
    """Write all of the content, or leave the file as it was. Text is written as UTF-8."""
    with replacing(path, durable) as temporary:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def naming_the_output(path: StrPath) -> Iterator[None]:
    """Turn a full disk or a lack of permission into a message about this path."""
    try:
        yield
    except OSError as error:
        raise VoorvalError(
            f"{path}: cannot be written ({error.strerror or error}). "
            "Check the free space and the permissions, and close programs that have it open."
        ) from error


@contextmanager
def locked(path: StrPath) -> Iterator[None]:
    """Others on this machine who lock the same path wait until the block has ended."""
    from filelock import FileLock

    name = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:20]
    with FileLock(Path(tempfile.gettempdir(), f"voorval-{name}.lock"), mode=0o666):
        yield
