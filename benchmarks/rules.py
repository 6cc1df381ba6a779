"""How good, stable and honest the rule is on real tables: python benchmarks/rules.py DATA [--orders N]

Three quarters of a shuffled table are learned, and the rest judge. The peers are a tree of 8 leaves and FIGS, each at
its best threshold on the rows that it learned, and RIPPER. They need `pip install wittgenstein imodels six`.
"""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Callable, Iterator
from itertools import combinations, pairwise
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np
import polars as pl
import tables
from sklearn.metrics import matthews_corrcoef
from sklearn.tree import DecisionTreeClassifier
from tables import Run

from stagger_sym import Concept, Stagger

MOST_ROWS, CONDITIONS, LEAVES = 60_000, 12, 8
# The rule is read at this stride, and compared with the reading before from this row on.
STRIDE, SETTLED_ROWS = 1000, 5000
RARE_ROWS, HIGH_RATE, LOW_RATE = 100_000, 0.2, 0.003
# The column, how many of its busiest values are kept, and how many of those have the high rate.
RARE = ("dest", 80, 8), ("tailnum", 200, 10)


class Outcome(NamedTuple):
    concept: Concept
    matched: np.ndarray  # of the rows kept back
    swaps: list[bool]
    segments_held: list[bool]  # whether each interval holds the rate of the rows kept back


