"""How good, stable and honest the rule is on real tables: python benchmarks/rules.py DATA [--learners NAME...]

Three quarters of a shuffled table are learned, and the rest judge. The peers are a tree of 8 leaves and FIGS, each at
its best threshold on the rows that it learned, and RIPPER. The last two need
`pip install wittgenstein imodels six`.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from itertools import combinations, pairwise
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np
import polars as pl
import tables
from page import NO_FIGURE, Figure, Table, new_parser, publish, seeds_of
from sklearn.metrics import matthews_corrcoef
from sklearn.tree import DecisionTreeClassifier
from tables import Run

from stagger_sym import Concept, Stagger
from stagger_sym._logic.forms import to_form

CORRELATIONS, RULES, RARE_RULES = Table("Matthews correlation", max), Table("the rule of"), Table("rare outcome")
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
    """It has no threshold to move, so it is also given a sample with as many of each label, and the best is kept.

    Its terms are held short, or it spends all of its conditions on a few rows.
    """
    import pandas as pd
    from wittgenstein import RIPPER

    own, others = (
        pd.DataFrame(run.frame.fill_null("?").fill_null(-1).to_dict(as_series=False)) for run in (taught, judging)
    )
    rarer = min(taught.labels.sum(), (~taught.labels).sum())
    even = np.concatenate([np.flatnonzero(taught.labels == label)[:rarer] for label in (False, True)])
    models = []
    for rows, longest in (np.arange(len(own)), 3), (even, 3), (even, 2):
        models.append(RIPPER(max_total_conds=CONDITIONS, max_rule_conds=longest, random_state=0))
        models[-1].fit(own.iloc[rows].reset_index(drop=True), taught.labels[rows].astype(int), pos_class=1)
    return np.array(max(models, key=lambda model: matthews_corrcoef(taught.labels, model.predict(own))).predict(others))


PEERS: dict[str, Callable[[Run, Run], np.ndarray]] = {"tree": of_tree, "RIPPER": of_ripper, "FIGS": of_figs}


def conditions(concept: Concept) -> int:
    return to_form(concept.expr).size


def own_figures(name: str, taught: Run, judging: Run, seeds: range) -> Iterator[Figure]:
    runs = [of_stagger(taught, judging, seed) for seed in seeds]
    correlation = mean(matthews_corrcoef(judging.labels, run.matched) for run in runs)
    yield Figure(CORRELATIONS, name, "Stagger", f"{correlation:.3f}")
    pairs = combinations((run.matched for run in runs), 2)
    overlaps = [(first & second).sum() / max((first | second).sum(), 1) for first, second in pairs]
    claims = [100 * (run.concept.accuracy - (run.matched == judging.labels).mean()) for run in runs]
    swaps, held = [one for run in runs for one in run.swaps], [one for run in runs for one in run.segments_held]
    cells = {
        "most conditions": str(max(conditions(run.concept) for run in runs)),
        "overlap": f"{mean(overlaps):.2f}" if overlaps else NO_FIGURE,
        "overclaim, points": f"{mean(claims):+.1f}",
        "replaced": f"{np.mean(swaps):.0%}" if swaps else NO_FIGURE,
        "segments borne out": f"{sum(held)} of {len(held)}",
    }
    yield from (Figure(RULES, name, *cell) for cell in cells.items())


def rare_figures(data: Path, seeds: range) -> Iterator[Figure]:
    flights = pl.read_csv(data / "flights.csv.gz", null_values="?").drop("scheduled", "late")
    for column, busiest, count in RARE:
        values = flights[column].value_counts().sort("count", column, descending=True)[column][:busiest].to_numpy()
        frame, runs = flights.filter(pl.col(column).is_in(values.tolist())), []
        frame = frame if column == "tailnum" else frame.drop("tailnum")
        for seed in seeds:
            random, model = np.random.default_rng(seed), Stagger()
            rows, high = frame[random.permutation(len(frame))[:RARE_ROWS]], random.choice(values, count, replace=False)
            rates = np.where(np.isin(rows[column].to_numpy(), high), HIGH_RATE, LOW_RATE)
            model.test_then_train(rows, random.random(len(rows)) < rates)
            shares = rows.with_columns(matched=model.concept.matches(rows)).group_by(column).agg(pl.mean("matched"))
            found = set(shares.filter(pl.col("matched") > 0.9)[column])
            runs.append((len(found & set(high)), len(found - set(high)), conditions(model.concept)))
        for heading, counts in zip(("found", "wrongly named", "conditions"), zip(*runs, strict=True), strict=True):
            what = f"{count} of the {busiest} busiest `{column}`, in {len(rows):,} rows"
            yield Figure(RARE_RULES, what, heading, ", ".join(map(str, counts)))


def figures(data: Path, part: str, learner: str, seeds: range) -> Iterator[Figure]:
    if part == "rare":
        yield from rare_figures(data, seeds) if learner == "stagger" else ()
    elif learner == "stagger":
        yield from own_figures(part, *split(data, part), seeds)
    else:
        taught, judging = split(data, part)
        correlation = matthews_corrcoef(judging.labels, PEERS[learner](taught, judging))
        yield Figure(CORRELATIONS, part, learner, f"{correlation:.3f}")


def main() -> None:
    parser = new_parser(__doc__, data=True, seeds=3)
    parser.add_argument("--only", nargs="+", choices=[*tables.TABLES, "rare"], default=[*tables.TABLES, "rare"])
    parser.add_argument("--learners", nargs="+", choices=["stagger", *PEERS], default=["stagger"])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    cases = ((part, learner) for learner in arguments.learners for part in arguments.only)
    measured = (figure for case in cases for figure in figures(arguments.data, *case, seeds_of(arguments)))
    publish(measured, arguments.write)


if __name__ == "__main__":
    main()
