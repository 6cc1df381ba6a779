"""Whether a sharp rule's errors are noise, or have moved in some slice."""

from __future__ import annotations

import math

import numpy as np
from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.blocks import blocks_of, with_closed_times
from stagger_sym._changes.findings import Findings, Step
from stagger_sym._changes.rows import rows_of
from stagger_sym._changes.scan import has_new_slice
from stagger_sym._data.arrays import Ints, dot
from stagger_sym._data.kept import KeptRows
from stagger_sym._search.bins import Bins
from stagger_sym._search.translation import Translator

# The log odds that a rule's verdict starts from. Its real rates of error are fitted with the steps.
VERDICT_LOG_ODDS = 2.0
# Each label is compared with the one before, and with this many. Independent ones are seldom alike by this many
# standard deviations.
NEIGHBOURS = 8
RUNS = 3.0
# A rule explains all the rows if its errors are under this share of those with the rarer label.
NEXT_TO_NONE = 0.01


def labels_come_in_runs(kept: KeptRows, onsets: list[int]) -> bool:
    """Whether each is like those before, beyond what a move of their rate at these rows explains."""
    eras = np.split(kept.labels, kept.numbers.searchsorted(sorted(onsets)))
    centred = np.concatenate([labels - labels.mean() for labels in eras if len(labels)])
    products = [dot(centred[lag:], centred[:-lag]) for lag in range(1, NEIGHBOURS + 1)]
    likeness = max(products[0], sum(products) / math.sqrt(NEIGHBOURS))
    return bool(likeness * math.sqrt(len(centred)) > RUNS * dot(centred, centred))


def explains_all(kept: KeptRows, rule: Boolean, translator: Translator) -> bool:
    counts = kept.tally(translator.schema.matches(rule, kept.values))
    return counts.errors < NEXT_TO_NONE * min(counts.positives, counts.negatives)


def errors_have_risen(kept: KeptRows, rule: Boolean, translator: Translator) -> bool:
    """In the latest third of the rows, and by any amount: a change in a small slice hardly moves their total."""
    matched = translator.schema.matches(rule, kept.values)
    errors = (matched != kept.labels) * kept.weights
    first = len(kept) * 2 // 3
    return bool(errors[first:].sum() * kept.weights.sum() > errors.sum() * kept.weights[first:].sum())


def errors_have_structure(
    kept: KeptRows, rule: Boolean, rises: tuple[Dated, ...], kinds: Ints, translator: Translator
) -> bool:
    """Whether they moved in some slice, beyond what more noise from these rises on would explain."""
    closed = with_closed_times(kept)
    if not len(closed):
        return False
    bins = Bins.fitted(closed.values, kinds, Bins())
    matched = translator.schema.matches(rule, closed.values)
    log_odds = np.where(matched, VERDICT_LOG_ODDS, -VERDICT_LOG_ODDS)
    blocks = blocks_of(closed, has_dates=False)
    rows = rows_of(closed, log_odds, blocks, bins, bins.encode(closed.values), translator)
    # Noise moves the rows that match the rule and the others apart.
    found = Findings(tuple(Step(where, began, rises=True) for began in rises for where in (true, rule)))
    return has_new_slice(rows, found)
