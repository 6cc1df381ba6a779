"""What many keys cost, in one process and on Dask: python benchmarks/keys.py [--keys N] [--rows-per-key N]"""

from __future__ import annotations

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import polars as pl
from peer_tables import markdown
from processes import learn, python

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keys", type=int, default=1000)
    parser.add_argument("--rows-per-key", type=int, default=2000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, one_key = Path(scratch, "parts"), Path(scratch, "one")
        with ProcessPoolExecutor(1) as process:
            list(process.map(write_parts, (folder, one_key), (arguments.keys, 1), [arguments.rows_per_key] * 2))
        command, saved = ("--target", "label", "--by", "key", "--save"), Path(scratch, "models.json")
        learn(one_key, *command, saved)
        floor, table, files = python("-c", OPEN, saved).peak_mb, [], set()
        for workers in (), ("--workers", 1), ("--workers", 2):
            cost = learn(folder, *command, saved, *workers)
            table.append([" ".join(map(str, workers)) or "one process", f"{cost.seconds:.0f}", f"{cost.peak_mb:.0f}"])
            files.add(hash(saved.read_bytes()))
        print(markdown(["", "seconds", "peak of the largest process, MB"], table))
        print(f"\nThe saved models are {'the same' if len(files) == 1 else 'DIFFERENT'} in all three.")
        in_memory = (python("-c", OPEN, saved).peak_mb - floor) / (arguments.keys - 1)
        print(
            f"A key takes {in_memory:.2f} MB in memory and {saved.stat().st_size / 1e6 / arguments.keys:.2f} MB saved."
        )


if __name__ == "__main__":
    main()
