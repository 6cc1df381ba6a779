"""How much of a planted move `compare` puts in the right group: python benchmarks/parts.py DATA [--peers]"""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from page import Figure, Table, new_parser, publish, seeds_of
from tables import LONG, Run, shuffled, table, with_planted_change

from stagger_sym._learners.comparison import compare, encoded

PLACED = Table("planted on", best=max)
SHARES = 0.15, 0.05
# A group is right if this share of its rows are the planted slice's.
PURITY = 2 / 3
# Wise Pizza takes categories, so it gets numbers cut into this many, and as many groups as `parts` may have.
QUANTILES = 5
GROUPS = 5


def our_groups(run: Run, first: np.ndarray) -> list[np.ndarray]:
    schema, kept = encoded(run.frame, run.labels)
    parts = compare(schema, kept, first, ~first, ("first", "second"), has_dates=False).parts
    return [schema.matches(part.where, kept.values) for part in parts]


def wise_pizza_groups(run: Run, first: np.ndarray, solver: str) -> list[np.ndarray]:
    from wise_pizza import explain_changes_in_average

    cut = (
        column.qcut(QUANTILES, allow_duplicates=True) if column.dtype.is_numeric() else column for column in run.frame
    )
    frame = pl.DataFrame(column.cast(pl.String).fill_null("none") for column in cut)
    dims = frame.columns
    rows = frame.with_columns(hits=run.labels.astype(float), size=1.0)
    sides = (rows.filter(side).group_by(dims).sum().to_pandas() for side in (first, ~first))
    with contextlib.redirect_stdout(io.StringIO()):
        found = explain_changes_in_average(
            *sides,
            dims,
            "hits",
            "size",
            max_segments=GROUPS,
            solver=solver,
            constrain_signs=False,
        )
    groups = []
    for segment in found.segments:
        values = {name: found.cluster_names.get(value, value).split("@@") for name, value in segment["segment"].items()}
        tests = [frame[name].is_in(own).to_numpy() for name, own in values.items() if name in dims]
        groups.append(np.logical_and.reduce([np.ones(len(frame), bool), *tests]))
    return groups


def placed(groups: list[np.ndarray], run: Run, unchanged: Run) -> float:
    """The share of the labels that were turned which lie in a right group."""
    right = [group for group in groups if group.any() and run.inside[group].mean() >= PURITY]
    is_placed = np.logical_or.reduce([np.zeros(len(run.labels), bool), *right])
    return float(is_placed[run.labels != unchanged.labels].mean())


def figures(data: Path, seeds: range, peers: bool) -> Iterator[Figure]:
    methods = {"parts": our_groups}
    if peers:
        for solver in "tree", "omp":
            methods[f"Wise Pizza, {solver}"] = lambda run, first, solver=solver: wise_pizza_groups(run, first, solver)
    for share in SHARES:
        for column, method in methods.items():
            shares = []
            for name in LONG:
                for seed in seeds:
                    random = np.random.default_rng(seed)
                    unchanged = shuffled(table(data, name), random)
                    run = with_planted_change(unchanged, random, share)
                    shares.append(placed(method(run, np.arange(len(run.labels)) < run.onset), run, unchanged))
            yield Figure(PLACED, f"{share:.0%} of the rows", column, f"{100 * np.mean(shares):.0f}")


def main() -> None:
    parser = new_parser(__doc__, data=True, seeds=3)
    parser.add_argument("--peers", action="store_true", help="also measure Wise Pizza")
    parser.set_defaults(first_seed=100)
    arguments = parser.parse_args()
    publish(figures(arguments.data, seeds_of(arguments), arguments.peers), arguments.write)


if __name__ == "__main__":
    main()
