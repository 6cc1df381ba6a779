"""The log of events, which tells other programs of changes."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from stagger_sym._errors import StaggerError
from stagger_sym._files.access import Access
from stagger_sym._jobs.outputs import STANDARD_OUTPUT, flush_to_disk
from stagger_sym._jobs.training import Trainer
from stagger_sym._learners.times import RECENT_ROWS
from stagger_sym._models.keyed import NO_KEY, source_of
from stagger_sym._results.history import Event
from stagger_sym._views.changes import change_json

# These keys tell one line from another. The number alone would not, as a new model starts again from 0.
_IDENTITY = "key", "number", "event", "row", "id", "kind", "onset", "where"
_LINE_START = b'{"event":'


class EventLog:
    """It only grows. A run that was killed leaves lines that are ahead of the saved model, and the run that goes on
    comes to the same events again, so a line that the file holds already is not written."""

    def __init__(self, file: TextIO, written: set[Hashable]) -> None:
        self._file = file
        self._written = written

    def write(self, trainer: Trainer, events: Iterable[tuple[str, Event]]) -> None:
        for key, event in events:
            line = {
                "event": event.kind,
                "number": event.number,
                "row": event.row,
                **({} if key == NO_KEY else {"key": key}),
                **change_json(event.change, source_of(trainer.model(key)), event.row - RECENT_ROWS),
            }
            if _identity(line) not in self._written:
                self._file.write(json.dumps(line) + "\n")
                self._file.flush()

    def flush_to_disk(self) -> None:
        if self._file is not sys.stdout:
            flush_to_disk(self._file)


@contextmanager
def logging_events(path: Path, access: Access) -> Iterator[EventLog]:
    if path == STANDARD_OUTPUT:
        yield EventLog(sys.stdout, set())
        return
    written = set(_mended_lines(path)) if path.is_file() else set()
    with open(path, "a", encoding="utf-8", newline="", opener=access.opener) as file:
        yield EventLog(file, written)


def _mended_lines(path: Path) -> Iterator[Hashable]:
    """The identity of each event in the file. A last line that a crash cut short is taken off, to be written anew."""
    with path.open("r+b") as file:
        for place, line in enumerate(file, 1):
            is_whole = line.endswith(b"\n")
            try:
                if line.strip():
                    yield _identity(json.loads(line))
            except (ValueError, LookupError, TypeError, RecursionError):
                if is_whole or not _LINE_START.startswith(line[: len(_LINE_START)]):
                    raise StaggerError(f"--events adds to {path}, but its line {place:,} is not an event") from None
                file.truncate(file.seek(-len(line), os.SEEK_END))
                return
            if not is_whole:
                file.write(b"\n")


def _identity(line: dict[str, Any]) -> Hashable:
    return json.dumps([{"key": NO_KEY, **line}[name] for name in _IDENTITY])
