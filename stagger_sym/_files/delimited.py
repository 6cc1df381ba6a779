"""CSV and its kin. Polars parses the blocks that are regular, and the csv module all others."""

from __future__ import annotations

import csv
import itertools
import math
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.cells import MAX_CELL_BYTES, Cells, EmptyFile, cells_of_rows, in_batches
from stagger_sym._files.names import HEADER_ROWS, column_names, find_header, fitted, holds_any
from stagger_sym._files.text import TextStream, split_lines

SEPARATORS = ",;\t|"
# A live pipe is kept waiting for no more lines than this while its header is looked for.
LIVE_HEADER_LINES = 8
# A cell's lines look like rows if this share has the header's width. Prose may, with so few separators and no tabs.
ROWLIKE_SHARE = 0.9
CHANCE_SEPARATORS = 20
# For each so many columns a block is longer, so that it holds no fewer rows.
COLUMNS_PER_BLOCK = 1000
# Judging the separator needs only the start of very long lines.
_GLIMPSE = 200_000


def read_delimited(text: TextStream, expected: Collection[str]) -> Iterator[Cells]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))
    parser = _Parser(text, expected)
    yield replace(cells_of_rows(parser.names, {}, text.origin), separator=parser.separator)
    text.block_bytes *= math.ceil(len(parser.names) / COLUMNS_PER_BLOCK)
    for block in iter(text.block, ""):
        for cells in parser.parse(block):
            text.count_rows(len(cells))
            yield replace(cells, separator=parser.separator)
    if text.unended:
        yield parser.unended(text.unended)


