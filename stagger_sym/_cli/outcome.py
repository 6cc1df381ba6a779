"""What a run read and found: as a line of text, as JSON, and as advice on how to go on."""

from __future__ import annotations

import shlex
from dataclasses import asdict
from typing import Any

from stagger_sym._data.attributes import Attribute
from stagger_sym._files.columns import Column
from stagger_sym._files.names import listing
from stagger_sym._jobs.learn import Run
from stagger_sym._jobs.training import Trainer
from stagger_sym._models.keyed import NO_KEY, KeyedModels, each_model, schemas_of, source_of
from stagger_sym._models.model import record_of
from stagger_sym._models.multiclass import MulticlassStagger
from stagger_sym._models.one_label import OneLabel
from stagger_sym._results.change import Change
from stagger_sym._views.changes import change_json
from stagger_sym._views.formatting import counted
from stagger_sym._views.given import difference_from_given
from stagger_sym._views.model_text import ModelText, rule_json
from stagger_sym._views.segments import segment_json

LISTED_COLUMNS = 5


def what_was_read(run: Run) -> str:
    reading = run.table.reading
    groups: dict[str, list[str]] = {"numeric": [], "nominal": [], "not used": [], "set aside": []}
    attributes = [attribute for schema in schemas_of(run.models) for attribute in schema.attributes]
    met = {attribute.name for attribute in attributes}
    held = {attribute.name: attribute for attribute in attributes if not attribute.is_redacted}
    for name, column in reading.columns.items():
        if name not in (*reading.roles.values(), *reading.label_columns, *reading.carried.values()):
            is_unmet = run.waiting is not None and name not in met and column.kind in groups
            groups[str(column.kind) if is_unmet else _use_of(column, held.get(name))].append(name)
    parts = [
        f"{len(names):,} {kind} ({listing(names, most=LISTED_COLUMNS)})" for kind, names in groups.items() if names
    ]
    place = run.place
    unlabelled = f" ({place.unlabelled:,} with no label, predicted only)" * bool(place.unlabelled)
    skipped = f" after skipping {place.skipped:,}" * bool(place.skipped)
    late = f", and learned {place.late:,} of those, whose labels have come" * bool(place.late)
    if run.waiting is not None:
        unlabelled = late = ""
    rows = counted(place.read, "row")
    columns = "; ".join(parts) or "only the label"
    return f"Read {rows}{unlabelled} of {run.table.name}{skipped}{late}. Columns: {columns}."


def _use_of(column: Column, attribute: Attribute | None) -> str:
    """Only of a column that is set aside does the model hold no value."""
    if attribute is None or "ignored" in (column.kind, attribute.kind):
        return "set aside"
    if attribute.is_nominal:
        return "nominal"
    return "not used" if attribute.is_clock else "numeric"


def what_waits(run: Run) -> str:
    assert run.waiting is not None
    counts = run.waiting.counts_of_run
    source = source_of(run.models)
    unlabelled = source.waiting and source.waiting.unlabelled
    fate = "not learned" if unlabelled is None else f"taken for {unlabelled!r}"
    troubles = [
        (counts.unlabelled, "row", f"with no label in time, {fate}"),
        (counts.late_rows, "row", "too late to be put in order, not learned"),
        (counts.repeated_rows, "row", "with a repeated id, not learned again"),
        (counts.late_labels, "label", "too late"),
        (counts.unknown_ids, "label", "for an unknown id"),
        (counts.repeats, "label", "repeated"),
        (counts.contradictions, "label", "contradicting an earlier one"),
    ]
    told = "; ".join(f"{counted(count, noun)} {words}" for count, noun, words in troubles if count)
    learned = (
        f"Learned {counted(round(run.trainer.score().rows), 'row')} whose wait was over; {len(run.waiting):,} waiting."
    )
    return f"{learned} Also: {told}." if told else learned


