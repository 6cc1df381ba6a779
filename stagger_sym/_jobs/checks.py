"""What a job checks: its input against what the models know, and signs that its score will mislead."""

from __future__ import annotations

import shlex
import warnings
from collections.abc import Collection, Iterator

from stagger_sym._data.labels import Labels
from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.columns import Column
from stagger_sym._files.names import listing, suggestion
from stagger_sym._files.table import Reading, Table
from stagger_sym._jobs.leaks import has_both_labels, leaking_columns
from stagger_sym._jobs.training import Trainer
from stagger_sym._models.keyed import KeyedModels, by_key, each_model, schemas_of, source_of
from stagger_sym._models.model import Model, record_of

# A file looks sorted when its label switches no more than this often.
SORTED_SWITCHES = 6


def known_columns(models: Model | KeyedModels) -> dict[str, Column]:
    """The types that a new file's columns are held to. A column that only some keys have set aside is still read."""
    columns: dict[str, Column] = {}
    for schema in schemas_of(models):
        for attribute in schema.attributes:
            if attribute.name not in columns or columns[attribute.name].kind == "ignored":
                columns[attribute.name] = Column.like(attribute)
    waiting = source_of(models).waiting
    for name in waiting.kinds.keys() - columns.keys() if waiting else ():
        value = next((row.values[name] for row in waiting.rows if name in row.values), None) if waiting else None
        if value is not None:
            is_nominal = isinstance(value, str | bool)
            columns[name] = Column("nominal" if is_nominal else "numeric", is_boolean=isinstance(value, bool))
    return columns


def warn_of_absent_columns(models: Model | KeyedModels, columns: Collection[str], origin: str) -> None:
    used = {name for model in each_model(models) for name in model._learner.rule_attributes()}
    if absent := sorted(used.difference(columns)):
        message = f"{origin} lacks {listing(absent)}, which the rule uses; every row counts as missing it"
        warnings.warn(message, StaggerWarning, stacklevel=2)


def warn_of_ids_that_are_saved(models: Model | KeyedModels) -> None:
    if waiting := source_of(models).waiting:
        attributes = (attribute for model in by_key(models).values() for attribute in model._learner.schema.attributes)
        aside = {attribute.name for attribute in attributes if attribute.is_redacted}
        if names := sorted(name for name in aside if any(name in row.values for row in waiting.rows)):
            message = f"the rows that wait are saved with their values of {listing(names)}; to hold none, add --ignore"
            warnings.warn(message, StaggerWarning, stacklevel=2)
    if isinstance(models, KeyedModels) and (names := sorted(models._ids_in_young_keys())):
        message = f"keys with few rows have not yet set {listing(names)} aside, so the saved models hold their values"
        warnings.warn(f"{message}; to hold none, add --ignore or --no-rows", StaggerWarning, stacklevel=2)


def positive_looks_misspelt(table: Table) -> bool:
    labels = table.reading.target.labels
    return labels.positive_seen is None and labels.negatives_lumped


def check_labels(table: Table, *, may_lack: bool = False) -> None:
    """Once it has all been read."""
    target = table.reading.target
    name = table.name
    column = table.reading.roles.get("label")
    if positive_looks_misspelt(table):
        wanted = str(target.labels.positive)
        hint = suggestion(wanted, target.seen, "its labels are")
        raise StaggerError(f"column {column!r} of {name} never has the positive label {wanted!r}; {hint}")
    if not target.labels.seen and not may_lack:
        lack = f"column {column!r} of {name} holds no labels" if column else f"no row of {name} has what --label needs"
        raise StaggerError(f"{lack}, so there is nothing to learn")
    if target.has_na and column and target.labels.classes is not None:
        warnings.warn(f"rows whose {column!r} is NA count as having no label", StaggerWarning, stacklevel=2)
    elif target.has_na and column and not any(Labels().is_positive(label) for label in target.seen):
        advice = f"if NA is a label, use --label with a condition such as {column} is {target.labels.positive}"
        warnings.warn(f"rows whose {column!r} is NA count as having no label; {advice}", StaggerWarning, stacklevel=2)


def signs_of_a_misleading_score(trainer: Trainer, reading: Reading) -> Iterator[str]:
    labels = reading.target.labels
    if reading.label and trainer.counts:
        for name, value in sorted(reading.label.unseen):
            yield f"--label names {value!r}, but no row that was read has that in column {name!r}"
    if labels.positive_seen is None and labels.negative_seen is not None:
        yield f"no row is positive: every label is {listing(reading.target.seen)}"
    elif labels.negatives_lumped and (others := reading.target.negatives()):
        yield f"{labels.positive!r} is learned against all other labels: {listing(others, most=8)}"
    if early := [own.first_out_of_order for own in trainer.counts.values() if own.first_out_of_order is not None]:
        column = reading.roles["time"]
        row = min(early)
        advice = "they are learned as they come, unless you add --sort, or --wait for those that come late"
        yield f"rows are out of order by {column!r}, first at row {row:,} (from 0); {advice}"
    if not trainer.score().rows or labels.classes is not None:
        return
    key = max(sorted(trainer.counts), key=lambda key: trainer.model(key).rows)
    score = trainer.score([key])
    seldom_switches = score.rows - score.no_change_correct <= SORTED_SWITCHES
    if seldom_switches and has_both_labels(score.positives, score.rows):
        yield "the rows look sorted by their label, so accuracy and changes mislead; use time order, or shuffle them"
    for name in leaking_columns(record_of(trainer.model(key))):
        yield leak_in_words(name, reading)


def leak_in_words(name: str, reading: Reading) -> str:
    is_named = name in reading.used and len(reading.used) > 1
    how = "dropping its --use" if is_named else f"adding --ignore {shlex.quote(name)}"
    advice = f"if it is not known in advance, leave it out by {how}"
    return f"column {name!r} alone gives the label away, or nearly; {advice}"
