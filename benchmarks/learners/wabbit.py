"""Vowpal Wabbit, reading a file in its own format, which is its fastest way."""

from __future__ import annotations

import shlex
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from vowpalwabbit import Workspace

from learners.outcome import Outcome, measure, nominal_columns
from stagger_sym.datasets import Stream


def pairs(stream: Stream, options: str) -> Outcome:
    return linear(stream, f"{options} -q ::")


def linear(stream: Stream, options: str) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        rows, predictions, model = (Path(folder, name) for name in ("rows", "predictions", "model"))
        rows.write_text("\n".join(lines(stream)) + "\n")
        files = ["-d", str(rows), "-p", str(predictions), "-f", str(model)]
        arguments = [*files, *shlex.split(f"--quiet --loss_function logistic --link logistic {options}")]

        def test_then_train() -> np.ndarray:
            Workspace(arg_list=arguments).finish()
            return np.array(predictions.read_text().split(), dtype=float)

        return measure(test_then_train, lambda: model.stat().st_size)


def lines(stream: Stream) -> pl.Series:
    nominal = nominal_columns(stream.frame)
    features = (
        f"x{number}{'=' if name in nominal else ':'}" + pl.col(name).cast(pl.String).str.replace_all(r"[ :|]", "_")
        for number, name in enumerate(stream.frame.columns)
    )
    labels = pl.Series(np.where(stream.labels, "1 |a", "-1 |a"))
    return stream.frame.select(pl.concat_str(pl.lit(labels), *features, separator=" ", ignore_nulls=True)).to_series()
