"""What a job checks: its input against what the models know, and signs that its score will mislead."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Collection, Iterator

import numpy as np

from stagger_sym._data.arrays import Bools, Floats
from stagger_sym._data.labels import Labels
from stagger_sym._data.schema import Schema
from stagger_sym._data.window import WINDOW_ROWS
from stagger_sym._errors import StaggerWarning
from stagger_sym._files.columns import Column
from stagger_sym._files.names import listing
from stagger_sym._files.table import Reading
from stagger_sym._jobs.training import Trainer, record_of
from stagger_sym._logic.forms import to_form
from stagger_sym._models.keyed import KeyedModels, each_model
from stagger_sym._models.model import Model

# No sign of a misleading score is judged on fewer rows of the rarer label than this.
FEWEST_ROWS = 15
# A file looks sorted when its label switches no more than this often.
SORTED_SWITCHES = 6
# A nominal column gives the label away only if its values repeat about this often; ids would fit any label.
ROWS_PER_VALUE = 10


def schemas_of(models: Model | KeyedModels) -> list[Schema]:
    """For models by key, the first is that of a new key."""
    return [model._learner.schema for model in each_model(models)]


def known_columns(schemas: list[Schema]) -> dict[str, Column]:
    """The types that a new file's columns are held to. A column that only some keys have set aside is still read."""
    columns: dict[str, Column] = {}
    for schema in schemas:
        for attribute in schema.attributes:
            if attribute.name not in columns or columns[attribute.name].kind == "ignored":
                columns[attribute.name] = Column.like(attribute)
    return columns


def known_labels(schemas: list[Schema]) -> Labels:
    labels = copy.deepcopy(schemas[0].labels)
    for own in (schema.labels for schema in schemas):
        labels.negatives_lumped |= own.negatives_lumped
        for label in own.positive_seen, own.negative_seen:
            if label is not None:
                labels.is_positive(label)
    return labels


def warn_of_absent_columns(models: Model | KeyedModels, columns: Collection[str], origin: str) -> None:
    used = {name for model in each_model(models) for name in to_form(model.concept.expr).attributes}
    if absent := sorted(used.difference(columns)):
        message = f"{origin} lacks {listing(absent)}, which the rule uses; every row counts as missing it"
        warnings.warn(message, StaggerWarning, stacklevel=2)


def signs_of_a_misleading_score(trainer: Trainer, reading: Reading) -> Iterator[str]:
    labels = reading.target.labels
    if labels.positive_seen is None and labels.negative_seen is not None:
        yield f"no row is positive: every label is {listing(reading.target.seen)}"
    elif labels.negatives_lumped and (others := reading.target.negatives()):
        yield f"{labels.positive!r} is learned against all other labels: {listing(others, most=8)}"
    if early := [own.first_out_of_order for own in trainer.counts.values() if own.first_out_of_order is not None]:
        column, row = reading.roles["time"], min(early)
        advice = "they are learned as they come, unless you add --sort"
        yield f"rows are out of order by {column!r}, first at row {row:,} (from 0); {advice}"
    if not trainer.counts:
        return
    key = max(sorted(trainer.counts), key=lambda key: trainer.model(key).rows)
    score = trainer.score([key])
    if score.rows - score.no_change_correct <= SORTED_SWITCHES and _has_both(score.positives, score.rows):
        yield "the rows look sorted by their label, so accuracy and changes mislead; use time order, or shuffle them"
    yield from _columns_that_give_the_label_away(trainer.model(key))


def _columns_that_give_the_label_away(model: Model) -> Iterator[str]:
    record = record_of(model)
    recent = record.kept.just_before(record.rows).last(WINDOW_ROWS)
    rows, positive = recent.values, recent.labels == 1
    if not _has_both(int(positive.sum()), len(positive)):
        return
    for values, attribute in zip(rows.T, record.schema.attributes, strict=True):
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
