"""How well changes are told on real tables: python benchmarks/real_changes.py DATA [--detectors NAME...]"""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from statistics import mean, median

import detectors
import numpy as np
import polars as pl
import tables
from page import Figure, Table, new_parser, publish, seeds_of
from tables import Run

from stagger_sym import Change, Stagger, StaggerWarning

SHUFFLED, FLIGHTS, ORDERED = Table("shuffled tables"), Table("flights, one row in"), Table("in their own order")
UNCHANGED = {"none": "no change", "inputs": "inputs move"}
SHARES = {"15%": 0.15, "5%": 0.05, "2%": 0.02}
NEAR_ROWS = 1000
# The flights' rate of delays fell, and then rose, on about these days.
FLIGHT_DAYS = date(2013, 8, 15), date(2013, 12, 5)
NEAR_DAYS = 12
WORST_DAYS = 5


def learned(run: Run) -> Stagger:
    model = Stagger()
    model.test_then_train(run.frame, run.labels)
    return model


def runs(part: str, data: Path, seeds: range) -> Iterator[Run]:
    for place, name in enumerate(tables.LONG):
        for seed in seeds:
            random = np.random.default_rng([seed, place])
            run = tables.shuffled(tables.table(data, name), random)
            if part in SHARES:
                yield tables.with_planted_change(run, random, SHARES[part])
            else:
                yield tables.with_moving_inputs(run, random) if part == "inputs" else run


def datings(part: str, made: list[Run], onsets: list[list[int]]) -> Iterator[tuple[str, str]]:
    """What any detector is judged on: the rows at which it says that each run changed."""
    if part in UNCHANGED:
        yield f"{UNCHANGED[part]}: reports a run", f"{mean(map(len, onsets)):.2f}"
        return
    errors = [
        min((abs(row - run.onset) for row in rows), default=math.inf) for run, rows in zip(made, onsets, strict=True)
    ]
    found = [error for error in errors if error <= NEAR_ROWS]
    yield f"planted on {part}: found", f"{len(found) / len(made):.0%}"
    yield f"planted on {part}: other changes a run", f"{(sum(map(len, onsets)) - len(found)) / len(made):.2f}"
    if found:
        yield f"planted on {part}: median error of the onset, rows", f"{median(found):,.0f}"


def is_near(change: Change, run: Run) -> bool:
    return change.kind != "noise" and abs(change.onset - run.onset) <= NEAR_ROWS


def tellings(part: str, made: list[Run], models: list[Stagger]) -> Iterator[tuple[str, str]]:
    """What only a learner that reports as rows come, and names the rows that changed, can be judged on."""
    if part in UNCHANGED:
        announced = (sum(event.kind == "reported" for event in model.history.events) for model in models)
        yield f"{UNCHANGED[part]}: the same, with those withdrawn", f"{mean(announced):.2f}"
        return
    named, delays = [], []
    for run, model in zip(made, models, strict=True):
        overlaps = (tables.overlap(one.affects(run.frame), run) for one in model.changes if is_near(one, run))
        named.append(max(overlaps, default=0) > tables.NAMED_OVERLAP)
        told = (event.row for event in model.history.events if event.kind != "withdrawn" and is_near(event.change, run))
        delays.append(min((row - run.onset for row in told if row >= run.onset), default=math.inf))
    yield f"planted on {part}: named", f"{mean(named):.0%}"
    yield f"planted on {part}: median rows until reported", f"{median(delays):,.0f}".replace("inf", "never")


def of_stagger(part: str, made: list[Run]) -> Iterator[Figure]:
    """Where nothing changed, a report of noise is false too."""
    models = [learned(run) for run in made]
    onsets = [[one.onset for one in model.changes if one.kind != "noise" or part in UNCHANGED] for model in models]
    for row, text in [("runs", str(len(made))), *datings(part, made, onsets), *tellings(part, made, models)]:
        yield Figure(SHUFFLED, row, "Stagger", text)


def of_changeforest(part: str, made: list[Run]) -> Iterator[Figure]:
    left = [detectors.residuals(run.frame, run.labels) for run in made]
    columns = {
        "changeforest": [detectors.forest_splits(run.frame, one) for run, one in zip(made, left, strict=True)],
        "changeforest, mean": [detectors.mean_splits(one) for one in left],
    }
    for column, onsets in columns.items():
        for row, text in [("runs", str(len(made))), *datings(part, made, onsets)]:
            yield Figure(SHUFFLED, row, column, text)


def of_flights(data: Path, seed: int) -> Iterator[Figure]:
    """They are also thinned at random."""
    flights = tables.table(data, "flights")
    times = pl.read_csv(data / "flights.csv.gz", columns=["scheduled"], try_parse_dates=True).to_series()
    daily = pl.DataFrame({"day": times.dt.date(), "late": flights.labels}).group_by("day").mean()
    worst = daily.top_k(WORST_DAYS, by="late")["day"]
    for one_in in 1, 2, 3, 5, 7, 10:
        kept = np.random.default_rng(seed).random(len(times)) < 1 / one_in
        days = times.filter(kept).dt.date()
        for way, time in ("with times", times.filter(kept)), ("without", None):
            model = Stagger()
            model.test_then_train(flights.frame.filter(kept), flights.labels[kept], time=time)
            lasting = [days[change.onset] for change in model.changes if change.kind != "noise"]
            episodes = [days[change.onset : change.until] for change in model.changes if change.kind == "noise"]
            known = [day for day in FLIGHT_DAYS if any(abs((day - onset).days) <= NEAR_DAYS for onset in lasting)]
            counts = {
                "lasting changes": len(lasting),
                "of the two known": len(known),
                "episodes": len(episodes),
                "of the five worst days": sum(any(day in episode for episode in episodes) for day in worst),
            }
            for row, count in counts.items():
                yield Figure(FLIGHTS, f"{way}: {row}", str(one_in), str(count))


def in_order(data: Path, seed: int) -> Iterator[Figure]:
    yield from of_flights(data, seed)
    for name in "weather", "bank-marketing", "elec2":
        kinds = [change.kind for change in learned(tables.table(data, name)).changes]
        yield Figure(ORDERED, "lasting changes", name, str(len(kinds) - kinds.count("noise")))
        yield Figure(ORDERED, "episodes", name, str(kinds.count("noise")))


DETECTORS = {"stagger": of_stagger, "changeforest": of_changeforest}
PARTS = [*UNCHANGED, *SHARES, "ordered"]


def figures(detector: str, part: str, data: Path, seeds: range) -> Iterator[Figure]:
    if part != "ordered":
        yield from DETECTORS[detector](part, list(runs(part, data, seeds)))
    elif detector == "stagger":
        yield from in_order(data, seeds[0])


def main() -> None:
    parser = new_parser(__doc__, data=True, seeds=10)
    parser.add_argument("--detectors", nargs="+", choices=DETECTORS, default=["stagger"])
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", StaggerWarning)
    cases = ((detector, part) for detector in arguments.detectors for part in arguments.only)
    publish((one for case in cases for one in figures(*case, arguments.data, seeds_of(arguments))), arguments.write)


if __name__ == "__main__":
    main()
