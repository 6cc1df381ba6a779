"""Log loss on real tables, over that of LightGBM retrained as rows come: python benchmarks/prediction.py DATA

The stream is cut into twentieths, and the first is not scored. With late labels, a twentieth is predicted whole
before any of it is learned, as it is by LightGBM.
"""

from __future__ import annotations

import argparse
import time
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import tables
from tables import Run

from stagger_sym import Stagger, StaggerWarning

NAMES = [name for name in tables.TABLES if name != "elec2"]
PARTS, TREES = 20, 70
SETTINGS = {"objective": "binary", "num_leaves": 15, "min_data_in_leaf": 30, "lambda_l2": 5, "cat_smooth": 30}


def parts_of(run: Run) -> list[slice]:
    return [slice(*ends) for ends in pairwise(np.linspace(0, len(run.labels), PARTS + 1).astype(int).tolist())]


def log_loss(probabilities: list[np.ndarray], run: Run) -> float:
    """Of the last rows, as many as were predicted."""
    predicted = np.concatenate(probabilities).clip(1e-6, 1 - 1e-6)
    return float(-np.log(np.where(run.labels[-len(predicted) :], predicted, 1 - predicted)).mean())


def of_stagger(run: Run) -> tuple[float, float]:
    """With prompt labels, and with late ones."""
    model, prompt, late = Stagger(), [], []
    for part in parts_of(run):
        late += [model.predict_proba_many(run.frame[part])] if part.start else []
        prompt.append(model.test_then_train(run.frame[part], run.labels[part]))
    return log_loss(prompt[1:], run), log_loss(late, run)


def of_lightgbm(run: Run) -> float:
    import lightgbm

    nominal = [at for at, dtype in enumerate(run.frame.dtypes) if not dtype.is_numeric()]
    values = run.frame.with_columns(pl.nth(nominal).rank("dense") - 1).cast(pl.Float64).to_numpy()
    predicted = []
    for part in parts_of(run)[1:]:
        earlier = lightgbm.Dataset(values[: part.start], run.labels[: part.start], categorical_feature=nominal)
        predicted.append(
            lightgbm.train({**SETTINGS, "verbose": -1, "num_threads": 1}, earlier, TREES).predict(values[part])
        )
    return log_loss(predicted, run)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=NAMES, nargs="+", default=NAMES)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", StaggerWarning)
    of_stagger(Run(*(part[:3000] for part in tables.table(arguments.data, "adult")[:2])))  # loads the kernels
    print("| table | LightGBM's log loss | prompt labels | late labels | seconds | LightGBM's seconds |")
    for name in arguments.only:
        run, started = tables.table(arguments.data, name), time.process_time()
        (prompt, late), between = of_stagger(run), time.process_time()
        peer = of_lightgbm(run)
        seconds = f"{between - started:.1f} | {time.process_time() - between:.1f}"
        print(f"| {name} | {peer:.3f} | {prompt / peer:.3f} | {late / peer:.3f} | {seconds} |", flush=True)


if __name__ == "__main__":
    main()
