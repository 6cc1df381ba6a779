"""The streams that the benchmarks share, and the accuracy that the default learner aims for on each."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from stagger_sym import datasets
from stagger_sym.datasets import Stream


class Public(NamedTuple):
    """A CSV file whose last column is the label."""

    positive: str
    shuffled: bool
    dropped: tuple[str, ...] = ()


GENERATED: dict[str, Callable[[int], Stream]] = {
    "classic": lambda seed: datasets.classic(seed=seed),
    "recurring": lambda seed: datasets.recurring(seed=seed),
    "dnf-3x2": lambda seed: datasets.random_dnf(seed=seed),
    "dnf-5x3": lambda seed: datasets.random_dnf(3000, concepts=4, values=2, terms=5, literals=3, noise=0.05, seed=seed),
    "mux-11": lambda seed: datasets.multiplexer(seed=seed),
}
PUBLIC = {
    "mushroom": Public("poisonous", shuffled=True),
    "voting": Public("democrat", shuffled=True),
    "kr-vs-kp": Public("won", shuffled=True),
    "tic-tac-toe": Public("yes", shuffled=True),
    "elec2": Public("UP", shuffled=False),
    "weather": Public("yes", shuffled=False),
    "bank-marketing": Public("yes", shuffled=False),
    "phishing": Public("yes", shuffled=False),
    "occupancy": Public("yes", shuffled=False, dropped=("date",)),
}
TARGETS = {
    "classic": 89,
    "recurring": 98,
    "dnf-3x2": 97.5,
    "dnf-5x3": 97.5,
    "mux-11": 97,
    "mushroom": 99.7,
    "voting": 94.5,
    "kr-vs-kp": 96.5,
    "tic-tac-toe": 89,
    "elec2": 91,
    "weather": 79.5,
    "bank-marketing": 91,
    "phishing": 91,
    "occupancy": 99.3,
}


def runs_of(name: str, data: Path, seeds: int, first_seed: int = 0) -> Iterator[Stream]:
    """One stream for each seed; ten times as many for the short classic one, and just one if its order is fixed."""
    if name in GENERATED:
        count = seeds * 10 if name == "classic" else seeds
        yield from map(GENERATED[name], range(first_seed, first_seed + count))
        return
    public = PUBLIC[name]
    table = pl.read_csv(data / f"{name}.csv", null_values="?", infer_schema_length=None).drop(public.dropped)
    for seed in range(first_seed, first_seed + (seeds if public.shuffled else 1)):
        ordered = table[np.random.default_rng(seed).permutation(len(table))] if public.shuffled else table
        labels = (ordered[:, -1] == public.positive).to_numpy()
        yield Stream(ordered[:, :-1], labels, labels, ())


def long_stream(rows: int) -> Stream:
    """The stream that speed is measured on."""
    return datasets.random_dnf(20_000, concepts=rows // 20_000)


def as_numbers(stream: Stream) -> Stream:
    """A stream of `random_dnf` with each value spread over an interval, so that its rules are on thresholds."""
    codes = stream.frame.select(pl.all().str.slice(1).cast(pl.Float64))
    frame = pl.DataFrame(codes.to_numpy() + np.random.default_rng(0).random(codes.shape), codes.columns, orient="row")
    return Stream(frame, stream.labels, stream.truth, ())
