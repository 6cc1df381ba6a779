"""Text in blocks of whole lines: large ones from a file, and whatever has arrived from a live pipe."""

from __future__ import annotations

import codecs
import io
import itertools
import os
import select
from collections.abc import Iterator
from typing import IO

from stagger_sym._errors import StaggerError
from stagger_sym._files.cells import Origin
from stagger_sym._files.packed import DAMAGE

BLOCK_BYTES = 4_000_000
# The first block is small, because it is read the slow way: each of its values is new.
FIRST_BLOCK_BYTES = 100_000
MAX_LINE_LENGTH = 16_000_000
# Lines that bring no row: more than a whole sheet of empty rows, and more again for each row, as cells may hold lines.
MAX_IDLE_LINES = 2_000_000
LINES_PER_ROW = 1000
MAX_IDLE_LENGTH = 64_000_000  # characters from one row to the next


class TextStream:
    def __init__(
        self, stream: IO[bytes], origin: Origin, encoding: str | None, *, live: bool, may_grow: bool = False
    ) -> None:
        """If the file `may_grow`, a last line with no line end is left out of the blocks, as `unended`."""
        self._may_grow = may_grow
        self.unended = ""
        self.origin = origin
        self.live = live
        self._stream = stream
        self._encoding = encoding or "utf-8"
        self.block_bytes = BLOCK_BYTES
        self._blocks = self._read_blocks()
        self._idle_lines = self._idle_length = 0
        self._held: list[str] = []  # lines to come before the next block, last first

    def block(self) -> str:
        """One or more lines, each with its end; empty when there are no more."""
        held = self._held
        self._held = []
        return "".join(reversed(held)) or self._counted(next(self._blocks, ""))

    def count_rows(self, rows: int) -> None:
        """Readers tell of the rows that they find, since text that yields none is refused in the end."""
        if rows:
            self._idle_lines = self._idle_lines - rows * LINES_PER_ROW
            self._idle_length = 0

    def blocks_ahead(self) -> Iterator[str]:
        """A look at the blocks that can be had without waiting. They are held until their turn."""
        self._blocks, ahead = itertools.tee(self._blocks)
        while (not self.live or self._has_more_at_once()) and (block := next(ahead, "")):
            yield block

    def line(self) -> str:
        if not self._held:
            self.put_back(split_lines(self.block()))
        return self._held.pop() if self._held else ""

    def put_back(self, lines: list[str]) -> None:
        self._held += reversed(lines)

    def lines(self) -> Iterator[str]:
        return iter(self.line, "")

    def first_line(self) -> str:
        """A look at the first line that is not blank."""
        seen = []
        for line in self.lines():
            seen.append(line)
            if line.strip():
                break
        self.put_back(seen)
        return "".join(seen).strip()

    def _counted(self, block: str) -> str:
        self._idle_lines += max(block.count("\n"), block.count("\r") if "\r" in block else 0)
        if self._idle_lines > MAX_IDLE_LINES or self._idle_length > MAX_IDLE_LENGTH:
            limit = f"{MAX_IDLE_LINES:,} lines or {MAX_IDLE_LENGTH:,} characters"
            raise StaggerError(f"{self.origin.name} has more blank text between its rows than the limit of {limit}")
        self._idle_length += len(block)
        return block

    def _read_blocks(self) -> Iterator[str]:
        rest = ""
        for text in self._decoded():
            rest += text
            # A last carriage return may be the first half of a line end.
            end = max(rest.rfind("\n"), rest.rfind("\r", 0, -1)) + 1
            if end:
                yield rest[:end]
                rest = rest[end:]
            if len(rest) > MAX_LINE_LENGTH:
                raise StaggerError(f"{self.origin.name} has a line over the limit of {MAX_LINE_LENGTH:,} characters")
        if self._may_grow and not rest.endswith("\r"):
            self.unended = rest if rest.strip() else ""
        elif rest:
            yield rest.removesuffix("\r") + "\n"

    def _decoded(self) -> Iterator[str]:
        try:
            sizes = itertools.chain([FIRST_BLOCK_BYTES], iter(lambda: self.block_bytes, 0))
            decoder = codecs.getincrementaldecoder(self._encoding)()
            texts = filter(None, map(decoder.decode, itertools.takewhile(bool, map(self._read, sizes))))
            yield next(texts, "").removeprefix("\ufeff")
            yield from texts
            yield decoder.decode(b"", final=not self._may_grow)  # one that grows may end in half a character
        except UnicodeError as error:
            raise StaggerError(
                f"{self.origin.name} is not {self._encoding} text{_near(error)}; "
                "name its encoding with --encoding, such as cp1252 or utf-16"
            ) from None
        except DAMAGE as error:
            raise StaggerError(f"{self.origin.name} is damaged or cut short ({error})") from None

    def _read(self, size: int) -> bytes:
        data = self._stream.read(size)
        # A pipe hands over little at a time; one that is kept full is still read in large blocks.
        while self.live and data and len(data) < size and self._has_more_at_once():
            more = self._stream.read(size)
            if not more:
                break
            data += more
        return data

    def _has_more_at_once(self) -> bool:
        return os.name == "posix" and bool(select.select([self._stream], [], [], 0.002)[0])


def check_encoding(name: str | None) -> None:
    try:
        "".encode(name or "utf-8")
    except LookupError:
        raise StaggerError(f"--encoding {name!r} is not a known encoding; try cp1252, latin-1 or utf-16") from None


def split_lines(block: str) -> list[str]:
    """Unlike `str.splitlines`, this splits at line ends only."""
    return io.StringIO(block, newline="").readlines()


def _near(error: UnicodeError) -> str:
    if not isinstance(error, UnicodeDecodeError):
        return ""
    return f" (near {repr(error.object[max(0, error.start - 12) : error.end + 8])[1:]})"
