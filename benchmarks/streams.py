"""The streams that the benchmarks share."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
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


def runs_of(name: str, data: Path, seeds: range) -> Iterator[Stream]:
    """One stream for each seed; ten times as many for the short classic one, and just one if its order is fixed."""
    if name in GENERATED:
        count = len(seeds) * (10 if name == "classic" else 1)
        yield from map(GENERATED[name], range(seeds.start, seeds.start + count))
        return
    public = PUBLIC[name]
    table = pl.read_csv(data / f"{name}.csv", null_values="?", infer_schema_length=None).drop(public.dropped)
    for seed in seeds if public.shuffled else seeds[:1]:
        ordered = table[np.random.default_rng(seed).permutation(len(table))] if public.shuffled else table
        labels = (ordered[:, -1] == public.positive).to_numpy()
        yield Stream(ordered[:, :-1], labels, labels, ())


def parts_of(rows: int, parts: int) -> list[slice]:
    return [slice(start, stop) for start, stop in pairwise(rows * part // parts for part in range(parts + 1))]


def long_stream(rows: int) -> Stream:
    """The stream that speed is measured on."""
    return datasets.random_dnf(20_000, concepts=rows // 20_000)


def as_numbers(stream: Stream) -> Stream:
    """A stream of `random_dnf` with each value spread over an interval, so that its rules are on thresholds."""
    codes = stream.frame.select(pl.all().str.slice(1).cast(pl.Float64))
    frame = pl.DataFrame(codes.to_numpy() + np.random.default_rng(0).random(codes.shape), codes.columns, orient="row")
    return Stream(frame, stream.labels, stream.truth, ())
