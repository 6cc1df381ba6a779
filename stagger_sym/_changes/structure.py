"""Whether a sharp rule's errors are noise, or have moved in some slice."""

from __future__ import annotations

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.findings import Findings, FollowedSlice
from stagger_sym._changes.rows import rows_of
from stagger_sym._changes.scan import new_slice
from stagger_sym._data.arrays import Ints
from stagger_sym._data.kept import KeptRows
from stagger_sym._search.bins import Bins
from stagger_sym._search.translation import Translator

# The log odds that a rule's verdict starts from. Its real rates of error are fitted with the steps.
VERDICT_LOG_ODDS = 2.0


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
    bins = Bins.fitted(kept.values, kinds, Bins())
    matched = translator.schema.matches(rule, kept.values)
    log_odds = np.where(matched, VERDICT_LOG_ODDS, -VERDICT_LOG_ODDS)
    rows = rows_of(kept, log_odds, bins, bins.encode(kept.values), translator)
    return new_slice(rows, Findings(FollowedSlice(steps=rises))) is not None
