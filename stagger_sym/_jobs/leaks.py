"""Finding a column that gives the label away, as one does that is only filled in after the event."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Floats, Ints
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.schema import Schema
from stagger_sym._data.weights import evenly_drawn
from stagger_sym._results.record import Record

# This many kept rows are looked at, from the model's whole life: a rule on one column may well hold for an era.
SAMPLE_ROWS = 8192
BINS = 64
# Nothing is judged on fewer rows of the rarer label than this.
FEWEST_ROWS = 15
# A nominal column counts only if its values repeat about this often; ids would fit any label.
ROWS_PER_VALUE = 10

# These are shares of the label's entropy that a column explains. A flag that is right 96 times in 100 explains 0.75.
ALL = 0.95
NEARLY_ALL = 0.75
MUCH = 0.35
SOME = 0.05


class _Told(NamedTuple):
    share: float
    by_one_condition: float  # the share that is left when its values are put in two groups
    levels: int
    by_chance: float = 0  # the most that luck gives so many levels, which is much where a label is rare


def leaking_columns(record: Record) -> list[str]:
    """Gauges are judged in the longest era, since over several a sharp threshold that moved would look like one."""
    lasting = [change for change in record.changes if change.kind != "noise"]
    rules = [*(change.before for change in lasting), record.concept]
    eras = starmap(record.kept.between, pairwise([0, *(change.onset for change in lasting), record.rows]))
    era, rule = max(zip(eras, rules, strict=True), key=lambda pair: len(pair[0]))
    return leaks_among(record.schema, record.kept, era, rule.expr)


def leaks_among(schema: Schema, kept: KeptRows, era: KeptRows, rule: Boolean = true) -> list[str]:
    """A short rule on one column may simply be true, so it is not enough that the column tells much. It must be

    - the label under another name;
    - the label or nearly so, though other columns bear on it too; or
    - a gauge of the label: it tells much by degrees, more than any condition on it does, and about as much as the rule.
    """
    told = _told_by_each(_sample(kept), schema)
    has_causes = any(SOME + own.by_chance <= own.share < NEARLY_ALL for own in told.values())

    def is_copy(own: _Told) -> bool:
        if own.levels == 2:
            return own.share >= (NEARLY_ALL if has_causes else ALL)
        return has_causes and own.by_one_condition >= ALL

    gauges = _gauges(schema, _sample(era), rule)
    return [name for name, own in told.items() if is_copy(own) or name in gauges]


def _gauges(schema: Schema, rows: KeptRows, rule: Boolean) -> set[str]:
    if not (told := _told_by_each(rows, schema)):
        return set()
    by_rule = _told(_bins(schema.matches(rule, rows.values).astype(float), is_nominal=True), rows)
    least = max(MUCH, *(own.share - SOME for own in (by_rule, *told.values())))
    return {name for name, own in told.items() if own.share >= max(least, own.by_one_condition + SOME)}


def has_both_labels(positives: float, rows: float) -> bool:
    return min(positives, rows - positives) >= FEWEST_ROWS


def _sample(kept: KeptRows) -> KeptRows:
    if kept.is_weighted:
        drawn = kept.at(evenly_drawn(kept.weights, min(SAMPLE_ROWS, int(kept.counts.sum()) + 1)))
        return replace(drawn, weights=np.ones(len(drawn)))
    return kept.at(slice(None, None, len(kept) // SAMPLE_ROWS + 1))


def _told_by_each(rows: KeptRows, schema: Schema) -> dict[str, _Told]:
    if not has_both_labels(int(rows.labels.sum()), len(rows)):
        return {}
    return {
        attribute.name: _told(_bins(values, is_nominal=attribute.is_nominal), rows)
        for values, attribute in zip(rows.values.T, schema.attributes, strict=True)
        if attribute.is_nominal or attribute.is_measurement
    }


def _bins(values: Floats, *, is_nominal: bool) -> Ints:
    """Numbered from 0 with no gaps. Missing values have a bin of their own."""
    ordered = np.sort(values[~np.isnan(values)])
    if not is_nominal and len(np.unique(ordered)) > BINS:
        cuts = ordered[:: max(len(ordered) // BINS, 2 * ROWS_PER_VALUE)]
        values = np.where(np.isnan(values), np.nan, np.searchsorted(cuts, values))
    return np.unique(values, return_inverse=True)[1]


def _told(bins: Ints, rows: KeptRows) -> _Told:
    weights = rows.weights / rows.weights.mean()
    positives, totals = (np.bincount(bins, part).astype(float) for part in (weights * rows.labels, weights))
    if len(totals) > len(bins) / ROWS_PER_VALUE:
        return _Told(0, 0, len(totals))
    order = np.argsort(positives / totals)
    low = positives[order].cumsum()
    lower = totals[order].cumsum()
    whole = _entropy(low, lower)[-1]
    split = (_entropy(low, lower) + _entropy(low[-1] - low, lower[-1] - lower)).min()
    # Each bin fits about half a nat of chance.
    binned = _entropy(positives, totals).sum() + len(totals) / 2
    return _Told(1 - min(binned, split) / whole, 1 - split / whole, len(totals), len(totals) / whole)


def _entropy(positives: Floats, totals: Floats) -> Floats:
    rates = (positives / np.maximum(totals, 1e-9)).clip(1e-9, 1 - 1e-9)
    nats: Floats = -positives * np.log(rates) - (totals - positives) * np.log1p(-rates)
    return nats
