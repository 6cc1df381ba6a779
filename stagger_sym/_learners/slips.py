"""Warnings of likely slips in a call. None is an error, since each can also be meant."""

from __future__ import annotations

import difflib
import warnings
from collections.abc import Collection, Iterable
from typing import Any

import narwhals as nw
import numpy as np
from narwhals.dependencies import is_pandas_like_dataframe, is_pandas_like_series

from stagger_sym._data.frames import as_frame
from stagger_sym._data.review import ROWS_TO_JUDGE
from stagger_sym._data.schema import Schema
from stagger_sym._errors import StaggerWarning
from stagger_sym._learners.learner import Learner
from stagger_sym._logic.atoms import Instance

# How alike two names must be, from 0 to 1, for one to be taken for a misspelling of the other.
ALIKE = 0.7


def warn_of_another_index(frame: Any, labels: Any, stacklevel: int = 5) -> None:
    frame = nw.to_native(frame, pass_through=True)
    if is_pandas_like_series(labels) and is_pandas_like_dataframe(frame) and not frame.index.equals(labels.index):
        _warn(
            "the labels' index is not the frame's, and they are paired by position; "
            "pass labels.loc[frame.index] to pair them by index, or labels.to_numpy() if position is meant",
            stacklevel,
        )


def warn_of_unmet_nominal(schema: Schema, names: Iterable[Any], dicts_learned: int | None = None) -> None:
    """`names` are a frame's or a dict's. Keys come and go, so the first dict gives a warning only for a near miss."""
    if dicts_learned not in (None, 0, ROWS_TO_JUDGE - 1):
        return
    met = {*map(str, names), *schema.index}
    others = {name.casefold(): name for name in sorted(met.difference(schema.declared_nominal))}
    for name in sorted(set(schema.declared_nominal) - met):
        near = difflib.get_close_matches(name.casefold(), others, n=1, cutoff=ALIKE if dicts_learned == 0 else 0)
        if near or dicts_learned != 0:
            nearest = f"; the nearest is {others[near[0]]!r}" if near else ""
            _warn(f"nominal= names {name!r}, but there is no such attribute so far{nearest}")


def warn_of_absent_columns(learner: Learner, frame: Any) -> None:
    absent = learner.schema.index.keys() - map(str, as_frame(frame).columns)
    if used := _used_by_rule(learner, absent):
        _warn(f"the frame lacks {used}, which the rule uses; every row counts as missing it", stacklevel=4)


def warn_of_absent_keys(learner: Learner, x: Instance) -> None:
    """An empty row is meant, and a key that recent rows have also gone without is simply missing."""
    schema = learner.schema
    if len(x) and (absent := schema.index.keys() - x.keys() - schema.absences):
        schema.absences |= absent
        usual = [name for name in absent if not np.isnan(learner.window.column(schema.index[name])).any()]
        if used := _used_by_rule(learner, set(usual).difference(map(str, x.keys()))):
            _warn(f"the row lacks {used}, which the rule uses; it counts as missing, as None would", stacklevel=6)


def _used_by_rule(learner: Learner, names: Collection[str]) -> str:
    if not names:
        return ""
    return ", ".join(repr(name) for name in sorted(learner.rule_attributes()) if name in names)


def _warn(message: str, stacklevel: int = 5) -> None:
    warnings.warn(message, StaggerWarning, stacklevel=stacklevel)
