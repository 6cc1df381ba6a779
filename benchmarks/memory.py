"""Peak memory of `stagger-sym learn` as the file grows: python benchmarks/memory.py [--rows N...]"""

from __future__ import annotations

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl
from printing import print_table
from processes import Python
from streams import long_stream


def write(path: Path, rows: int) -> None:
    stream = long_stream(rows)
    stream.frame.with_columns(id=pl.format("order-{}", pl.int_range(rows)), label=stream.labels).write_csv(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[300_000, 1_000_000, 3_000_000])
    table = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        for rows in parser.parse_args().rows:
            # A child's peak starts from its parent's size, so the rows are made elsewhere.
            with ProcessPoolExecutor(1) as process:
                process.submit(write, path, rows).result()
            cost = Python().learn(path, "--save", Path(folder, "model.json"))
            table.append([f"{rows:,}", f"{path.stat().st_size / 1e6:.0f}", f"{cost.peak_mb:.0f}"])
    print_table(["rows", "file, MB", "peak memory, MB"], table)


if __name__ == "__main__":
    main()
