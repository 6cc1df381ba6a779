"""Speed beside river and Vowpal Wabbit on the million-row stream: python benchmarks/speed.py [--only PART...]

Times are by the clock. Each is the median of a few rounds in which the rivals take turns, so that a busy spell on
the machine slows them all. Every round of ours starts with SymPy's caches as a new process would have them.
"""

from __future__ import annotations

import argparse
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import polars as pl
from peer_learners.wabbit import lines
from peer_tables import markdown
from processes import python
from river import forest, tree
from streams import long_stream

from stagger_sym import Stagger, datasets
from stagger_sym.datasets import Stream

# The forest would take a quarter of an hour over the whole stream, so its rate is taken on the first rows.
FOREST_SHARE = 0.04
ROWS_AT_A_TIME = 10_000
WIDTHS = 10, 30, 100, 300, 1000
WABBIT = "import sys, vowpalwabbit; vowpalwabbit.Workspace(arg_list=sys.argv[1:]).finish()"

# Returns the microseconds that a row took.
Contender = Callable[[], float]


def numeric_stream(rows: int) -> Stream:
    """The same stream with each value spread over an interval, so that the rules are on thresholds."""
    stream, random = long_stream(rows), np.random.default_rng(0)
    codes = stream.frame.select(pl.all().str.slice(1).cast(pl.Float64))
    frame = pl.DataFrame(codes.to_numpy() + random.random(codes.shape), codes.columns)
    return Stream(frame, stream.labels, stream.truth, ())


def _warm_up() -> None:
    """Load the kernels, on rows that share no rule with those timed."""
    stream = datasets.classic(500, noise=0.1)
    Stagger().test_then_train(stream.frame, stream.labels)


def on_a_frame(make: Callable[[], Stream]) -> float:
    _warm_up()
    stream = make()
    start = time.perf_counter()
    Stagger().test_then_train(stream.frame, stream.labels)
    return 1e6 * (time.perf_counter() - start) / len(stream)


def on_dicts(make: Callable[[], Stream], new_model: Callable[[list[str] | None], Any], share: float = 1.0) -> float:
    _warm_up()
    stream, seconds = make(), 0.0
    model = new_model(stream.frame.select(pl.col(pl.String)).columns or None)
    rows = islice(stream, int(len(stream) * share))
    while batch := list(islice(rows, ROWS_AT_A_TIME)):
        start = time.perf_counter()
        for x, y in batch:
            model.predict_one(x)
            model.learn_one(x, y)
        seconds += time.perf_counter() - start
    return 1e6 * seconds / int(len(stream) * share)


def _stagger(_nominal: list[str] | None) -> Stagger:
    return Stagger()


def _tree(nominal: list[str] | None) -> tree.HoeffdingTreeClassifier:
    return tree.HoeffdingTreeClassifier(nominal_attributes=nominal)


def _forest(nominal: list[str] | None) -> forest.ARFClassifier:
    return forest.ARFClassifier(nominal_attributes=nominal, seed=0)


def as_a_process(rows: int, *arguments: str) -> float:
    return 1e6 * python(*arguments).seconds / rows


def race(contenders: dict[str, Contender], rounds: int) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            with ProcessPoolExecutor(1, max_tasks_per_child=1) as process:
                times[name].append(process.submit(contender).result())
    return {name: median(taken) for name, taken in times.items()}


def _table(times: dict[str, float], reference: str) -> str:
    rows = ([name, f"{cost:.2f}", f"{times[reference] / cost:.2f}"] for name, cost in times.items())
    return markdown(["", "µs a row", f"times as fast as {reference}"], rows)


def library(rows: int, rounds: int, stream: Callable[[int], Stream] = long_stream) -> str:
    make = partial(stream, rows)
    contenders = {
        "`test_then_train` on a frame": partial(on_a_frame, make),
        "`predict_one` and `learn_one`": partial(on_dicts, make, _stagger),
        "river's Hoeffding tree": partial(on_dicts, make, _tree),
        "river's adaptive forest": partial(on_dicts, make, _forest, FOREST_SHARE),
    }
    return _table(race(contenders, rounds), "river's Hoeffding tree")


def command(rows: int, rounds: int) -> str:
    _warm_up()
    stream = long_stream(rows)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "rows.csv"), Path(folder, "rows.vw")
        stream.frame.with_columns(label=stream.labels).write_csv(ours)
        theirs.write_text("\n".join(lines(stream)) + "\n")
        wabbit = partial(as_a_process, rows, "-c", WABBIT, "-d", str(theirs), "--quiet", "--loss_function", "logistic")
        learn = "-m", "stagger_sym", "learn", str(ours), "--target", "label"
        contenders = {
            "`stagger-sym learn`": partial(as_a_process, rows, *learn),
            "Vowpal Wabbit with pairs": partial(wabbit, "-q", "::"),
            "Vowpal Wabbit, linear": wabbit,
        }
        return _table(race(contenders, rounds), "Vowpal Wabbit with pairs")


def width(rows: int, rounds: int) -> str:
    contenders = {f"{count:,}": partial(on_a_frame, partial(long_stream, rows // 10, count)) for count in WIDTHS}
    times = zip(WIDTHS, race(contenders, rounds).items(), strict=True)
    table = ([name, f"{cost:.1f}", f"{1000 * cost / count:.0f}"] for count, (name, cost) in times)
    return markdown(["attributes", "µs a row", "ns a cell"], table)


PARTS = {"library": library, "numeric": partial(library, stream=numeric_stream), "command": command, "width": width}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="a multiple of 200,000")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    arguments = parser.parse_args()
    for part in arguments.only:
        print(f"### {part}", PARTS[part](arguments.rows, arguments.rounds), sep="\n\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