def what_is_new(ids: dict[str, list[Change]]) -> str:
    changes = [change for own in ids.values() for change in own]
    is_lasting = all(change.kind != "noise" for change in changes)
    found = counted(len(changes), "new lasting change" if is_lasting else "new change")
    return f"Found {found}" + (f", for {listing(ids, most=LISTED_COLUMNS)}" if NO_KEY not in ids else "")


def how_to_go_on(run: Run, *, at_bad_row: bool) -> str | None:
    """After a run that ended early, if it saved anything."""
    if run.saved is None:
        return None
    done = run.saved.rows
    rows = counted(sum(model.rows for model in each_model(run.models)), "row")
    held = f"{run.options.save} holds {rows}" if run.is_saved else f"{run.options.save} is an earlier checkpoint"
    flags = f"--resume {shlex.quote(str(run.options.save))}" + f" --skip {done}" * (run.options.skip != "auto")
    advice = f"{held}. To go on without learning a row twice, run the same command with {flags}"
    if at_bad_row and run.is_saved:
        advice += f" once the row is mended, or with --skip {run.place.next_row + 1} to leave it out"
    if run.table.live:
        advice += f". Leave out --skip if you send only the rows after the first {done:,}"
    return advice


def as_json(run: Run) -> dict[str, Any]:
    told = _of_models(run.trainer)
    if run.waiting is not None:
        told["waiting"] = {"rows": len(run.waiting), **asdict(run.waiting.counts_of_run)}
    if run.alerts:
        due = run.alerts.due().items()
        told["alerts"] = [{"id": one.id} | ({"key": key} if key else {}) for key, changes in due for one in changes]
    return told


def _of_models(trainer: Trainer) -> dict[str, Any]:
    if not isinstance(trainer.models, KeyedModels):
        return _of_key(trainer, NO_KEY)
    groups = {key: _of_key(trainer, key) for key in trainer.models}
    changes = [{"key": key, **change} for key, group in groups.items() for change in group["changes"]]
    rules = {}
    if not _has_classes(trainer):
        shared = [{"rule": str(concept), "keys": keys} for concept, keys in trainer.models.shared_rules()]
        rules = {"rule": shared[0]["rule"] if shared else None, "rules": shared}
    return {**_figures(trainer, list(groups)), **rules, "changes": changes, "groups": groups}


def _has_classes(trainer: Trainer) -> bool:
    return isinstance(each_model(trainer.models)[0], MulticlassStagger)


def _of_key(trainer: Trainer, key: str) -> dict[str, Any]:
    model = trainer.model(key)
    changes = [change_json(change, source_of(model)) for change in model.changes]
    if isinstance(model, MulticlassStagger):
        classes = {str(label): _of_rule(model[label]) for label in model.concept}
        return {**_figures(trainer, [key]), "classes": classes, "changes": changes}
    found = _of_rule(model)
    if (record := record_of(model)).given is not None:
        found["difference"] = " ".join(difference_from_given(ModelText(record)))
    return {**_figures(trainer, [key]), **found, "changes": changes}


def _of_rule(model: OneLabel) -> dict[str, Any]:
    concept = model.concept
    return {"rule": str(concept), "rule_rates": rule_json(concept), "segments": list(map(segment_json, model.segments))}


def _figures(trainer: Trainer, keys: list[str]) -> dict[str, Any]:
    score = trainer.score(keys)
    counts = [trainer.counts[key] for key in keys if key in trainer.counts]
    true_positives = sum(own.true_positives for own in counts)
    rows = max(score.rows, 1)
    of_positives = {
        "precision": true_positives / max(sum(own.predicted_positives for own in counts), 1),
        "recall": true_positives / max(score.positives, 1),
    }
    has_classes = any(isinstance(trainer.model(key), MulticlassStagger) for key in keys[:1])
    return {
        "rows": round(score.rows),
        "accuracy": score.correct / rows,
        **({} if has_classes else of_positives),
        "baselines": {"majority": score.majority_correct / rows, "no_change": score.no_change_correct / rows},
    }
