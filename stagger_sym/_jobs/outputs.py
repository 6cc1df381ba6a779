"""Refusing, before any work is done, an output that cannot be written or would destroy an input."""

from __future__ import annotations

import os
import stat
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import IO, Any

from stagger_sym._errors import StaggerError
from stagger_sym._files.formats import STANDARD_INPUT, parts_of
from stagger_sym._files.packed import TABLES, is_hidden, suffix_of

STANDARD_OUTPUT = Path("-")


def check_outputs(outputs: Mapping[str, Path | None], *inputs: Path) -> None:
    """`outputs` maps each flag to its path. An input is a file, a folder of parts, or a dash."""
    taken = {_identity(part): str(part) for path in inputs if path != STANDARD_INPUT for part in parts_of(path)}
    if STANDARD_INPUT in inputs:
        taken[_identity(0)] = "the file that standard input reads"
    for flag, path in outputs.items():
        if path is None:
            continue
        identity = _identity(1 if path == STANDARD_OUTPUT else path)
        if identity is not None and identity in taken:
            raise StaggerError(f"{flag} {path} would overwrite {taken[identity]}")
        taken[identity] = f"the file of {flag}"
        if path != STANDARD_OUTPUT:
            _check_place(f"{flag} {path}", path, [folder for folder in inputs if folder.is_dir()])


def flush_to_disk(file: IO[Any]) -> None:
    """Before a checkpoint, or a power cut could leave the model ahead of what was written about it."""
    file.flush()
    if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
        os.fsync(file.fileno())


def _identity(file: Path | int) -> Hashable:
    """The same for a file under any name or link. None for a device or a pipe, which holds nothing to lose."""
    try:
        status = os.stat(file)  # noqa: PTH116
    except FileNotFoundError:
        return os.path.realpath(str(file))
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _check_place(output: str, path: Path, folders: list[Path]) -> None:
    place = path.resolve()
    if place.is_dir():
        raise StaggerError(f"{output} is a folder; name a file")
    if not place.parent.is_dir():
        raise StaggerError(f"{output} cannot be written: there is no folder {path.parent}")
    if not os.access(path if path.exists() else place.parent, os.W_OK):
        raise StaggerError(f"{output} cannot be written: permission denied")
    for folder in folders:
        is_inside = place.is_relative_to(folder.resolve()) and not is_hidden(place.relative_to(folder.resolve()))
        if is_inside and suffix_of(place) in {*TABLES, *map(suffix_of, parts_of(folder))}:
            raise StaggerError(f"{output} would be read as a part of {folder}; put it outside that folder")
