"""Accuracy, log loss and costs, test-then-train: python benchmarks/accuracy.py DATA [--learners NAME...]"""

from __future__ import annotations

import math
import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from learners import LEARNERS, Learner
from learners.outcome import Outcome, log_loss
from page import NO_FIGURE, Figure, Table, new_parser, publish, rounded, seeds_of
from processes import PEAK_BYTES
from streams import GENERATED, PUBLIC, runs_of

from stagger_sym.datasets import Stream

ACCURACY, LOG_LOSS, COSTS = Table("accuracy, %", max), Table("log loss", min), Table("cost", min)
# Costs are given for a nominal, a numeric and a mixed stream.
COSTED = "dnf-3x2", "weather", "bank-marketing"
# Rows run beforehand, untimed, so that compiling and loading are not counted.
WARM_UP_ROWS = 1000
# A slow learner gets no further seed of a stream once it has had this many rows.
ENOUGH_ROWS = 6000


class Scores(NamedTuple):
    accuracy: float  # against the labels before noise
    log_loss: float  # against those given, which a probability is about
    microseconds_a_row: float
    model_kb: float


def scores(outcome: Outcome, stream: Stream) -> Scores:
    return Scores(
        100 * float(((outcome.probabilities > 0.5) == stream.truth).mean()),
        log_loss(outcome.probabilities, stream.labels),
        1e6 * outcome.seconds / len(stream),
        outcome.model_bytes / 1000,
    )


def of_best_setting(learner: Learner, name: str, data: Path, seeds: range) -> tuple[Scores, float]:
    """The mean scores of the setting that was most accurate on this stream, and the peak MB of this process."""
    streams = list(runs_of(name, data, seeds))
    first, opening = streams[0], slice(WARM_UP_ROWS)
    if learner.is_slow:
        streams = streams[: math.ceil(ENOUGH_ROWS / len(first))]
    learner.run(Stream(first.frame[opening], first.labels[opening], first.truth[opening], ()), learner.settings[0])
    tried = []
    for setting in learner.settings:
        runs = [scores(learner.run(stream, setting), stream) for stream in streams]
        tried.append(Scores(*map(mean, zip(*runs, strict=True))))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * PEAK_BYTES
    return max(tried, key=lambda one: one.accuracy), peak / 1e6


def figures(learner: Learner, name: str, data: Path, seeds: range) -> Iterator[Figure]:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as process:
        best, peak_mb = process.submit(of_best_setting, learner, name, data, seeds).result()
    yield Figure(ACCURACY, name, learner.title, f"{best.accuracy:.1f}")
    yield Figure(LOG_LOSS, name, learner.title, f"{best.log_loss:.3f}")
    if name in COSTED and not learner.function.startswith("baselines."):
        costs = {"µs a row": best.microseconds_a_row, "kB of model": best.model_kb, "MB of process": peak_mb}
        for unit, cost in costs.items():
            yield Figure(COSTS, f"{unit}, {name}", learner.title, NO_FIGURE if math.isnan(cost) else rounded(cost))


def main() -> None:
    parser = new_parser(__doc__, data=True, seeds=5)
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=["stagger"])
    parser.add_argument("--only", nargs="+", choices=[*GENERATED, *PUBLIC], default=[*GENERATED, *PUBLIC])
    arguments = parser.parse_args()
    files = [f"{name}.csv" for name in arguments.only if name in PUBLIC]
    if absent := [file for file in files if not (arguments.data / file).exists()]:
        parser.error(f"{arguments.data} lacks {', '.join(absent)}; --only chooses other streams")
    cases = ((LEARNERS[learner], name) for learner in arguments.learners for name in arguments.only)
    measured = (figure for case in cases for figure in figures(*case, arguments.data, seeds_of(arguments)))
    publish(measured, arguments.write)


if __name__ == "__main__":
    main()
