"""Signs that a run's score will mislead: the order of the rows, the labels, or a column that repeats them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from stagger_sym._data.arrays import Bools, Floats
from stagger_sym._files.labels import Target
from stagger_sym._files.names import listing
from stagger_sym._learners.learner import Learner
from stagger_sym._results.timeline import Stretch

# Neither sign is judged on fewer rows of the rarer label than this.
FEWEST_ROWS = 15
# A file looks sorted when its label switches no more than this often.
SORTED_SWITCHES = 6
# A nominal column gives the label away only if its values repeat about this often; ids would fit any label.
ROWS_PER_VALUE = 10


def about_order(score: Stretch) -> Iterator[str]:
    if score.rows - score.no_change_correct <= SORTED_SWITCHES and _has_both(score.positives, score.rows):
        yield "the rows look sorted by their label, so accuracy and changes mislead; use time order, or shuffle them"


def about_labels(target: Target) -> Iterator[str]:
    labels = target.labels
    if labels.positive_seen is None and labels.negative_seen is not None:
        yield f"no row is positive: every label is {listing(target.seen)}"
    elif labels.negatives_lumped and (others := target.negatives()):
        yield f"{labels.positive!r} is learned against all other labels: {listing(others, most=8)}"


def about_columns(learner: Learner) -> Iterator[str]:
    rows, positive = learner.window.between(0)
    if not _has_both(int(positive.sum()), len(positive)):
        return
    for values, attribute in zip(rows.T, learner.schema.attributes, strict=True):
        separates = _values_separate if attribute.is_nominal else _threshold_separates
        if not attribute.is_clock and separates(values, positive):
            yield (
                f"column {attribute.name!r} alone gives the label away in the last {len(rows):,} rows; "
                "if it is not known in advance, leave it out with --ignore"
            )


def _has_both(positives: int, rows: int) -> bool:
    return min(positives, rows - positives) >= FEWEST_ROWS


def _values_separate(values: Floats, positive: Bools) -> bool:
    codes = np.nan_to_num(values, nan=-2)
    ones, others = set(codes[positive].tolist()), set(codes[~positive].tolist())
    return ones.isdisjoint(others) and len(ones) + len(others) <= len(codes) / ROWS_PER_VALUE


def _threshold_separates(values: Floats, positive: Bools) -> bool:
    missing = np.isnan(values)
    ones, others = values[positive & ~missing], values[~positive & ~missing]
    if missing[positive].any() and missing[~positive].any():
        return False
    return not len(ones) or not len(others) or bool(ones.max() < others.min() or others.max() < ones.min())
