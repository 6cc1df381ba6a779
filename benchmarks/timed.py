"""Prints the processor time of learning a Parquet file: python benchmarks/timed.py WAY WARM_UP_FILE FILE

speed.py runs this with each checkout's Python, so it uses the public interface alone.
"""

from __future__ import annotations

import sys
import time
from functools import partial
from typing import Any

import polars as pl

from stagger_sym import Stagger

ROWS_AT_A_TIME = 10_000


def on_a_frame(table: pl.DataFrame) -> float:
    frame, labels, start = table.drop("label"), table["label"].to_numpy(), time.process_time()
    Stagger().test_then_train(frame, labels, time="time" if "time" in frame else None)
    return time.process_time() - start


def on_dicts(table: pl.DataFrame, *, of_river: bool = False) -> float:
    model, seconds = _tree(table) if of_river else Stagger(), 0.0
    for part in table.iter_slices(ROWS_AT_A_TIME):
        rows, start = list(zip(part.drop("label").to_dicts(), part["label"], strict=True)), time.process_time()
        for x, y in rows:
            model.predict_one(x)
            model.learn_one(x, y)
        seconds += time.process_time() - start
    return seconds


def longest_call(table: pl.DataFrame) -> float:
    model = Stagger()
    longest = 0.0
    for x, y in zip(table.drop("label").iter_rows(named=True), table["label"], strict=True):
        start = time.process_time()
        model.learn_one(x, y)
        longest = max(longest, time.process_time() - start)
    return longest


def _tree(table: pl.DataFrame) -> Any:
    from river.tree import HoeffdingTreeClassifier

    return HoeffdingTreeClassifier(nominal_attributes=table.select(pl.col(pl.String)).columns or None)


WAYS = {"frame": on_a_frame, "dicts": on_dicts, "tree": partial(on_dicts, of_river=True), "longest": longest_call}

if __name__ == "__main__":
    way, warm_up, file = sys.argv[1:]
    WAYS[way](pl.read_parquet(warm_up))
    print(WAYS[way](pl.read_parquet(file)))
