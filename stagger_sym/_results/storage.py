"""Telling a concept how its columns are stored, as a model hands it out."""

from __future__ import annotations

from dataclasses import replace

from stagger_sym._data.attributes import Attribute
from stagger_sym._data.schema import Schema
from stagger_sym._data.times import AS_WRITTEN
from stagger_sym._logic.forms import to_form
from stagger_sym._logic.storage import TRUTH_PAIRS, FileColumn, Stored
from stagger_sym._results.concept import Concept
from stagger_sym._results.source import Source


def with_file_columns(concept: Concept, schema: Schema, source: Source) -> Concept:
    """What was learned from frames and dicts needs none, since their values keep their types."""
    stored = source.notation.stored if source.notation else {}
    names = [name for name in to_form(concept.expr).attributes if name in stored and name in schema.index]
    columns = (_file_column(schema.attributes[schema.index[name]], stored, source) for name in names)
    return replace(concept, file_columns=tuple(columns)) if names else concept


def _file_column(attribute: Attribute, stored: dict[str, Stored], source: Source) -> FileColumn:
    own = stored[attribute.name]
    column = FileColumn(attribute.name, own, "numbers" if attribute.kind == "numeric" else "text")
    if own.part and source.time_column:
        time = FileColumn(source.time_column, stored.get(source.time_column, Stored("other")), "text")
        return replace(column, time=time, zone=None if source.zone == AS_WRITTEN else source.zone)
    return replace(column, read_as="truths") if _holds_truths(attribute, own) else column


def _holds_truths(attribute: Attribute, stored: Stored) -> bool:
    """Text such as t and f is how PostgreSQL writes its booleans, and others read it as such."""
    values = list(attribute.codes)
    if stored.type == "text":
        return any(isinstance(value, bool) for value in values)
    words = {str(value).lower() for value in values}
    return bool(values) and len(words) == len(values) and any(words <= set(pair) for pair in TRUTH_PAIRS)
