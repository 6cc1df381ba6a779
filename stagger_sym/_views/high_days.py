"""The days whose rate was as high as an episode's, and that are not told as one."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from stagger_sym._changes.blocks import BLOCK_ROWS
from stagger_sym._data.times import DAY_SECONDS
from stagger_sym._views.formatting import counted
from stagger_sym._views.model_text import ModelText

# The rate that counts as high is a multiple of this. Where an era's own is within as much, no day of it counts.
STEP = 0.1


def high_days(model: ModelText) -> str:
    """Empty if there are none, or if the rows have no dates."""
    record = model.record
    kept = record.kept
    episodes = [change for change in record.changes if change.kind == "noise"]
    rates = [change.rate_after or 0 for change in episodes if (change.rise or 0) > 0]
    if not rates or not model.dates or kept.times is None or kept.utc_offsets is None:
        return ""
    high = STEP * math.ceil(min(rates) / STEP)
    is_told = np.zeros(len(kept), bool)
    for change in episodes:
        is_told |= (change.onset <= kept.numbers) & (kept.numbers < model.end_of(change))
    for start, stop in pairwise(kept.numbers.searchsorted([*(era.start for era in model.eras), math.inf])):
        if start < stop and np.average(kept.labels[start:stop], weights=kept.weights[start:stop]) > high - STEP:
            is_told[start:stop] = True
    _, day = np.unique(np.floor((kept.times + kept.utc_offsets) / DAY_SECONDS), return_inverse=True)
    rows = np.bincount(day, kept.weights)
    is_high = np.bincount(day, kept.weights * kept.labels) > high * rows
    count = int(np.count_nonzero(is_high & (rows >= BLOCK_ROWS) & (np.bincount(day, is_told) == 0)))
    if not count:
        return ""
    about = "about " * (len(kept) < record.rows)
    return (
        f"On {about}{counted(count, 'other day')} {model.rate_name} was over {high:.0%} too, "
        "which was within the usual swings for such rows at the time."
    )
