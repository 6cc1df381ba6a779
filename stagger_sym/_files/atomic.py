"""Writing a file so that it is either whole or untouched."""

from __future__ import annotations

import os
import time
import uuid
from contextlib import suppress
from pathlib import Path

from stagger_sym._files.access import OPEN, Access
from stagger_sym._interrupts import Uninterrupted

# In seconds. Windows refuses a rename while a virus scanner, an indexer or a reader has either file open.
RENAME_WAITS = 0.01, 0.05, 0.2, 0.5, 1, 2, 4


def write_atomically(path: str | os.PathLike[str], data: bytes, access: Access = OPEN) -> None:
    """Write beside the file, flush to the disk, then rename over it.

    A link is followed. Permissions stay, as far as `access` allows.
    """
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # renaming would destroy a pipe or a device
        else:
            with Uninterrupted():  # or the draft might be left behind
                _replace(target.resolve(), data, access)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _replace(target: Path, data: bytes, access: Access) -> None:
    draft = target.with_name(f".{target.name[:50]}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with open(draft, "xb", opener=access.opener) as file:
            if target.exists():
                draft.chmod(access.narrowed(target.stat().st_mode, draft.stat().st_gid))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        _rename(draft, target)
    finally:
        with suppress(OSError):
            draft.unlink()
    _sync_folder(target.parent)


def _rename(draft: Path, target: Path) -> None:
    for wait in RENAME_WAITS:
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(wait)
    draft.replace(target)


def _sync_folder(folder: Path) -> None:
    """Or a power cut could undo the rename. Windows and some file systems refuse, and the file is in place anyway."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
