"""Encoding a frame, a block at a time, exactly as its rows would be encoded one by one."""

from __future__ import annotations

import copy
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from narwhals.exceptions import DuplicateError
from numpy.typing import NDArray

from stagger_sym._data.arrays import MAX_VALUES, UNKNOWN, UNLABELLED, Bools, Floats, Ints, LabelCodes
from stagger_sym._data.attributes import Attribute, Kind, check_kind, is_category, is_long_integer, kind_of
from stagger_sym._data.labels import Labels
from stagger_sym._data.schema import Schema
from stagger_sym._errors import StaggerError
from stagger_sym._logic.atoms import is_missing

# Up to this many, as with labels, a pass over the cells for each value is quicker than sorting them.
FEW_VALUES = 8
# Up to this many, Python numbers a column of text before Polars has started to.
SHORT_COLUMN = 1000
# Past this many, comparing the column with each of a very few values is quicker still.
LONG_COLUMN = 20_000
VERY_FEW_VALUES = 4

# A shorter block is encoded together with the rows after it.
ROWS_AHEAD = 256
# The text columns of a long frame are numbered side by side.
THREADS = 4
ROWS_FOR_THREADS = 200_000


@dataclass
class Numbers:
    values: Floats
    is_float32: bool = False

    def present(self) -> Bools:
        return ~np.isnan(self.values)


@dataclass
class Categories:
    """Each cell as a position in `distinct`; a missing cell is one past the end."""

    positions: NDArray[np.integer[Any]]
    distinct: list[Any]
    declared: bool = False  # pandas' categorical type, which makes categories even of numbers

    def present(self) -> Bools:
        return self.positions < len(self.distinct)

    def in_order_of_appearance(self, cells: slice | Ints | Bools) -> list[int]:
        positions = self.positions[cells]
        if len(self.distinct) <= FEW_VALUES:
            masks = (positions == position for position in range(len(self.distinct)))
            first = {position: mask.argmax() for position, mask in enumerate(masks) if mask.any()}
            return sorted(first, key=first.__getitem__)
        found, places = np.unique(positions, return_index=True)
        return [position for position in found[np.argsort(places)].tolist() if position < len(self.distinct)]


def as_frame(table: Any) -> nw.DataFrame[Any]:
    """Backed by Polars, unless it came from pandas or its like, whose columns may mix types."""
    try:
        frame = nw.from_native(table, eager_only=True, pass_through=True)
    except DuplicateError:
        raise _repeated_name(getattr(table, "column_names", table.columns)) from None
    if not isinstance(frame, nw.DataFrame):
        raise StaggerError(f"expected a pandas or Polars DataFrame, not a {type(table).__name__}")
    names = frame.columns
    if len(set(map(str, names))) < len(names):
        raise _repeated_name(names)
    backend = frame.implementation
    return frame if backend.is_polars() or backend.is_pandas_like() else nw.from_native(_to_polars(frame))


def _to_polars(frame: nw.DataFrame[Any]) -> pl.DataFrame:
    """Polars knows zones by name alone, so times with a bare offset stay Python's."""
    zones = {name: getattr(dtype, "time_zone", None) or "" for name, dtype in frame.schema.items()}
    with_offsets = [name for name, zone in zones.items() if zone.startswith(("+", "-"))]
    times = [pl.Series(name, frame[name].to_list(), dtype=pl.Object) for name in with_offsets]
    return frame.drop(with_offsets).to_polars().hstack(times)


def _repeated_name(names: Iterable[Any]) -> StaggerError:
    name, _ = Counter(map(str, names)).most_common(1)[0]
    return StaggerError(f"the frame has two columns named {name!r}")


def series_by_name(frame: nw.DataFrame[Any]) -> dict[str, Any]:
    """The library's own series: Narwhals cannot number values, and its wrapping of each column slows short frames."""
    native = frame.to_native()
    named = native.to_dict() if frame.implementation.is_polars() else native
    return {str(name): series for name, series in named.items()}


def to_numbers(series: Any) -> Numbers | None:
    if isinstance(series, pl.Series):
        # Polars would take a name like ^this$ for a pattern in every operation on its series.
        series = series.alias("")
    elif series.dtype.kind not in "iuf":
        return None
    elif str(series.dtype).lower() in ("float32", "float[pyarrow]"):
        series = pl.Series(series.to_numpy(dtype=np.float32, na_value=math.nan))
    else:
        return Numbers(series.to_numpy(dtype=float, na_value=math.nan))
    if not series.dtype.is_numeric():
        return None
    return Numbers(as_float64(series).to_numpy(), series.dtype == pl.Float32)


