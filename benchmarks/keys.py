"""What many keys cost: python benchmarks/keys.py [--keys N] [--beside PYTHON] [--workers N...]

What a key costs is that of all the keys less that of one, so that starting the process is not counted.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl
from page import Figure, Table, new_parser, publish, rounded
from processes import Python, add_beside, checkouts

from stagger_sym import datasets

KEY, WORKERS = Table("cost of a key"), Table("all the keys")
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


def of_a_key(pythons: dict[str, Python], many: Path, one: Path, keys: int) -> Iterator[Figure]:
    for title, python in pythons.items():
        floor = costs(python, one)
        for name, cost in costs(python, many).items():
            yield Figure(KEY, name, title, rounded((cost - floor[name]) / (keys - 1), 3))


def on_workers(folder: Path, counts: list[int]) -> Iterator[Figure]:
    saved, first = folder.with_suffix(".json"), None
    for workers in (), *(("--workers", count) for count in counts):
        cost = Python().learn(folder, "--by", "key", "--save", saved, *workers)
        models = hash(saved.read_bytes())
        first = first or models
        row = f"`--workers {workers[1]}`" if workers else "one process"
        yield Figure(WORKERS, row, "seconds by the clock", f"{cost.clock:.0f}")
        yield Figure(WORKERS, row, "MB of the largest process", f"{cost.peak_mb:,.0f}")
        yield Figure(WORKERS, row, "saved models", "the same" if models == first else "different")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--keys", type=int, default=100)
    parser.add_argument("--rows-per-key", type=int, default=2000)
    parser.add_argument("--workers", type=int, nargs="+", help="also time it on Dask, with each of these counts")
    add_beside(parser)
    arguments = parser.parse_args()
    if arguments.keys < 2:
        parser.error("--keys must be at least 2")
    with tempfile.TemporaryDirectory() as scratch:
        many, one = Path(scratch, "many"), Path(scratch, "one")
        # A child's peak starts from its parent's size, so the rows are made elsewhere.
        with ProcessPoolExecutor(1) as process:
            list(process.map(write_parts, (many, one), (arguments.keys, 1), [arguments.rows_per_key] * 2))
        publish(of_a_key(checkouts(arguments.beside), many, one, arguments.keys), arguments.write)
        if arguments.workers:
            publish(on_workers(many, arguments.workers), arguments.write)


if __name__ == "__main__":
    main()
