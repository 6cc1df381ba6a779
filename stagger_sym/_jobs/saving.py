"""Keeping a run from saving over rows that another has learned."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from stagger_sym._errors import StaggerError
from stagger_sym._files.table import Table
from stagger_sym._jobs.place import Place
from stagger_sym._models.keyed import by_key, load_either, source_of
from stagger_sym._views.formatting import counted


@contextmanager
def locked(path: Path | None) -> Iterator[None]:
    """From before the model is opened until it is last saved. The lock ends with the process, however that ends."""
    if path is None or not path.resolve().parent.is_dir() or (path.exists() and not path.is_file()):
        yield
        return
    target = path.resolve()
    try:
        lock = FileLock(target.with_name(f".{target.name[:200]}.lock"), timeout=0).acquire()
    except Timeout:
        raise StaggerError(f"another run is learning into {path}; run this one when that has ended") from None
    except PermissionError:
        raise StaggerError(f"--save {path} cannot be written: permission denied") from None
    with lock:
        yield


def check_replaceable(path: Path, table: Table) -> None:
    """A new model may replace one that holds only rows of this input."""
    if not path.is_file():
        return
    try:
        models = load_either(path)
    except StaggerError:
        return
    source = source_of(models)
    rows = sum(model.rows for model in by_key(models).values()) + len(source.waiting.rows if source.waiting else ())
    if rows and Place(table, source.bookmark, 0, sort=False, kept=True).known < rows:
        raise StaggerError(
            f"{path} holds a model of {counted(rows, 'row')}, not all of which are known to be in {table.name}; "
            f"add --resume to go on with it, or delete it to start anew"
        )
