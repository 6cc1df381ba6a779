"""Rows from before a model's last change that come only now. Learned, they would look like a return."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from stagger_sym._data.times import read_time
from stagger_sym._errors import StaggerWarning
from stagger_sym._files.batch import Batch, times_in
from stagger_sym._models.keyed import NO_KEY, KeyedModels, by_key
from stagger_sym._models.model import Model
from stagger_sym._results.bookmark import Bookmark
from stagger_sym._views.formatting import counted


class OldRows:
    """A run that goes on with one that was cut short leaves out the same rows as that would have."""

    def __init__(self, models: Model | KeyedModels, last: Bookmark | None) -> None:
        was_cut_short = last is not None and not last.finished
        self.era_starts = dict(last.era_starts or {}) if last and was_cut_short else _era_starts(models)
        self._left_out = 0

    def unlabelled(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """They lose their labels, so they are predicted and not learned, and are marked as done."""
        for batch in batches:
            about = batch.about
            if self.era_starts and "time" in about.columns:
                keys = about["key"] if "key" in about.columns else pl.repeat(NO_KEY, len(about), eager=True)
                starts = keys.replace_strict(self.era_starts, default=-np.inf, return_dtype=pl.Float64).to_numpy()
                is_old = pl.Series(times_in(about).seconds < starts) & about["label"].is_not_null()
                self._left_out += int(is_old.sum())
                labels = pl.when(~is_old).then(pl.col("label", "positive")).name.keep()
                about = about.with_columns(labels, done=pl.col("label").is_not_null())
            yield replace(batch, about=about)

    def warn(self) -> None:
        if self._left_out:
            problem = f"{counted(self._left_out, 'row')} from before the last change came only now"
            message = f"{problem}, and would seem to undo it if learned; --wait puts late rows in their place"
            warnings.warn(message, StaggerWarning, stacklevel=2)


def _era_starts(models: Model | KeyedModels) -> dict[str, float]:
    """Times that are far out of order date no change, and so give none."""
    starts = {}
    for key, model in by_key(models).items():
        lasting = [change for change in model.changes if change.kind != "noise"]
        if lasting and lasting[-1].onset_time is not None:
            starts[key] = read_time(lasting[-1].onset_time)[0]
    return starts
