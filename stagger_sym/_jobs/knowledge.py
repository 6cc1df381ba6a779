"""What saved models already know of their input, for the reader to hold a new file to."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Collection

from stagger_sym._data.labels import Labels
from stagger_sym._errors import StaggerWarning
from stagger_sym._files.columns import Kind, kind_in_model
from stagger_sym._files.names import listing
from stagger_sym._logic.forms import to_form
from stagger_sym._models.model import Model


def known_kinds(models: list[Model]) -> dict[str, Kind]:
    """A column that only some keys have set aside is still read."""
    kinds: dict[str, Kind] = {}
    for model in models:
        schema = model._learner.schema
        for attribute in schema.attributes:
            if kinds.get(attribute.name, "aside") == "aside":
                kinds[attribute.name] = kind_in_model(attribute)
    return kinds


def known_labels(models: list[Model]) -> Labels:
    labels = copy.deepcopy(models[0]._learner.schema.labels)
    for model in models:
        own = model._learner.schema.labels
        labels.negatives_lumped |= own.negatives_lumped
        for label in own.positive_seen, own.negative_seen:
            if label is not None:
                labels.is_positive(label)
    return labels


def warn_of_absent_columns(models: list[Model], columns: Collection[str], origin: str) -> None:
    used = {name for model in models for name in to_form(model.concept.expr).attributes}
    if absent := sorted(used.difference(columns)):
        message = f"{origin} lacks {listing(absent)}, which the rule uses; every row counts as missing it"
        warnings.warn(message, StaggerWarning, stacklevel=2)
