"""Putting batches in time order. They need not fit in memory: sorted runs wait on the disk, and are then merged."""

from __future__ import annotations

import math
import pickle
import tempfile
from bisect import bisect_left
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from stagger_sym._errors import StaggerError
from stagger_sym._files.batch import Batch, joined
from stagger_sym._files.cells import batch_rows

# So many cells are sorted at a time.
RUN_CELLS = 5_000_000
# A merge holds about one chunk of each run, and as many more as one run has.
CHUNKS_PER_RUN = 50

_KEY = ["order", "row"]


class _Chunk(NamedTuple):
    first_key: tuple[float, ...]
    place: int  # in the file


def in_time_order(batches: Iterable[Batch]) -> Generator[Batch]:
    """Rows of one time keep their order, and a row with no time stays behind the row before it."""
    held: list[Batch] = []
    chunks: list[_Chunk] = []
    total = done = 0
    with ExitStack() as stack:
        for batch in _with_keys(batches):
            held.append(batch)
            total += len(batch)
            if sum(part.cells for part in held) >= RUN_CELLS:
                with _naming_the_folder():
                    if not chunks:
                        # It has no name, so no copy of the rows outlives even a process that is killed.
                        file = stack.enter_context(tempfile.TemporaryFile(buffering=0))
                    chunks += _written(_sorted(held), file)
                held = []
        for run in _merged(held, sorted(chunks), file) if chunks else [_sorted(held)] if held else []:
            step = batch_rows(run.attributes.width + run.about.width)
            for start in range(0, len(run), step):
                batch = run[start : start + step]
                done += len(batch)
                yield Batch(batch.attributes, batch.about.drop("order"), done / total)


def _with_keys(batches: Iterable[Batch]) -> Iterator[Batch]:
    latest = -math.inf
    for batch in batches:
        order = batch.about["time"].to_physical().cast(pl.Float64).fill_null(strategy="forward").fill_null(latest)
        latest = order[-1]
        yield replace(batch, about=batch.about.with_columns(order=order))


def _sorted(batches: list[Batch]) -> Batch:
    whole = joined(batches)
    return whole[np.lexsort([whole.about[name].to_numpy() for name in reversed(_KEY)])]


def _written(run: Batch, file: IO[bytes]) -> list[_Chunk]:
    chunks = []
    step = math.ceil(len(run) / CHUNKS_PER_RUN)
    for start in range(0, len(run), step):
        chunks.append(_Chunk(run.about.select(_KEY).row(start), file.tell()))
        data = memoryview(pickle.dumps(run[start : start + step]))
        while data:
            data = data[file.write(data) :]
    return chunks


def _merged(held: list[Batch], chunks: list[_Chunk], file: IO[bytes]) -> Iterator[Batch]:
    """The chunks are in the order of their first rows, so every row ahead of the next chunk's first has been read."""
    for number, chunk in enumerate(chunks):
        if number and number % CHUNKS_PER_RUN == 0:
            rows = _sorted(held)
            ready = bisect_left(range(len(rows)), chunk.first_key, key=rows.about.select(_KEY).row)
            yield rows[:ready]
            held = [rows[ready:]]
        file.seek(chunk.place)
        held.append(pickle.load(file))
    yield _sorted(held)


@contextmanager
def _naming_the_folder() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        folder = tempfile.tempdir or "any temporary folder"
        problem = f"--sort cannot write its rows to {folder} ({error.strerror})"
        raise StaggerError(f"{problem}; make room there, or name another folder in TMPDIR") from None
