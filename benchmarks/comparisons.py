"""How well `compare` splits a difference and names a slice, on real tables whose true answer is known."""

import argparse
from pathlib import Path

import numpy as np
from tables import Run, shuffled, table, with_moving_inputs, with_planted_change

from stagger_sym._learners.comparison import compare, encoded

NAMES = "adult", "bank-marketing", "weather", "credit", "flights", "elec2"
# A slice is named rightly if its rows and the planted ones overlap by more than this (intersection over union).
NAMED = 0.7


def judged(run: Run, unchanged: Run) -> list[float]:
    """The error of `from_relation` in points; whether it is within the margin; any slice; the right slice."""
    first = np.arange(len(run.labels)) < (run.onset or len(run.labels) // 2)
    schema, kept = encoded(run.frame, run.labels)
    found = compare(schema, kept, first, ~first, ("first", "second"))
    error, is_named = found.from_relation, False
    if run.inside is not None:
        error -= run.labels[~first].mean() - unchanged.labels[~first].mean()
        picked = (schema.matches(one.where, kept.values) for one in found.slices)
        is_named = any((rows & run.inside).sum() > NAMED * (rows | run.inside).sum() for rows in picked)
    return [100 * abs(error), abs(error) <= found.margin, bool(found.slices), is_named]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    results: dict[str, list[list[float]]] = {}
    for name in NAMES:
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.seeds):
            random = np.random.default_rng(seed)
            run = shuffled(table(arguments.data, name), random)
            kinds = {
                "nothing": run,
                "the inputs": with_moving_inputs(run, random),
                "a slice of 5%": with_planted_change(run, random, 0.05),
            }
            for kind, made in kinds.items():
                results.setdefault(kind, []).append(judged(made, run))
    print("| what moved | runs | mean error, points | within the margin | some slice named | the right slice |")
    print("|---|--:|--:|--:|--:|--:|")
    for kind, runs in results.items():
        error, *counts = np.sum(runs, axis=0)
        print(f"| {kind} | {len(runs)} | {error / len(runs):.1f} | {' | '.join(f'{one:.0f}' for one in counts)} |")


if __name__ == "__main__":
    main()
