"""Both learners beside their peers, test-then-train: python benchmarks/peers.py DATA [--results FILE]

Measures each learner on each stream, and prints Markdown tables of everything in the results file.
"""

from __future__ import annotations

import argparse
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from peer_learners import LEARNERS
from peer_learners.outcome import Outcome
from peer_results import Kept, add_arguments
from peer_tables import tables
from processes import PEAK_BYTES
from streams import GENERATED, PUBLIC, runs_of

from stagger_sym.datasets import Stream

# Without a limit, one sure and wrong answer would make a log loss infinite.
SUREST = 1e-6
# Rows run beforehand, untimed, so that compiling and loading are not counted.
WARM_UP_ROWS = 1000


def scores(outcome: Outcome, stream: Stream) -> dict[str, float]:
    """Accuracy is against the labels before noise. Log loss is against those given, which a probability is about."""
    right = (outcome.probabilities > 0.5) == stream.truth
    given = np.where(stream.labels, outcome.probabilities, 1 - outcome.probabilities)
    return {
        "accuracy": 100 * right.mean(),
        "balanced": 50 * (right[stream.truth].mean() + right[~stream.truth].mean()),
        "log_loss": -np.log(given.clip(SUREST, 1)).mean(),
        "model_kb": outcome.model_bytes / 1000,
        "seconds_a_row": outcome.seconds / len(stream),
    }


def best_setting(learner: str, stream_name: str, data: Path, seeds: int) -> dict[str, Any]:
    """The mean scores of the setting that was most accurate on this stream. Runs in a process of its own."""
    entry = LEARNERS[learner]
    module, function = entry.run.split(".")
    run = getattr(import_module(f"peer_learners.{module}"), function)
    streams = list(runs_of(stream_name, data, seeds))
    first, opening = streams[0], slice(WARM_UP_ROWS)
    run(Stream(first.frame[opening], first.labels[opening], first.truth[opening], ()), **entry.settings[0])
    tried = []
    for setting in entry.settings:
        runs = [scores(run(stream, **setting), stream) for stream in streams]
        tried.append({"setting": setting, **{name: float(mean(one[name] for one in runs)) for name in runs[0]}})
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * PEAK_BYTES
    return {**max(tried, key=lambda figures: figures["accuracy"]), "runs": len(streams), "peak_mb": peak / 1e6}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets; see docs/benchmarks.md")
    parser.add_argument("--learners", nargs="*", choices=LEARNERS, default=LEARNERS, help="none: just print")
    parser.add_argument("--streams", nargs="+", choices=[*GENERATED, *PUBLIC], default=[*GENERATED, *PUBLIC])
    add_arguments(parser, seeds=5)
    arguments = parser.parse_args()
    absent = [f"{name}.csv" for name in PUBLIC if name in arguments.streams]
    absent = [name for name in absent if not (arguments.data / name).exists()]
    if absent and arguments.learners:
        parser.error(f"{arguments.data} lacks {', '.join(absent)}; --streams chooses others")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    kept = Kept(arguments.results, "learners", arguments.seeds)
    for learner in arguments.learners:
        if find_spec(LEARNERS[learner].needs) is None:
            print(f"{learner} is left out: pip install {LEARNERS[learner].needs}", file=sys.stderr)
            continue
        for stream in arguments.streams:
            with ProcessPoolExecutor(1, max_tasks_per_child=1) as process:
                figures = process.submit(best_setting, learner, stream, arguments.data, arguments.seeds).result()
            print(f"{learner} on {stream}: {figures['accuracy']:.1f}% {figures['setting'] or ''}", file=sys.stderr)
            kept.put(learner, stream, figures)
    print(tables(kept.results))


if __name__ == "__main__":
    main()