class _Parser:
    def __init__(self, text: TextStream, expected: Collection[str]) -> None:
        self.text = text
        self.origin = text.origin
        self.lines_read = 0
        self.names: list[str] = []
        self._has_warned = False
        opening = _opening(text, expected)
        self.separator = max(SEPARATORS, key=lambda separator: _fitness(opening, separator, expected))
        mark = re.escape(self.separator)
        quoted_cell = rf'(?<![^{mark}]) *+"[^"]*+(?:""[^"]*+)*+(?:"|\Z)'
        self._padded_quotes = re.compile(rf"({quoted_cell})(?: ++(?=[{mark}\r\n]))?")
        # Polars and the csv module agree on quotes that wrap a whole cell, on one line.
        cell = rf'(?:"(?:[^"\n]|"")*"|[^"\n{mark}]*)'
        self._regular_lines = rf"\A(?:{cell}[{mark}\n])*\z"
        self.names = self._read_header(opening, expected)

    def parse(self, block: str) -> Iterator[Cells]:
        frame = self._regular_frame(block)
        if frame is None:
            yield from in_batches(self.names, self._rows(split_lines(block)), self.origin)
            return
        places = self.lines_read + 1 + np.arange(len(frame))
        self.lines_read += len(frame)
        is_blank = pl.all().str.strip_chars().fill_null("") == ""
        if frame[:, :1].select(is_blank).to_series().any():
            kept = frame.select(~pl.all_horizontal(is_blank)).to_series()
            frame = frame.filter(kept)
            places = places[kept.to_numpy()]
        yield Cells(frame, places, self.origin)

    def unended(self, line: str) -> Cells:
        row = _glimpse(line, self.separator)
        is_whole = len(row) == len(self.names) and line.count('"') % 2 == 0
        cells = cells_of_rows(self.names, {self.lines_read + 1: row} if is_whole else {}, self.origin)
        return replace(cells, is_unended=True)

    def _read_header(self, opening: list[str], expected: Collection[str]) -> list[str]:
        rows = [_glimpse(line, self.separator) for line in opening]
        self.lines_read = find_header(rows, expected)
        self.text.put_back(opening[self.lines_read + 1 :])
        _, header = next(self._records([opening[self.lines_read]]))
        return column_names(header, self.origin)

    def _regular_frame(self, block: str) -> pl.DataFrame | None:
        """None unless each line is one row of the header's width."""
        if "\r" in block:
            block = block.replace("\r\n", "\n").replace("\r", "\n")
        has_quotes = '"' in block
        if has_quotes and not pl.Series([block]).str.contains(self._regular_lines).item():
            return None
        data = block.encode()
        schema = dict.fromkeys(self.names, pl.String)
        try:
            frame = pl.read_csv(data, has_header=False, separator=self.separator, schema=schema)
        except pl.exceptions.PolarsError:
            return None
        codes = np.frombuffer(data, dtype=np.uint8)
        is_separator = codes == ord(self.separator)
        if has_quotes:
            is_separator &= ~np.logical_xor.accumulate(codes == ord('"'))
        # Polars pads a short row, and refuses a long one; so the separators add up only if no row is short.
        is_regular = np.count_nonzero(is_separator) == len(frame) * (len(self.names) - 1)
        return frame if is_regular and np.count_nonzero(codes == ord("\n")) == len(frame) else None

    def _rows(self, lines: list[str]) -> Iterator[tuple[int, list[str] | StaggerError]]:
        for place, row in self._records(lines):
            if any(map(str.strip, row)):
                yield place, row if len(row) == len(self.names) else fitted(row, self.names, place, self.origin)

    def _records(self, lines: list[str]) -> Iterator[tuple[int, list[str]]]:
        """Those that start in these lines. The last may run on into later ones."""
        before = self.lines_read
        unpadded = self._unpadded(itertools.chain(lines, self.text.lines()))
        reader = csv.reader(unpadded, delimiter=self.separator, skipinitialspace=True, strict=True)
        while reader.line_num < len(lines):
            place = self.lines_read + 1
            try:
                row = next(reader)
            except csv.Error as error:
                raise self.origin.error(place, _in_plain_words(error)) from None
            self.lines_read = before + reader.line_num
            if self.lines_read > place and self.names:
                self._check_for_swallowed_rows(row, place)
            yield place, row

    def _check_for_swallowed_rows(self, row: list[str], place: int) -> None:
        """Two stray quotes, such as inch marks, make one valid cell of all the rows between them."""
        lines = split_lines(self.separator.join(row))
        whole = sum(line.count(self.separator) == len(self.names) - 1 for line in lines)
        if whole < max(2, sum(1 for line in lines if line.strip()) * ROWLIKE_SHARE):
            return
        problem = (
            f"a quote opens here and closes on line {self.lines_read}, which makes one cell of lines that look like "
            'rows; if they are, put the cell in quotes and write its own quote as ""'
        )
        if self.separator == "\t" or (whole - 1) * (len(self.names) - 1) > CHANCE_SEPARATORS:
            raise self.origin.error(place, problem)
        if not self._has_warned:
            warnings.warn(str(self.origin.error(place, problem)), StaggerWarning, stacklevel=2)
        self._has_warned = True

    def _unpadded(self, lines: Iterable[str]) -> Iterator[str]:
        """The strict csv reader refuses spaces after a closing quote."""
        for place, line in enumerate(lines, self.lines_read + 1):
            open_quote = '"' * (place > self.lines_read + 1)  # a line that starts no record starts inside quotes
            yield self._padded_quotes.sub(r"\1", open_quote + line)[len(open_quote) :] if '" ' in line else line


def _opening(text: TextStream, expected: Collection[str]) -> list[str]:
    if not text.first_line():
        raise EmptyFile(f"{text.origin.name} is empty")
    lines = []
    for line in itertools.islice(text.lines(), LIVE_HEADER_LINES if text.live else HEADER_ROWS):
        lines.append(line)
        if text.live and any(holds_any(_split_rows([line], separator), expected) for separator in SEPARATORS):
            break
    if "\0" in lines[0]:
        raise StaggerError(f"{text.origin.name} is not plain text; if it is UTF-16, add --encoding utf-16")
    return lines


def _glimpse(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:_GLIMPSE]], delimiter=separator, skipinitialspace=True))


def _split_rows(lines: list[str], separator: str) -> list[list[str]]:
    """The rows of those lines that this separator splits."""
    return [row for line in lines if len(row := _glimpse(line, separator)) > 1]


def _fitness(lines: list[str], separator: str, expected: Collection[str]) -> tuple[bool, int, int]:
    """The right separator sets an expected name apart, and splits most lines alike."""
    rows = _split_rows(lines, separator)
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    return holds_any(rows, expected), count, width


def _in_plain_words(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is over the limit of {MAX_CELL_BYTES:,} bytes, or a quote is never closed"
    return 'a quote is never closed, or text follows it; inside quotes, write a quote as ""'
