"""The manual's tables keep the figures, so one column can be measured again without the others."""

from __future__ import annotations

import argparse
import fcntl
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
NO_FIGURE = "-"

# By row, then by column.
Cells = dict[str, dict[str, str]]


class Table(NamedTuple):
    corner: str  # its first cell, which no other table on the page has
    best: Callable[..., str] | None = None  # min or max: picks the figure of each row that is bold


class Figure(NamedTuple):
    table: Table
    row: str
    column: str
    text: str


def new_parser(description: str | None, *, data: bool = False, seeds: int | None = None) -> argparse.ArgumentParser:
    """With the arguments that the scripts share. Their defaults are those of the manual."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--write", action="store_true", help="also put each figure into the manual")
    if data:
        parser.add_argument("data", type=Path, help="the folder of the public data sets; see docs/benchmarks.md")
    if seeds:
        parser.add_argument("--seeds", type=int, default=seeds)
        parser.add_argument("--first-seed", type=int, default=0)
    return parser


def seeds_of(arguments: argparse.Namespace) -> range:
    return range(arguments.first_seed, arguments.first_seed + arguments.seeds)


def publish(figures: Iterable[Figure], write: bool) -> None:
    """Tell each figure as it is measured. Then print their rows, with the manual's figures in the other columns."""
    measured: dict[Table, Cells] = {}
    for table, row, column, text in figures:
        print(f"{table.corner} / {row} / {column}: {text}", file=sys.stderr)
        measured.setdefault(table, {}).setdefault(row, {})[column] = text
        if write:
            _write(table, {row: {column: text}})
    for table, new in measured.items():
        cells = _updated(_find(table, PAGE.read_text(encoding="utf-8")), new)
        print(_markdown(table, {row: cells[row] for row in cells if row in new}))


def rounded(value: float, figures: int = 2) -> str:
    return f"{float(f'{value:.{figures}g}'):,.10g}"


def _write(table: Table, new: Cells) -> None:
    with PAGE.open("r+", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # several scripts may run at once
        text = file.read()
        old = _find(table, text)
        file.seek(0)
        file.write(text.replace(old, _markdown(table, _updated(old, new))))
        file.truncate()


def _find(table: Table, text: str) -> str:
    found = re.search(rf"(?<=\n\n)\| {re.escape(table.corner)} \|.*\n(\|.*\n)+", text)
    return found[0] if found else sys.exit(f"docs/{PAGE.name} has no table that starts with {table.corner!r}")


def _updated(markdown: str, new: Cells) -> Cells:
    (_, *columns), _, *lines = ([cell.strip("* ") for cell in line.split("|")[1:-1]] for line in markdown.splitlines())
    cells = {row: dict(zip(columns, texts, strict=True)) for row, *texts in lines}
    return cells | {row: cells.get(row, dict.fromkeys(columns, NO_FIGURE)) | new[row] for row in new}


def _markdown(table: Table, cells: Cells) -> str:
    columns = list(dict.fromkeys(column for line in cells.values() for column in line))
    lines = [f"| {' | '.join([table.corner, *columns])} |", f"|---|{'--:|' * len(columns)}"]
    for row, line in cells.items():
        texts = [line.get(column, NO_FIGURE) for column in columns]
        lines.append(f"| {' | '.join([row, *_with_best_bold(texts, table)])} |")
    return "\n".join(lines) + "\n"


def _with_best_bold(texts: list[str], table: Table) -> list[str]:
    figures = [text for text in texts if text != NO_FIGURE]
    if table.best is None or len(figures) < 2:
        return texts
    best = table.best(figures, key=lambda text: float(text.replace(",", "")))
    return [f"**{text}**" if text == best else text for text in texts]
