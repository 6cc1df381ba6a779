"""What many keys cost: python benchmarks/keys.py [--keys N] [--beside PYTHON] [--workers N...]

What a key costs is that of all the keys less that of one, so that starting the process is not counted.
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl
from printing import print_table, rounded
from processes import Python, add_beside, checkouts

from stagger_sym import datasets

PARTS = 8
OPEN = "import sys, stagger_sym; stagger_sym.KeyedModels.load(sys.argv[1])"


def write_parts(folder: Path, keys: int, rows: int) -> None:
    """Each key has 20 attributes, and a rule of its own that changes once. The keys' rows are interleaved."""
    streams = (datasets.random_dnf(rows // 2, concepts=2, seed=key) for key in range(keys))
    frames = (one.frame.with_columns(label=one.labels, key=key).with_row_index() for key, one in enumerate(streams))
    table = pl.concat(frames).sort("index", "key").drop("index")
    folder.mkdir()
    for number, part in enumerate(table.iter_slices(len(table) // PARTS)):
        part.write_parquet(folder / f"part-{number}.parquet")


def costs(python: Python, folder: Path) -> dict[str, float]:
    saved = folder.with_suffix(".json")
    learned = python.learn(folder, "--by", "key", "--save", saved)
    return {
        "milliseconds of processor time": 1000 * learned.seconds,
        "MB of peak memory, learning and saving": learned.peak_mb,
        "MB of peak memory, opening": python.run("-c", OPEN, saved).peak_mb,
        "MB saved": saved.stat().st_size / 1e6,
    }


def cost_a_key(python: Python, many: Path, one: Path, keys: int) -> dict[str, str]:
    floor = costs(python, one)
    return {name: rounded((cost - floor[name]) / (keys - 1), 3) for name, cost in costs(python, many).items()}


def on_workers(folder: Path, counts: list[int]) -> Iterator[list[str]]:
    saved, first = folder.with_suffix(".json"), None
    for workers in (), *(("--workers", count) for count in counts):
        cost = Python().learn(folder, "--by", "key", "--save", saved, *workers)
        models = hash(saved.read_bytes())
        first = first or models
        name = f"`--workers {workers[1]}`" if workers else "one process"
        yield [name, f"{cost.clock:.0f}", f"{cost.peak_mb:,.0f}", "the same" if models == first else "DIFFERENT"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=100)
    parser.add_argument("--rows-per-key", type=int, default=2000)
    parser.add_argument("--workers", type=int, nargs="+", help="also time it on Dask, with each of these counts")
    add_beside(parser)
    arguments = parser.parse_args()
    if arguments.keys < 2:
        parser.error("--keys must be at least 2")
    with tempfile.TemporaryDirectory() as scratch:
        many, one, pythons = Path(scratch, "many"), Path(scratch, "one"), checkouts(arguments.beside)
        # A child's peak starts from its parent's size, so the rows are made elsewhere.
        with ProcessPoolExecutor(1) as process:
            list(process.map(write_parts, (many, one), (arguments.keys, 1), [arguments.rows_per_key] * 2))
        columns = [cost_a_key(python, many, one, arguments.keys) for python in pythons.values()]
        lines = ([name, *(column[name] for column in columns)] for name in columns[0])
        print_table([f"each of {arguments.keys:,} keys", *pythons], lines)
        if arguments.workers:
            header = ["", "seconds by the clock", "MB of the largest process", "saved models"]
            print_table(header, on_workers(many, arguments.workers))


if __name__ == "__main__":
    main()
