"""A folder whose parts the workers read themselves, with the results of reading them one after another."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from stagger_sym._errors import StaggerError
from stagger_sym._files.batch import Batch, joined
from stagger_sym._files.formats import parts_of, read_cells
from stagger_sym._files.reading import Reading
from stagger_sym._files.table import Table
from stagger_sym._jobs.cluster import Rounds, kept_warnings, repeat_warnings, rows_of
from stagger_sym._jobs.pacing import JOINED_CELLS
from stagger_sym._jobs.record import Step


@dataclass
class _Part:
    batch: Batch | None  # its rows count from the start of the part
    rows: int
    cells: int
    reading: Reading  # as it stands after the part
    error: StaggerError | None
    warnings: list[str]


def steps_over_parts(rounds: Rounds, table: Table, skip: int) -> Iterator[Step]:
    table.close()
    held: list[tuple[Any, _Part, int]] = []
    for progress, task, part, first_row in _read_in_order(rounds, table, skip):
        if part.batch is not None:
            held.append((task, part, first_row))
        if held and (part.error or progress == 1 or sum(part.cells for _, part, _ in held) >= JOINED_CELLS):
            about = joined([_placed(part, first_row) for _, part, first_row in held]).about
            groups = rounds.key_groups(about)
            rows = [
                rounds.submit(joined, [rounds.submit(_rows_of_part, task, first, keys) for task, _, first in held])
                for keys in groups
            ]
            yield rounds.learn_groups(about, groups, rows, progress)
            held = []
        if part.error:
            raise part.error


def _read_in_order(rounds: Rounds, table: Table, skip: int) -> Iterator[tuple[float, Any, _Part, int]]:
    """Parts are read side by side. If one settles something, like a column's type, later ones are read again."""
    paths = [path.resolve() for path in parts_of(table.path)]
    done = 0
    while done < len(paths):
        wave = paths[done : done + (1 if table.rows_read < skip else rounds.threads)]
        decisions = table.reading.decisions
        tasks = [rounds.submit(_read_part, path, table.reading, max(0, skip - table.rows_read)) for path in wave]
        for task, outline in [(task, rounds.submit(_without_attributes, task)) for task in tasks]:
            with rounds.stop.waiting():
                part = outline.result()
            repeat_warnings(part.warnings)
            table.reading.catch_up(part.reading)
            done += 1
            yield done / len(paths), task, part, table.rows_read
            table.rows_read += part.rows
            if part.reading.decisions != decisions:
                break


def _read_part(path: Path, given: Reading, skip: int) -> _Part:
    reading, rows, error = copy.deepcopy(given), 0, None
    batches: list[Batch] = []
    with kept_warnings() as messages:
        try:
            for cells in read_cells(path, reading.request.expected, reading.request.spelling.encoding):
                for batch in reading.batches(cells, rows, skip):
                    batches.append(batch)  # one by one, since the next may be an error
                rows += len(cells)
        except StaggerError as refusal:
            error = refusal
    cells_held = sum(batch.cells for batch in batches)
    return _Part(joined(batches) if batches else None, rows, cells_held, reading, error, messages)


def _without_attributes(part: _Part) -> _Part:
    return replace(part, batch=part.batch and replace(part.batch, attributes=pl.DataFrame(height=len(part.batch))))


def _placed(part: _Part, first_row: int) -> Batch:
    assert part.batch is not None
    return replace(part.batch, about=part.batch.about.with_columns(pl.col("row") + first_row))


def _rows_of_part(part: _Part, first_row: int, keys: list[str]) -> Batch:
    return rows_of(_placed(part, first_row), keys)