def as_float64(series: pl.Series) -> pl.Series:
    """A 32-bit float goes by way of its text, or its 0.4 would exceed 0.4."""
    return (series.cast(pl.String) if series.dtype == pl.Float32 else series).cast(pl.Float64)


def to_categories(title: str, cells: Any) -> Categories:
    """From a series, an array, or any other iterable."""
    try:
        if isinstance(cells, pl.Series):
            return _polars_categories(cells.alias(""))
        if hasattr(cells, "factorize"):
            positions, distinct = cells.factorize()
            return Categories(positions % (len(distinct) + 1), list(distinct), cells.dtype == "category")
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "biu" and cells.ndim == 1:
            return _whole_number_categories(cells)
        series = nw.from_native(cells, series_only=True, pass_through=True)
        return _python_categories(series.to_list() if isinstance(series, nw.Series) else cells)
    except TypeError as error:
        raise StaggerError(f"{title} must hold text, numbers or booleans: {error}") from None


def _polars_categories(series: pl.Series) -> Categories:
    if series.dtype == pl.Boolean:
        return Categories(series.cast(pl.UInt8).fill_null(2).to_numpy(), [False, True])
    if series.dtype == pl.String and len(series) > SHORT_COLUMN:
        if len(series) > LONG_COLUMN and (few := _few_categories(series)):
            return few
        series = series.cast(pl.Categorical(pl.Categories.random()))
        unique = series.unique(maintain_order=True)
        values = unique.to_list()
        order = np.argsort(unique.to_physical().to_numpy()).tolist()
        distinct = [values[at] for at in order if values[at] is not None]
    elif isinstance(series.dtype, pl.Enum):
        distinct = series.dtype.categories.to_list()
    elif isinstance(series.dtype, pl.Categorical):
        distinct = series.unique().drop_nulls().to_list()
        series = series.cast(pl.Enum(distinct))
    else:
        return _python_categories(series.to_list())
    positions = series.to_physical()
    if positions.has_nulls():  # filling wakes Polars' threads, even with nothing to fill
        positions = positions.fill_null(len(distinct))
    return Categories(positions.to_numpy().astype(np.min_scalar_type(len(distinct))), distinct)


def _few_categories(series: pl.Series) -> Categories | None:
    """None unless the first cells show every value, and those are few."""
    distinct = [value for value in dict.fromkeys(series.head(SHORT_COLUMN).to_list()) if value is not None]
    if len(distinct) > VERY_FEW_VALUES:
        return None
    positions = np.full(len(series), len(distinct), np.uint8)
    found = series.null_count()
    for position, value in enumerate(distinct):
        is_value = series.eq_missing(value).to_numpy()
        positions -= is_value.view(np.uint8) * np.uint8(len(distinct) - position)
        found += int(np.count_nonzero(is_value))
    return Categories(positions, distinct) if found == len(series) else None


def _whole_number_categories(cells: np.ndarray) -> Categories:
    if cells.min(initial=0) >= 0 and cells.max(initial=0) <= 1:
        return Categories(cells.astype(np.uint8), np.arange(2).astype(cells.dtype).tolist())
    distinct, positions = np.unique(cells, return_inverse=True)
    return Categories(positions, distinct.tolist())


def _python_categories(cells: Iterable[Any]) -> Categories:
    cells = list(cells)
    distinct = [cell for cell in dict.fromkeys(cells) if not is_missing(cell)]
    places = {cell: place for place, cell in enumerate(distinct)}
    missing = len(distinct)
    return Categories(np.array([places.get(cell, missing) for cell in cells], np.int64), distinct)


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
        codes[position] = labels.code_of(column.distinct[position])
    return codes[column.positions], labels


def _is_read_by_cell(attribute: Attribute) -> bool:
    return attribute.kind == "ignored" or bool(attribute.stand_ins)


