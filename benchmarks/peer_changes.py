"""Stagger's reports of drift beside river's drift detectors: python benchmarks/peer_changes.py [--results FILE]

A detector watches a stream of errors, so it needs a model. It is tried on a Hoeffding tree that restarts at each
alarm, which is how it is used; and on the true rule, renewed at each alarm, which is the best it could be given.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from functools import partial
from statistics import mean, median

from changes import NOISE_ROWS, NOISE_START, NOISES, announced
from peer_results import Kept, Results, add_arguments
from peer_tables import markdown
from river import base, drift, tree

from stagger_sym import Change, Stagger, datasets
from stagger_sym.datasets import Stream, _matches

Detector = base.DriftDetector | base.BinaryDriftDetector
# From a stream to the rows at which drift was announced.
Watcher = Callable[[Stream], list[int]]

STEADY_ROWS, STEADY_NOISES = 10_000, (0, 0.1, 0.25)
DETECTORS: dict[str, Callable[[], Detector]] = {
    "ADWIN": drift.ADWIN,
    "DDM": drift.binary.DDM,
    "HDDM-A": drift.binary.HDDMA,
}
# A bolder and a more cautious setting than each default.
OTHER_SETTINGS: dict[str, Callable[[], Detector]] = {
    "ADWIN, delta 0.05, clock 4": partial(drift.ADWIN, delta=0.05, clock=4),
    "ADWIN, delta 1e-6": partial(drift.ADWIN, delta=1e-6),
    "DDM, threshold 2.5": partial(drift.binary.DDM, drift_threshold=2.5),
    "DDM, threshold 4, warm start 200": partial(drift.binary.DDM, drift_threshold=4, warm_start=200),
    "HDDM-A, confidence 0.004": partial(drift.binary.HDDMA, drift_confidence=0.004),
    "HDDM-A, confidence 1e-6": partial(drift.binary.HDDMA, drift_confidence=1e-6),
}


def stagger(stream: Stream) -> list[int]:
    """Judged as first announced: a drift that it later takes back still counts. A report of noise is no alarm."""
    known: dict[int, Change] = {}
    announced(Stagger(), stream, 0, len(stream), known)
    return [row for row, change in known.items() if change.kind != "noise"]


def on_a_tree(new_detector: Callable[[], Detector], stream: Stream) -> list[int]:
    model = tree.HoeffdingTreeClassifier(grace_period=50, delta=0.01, nominal_attributes=stream.frame.columns)
    detector, alarms = new_detector(), []
    for row, (x, y) in enumerate(stream):
        if _fires(detector, model.predict_one(x) != y):
            alarms.append(row)
            model, detector = model.clone(), new_detector()
        model.learn_one(x, y)
    return alarms


def on_the_true_rule(new_detector: Callable[[], Detector], stream: Stream) -> list[int]:
    detector, alarms, held = new_detector(), [], None
    for phase in stream.phases:
        errors = (_matches(phase.expr, stream.frame) != stream.labels).tolist()
        held = held or errors
        for row in range(phase.start, phase.stop):
            if _fires(detector, held[row]):
                alarms.append(row)
                held, detector = errors, new_detector()
    return alarms


def _fires(detector: Detector, error: bool) -> bool:
    """ADWIN also fires when errors fall, as they do while a tree learns. That is not held against it."""
    if not isinstance(detector, drift.ADWIN):
        detector.update(error)
        return detector.drift_detected
    before = detector.estimation
    detector.update(error)
    return detector.drift_detected and detector.estimation > before


WATCHERS: dict[str, dict[str, Watcher]] = {
    "stagger": {"Stagger": stagger},
    "tree": {f"tree + {name}": partial(on_a_tree, new) for name, new in DETECTORS.items()},
    "true-rule": {
        f"true rule + {name}": partial(on_the_true_rule, new)
        for name, new in sorted((DETECTORS | OTHER_SETTINGS).items())
    },
}


def drift_figures(watch: Watcher, seeds: range) -> dict[str, str]:
    """A drift is found by the first alarm before the next drift."""
    delays = []
    for seed in seeds:
        stream = datasets.random_dnf(seed=seed)
        alarms = watch(stream)
        delays += [[row - new.start for row in alarms if new.start <= row < new.stop] for new in stream.phases[1:]]
    first = [min(rows) for rows in delays if rows]
    return {
        "drifts found": f"{len(first) / len(delays):.0%}",
        "found just once": f"{mean(len(rows) == 1 for rows in delays):.0%}",
        "median delay, rows": f"{median(first):.0f}" if first else "",
    }


def false_alarm_figures(watch: Watcher, seeds: range) -> dict[str, str]:
    figures = {}
    for noise in STEADY_NOISES:
        streams = (datasets.random_dnf(STEADY_ROWS, concepts=1, noise=noise, seed=seed) for seed in seeds)
        figures[f"at {noise:.0%} noise"] = str(sum(len(watch(stream)) for stream in streams))
    return figures


def noise_figures(watch: Watcher, seeds: range) -> dict[str, str]:
    figures = {}
    for name, (_, add_noise) in NOISES.items():
        streams = (add_noise(datasets.random_dnf(NOISE_ROWS, concepts=1, seed=seed), seed) for seed in seeds)
        figures[name] = f"{mean(any(row >= NOISE_START for row in watch(stream)) for stream in streams):.0%}"
    return figures


SCENARIOS = {
    "Finding drift": drift_figures,
    f"False alarms, over all runs of {STEADY_ROWS:,} rows of one rule": false_alarm_figures,
    "Runs in which new noise is taken for drift": noise_figures,
}


def tables(results: Results) -> str:
    sections = []
    for scenario in SCENARIOS:
        names = [name for group in WATCHERS.values() for name in group if scenario in results.get(name, {})]
        if names:
            rows = ([name, *results[name][scenario].values()] for name in names)
            sections.append(f"### {scenario}\n\n{markdown(['detector', *results[names[0]][scenario]], rows)}")
    return "\n\n".join(sections)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--detectors", nargs="*", choices=WATCHERS, default=WATCHERS, help="none: just print")
    add_arguments(parser, seeds=40)
    arguments = parser.parse_args()
    kept = Kept(arguments.results, "detectors", arguments.seeds)
    for group in arguments.detectors:
        for name, watch in WATCHERS[group].items():
            for scenario, measure in SCENARIOS.items():
                kept.put(name, scenario, measure(watch, range(arguments.seeds)))
                print(name, kept.results[name][scenario], file=sys.stderr)
    print(tables(kept.results))


if __name__ == "__main__":
    main()
