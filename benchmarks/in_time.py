"""False and late alerts on rows that share shocks: python benchmarks/in_time.py DATA [--peers]"""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import daily_charts
import days
import numpy as np
import tables
from days import DatedRun
from page import Figure, Table, new_parser, publish, seeds_of

from stagger_sym import Stagger, StaggerWarning

IN_TIME = Table("streams in time")
STEADY = {"days shuffled": 1, "weeks shuffled": 7}
# The slice's share of all rows, and the share of its rows that take its rarer label.
PLANTED = {"30% of a slice of 15%": (0.15, 0.3), "50% of a slice of 5%": (0.05, 0.5)}
OUTAGE = "an outage"
OUTAGE_SHARE = 0.85
NEAR_ROWS = 1000
PEERS = {"Laney p'": daily_charts.laney, "FOCuS": daily_charts.focus}

Runs = dict[str, list[DatedRun]]


def runs(data: Path, seeds: range) -> Runs:
    made: Runs = {part: [] for part in (*STEADY, *PLANTED, OUTAGE)}
    for place, name in enumerate(days.TABLES):
        for seed in seeds:
            for number, part in enumerate(made):
                random = np.random.default_rng([seed, place, number])
                dated = days.shuffled(days.table(data, name), random, STEADY.get(part, 1))
                if part in PLANTED:
                    dated = dated._replace(run=tables.with_planted_change(dated.run, random, *PLANTED[part]))
                elif part == OUTAGE:
                    dated = with_outage(dated, random)
                made[part].append(dated)
    return made


def with_outage(dated: DatedRun, random: np.random.Generator) -> DatedRun:
    """From the start of the middle day on, most rows turn positive."""
    run = dated.run
    onset = int(dated.days.searchsorted(dated.days[len(run.labels) // 2]))
    labels = run.labels.copy()
    labels[onset:] |= random.random(len(labels) - onset) < OUTAGE_SHARE
    return dated._replace(run=run._replace(labels=labels, onset=onset))


def alert_ids(model: Stagger) -> set[int]:
    """The changes that were ever told as lasting."""
    told = (event.change for event in model.history.events if event.kind != "withdrawn")
    return {change.id for change in told if change.kind != "noise"}


def told_at(model: Stagger, onset: int, *, lasting: bool = True) -> float:
    for event in model.history.events:
        is_near = abs(event.change.onset - onset) <= NEAR_ROWS and event.row >= onset
        if is_near and event.kind != "withdrawn" and not (lasting and event.change.kind == "noise"):
            return event.row
    return math.inf


def is_named(model: Stagger, run: tables.Run) -> bool:
    near = [one for one in model.changes if one.kind != "noise" and abs(one.onset - run.onset) <= NEAR_ROWS]
    return any(tables.overlap(change.affects(run.frame), run) > tables.NAMED_OVERLAP for change in near)


def nights_until(row: float, dated: DatedRun) -> float:
    """A job that runs each night sees the day of the onset on the first."""
    if math.isinf(row):
        return row
    return int((dated.days[int(row)] - dated.days[dated.run.onset]).astype(int)) + 1


def whole(number: float) -> str:
    return "never" if math.isinf(number) else f"{number:,.0f}"


def delays(part: str, made: Sequence[DatedRun], rows: Sequence[float]) -> tuple[str, str]:
    waits = [row - dated.run.onset for row, dated in zip(rows, made, strict=True)]
    return f"{part}: median rows until reported", whole(median(waits))


def nights(what: str, made: Sequence[DatedRun], rows: Sequence[float]) -> Iterator[tuple[str, str]]:
    waits = list(map(nights_until, rows, made))
    yield f"{OUTAGE}: median nights until {what}", whole(median(waits))
    yield f"{OUTAGE}: most nights until {what}", whole(max(waits))


def of_stagger(made: Runs, false_alerts: dict[str, int]) -> Iterator[tuple[str, str]]:
    for part in STEADY:
        yield f"{part}: false alerts a run", f"{false_alerts[part] / len(made[part]):.2f}"
    for part in PLANTED:
        named, rows = [], []
        for dated in made[part]:
            model = dated.learned()
            named.append(is_named(model, dated.run))
            rows.append(told_at(model, dated.run.onset))
        yield f"{part}: named", f"{np.mean(named):.0%}"
        yield delays(part, made[part], rows)
    first, lasting = [], []
    for dated in made[OUTAGE]:
        model = dated.learned()
        first.append(told_at(model, dated.run.onset, lasting=False))
        lasting.append(told_at(model, dated.run.onset))
    yield from nights("any event", made[OUTAGE], first)
    yield from nights("a lasting change", made[OUTAGE], lasting)


def of_peer(chart: daily_charts.Chart, made: Runs, allowed: int) -> Iterator[tuple[str, str]]:
    """It names no rows and gives no date, so any alert after the onset counts for it."""
    daily = {part: list(map(daily_charts.Days.of, made[part])) for part in made}
    threshold = daily_charts.threshold_for(chart, daily["days shuffled"], allowed)
    for part in made:
        alerts = [daily_charts.alerts(chart, one, threshold) for one in daily[part]]
        if part in STEADY:
            yield f"{part}: false alerts a run", f"{np.mean(list(map(len, alerts))):.2f}"
            continue
        rows = [
            min((row for row in own if row >= dated.run.onset), default=math.inf)
            for own, dated in zip(alerts, made[part], strict=True)
        ]
        yield from nights("any event", made[part], rows) if part == OUTAGE else [delays(part, made[part], rows)]


def withdrawn(data: Path) -> tuple[str, str]:
    alerts, standing = 0, 0
    for name in days.TABLES.keys() - {"elec2"}:
        model = days.table(data, name).learned()
        alerts += len(alert_ids(model))
        standing += sum(change.kind != "noise" for change in model.changes)
    return "in their own order: alerts taken back", f"{alerts - standing} of {alerts}"


def figures(data: Path, seeds: range, *, peers: bool) -> Iterator[Figure]:
    made = runs(data, seeds)
    false_alerts = {part: sum(len(alert_ids(dated.learned())) for dated in made[part]) for part in STEADY}
    for row, text in ("runs", str(len(made[OUTAGE]))), *of_stagger(made, false_alerts), withdrawn(data):
        yield Figure(IN_TIME, row, "Stagger", text)
    for name, chart in PEERS.items() if peers else ():
        for row, text in ("runs", str(len(made[OUTAGE]))), *of_peer(chart, made, false_alerts["days shuffled"]):
            yield Figure(IN_TIME, row, name, text)


def main() -> None:
    parser = new_parser(__doc__, data=True, seeds=8)
    parser.add_argument("--peers", action="store_true", help="also measure them, at Stagger's rate of false alerts")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", StaggerWarning)
    publish(figures(arguments.data, seeds_of(arguments), peers=arguments.peers), arguments.write)


if __name__ == "__main__":
    main()
