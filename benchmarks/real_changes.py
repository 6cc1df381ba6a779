"""How well changes are told on real tables: python benchmarks/real_changes.py DATA [--seeds N] [--only PART]...

It uses the public interface alone, so it also runs on the first release, whose changes have no log and no `where`.
"""

from __future__ import annotations

import argparse
import math
import warnings
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from statistics import mean, median

import numpy as np
import polars as pl
import tables
from tables import Run

from stagger_sym import Change, Stagger, StaggerWarning

NAMES = "adult", "bank-marketing", "weather", "credit", "flights", "elec2"
SHARES = {"15%": 0.15, "5%": 0.05, "2%": 0.02}
NEAR_ROWS, NAMED_OVERLAP = 1000, 0.7
FLIGHT_DAYS, NEAR_DAYS, STORM = (date(2013, 8, 15), date(2013, 12, 5)), 12, date(2013, 3, 8)


def learned(run: Run) -> Stagger:
    model = Stagger()
    model.test_then_train(run.frame, run.labels)
    return model


def announced(model: Stagger) -> list[tuple[int, Change]]:
    """Each telling of a change, with the row at which it was made."""
    events = getattr(model.history, "events", None)
    if events is None:
        return [(change.detected, change) for change in model.changes]
    return [(event.row, event.change) for event in events if event.kind != "withdrawn"]


def overlap(change: Change, run: Run) -> float:
    """With the planted slice, as intersection over union."""
    affects = getattr(change, "affects", lambda row: change.before.matches(row) != change.after.matches(row))
    named = np.array([affects(row) for row in run.frame.iter_rows(named=True)])
    return float((named & run.inside).sum() / (named | run.inside).sum())


def runs(data: Path, seeds: range) -> Iterator[tuple[Run, np.random.Generator]]:
    for place, name in enumerate(NAMES):
        for seed in seeds:
            random = np.random.default_rng([seed, place])
            yield tables.shuffled(tables.table(data, name), random), random


def false_figures(part: str, data: Path, seeds: range) -> Iterator[tuple[str, str]]:
    models = [
        learned(run if part == "none" else tables.with_moving_inputs(run, random)) for run, random in runs(data, seeds)
    ]
    finally_told = mean(len(model.changes) for model in models)
    first_told = mean(
        len({change.id if hasattr(change, "id") else row for row, change in announced(model)}) for model in models
    )
    what = "no change" if part == "none" else "inputs move"
    yield f"{what}: reports a run, as finally told / as first announced", f"{finally_told:.2f} / {first_told:.2f}"


def planted_figures(part: str, data: Path, seeds: range) -> Iterator[tuple[str, str]]:
    found, named, others, delays, onset_errors = [], [], [], [], []
    for plain, random in runs(data, seeds):
        run = tables.with_planted_change(plain, random, SHARES[part])
        model = learned(run)

        def is_near(change: Change, onset: int = run.onset) -> bool:
            return change.kind != "noise" and abs(change.onset - onset) <= NEAR_ROWS

        best = max(((overlap(change, run), change.onset) for change in filter(is_near, model.changes)), default=None)
        found.append(best is not None)
        named.append(best is not None and best[0] > NAMED_OVERLAP)
        others.append(sum(change.kind != "noise" for change in model.changes) - found[-1])
        told = (row - run.onset for row, change in announced(model) if row >= run.onset and is_near(change))
        delays.append(min(told, default=math.inf))
        onset_errors += [abs(best[1] - run.onset)] if best else []
    yield f"planted on {part}: found / named", f"{mean(found):.0%} / {mean(named):.0%}"
    yield f"planted on {part}: other drifts a run", f"{mean(others):.2f}"
    yield f"planted on {part}: median rows until reported", f"{median(delays):,.0f}"
    yield f"planted on {part}: median error of the onset, rows", f"{median(onset_errors or [math.nan]):,.0f}"


def ordered_figures(_part: str, data: Path, seeds: range) -> Iterator[tuple[str, str]]:
    """Tables in their own order. The flights are also thinned at random."""
    flights = tables.table(data, "flights")
    days = pl.read_csv(data / "flights.csv.gz", columns=["scheduled"], try_parse_dates=True).to_series().dt.date()
    for one_in in 1, 2, 3, 5, 7, 10:
        kept = np.random.default_rng(seeds[0]).random(len(days)) < 1 / one_in
        changes, dates = learned(Run(flights.frame.filter(kept), flights.labels[kept])).changes, days.filter(kept)
        lasting = [dates[change.onset] for change in changes if change.kind != "noise"]
        hits = sum(any(abs((day - onset).days) <= NEAR_DAYS for onset in lasting) for day in FLIGHT_DAYS)
        episodes = [change for change in changes if change.kind == "noise" and getattr(change, "until", None)]
        storm = any(dates[change.onset] <= STORM <= dates[change.until - 1] for change in episodes)
        figure = f"{len(lasting)} / {len(changes)}; {hits} of the 2 dates; 8 March {'shown' if storm else 'not shown'}"
        yield f"flights, one row in {one_in}: lasting / all changes", figure
    for name in "weather", "bank-marketing", "elec2":
        yield f"{name}: changes", str(len(learned(tables.table(data, name)).changes))


PARTS = {
    "none": false_figures,
    "inputs": false_figures,
    **dict.fromkeys(SHARES, planted_figures),
    "ordered": ordered_figures,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", StaggerWarning)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    for part in arguments.only:
        for what, figure in PARTS[part](part, arguments.data, seeds):
            print(f"| {what} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
