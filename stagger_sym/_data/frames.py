"""Encoding a frame, a block at a time, exactly as its rows would be encoded one by one."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from stagger_sym._data.arrays import UNKNOWN, UNLABELLED, Bools, Floats, LabelCodes
from stagger_sym._data.attributes import Attribute, Kind, check_kind
from stagger_sym._data.columns import Categories, Numbers, series_by_name, to_categories, to_column
from stagger_sym._data.labels import Labels
from stagger_sym._data.schema import Schema
from stagger_sym._errors import StaggerError

# The text columns of a long frame are numbered side by side.
THREADS, ROWS_FOR_THREADS = 4, 200_000


def encode_labels(labels: Labels, cells: Any, rows: int) -> tuple[LabelCodes, Labels]:
    """The label codes, and a copy of `labels` that has taken them in, so that a refusal changes nothing."""
    if isinstance(cells, str | Mapping) or len(getattr(cells, "shape", ())) > 1 or not isinstance(cells, Iterable):
        raise StaggerError(f"the labels must be one column, with a label for each row; got a {type(cells).__name__}")
    column = to_categories("the labels", cells)
    if len(column.positions) != rows:
        raise StaggerError(f"the frame has {rows:,} rows but there are {len(column.positions):,} labels")
    labels = copy.deepcopy(labels)
    codes = np.full(len(column.distinct) + 1, UNLABELLED, dtype=np.int8)
    for position in column.in_order_of_appearance(slice(None)):
        codes[position] = labels.is_positive(column.distinct[position])
    return codes.take(column.positions), labels


class FrameEncoder:
    """Checks a whole frame against the schema when it is made, and changes the schema only in `encode`."""

    def __init__(self, schema: Schema, frame: Any) -> None:
        self.schema = schema
        self.columns: dict[str, Numbers | Categories] = {}
        self.kinds: dict[str, Kind] = {}
        self._code_tables: dict[str, Floats] = {}
        self._all_known: set[str] = set()
        series = series_by_name(frame)
        with ThreadPoolExecutor(THREADS) as threads:
            columns = (threads.map if len(frame) >= ROWS_FOR_THREADS else map)(self._column, series, series.values())
            for name, column in zip(series, columns, strict=True):
                if column is not None:
                    self._check(name, column)
        schema.check_room(len(self.kinds.keys() - schema.index.keys()))
        self.rows = len(frame)

    def arrivals(self, labelled: Bools) -> dict[int, dict[str, Kind]]:
        """The new attributes, by the first labelled row that has a value for them."""
        arrivals: dict[int, dict[str, Kind]] = {}
        for name in self.kinds.keys() - self.schema.index.keys():
            present = self.columns[name].present() & labelled
            if present.any():
                arrivals.setdefault(int(present.argmax()), {})[name] = self.kinds[name]
        return arrivals

    def encode(self, block: slice, admit: Bools | None = None) -> Floats:
        """Encode these rows, taking in the new values of those that `admit` marks."""
        rows = np.empty((len(self.schema.attributes), block.stop - block.start))
        for encoded, attribute in zip(rows, self.schema.attributes, strict=True):
            column = self.columns.get(attribute.name)
            if column is None or attribute.kind == "ignored":
                encoded[:] = math.nan
                continue
            if isinstance(column, Numbers):
                encoded[:] = column.values[block]
                continue
            table = self._code_table(attribute, column)
            table.take(column.positions[block], out=encoded, mode="clip")
            may_admit = attribute.is_nominal and not attribute.is_full and attribute.name not in self._all_known
            if admit is not None and may_admit and UNKNOWN in encoded:
                newcomers = block.start + np.flatnonzero((encoded == UNKNOWN) & admit)
                for position in column.in_order_of_appearance(newcomers):
                    table[position] = attribute.encode(column.distinct[position], admit=True)
                table.take(column.positions[block], out=encoded, mode="clip")
                if UNKNOWN not in table:
                    self._all_known.add(attribute.name)
        return np.ascontiguousarray(rows.T)

    def forget_codes(self) -> None:
        """Call after the schema has released codes."""
        self._code_tables.clear()
        self._all_known.clear()

    def _column(self, name: str, series: Any) -> Numbers | Categories | None:
        schema = self.schema
        known = schema.attributes[schema.index[name]].kind if name in schema.index else None
        declared = known == "categorical" or name in schema.declared_nominal
        return None if known == "ignored" else to_column(name, series, as_categories=declared)

    def _check(self, name: str, column: Numbers | Categories) -> None:
        present = column.present()
        if not present.any():
            return
        first = int(present.argmax())
        if isinstance(column, Numbers):
            kind = self.schema.kind_for(name, float(column.values[first]))
        else:
            value = column.distinct[column.positions[first]]
            kind = self.schema.kind_for(name, value, categorical=column.declared and not isinstance(value, str))
            for other in column.distinct:
                check_kind(name, kind, other)
        self.columns[name], self.kinds[name] = column, kind

    def _code_table(self, attribute: Attribute, column: Categories) -> Floats:
        if attribute.name not in self._code_tables:
            codes = [attribute.encode(value, admit=False) for value in column.distinct]
            self._code_tables[attribute.name] = np.array([*codes, math.nan])
        return self._code_tables[attribute.name]