def split(data: Path, name: str) -> tuple[Run, Run]:
    whole = tables.table(data, name)
    order = np.random.default_rng(0).permutation(len(whole.labels))[:MOST_ROWS]
    taught, judging = (Run(whole.frame[rows], whole.labels[rows]) for rows in np.split(order, [len(order) * 3 // 4]))
    return taught, judging


def of_stagger(taught: Run, judging: Run, seed: int) -> Outcome:
    order, model, readings = np.random.default_rng(seed).permutation(len(taught.labels)), Stagger(), []
    for start in range(0, len(order), STRIDE):
        rows = order[start : start + STRIDE]
        model.test_then_train(taught.frame[rows], taught.labels[rows])
        readings += [model.concept.expr] if start + STRIDE >= SETTLED_ROWS and len(rows) == STRIDE else []
    concept = model.concept
    held = [
        segment.interval[0] <= judging.labels[segment.matches(judging.frame)].mean() <= segment.interval[1]
        for segment in model.segments
    ]
    swaps = [first != second for first, second in pairwise(readings)]
    return Outcome(concept, concept.matches(judging.frame), swaps, held)


def one_hot(taught: Run, judging: Run) -> list[np.ndarray]:
    frame = pl.concat([taught.frame, judging.frame])
    frame = frame.to_dummies([name for name, dtype in frame.schema.items() if not dtype.is_numeric()])
    return np.split(frame.cast(pl.Float64).fill_null(-1).to_numpy(), [len(taught.labels)])


def at_best_threshold(model: DecisionTreeClassifier, taught: Run, judging: Run) -> np.ndarray:
    own, others = one_hot(taught, judging)
    chances = model.fit(own, taught.labels.astype(int)).predict_proba(own)[:, 1]
    best = max(np.unique(chances), key=lambda cut: matthews_corrcoef(taught.labels, chances >= cut))
    return model.predict_proba(others)[:, 1] >= best


def of_tree(taught: Run, judging: Run) -> np.ndarray:
    return at_best_threshold(DecisionTreeClassifier(max_leaf_nodes=LEAVES, random_state=0), taught, judging)


def of_figs(taught: Run, judging: Run) -> np.ndarray:
    from imodels import FIGSClassifier

    return at_best_threshold(FIGSClassifier(max_rules=CONDITIONS, random_state=0), taught, judging)


def of_ripper(taught: Run, judging: Run) -> np.ndarray:
    """It has no threshold to move, so it is also given a sample with as many of each label, and the better is kept."""
    import pandas as pd
    from wittgenstein import RIPPER

    own, others = (
        pd.DataFrame(run.frame.fill_null("?").fill_null(-1).to_dict(as_series=False)) for run in (taught, judging)
    )
    rarer = min(taught.labels.sum(), (~taught.labels).sum())
    even = np.concatenate([np.flatnonzero(taught.labels == label)[:rarer] for label in (False, True)])
    models = [RIPPER(max_total_conds=CONDITIONS, random_state=0) for _ in range(2)]
    for model, rows in zip(models, (np.arange(len(own)), even), strict=True):
        model.fit(own.iloc[rows].reset_index(drop=True), taught.labels[rows].astype(int), pos_class=1)
    return np.array(max(models, key=lambda model: matthews_corrcoef(taught.labels, model.predict(own))).predict(others))


PEERS: dict[str, Callable[[Run, Run], np.ndarray]] = {"tree": of_tree, "RIPPER": of_ripper, "FIGS": of_figs}


def conditions(concept: Concept) -> int:
    def count(expr: object) -> int:
        return sum(map(count, expr.args)) if expr.args else 1

    return count(concept.expr) if concept.found else 0


def table_lines(data: Path, names: list[str], peers: list[str], seeds: range) -> Iterator[str]:
    yield f"| table | Stagger | {' | '.join(peers)} | conditions | overlap | claimed less real | replaced |"
    yield "|---" + "|--:" * (len(peers) + 5) + "|"
    leads, overlaps, claims, swaps, sizes, held = [], [], [], [], [], []
    for name in names:
        taught, judging = split(data, name)
        runs = [of_stagger(taught, judging, seed) for seed in seeds]
        own = mean(matthews_corrcoef(judging.labels, run.matched) for run in runs)
        theirs = [matthews_corrcoef(judging.labels, PEERS[peer](taught, judging)) for peer in peers]
        leads.append([own - other for other in theirs])
        pairs = combinations((run.matched for run in runs), 2)
        overlaps.append(mean((first & second).sum() / max((first | second).sum(), 1) for first, second in pairs))
        claims.append([100 * (run.concept.accuracy - (run.matched == judging.labels).mean()) for run in runs])
        sizes.append(max(conditions(run.concept) for run in runs))
        held += [holds for run in runs for holds in run.segments_held]
        replaced = [swap for run in runs for swap in run.swaps]
        swaps += [np.mean(replaced)] if replaced else []
        figures = [*(f"{value:.3f}" for value in (own, *theirs)), sizes[-1], f"{overlaps[-1]:.2f}"]
        figures += [f"{mean(claims[-1]):+.1f}", f"{swaps[-1]:.0%}" if replaced else ""]
        yield f"| {name} | {' | '.join(map(str, figures))} |"
    yield "\n| over the tables | |\n|---|--:|"
    for peer, lead in zip(peers, np.transpose(leads), strict=True):
        yield f"| Matthews correlation less that of {peer}: mean / worst | {lead.mean():+.3f} / {lead.min():+.3f} |"
    yield f"| conditions, at most | {max(sizes)} |"
    yield f"| overlap of the rules from two orders: mean / worst | {mean(overlaps):.2f} / {min(overlaps):.2f} |"
    claimed = f"{np.mean(claims, axis=1).max():+.1f} / {np.max(claims):+.1f}"
    yield f"| accuracy claimed less the real one, points: worst table / worst run | {claimed} |"
    if swaps:
        yield f"| replaced within 1,000 rows: mean / worst | {mean(swaps):.0%} / {max(swaps):.0%} |"
    yield f"| segments whose interval holds the rate of the rows kept back | {sum(held)} of {len(held)} |"


def rare_lines(data: Path, seeds: range) -> Iterator[str]:
    flights = pl.read_csv(data / "flights.csv.gz", null_values="?").drop("scheduled", "late")
    for column, busiest, count in RARE:
        values = flights[column].value_counts().sort("count", column, descending=True)[column][:busiest].to_numpy()
        frame, figures = flights.filter(pl.col(column).is_in(values.tolist())), []
        frame = frame if column == "tailnum" else frame.drop("tailnum")
        for seed in seeds:
            random, model = np.random.default_rng(seed), Stagger()
            rows, high = frame[random.permutation(len(frame))[:RARE_ROWS]], random.choice(values, count, replace=False)
            rates = np.where(np.isin(rows[column].to_numpy(), high), HIGH_RATE, LOW_RATE)
            model.test_then_train(rows, random.random(len(rows)) < rates)
            matched = rows.with_columns(matched=model.concept.matches(rows))
            found = set(matched.group_by(column).agg(pl.col("matched").mean()).filter(pl.col("matched") > 0.9)[column])
            figures.append(f"{len(found & set(high))} + {len(found - set(high))} in {conditions(model.concept)}")
        what = f"{count} of {busiest} values of `{column}`, {len(rows):,} rows: found + false, in so many conditions"
        yield f"| {what} | {'; '.join(figures)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--orders", type=int, default=3, help="at least 2")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", choices=[*tables.TABLES, "rare"], nargs="+", default=[*tables.TABLES, "rare"])
    parser.add_argument("--peers", choices=PEERS, nargs="+", default=list(PEERS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.orders)
    names = [name for name in arguments.only if name != "rare"]
    for line in table_lines(arguments.data, names, arguments.peers, seeds) if names else ():
        print(line, flush=True)
    for line in rare_lines(arguments.data, seeds) if "rare" in arguments.only else ():
        print(line, flush=True)


if __name__ == "__main__":
    main()
