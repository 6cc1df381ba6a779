"""The record says all that the model does."""

import msgspec
import numpy as np

from stagger_sym._models.model import record_of
from stagger_sym._results.record import Record

# Files in use hold these fields, and no others for certain. Never edit this: give a new field a default.
REQUIRED_FIELDS = {
    "Record": "learner settings schema rows concept concept_node since first_held steady_since "
    "frontier snapshot seen weights lineage journal kept",
    "Attribute": "name kind",
    "Concept": "expr counts",
    "Node": "expr born",
    "Characterization": "expr born status counts",
    "Snapshot": "row concept characterizations",
    "Weights": "prior",
    "Weight": "log_factor variance",
    "Weighted": "expr weight",
    "AttributeWeights": "name missing bins",
    "Slope": "weight centre spread limit",
    "Move": "row kind node",
    "Change": "kind noise onset onset_range detected evidence before after old_rule_since disagreements examples",
    "Example": "row values positive matched_before matched_after",
    "Event": "number kind row change",
    "Stretch": "rows positives correct majority_correct no_change_correct",
    "Bookmark": "name rows finished opening",
    "KeptRows": "numbers values labels weights probabilities",
    "EarlierConcept": "expr counts first_held",
    "Tally": "node counts since weight_change least_variation",
}


def test_the_record_agrees_with_the_model(unbroken):
    model = unbroken.model
    record = record_of(model)
    assert (record.rows, record.concept, list(record.frontier)) == (model.rows, model.concept, model.characterizations)
    assert (record.history, list(record.segments)) == (model.history, model.segments)
    assert (record.snapshot.row, record.snapshot.concept) == (model.rows, record.concept_node)


def test_kept_rows_are_in_time_order(unbroken, messy):
    kept, labels = record_of(unbroken.model).kept, messy[1]
    assert kept.numbers.tolist() == list(range(unbroken.model.rows))[-len(kept) :]
    assert kept.labels.tolist() == labels.drop_nulls().gather(kept.numbers).to_list()
    learned = unbroken.probabilities[labels.is_not_null().to_numpy()]
    assert np.mean(kept.probabilities == learned[kept.numbers]) > 0.99


def test_the_log_replays_to_the_changes(unbroken):
    standing = {}
    for event in unbroken.model.history.events:
        assert (event.change.id in standing) == (event.kind != "reported")
        standing[event.change.id] = event.change.kind, event.change.onset, event.change.after.expr
        if event.kind == "withdrawn":
            del standing[event.change.id]
    assert standing
    assert standing == {change.id: (change.kind, change.onset, change.after.expr) for change in unbroken.model.changes}


def declared_fields(kind, found):
    """For each class that a record holds: the fields that have no default."""
    if hasattr(kind, "fields") and kind.cls.__name__ not in found:
        found[kind.cls.__name__] = " ".join(field.name for field in kind.fields if field.required)
        parts = [field.type for field in kind.fields]
    else:
        parts = [getattr(kind, name, None) for name in ("item_type", "value_type")] + [*getattr(kind, "types", ())]
    for part in filter(None, parts):
        declared_fields(part, found)
    return found


def test_no_field_that_a_file_must_hold_comes_or_goes():
    found = declared_fields(msgspec.inspect.type_info(Record), {})
    assert {name: found[name] for name in REQUIRED_FIELDS} == REQUIRED_FIELDS
