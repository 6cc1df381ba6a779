"""Peak memory of `stagger-sym learn` as the file grows: python benchmarks/memory.py [--rows N...]"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl
from page import Figure, Table, new_parser, publish
from processes import Python
from streams import long_stream

MEMORY = Table("rows in the file")


def write(path: Path, rows: int) -> None:
    stream = long_stream(rows)
    stream.frame.with_columns(id=pl.format("order-{}", pl.int_range(rows)), label=stream.labels).write_csv(path)


def figures(rows: int) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        # A child's peak starts from its parent's size, so the rows are made elsewhere.
        with ProcessPoolExecutor(1) as process:
            process.submit(write, path, rows).result()
        cost = Python().learn(path, "--save", Path(folder, "model.json"))
        yield Figure(MEMORY, f"{rows:,}", "file, MB", f"{path.stat().st_size / 1e6:.0f}")
        yield Figure(MEMORY, f"{rows:,}", "peak memory, MB", f"{cost.peak_mb:.0f}")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[300_000, 1_000_000, 3_000_000])
    arguments = parser.parse_args()
    publish((figure for rows in arguments.rows for figure in figures(rows)), arguments.write)


if __name__ == "__main__":
    main()
