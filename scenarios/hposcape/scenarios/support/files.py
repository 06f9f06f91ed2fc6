"""Writes that never leave half a file, and never replace one unasked."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hposcape.scenarios.support.errors import InputError


def check_writable(path: str | os.PathLike[str], *, overwrite: bool) -> Path:
    """Raise `InputError` unless a file may be written at `path`. Call it before long work."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{target} is a folder; give the name of a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {target}: the folder {target.parent} does not exist.")
    if target.exists() and not overwrite:
        raise InputError(
            f"{target} exists. Choose another name, or replace it with --force (overwrite=True)."
        )
    return target


@contextmanager
def atomic_path(path: str | os.PathLike[str], *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block ends without an error."""
    target = check_writable(path, overwrite=overwrite)
    scratch = target.with_name(f".{uuid.uuid4().hex}.part{target.suffix}")
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(check_writable(target, overwrite=overwrite))
    finally:
        scratch.unlink(missing_ok=True)