class FrameEncoder:
    """Checks a whole frame against the schema when it is made, and changes the schema only in `encode`."""

    def __init__(self, schema: Schema, table: Any) -> None:
        self.schema = schema
        self.columns: dict[str, Numbers | Categories] = {}
        self.kinds: dict[str, Kind] = {}
        self._code_tables: dict[str, Floats] = {}
        self._all_known: set[str] = set()
        self._ahead: tuple[int, Floats, list[Kind] | None] = 0, np.zeros((0, 0)), None
        self._set_aside = {attribute.name for attribute in schema.attributes if _is_read_by_cell(attribute)}
        frame = as_frame(table)
        self._series = series = series_by_name(frame)
        with ThreadPoolExecutor(THREADS) as threads:
            columns = (threads.map if len(frame) >= ROWS_FOR_THREADS else map)(self._column, series, series.values())
            for name, column in zip(series, columns, strict=True):
                if column is not None:
                    self._check(name, column)
        schema.check_room(len(self.kinds.keys() - schema.index.keys()))
        self.rows, self.names = len(frame), series.keys()

    def arrivals(self, labelled: Bools) -> dict[int, dict[str, Kind]]:
        """The new attributes, by the first labelled row that has a value for them."""
        arrivals: dict[int, dict[str, Kind]] = {}
        for name in self.kinds.keys() - self.schema.index.keys():
            present = self.columns[name].present() & labelled
            if present.any():
                arrivals.setdefault(int(present.argmax()), {})[name] = self.kinds[name]
        return arrivals

    @property
    def float32(self) -> list[str]:
        return [name for name, column in self.columns.items() if isinstance(column, Numbers) and column.is_float32]

    def encode(self, block: slice, admit: Bools | None = None) -> Floats:
        """Encode these rows, taking in the new values of those that `admit` marks.

        Each column has a fixed cost, so where there is nothing to take in, the rows after a short block are done too.
        """
        kinds = [attribute.kind for attribute in self.schema.attributes]
        if block.stop - block.start >= ROWS_AHEAD or not self._is_all_known(kinds):
            return self._encode(block, admit)
        start, rows, held_kinds = self._ahead
        if kinds != held_kinds or not start <= block.start <= block.stop <= start + len(rows):
            start = block.start
            rows = self._encode(slice(block.start, min(block.start + ROWS_AHEAD, self.rows)), None)
            self._ahead = start, rows, kinds
        return rows[block.start - start : block.stop - start]

    def _is_all_known(self, kinds: list[Kind]) -> bool:
        if "ignored" in kinds or self._set_aside:
            return False
        return len(self._all_known) == sum(isinstance(column, Categories) for column in self.columns.values())

    def _encode(self, block: slice, admit: Bools | None) -> Floats:
        rows = np.empty((len(self.schema.attributes), block.stop - block.start))
        for encoded, attribute in zip(rows, self.schema.attributes, strict=True):
            if _is_read_by_cell(attribute):
                self._set_aside.add(attribute.name)
            if attribute.name in self._set_aside:
                encoded[:] = self._encode_cells(attribute, block, admit)
                continue
            column = self.columns.get(attribute.name)
            if column is None:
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
        self._ahead = 0, np.zeros((0, 0)), None

    def _encode_cells(self, attribute: Attribute, block: slice, admit: Bools | None) -> list[float] | float:
        """Ids are read only now and then, so it would be a waste to number their whole column."""
        series = self._series.get(attribute.name)
        if series is None or not attribute.is_read:
            return math.nan
        self._code_tables.pop(attribute.name, None)
        self._all_known.discard(attribute.name)
        cells = getattr(series, "iloc", series)[block].to_list()
        admitted = [False] * len(cells) if admit is None else admit.tolist()
        pairs = zip(cells, admitted, strict=True)
        return [attribute.encode(cell, admit=admits) if is_category(cell) else math.nan for cell, admits in pairs]

    def _column(self, name: str, series: Any) -> Numbers | Categories | None:
        schema = self.schema
        known = schema.attributes[schema.index[name]].kind if name in schema.index else None
        if known == "ignored":
            return None
        declared = known in ("categorical", "codes") or name in schema.declared_nominal
        numbers = None if declared else to_numbers(series)
        if numbers and known is None and len(numbers.values):
            first = getattr(series, "iloc", series)[int(numbers.present().argmax())]
            numbers = None if is_long_integer(first) else numbers
        return numbers or to_categories(f"attribute {name!r}", series)

    def _check(self, name: str, column: Numbers | Categories) -> None:
        present = column.present()
        if not present.any():
            return
        first = int(present.argmax())
        if isinstance(column, Numbers):
            kind = self.schema.kind_for(name, float(column.values[first]))
        else:
            value = column.distinct[column.positions[first]]
            kind = self.schema.kind_for(name, value, categorical=column.declared and kind_of(name, value) == "numeric")
            for other in column.distinct:
                check_kind(name, kind, other)
            self.schema.note_spellings(name, column.distinct[:MAX_VALUES])
        self.columns[name] = column
        self.kinds[name] = kind

    def _code_table(self, attribute: Attribute, column: Categories) -> Floats:
        if attribute.name not in self._code_tables:
            codes = [attribute.encode(value, admit=False) for value in column.distinct]
            self._code_tables[attribute.name] = np.array([*codes, math.nan])
            if UNKNOWN not in codes:
                self._all_known.add(attribute.name)
        return self._code_tables[attribute.name]
