"""A first pass over an input, for a hash of each row. The hashes must be the same in every release."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stagger_sym._errors import StaggerError
from stagger_sym._files.cells import Cells
from stagger_sym._files.names import respelled
from stagger_sym._files.table import Table
from stagger_sym._files.values import has_text

Hashes = NDArray[np.uint64]


@dataclass
class Survey:
    """Of the rows in the order of the input, up to any that cannot be read."""

    hashes: Hashes
    parts: dict[str, slice] = field(default_factory=dict)  # by path
    unended: Cells | None = None  # a last line with no line end, which is not among the rows
    is_whole: bool = True


def survey(table: Table, columns: Sequence[str]) -> Survey:
    """From now on the table gives only these rows, however its files grow."""
    found = Survey(np.zeros(0, np.uint64))
    hashes = bytearray()
    with closing(table.read_again()) as read:
        try:
            for cells in read:
                if cells.is_unended:
                    found.unended = cells
                    continue
                name = cells.origin.name
                start = found.parts[name].start if name in found.parts else len(hashes) // 8
                hashes += _row_hashes(cells.frame, columns)
                found.parts[name] = slice(start, len(hashes) // 8)
        except StaggerError:  # it is told when its row is reached
            found.is_whole = False
    found.hashes = np.frombuffer(hashes, "<u8")
    if found.is_whole:
        table.limit({name: rows.stop - rows.start for name, rows in found.parts.items()})
    return found


def short_name(path: str) -> str:
    """One that packing or moving a file leaves as it is."""
    return Path(path).name.removesuffix(".gz")


def _row_hashes(frame: pl.DataFrame, columns: Sequence[str]) -> bytes:
    """A column that the frame lacks counts as empty."""
    present = {cells.name: cells for cells in respelled(frame, columns)}
    texts = [_as_text(present[name]) if name in present else pl.lit("") for name in columns]
    joined = pl.concat_str(pl.repeat("", len(frame)), *texts, separator="\x1f").cast(pl.Binary)
    return b"".join([hashlib.blake2b(row, digest_size=8).digest() for row in pl.select(joined).to_series().to_list()])


def _as_text(cells: pl.Series) -> pl.Expr:
    cells = cells.alias("")
    if cells.dtype == pl.Binary:
        cells = cells.bin.encode("hex")
    elif cells.dtype.is_temporal():
        cells = cells.to_physical()
    return pl.lit(cells).cast(pl.String).fill_null("") if has_text(cells.dtype) else pl.lit("")
