"""JSON Lines: one object a line. Keys may come and go, and a nested key is named by its path."""

from __future__ import annotations

import itertools
import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec

from stagger_sym._data.spelling import folded
from stagger_sym._errors import StaggerError
from stagger_sym._files.cells import MAX_COLUMNS, MAX_NESTING, Cells, batch_rows, cells_of_rows
from stagger_sym._files.names import tidy
from stagger_sym._files.text import TextStream, split_lines

MAX_KEY_LENGTH = 2000
# Once there are this many keys, those of the next blocks are counted before any more rows are handed over.
MANY_KEYS = 200
BLOCKS_AHEAD = 10

_TOO_DEEP = f"it is nested deeper than the limit of {MAX_NESTING} levels"
_Flat = dict[str, str | None]  # a JSON object's values as text, by their paths


def read_json_lines(text: TextStream) -> Iterator[Cells]:
    parser = _JsonParser(text)
    place = 0
    has_looked_ahead = False
    for block in itertools.chain(iter(text.block, ""), _unended_if_whole(text)):
        records: dict[int, _Flat | StaggerError] = {}
        for line in split_lines(block):
            place += 1
            try:
                if line.strip() and (record := parser.record(line)):
                    records[place] = record
                    text.count_rows(1)
            except ValueError as error:
                records[place] = text.origin.error(place, str(error))
                if not parser.names:  # not one object so far, so this is some other format
                    raise text.origin.error(place, str(error)) from None
            _check_keys(parser.names, text)
            if len(parser.names) > MANY_KEYS and not has_looked_ahead:
                has_looked_ahead = True
                _check_keys_ahead(text, block)
            if len(records) >= batch_rows(len(parser.names)):
                yield parser.cells(records)
                records = {}
        yield parser.cells(records)
    if text.unended:
        yield replace(parser.cells({}), is_unended=True)


def _unended_if_whole(text: TextStream) -> Iterator[str]:
    """An object shows its own end."""
    try:
        _json_object(text.unended)
    except StaggerError:
        return
    line = text.unended
    text.unended = ""
    yield line


def _check_keys_ahead(text: TextStream, block: str) -> None:
    """Rows of thousands of columns are slow to learn, so keys that never end are refused before they are."""
    keys: set[str] = set()
    for lines in map(split_lines, itertools.chain([block], itertools.islice(text.blocks_ahead(), BLOCKS_AHEAD))):
        for line in filter(str.strip, lines):
            with suppress(ValueError):  # it is told when its turn comes
                keys.update(_flat_object(line))
            _check_keys(keys, text)


def _check_keys(keys: Collection[str], text: TextStream) -> None:
    if len(keys) > MAX_COLUMNS:
        raise StaggerError(
            f"{text.origin.name} has keys for {len(keys):,} columns; the limit is {MAX_COLUMNS:,}. "
            "Ids and dates belong in values, not in keys"
        )


class _JsonParser:
    def __init__(self, text: TextStream) -> None:
        self.origin = text.origin
        self.names: dict[str, str] = {}  # the column of each key as it was spelled
        self._first_spellings: dict[str, str] = {}
        self._paths: dict[str, tuple[str, ...]] = {}

    def record(self, line: str) -> _Flat:
        flat = _flat_object(line)
        if not flat.keys() <= self.names.keys():
            self._take_in(flat)
            nested = (path for path in _paths(_json_object(line)) if len(path) > 1 and ".".join(path) in self.names)
            self._paths |= {self.names[".".join(path)]: path for path in nested}
        record = {self.names[key]: value for key, value in flat.items()}
        if len(record) < len(flat):
            raise StaggerError("two of its keys differ only in spelling, and earlier lines took them for one")
        return record

    def cells(self, records: dict[int, _Flat | StaggerError]) -> Cells:
        names = list(dict.fromkeys(self.names.values()))
        rows = {
            place: record if isinstance(record, StaggerError) else [*map(record.get, names)]
            for place, record in records.items()
        }
        return replace(cells_of_rows(names, rows, self.origin), paths=dict(self._paths))

    def _take_in(self, flat: _Flat) -> None:
        """A key in another letter case is the same column, unless one object holds both."""
        taken = {self.names[key] for key in flat if key in self.names}
        for key in flat:
            if key not in self.names:
                name = self._first_spellings.setdefault(folded(key), tidy(key))
                self.names[key] = key if name in taken else name
                taken.add(self.names[key])


def _paths(value: dict[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for key, item in value.items():
        if isinstance(item, dict):
            yield from _paths(item, (*above, key))
        else:
            yield *above, key


def _flat_object(line: str) -> _Flat:
    flat: _Flat = {}
    _flatten_json(_json_object(line), "", flat, 1)
    return flat


def _json_object(line: str) -> dict[str, Any]:
    try:
        value = msgspec.json.decode(line)
    except RecursionError:
        raise StaggerError(_TOO_DEEP) from None
    except msgspec.MsgspecError as error:
        value = _json_as_python_writes(line, error)
    if not isinstance(value, dict):
        raise StaggerError("expected one JSON object a line, as in JSON Lines")
    return value


def _json_as_python_writes(line: str, error: Exception) -> Any:
    """Python's own encoder writes NaN and Infinity, which are not JSON."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        raise StaggerError(f"expected one JSON object a line, as in JSON Lines ({error})") from None


def _flatten_json(value: dict[str, Any], path: str, flat: _Flat, depth: int) -> None:
    if depth > MAX_NESTING:
        raise StaggerError(_TOO_DEEP)
    if len(path) + max(map(len, value), default=0) > MAX_KEY_LENGTH:
        raise StaggerError(f"a key, with those above it, is over the limit of {MAX_KEY_LENGTH:,} characters")
    for key, item in value.items():
        if len(flat) > MAX_COLUMNS:
            return  # enough to be refused
        if isinstance(item, dict):
            _flatten_json(item, f"{path}{key}.", flat, depth + 1)
        elif path + key in flat:
            raise StaggerError(f"two of its keys are both named {path + key!r}")
        elif item is None or isinstance(item, str):
            flat[path + key] = item
        elif isinstance(item, list):
            flat[path + key] = _list_as_text(item, depth + 1)
        else:
            flat[path + key] = None if item != item else str(item).lower()


def _list_as_text(items: list[Any], depth: int) -> str:
    level: list[Any] = items
    for _ in range(depth, MAX_NESTING + 1):
        nested = [part.values() if isinstance(part, dict) else part for part in level if isinstance(part, dict | list)]
        if not nested:
            return json.dumps(items, ensure_ascii=False)
        level = [part for parts in nested for part in parts]
    raise StaggerError(_TOO_DEEP)
