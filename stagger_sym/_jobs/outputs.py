"""Refusing, before any work is done, an output that cannot be written or would destroy an input."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from stagger_sym._errors import StaggerError


def check_outputs(outputs: Mapping[str, Path | None], *inputs: Path) -> None:
    """`outputs` maps each flag to its path. A dash, standard output, is left to the flags that take one."""
    taken = {path.resolve(): str(path) for path in inputs}
    for flag, path in outputs.items():
        if path is None or str(path) == "-":
            continue
        place = path.resolve()
        if place in taken:
            raise StaggerError(f"{flag} {path} would overwrite {taken[place]}")
        if place.is_dir():
            raise StaggerError(f"{flag} {path} is a folder; name a file")
        if not place.parent.is_dir():
            raise StaggerError(f"{flag} {path} cannot be written: there is no folder {path.parent}")
        if not os.access(place if place.exists() else place.parent, os.W_OK):
            raise StaggerError(f"{flag} {path} cannot be written: permission denied")
        taken[place] = f"the file of {flag}"
