"""How well the default learner reports changes: python benchmarks/changes.py [--seeds N]

A report is judged as it was first announced, not as it was later revised.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from statistics import mean, median

from stagger_sym import Change, Stagger, datasets
from stagger_sym._logic.canonical import equivalent
from stagger_sym._logic.forms import to_form
from stagger_sym.datasets import Stream

NOISE_START, NOISE_ROWS = 2000, 4000
NOISES: dict[str, tuple[str, Callable[[Stream, int], Stream]]] = {
    "an eighth of the positives": (
        "systematic",
        lambda stream, seed: stream.with_noise(1 / 8, start=NOISE_START, positives_only=True, seed=seed),
    ),
    "an eighth of all": ("random", lambda stream, seed: stream.with_noise(1 / 8, start=NOISE_START, seed=seed)),
    "40% for 100 rows": (
        "random",
        lambda stream, seed: stream.with_noise(0.4, start=NOISE_START, stop=NOISE_START + 100, seed=seed),
    ),
}


def announced(model: Stagger, stream: Stream, start: int, stop: int, known: dict[int, Change]) -> None:
    """Learn these rows, and keep each change as it enters the log."""
    model.test_then_train(stream.frame[start:stop], stream.labels[start:stop])
    known.update((event.change.id, event.change) for event in model.history.events if event.kind == "reported")


def is_exact(model: Stagger, truth: object) -> bool:
    """Equal to the true rule on every possible row, and no longer."""

    def seen(_attribute: str) -> list[str]:
        return ["v0", "v1", "v2"]

    found = model.concept.expr
    return equivalent(found, truth, seen) and to_form(found).size <= to_form(truth).size


def drift_figures(seeds: range) -> Iterator[tuple[str, str]]:
    once, delays, onset_errors, in_range, exact = [], [], [], [], []
    for seed in seeds:
        stream, model, known = datasets.random_dnf(seed=seed), Stagger(), dict[int, Change]()
        for phase in stream.phases:
            announced(model, stream, phase.start, phase.stop, known)
            exact.append(is_exact(model, phase.expr))
            drifts = [change for change in known.values() if change.detected >= phase.start and change.kind != "noise"]
            if phase.start:
                once.append(len(drifts) == 1)
                delays += [change.detected - phase.start for change in drifts[:1]]
                onset_errors += [abs(change.onset - phase.start) for change in drifts[:1]]
                in_range += [change.onset_range[0] <= phase.start <= change.onset_range[1] for change in drifts[:1]]
    yield "drifts found, each reported once", f"{mean(once):.1%}"
    yield "median rows from the change to its report", f"{median(delays):g}"
    yield "median error of the dated onset", f"{median(onset_errors):g}"
    yield "true onset within the range given", f"{mean(in_range):.1%}"
    yield "rule exact at the end of a phase, with no spare literal", f"{mean(exact):.1%}"


def false_report_figures(seeds: range, rows: int = 25_000) -> Iterator[tuple[str, str]]:
    for noise in 0, 0.1, 0.25:
        kinds = []
        for seed in seeds:
            stream, model, known = datasets.random_dnf(rows, concepts=1, noise=noise, seed=seed), Stagger(), {}
            announced(model, stream, 0, rows, known)
            kinds += [change.kind for change in known.values()]
        figure = f"{len(kinds) - kinds.count('noise')} drifts, {kinds.count('noise')} noise reports"
        yield f"false reports in {rows * len(seeds):,} rows at {noise:.0%} noise", figure


def noise_figures(seeds: range) -> Iterator[tuple[str, str]]:
    for background in 0, 0.1:
        for name, (kind, add_noise) in NOISES.items():
            kept, named = [], []
            for seed in seeds:
                stream = add_noise(datasets.random_dnf(NOISE_ROWS, concepts=1, noise=background, seed=seed), seed)
                model, known = Stagger(), dict[int, Change]()
                announced(model, stream, 0, NOISE_ROWS, known)
                kinds = [change.noise for change in known.values()]
                kept.append(None not in kinds and is_exact(model, stream.phases[0].expr))
                named.append(kinds == [kind])
            figure = f"rule kept and no drift {mean(kept):.1%}; reported once as {kind} {mean(named):.1%}"
            yield f"noise on {name}, on top of {background:.0%}", figure


PARTS = {"drift": drift_figures, "false": false_report_figures, "noise": noise_figures}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    arguments = parser.parse_args()
    for part in arguments.only:
        for what, figure in PARTS[part](range(arguments.first_seed, arguments.first_seed + arguments.seeds)):
            print(f"| {what} | {figure} |", flush=True)


if __name__ == "__main__":
    main()
