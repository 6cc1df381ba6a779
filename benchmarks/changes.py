"""How well changes of a rule are reported: python benchmarks/changes.py [--detectors NAME...] [--only PART...]

A report is judged as it was first announced, not as it was later revised.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from statistics import mean, median
from typing import NamedTuple

import detectors
from page import NO_FIGURE, Figure, Table, new_parser, publish, seeds_of

from stagger_sym import Change, Stagger, datasets
from stagger_sym._logic.canonical import equivalent
from stagger_sym._logic.forms import to_form
from stagger_sym.datasets import Stream

DETECTORS, NEW_NOISE, RULES = Table("detector"), Table("labels flipped"), Table("after a drift")
STEADY_ROWS, STEADY_NOISES = 10_000, (0, 0.1, 0.25)
NOISE_START, NOISE_ROWS = 2000, 4000
# Each kind of new noise: what it should be reported as, and how it is added.
NOISES = {
    "an eighth of the positives": ("systematic", partial(Stream.with_noise, rate=1 / 8, positives_only=True)),
    "an eighth of all": ("random", partial(Stream.with_noise, rate=1 / 8)),
    "40% for 100 rows": ("random", partial(Stream.with_noise, rate=0.4, stop=NOISE_START + 100)),
}
# changeforest looks back on a whole stream. A split counts for a change if it is at most this many rows early.
LEEWAY = 200


class Alarm(NamedTuple):
    told: int | None = None  # None from a detector that looks back
    onset: int | None = None  # None from one that does not date a change

    @property
    def row(self) -> int:
        return self.onset + LEEWAY if self.told is None else self.told


Watcher = Callable[[Stream], Iterable[Alarm]]


def reports(model: Stagger) -> list[Change]:
    return [event.change for event in model.history.events if event.kind == "reported"]


def learned(stream: Stream) -> Stagger:
    model = Stagger()
    model.test_then_train(stream.frame, stream.labels)
    return model


def of_stagger(stream: Stream) -> Iterable[Alarm]:
    """A report of noise is no alarm."""
    return [Alarm(change.detected, change.onset) for change in reports(learned(stream)) if change.kind != "noise"]


def of_changeforest(stream: Stream) -> Iterable[Alarm]:
    return [Alarm(onset=row) for row in detectors.forest_splits(stream.frame, stream.labels)]


def of_river(watch: Callable[..., Iterable[int]], new_detector: Callable[[], detectors.Detector]) -> Watcher:
    return lambda stream: map(Alarm, watch(new_detector, stream))


WATCHERS: dict[str, dict[str, Watcher]] = {
    "stagger": {"Stagger": of_stagger},
    "changeforest": {"changeforest": of_changeforest},
    "tree": {f"tree + {name}": of_river(detectors.on_a_tree, new) for name, new in detectors.DEFAULTS.items()},
    "true-rule": {
        f"true rule + {name}": of_river(detectors.on_the_true_rule, new)
        for name, new in (detectors.DEFAULTS | detectors.OTHER_SETTINGS).items()
    },
}


def steady(rows: int, noise: float, seeds: range) -> Iterator[Stream]:
    return (datasets.random_dnf(rows, concepts=1, noise=noise, seed=seed) for seed in seeds)


def with_new_noise(name: str, background: float, seeds: range) -> Iterator[Stream]:
    for seed, stream in zip(seeds, steady(NOISE_ROWS, background, seeds), strict=True):
        yield NOISES[name][1](stream, start=NOISE_START, seed=seed)


def drifts(watch: Watcher, seeds: range) -> Iterator[tuple[str, str]]:
    """A drift is found by the first alarm before the next drift."""
    counts, delays, onset_errors = [], [], []
    for seed in seeds:
        stream = datasets.random_dnf(seed=seed)
        alarms = list(watch(stream))
        for phase in stream.phases[1:]:
            within = [alarm for alarm in alarms if phase.start <= alarm.row < phase.stop]
            counts.append(len(within))
            delays += [alarm.told - phase.start for alarm in within[:1] if alarm.told is not None]
            onset_errors += [abs(alarm.onset - phase.start) for alarm in within[:1] if alarm.onset is not None]
    yield "drifts found", f"{mean(count > 0 for count in counts):.0%}"
    yield "just once", f"{mean(count == 1 for count in counts):.0%}"
    yield "median delay, rows", f"{median(delays):.0f}" if delays else NO_FIGURE
    yield "median error of the onset", f"{median(onset_errors):.0f}" if onset_errors else NO_FIGURE


def false_alarms(watch: Watcher, seeds: range) -> Iterator[tuple[str, str]]:
    totals = (sum(len([*watch(one)]) for one in steady(STEADY_ROWS, noise, seeds)) for noise in STEADY_NOISES)
    yield "false alarms", " / ".join(map(str, totals))


def noise_taken_for_drift(watch: Watcher, seeds: range) -> Iterator[tuple[str, str]]:
    shares = (
        mean(any(alarm.row >= NOISE_START for alarm in watch(stream)) for stream in with_new_noise(name, 0.1, seeds))
        for name in NOISES
    )
    yield "noise taken for drift", " / ".join(f"{share:.0%}" for share in shares)


def is_exact(model: Stagger, truth: object) -> bool:
    """Equal to the true rule on every possible row, and no longer."""
    found = model.concept.expr
    return equivalent(found, truth, lambda _: ["v0", "v1", "v2"]) and to_form(found).size <= to_form(truth).size


def rules(seeds: range) -> Iterator[Figure]:
    exact, in_range = [], []
    for seed in seeds:
        stream, model = datasets.random_dnf(seed=seed), Stagger()
        for phase in stream.phases:
            model.test_then_train(stream.frame[phase.start : phase.stop], stream.labels[phase.start : phase.stop])
            told = [one.onset_range for one in reports(model) if one.detected >= phase.start and one.kind != "noise"]
            if phase.start:
                exact.append(is_exact(model, phase.expr))
                in_range += [first <= phase.start <= last for first, last in told[:1]]
    yield Figure(RULES, "the true onset is within the range given", "Stagger", f"{mean(in_range):.0%}")
    yield Figure(RULES, "the rule ends exact, with no spare condition", "Stagger", f"{mean(exact):.0%}")


def kinds_of_noise(seeds: range) -> Iterator[Figure]:
    def shares(name: str, background: float) -> tuple[float, float]:
        kept, named = [], []
        for stream in with_new_noise(name, background, seeds):
            model = learned(stream)
            kinds = [change.noise for change in reports(model)]
            kept.append(None not in kinds and is_exact(model, stream.phases[0].expr))
            named.append(kinds == [NOISES[name][0]])
        return mean(kept), mean(named)

    columns = "rule kept and no drift", "reported once, as that kind"
    for name, (kind, _) in NOISES.items():
        for column, clean, noisy in zip(columns, shares(name, 0), shares(name, 0.1), strict=True):
            yield Figure(NEW_NOISE, f"{name} ({kind})", column, f"{clean:.0%} / {noisy:.0%}")


SHARED_PARTS = {"drift": drifts, "false": false_alarms, "noise": noise_taken_for_drift}
OWN_PARTS = {"rules": rules, "kinds": kinds_of_noise}


def figures(group: str, part: str, seeds: range) -> Iterator[Figure]:
    if part in SHARED_PARTS:
        for name, watch in WATCHERS[group].items():
            yield Figure(DETECTORS, name, "runs", str(len(seeds)))
            yield from (Figure(DETECTORS, name, *cell) for cell in SHARED_PARTS[part](watch, seeds))
    elif group == "stagger":
        yield from OWN_PARTS[part](seeds)


def main() -> None:
    parser = new_parser(__doc__, seeds=40)
    parser.add_argument("--detectors", nargs="+", choices=WATCHERS, default=["stagger"])
    parser.add_argument("--only", nargs="+", choices=SHARED_PARTS | OWN_PARTS, default=SHARED_PARTS | OWN_PARTS)
    arguments = parser.parse_args()
    cases = ((group, part) for group in arguments.detectors for part in arguments.only)
    publish((figure for case in cases for figure in figures(*case, seeds_of(arguments))), arguments.write)


if __name__ == "__main__":
    main()
