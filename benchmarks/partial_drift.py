"""What backtracking is worth when a rule changes in part: python benchmarks/partial_drift.py [--seeds N]

The rule is an OR of four terms of three conditions, on 20 attributes of two values, with 5% of the labels flipped.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import product
from statistics import mean, median, stdev
from typing import NamedTuple
from unittest import mock

import numpy as np
import polars as pl
from page import Figure, Table, new_parser, publish, seeds_of
from sympy import And, Or

from stagger_sym import Stagger
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.canonical import equivalent
from stagger_sym._search.backtracking import Backtracker

RECOVERY = Table("change, and backtracking")
ATTRIBUTES, TERMS, LITERALS, NOISE = 20, 4, 3, 0.05
ONSET, AFTER, STEP = 3000, 1500, 10

# A term maps columns to values. No two terms share a column, so a rule has one shortest form.
Term = dict[int, int]
CHANGES: dict[str, Callable[[Term, Term], Term]] = {
    "a term is replaced": lambda _old, spare: spare,
    "a condition is replaced": lambda old, spare: dict([*list(old.items())[1:], spare.popitem()]),
    "a condition is dropped": lambda old, _spare: dict(list(old.items())[1:]),
    "a condition is added": lambda old, spare: old | dict([spare.popitem()]),
}


def without_backtracking() -> AbstractContextManager:
    """Nothing is retracted. A rule grown afresh then competes alone, or the failed terms could never leave."""
    return mock.patch.multiple(Backtracker, backtrack=lambda *_, **__: False, beside=lambda _, _standing, fresh: fresh)


SETTINGS: dict[str, Callable[[], AbstractContextManager]] = {"on": nullcontext, "off": without_backtracking}


class Outcome(NamedTuple):
    rows_to_recover: float  # until the concept is the new rule, and stays so
    survived: float  # the share of the unchanged terms that were in the concept all the while
    errors: int  # after the change, against the labels before noise


def holds(terms: list[Term], rows: np.ndarray) -> np.ndarray:
    return np.any([np.all([rows[:, column] == value for column, value in term.items()], axis=0) for term in terms], 0)


def as_expr(term: Term) -> object:
    return And(*(Atom(f"a{column}", "=", "ny"[value]) for column, value in term.items()))


def run(change: str, seed: int) -> Outcome:
    random = np.random.default_rng(seed)
    columns = random.permutation(ATTRIBUTES)[: (TERMS + 1) * LITERALS].reshape(-1, LITERALS).tolist()
    *unchanged, old, spare = [{column: int(random.integers(2)) for column in term} for term in columns]
    before, after = [*unchanged, old], [*unchanged, CHANGES[change](old, spare)]
    rows = random.integers(2, size=(ONSET + AFTER, ATTRIBUTES))
    truth = np.append(holds(before, rows[:ONSET]), holds(after, rows[ONSET:]))
    labels = truth ^ (random.random(len(truth)) < NOISE)
    frame = pl.DataFrame(np.array(["n", "y"])[rows], [f"a{column}" for column in range(ATTRIBUTES)])
    goal = Or(*map(as_expr, after))
    model, surviving, recovered, errors = Stagger(), set(map(as_expr, unchanged)), 0, 0
    model.test_then_train(frame[:ONSET], labels[:ONSET])
    for row, x in enumerate(frame[ONSET:].iter_rows(named=True), ONSET):
        errors += model.predict_one(x) != truth[row]
        model.learn_one(x, bool(labels[row]))
        if row % STEP == STEP - 1:
            rule = model.concept.expr
            surviving &= set(rule.args)
            if not equivalent(rule, goal, lambda _: ["n", "y"]):
                recovered = row + 1 + STEP - ONSET
    return Outcome(recovered if recovered <= AFTER else np.inf, len(surviving) / len(unchanged), int(errors))


def figures(change: str, setting: str, seeds: range) -> Iterator[Figure]:
    with SETTINGS[setting]():
        rows, survived, errors = zip(*(run(change, seed) for seed in seeds), strict=True)
    row, recovery = f"{change}: {setting}", f"{median(rows):.0f}" if median(rows) <= AFTER else f"over {AFTER:,}"
    yield Figure(RECOVERY, row, "median rows to recover", recovery)
    yield Figure(RECOVERY, row, "unchanged terms that survive", f"{mean(survived):.0%}")
    yield Figure(RECOVERY, row, "wrong predictions", f"{mean(errors):.1f} ± {stdev(errors) / len(errors) ** 0.5:.1f}")


def main() -> None:
    parser = new_parser(__doc__, seeds=20)
    arguments = parser.parse_args()
    if arguments.seeds < 2:
        parser.error("--seeds must be at least 2")
    cases = product(CHANGES, SETTINGS)
    publish((figure for case in cases for figure in figures(*case, seeds_of(arguments))), arguments.write)


if __name__ == "__main__":
    main()
