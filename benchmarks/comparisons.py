"""How well `compare` splits a difference and names a slice: python benchmarks/comparisons.py DATA"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from page import Figure, Table, new_parser, publish, seeds_of
from tables import LONG, NAMED_OVERLAP, Run, overlap, shuffled, table, with_moving_inputs, with_planted_change

from stagger_sym._learners.comparison import compare, encoded

MOVED = Table("what moved")
COUNTS = "within the margin", "some slice named", "the right slice"


def judged(run: Run, unchanged: Run) -> list[float]:
    """The error of `from_relation` in points; whether it is within the margin; any slice; the right slice."""
    first = np.arange(len(run.labels)) < (run.onset or len(run.labels) // 2)
    schema, kept = encoded(run.frame, run.labels)
    found = compare(schema, kept, first, ~first, ("first", "second"), has_dates=False)
    error, is_named = found.from_relation, False
    if run.inside is not None:
        error -= run.labels[~first].mean() - unchanged.labels[~first].mean()
        is_named = any(overlap(schema.matches(one.where, kept.values), run) > NAMED_OVERLAP for one in found.slices)
    return [100 * abs(error), abs(error) <= found.margin, bool(found.slices), is_named]


def figures(data: Path, seeds: range) -> Iterator[Figure]:
    results: dict[str, list[list[float]]] = {}
    for name in LONG:
        for seed in seeds:
            random = np.random.default_rng(seed)
            run = shuffled(table(data, name), random)
            kinds = {
                "nothing": run,
                "the inputs": with_moving_inputs(run, random),
                "a slice of 5%": with_planted_change(run, random, 0.05),
            }
            for kind, made in kinds.items():
                results.setdefault(kind, []).append(judged(made, run))
    for kind, runs in results.items():
        error, *counts = np.sum(runs, axis=0)
        yield Figure(MOVED, kind, "runs", str(len(runs)))
        yield Figure(MOVED, kind, "mean error, points", f"{error / len(runs):.1f}")
        yield from (Figure(MOVED, kind, column, f"{count:.0f}") for column, count in zip(COUNTS, counts, strict=True))


def main() -> None:
    parser = new_parser(__doc__, data=True, seeds=5)
    parser.set_defaults(first_seed=100)
    arguments = parser.parse_args()
    publish(figures(arguments.data, seeds_of(arguments)), arguments.write)


if __name__ == "__main__":
    main()
