"""Cutting and joining batches so that each takes about the same time. Results never depend on their size."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace

from stagger_sym._errors import StaggerError
from stagger_sym._files.batch import Batch, joined

FIRST_ROWS = 2048
MAX_GROWTH = 8
# Joined batches hold at most about this many cells.
JOINED_CELLS = 10_000_000


def cut(batches: Iterator[Batch], seconds: float, rows: int) -> Iterator[Batch]:
    """The time that counts is what the caller spends on each piece."""
    reached = 0.0
    for batch in batches:
        start = 0
        while start < len(batch):
            piece, began = batch[start : start + rows], time.monotonic()
            start += len(piece)
            yield replace(piece, progress=batch.progress and reached + (batch.progress - reached) * start / len(batch))
            speed = len(piece) / max(time.monotonic() - began, 1e-6)
            rows = max(FIRST_ROWS, min(int(speed * seconds), MAX_GROWTH * rows))
        reached = batch.progress or 0.0


def gathered(batches: Iterator[Batch]) -> Iterator[Batch]:
    """With many keys, only a large batch gives each model enough rows to be worth a call."""
    held: list[Batch] = []
    try:
        for batch in batches:
            held.append(batch)
            if sum(part.cells for part in held) >= JOINED_CELLS:
                whole, held = joined(held), []
                yield whole
    except StaggerError:
        if held:
            yield joined(held)
        raise
    if held:
        yield joined(held)
