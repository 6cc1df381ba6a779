"""The default learner's test-then-train accuracy beside its targets: python benchmarks/accuracy.py DATA_FOLDER"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from streams import TARGETS, runs_of

from stagger_sym import Stagger
from stagger_sym.datasets import Stream


def accuracy(stream: Stream) -> float:
    """In percent, against the labels before noise."""
    probabilities = Stagger().test_then_train(stream.frame, stream.labels)
    return 100 * float(np.mean((probabilities > 0.5) == stream.truth))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", choices=TARGETS, nargs="+", default=TARGETS)
    arguments = parser.parse_args()
    print("| stream | runs | accuracy | standard error | target | |\n|---|--:|--:|--:|--:|---|")
    for name in arguments.only:
        scores = [accuracy(stream) for stream in runs_of(name, arguments.data, arguments.seeds, arguments.first_seed)]
        error = f"{np.std(scores, ddof=1) / len(scores) ** 0.5:.2f}" if len(scores) > 1 else ""
        verdict = "met" if np.mean(scores) >= TARGETS[name] else "**short**"
        print(f"| {name} | {len(scores)} | {np.mean(scores):.2f} | {error} | {TARGETS[name]} | {verdict} |", flush=True)


if __name__ == "__main__":
    main()
