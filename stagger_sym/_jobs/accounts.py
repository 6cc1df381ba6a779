"""What a run read and found: as a line of text, as JSON, and as advice on how to go on."""

from __future__ import annotations

import shlex
from typing import Any

from stagger_sym._files.names import listing
from stagger_sym._jobs.learning import Run
from stagger_sym._jobs.record import Record, figures
from stagger_sym._models.keyed import KeyedModels, each_model
from stagger_sym._results.change import Change
from stagger_sym._results.source import Source
from stagger_sym._views.phrases import counted

LISTED_COLUMNS = 5


def what_was_read(run: Run) -> str:
    reading = run.table.reading
    groups: dict[str, list[str]] = {"numeric": [], "nominal": [], "set aside": []}
    attributes = (attribute for model in each_model(run.models) for attribute in model._learner.schema.attributes)
    used = {attribute.name: attribute for attribute in attributes if attribute.is_nominal or attribute.is_measurement}
    for name, column in reading.columns.items():
        if name not in reading.roles.values():
            is_used = name in used and column.kind != "aside"
            groups[("nominal" if used[name].is_nominal else "numeric") if is_used else "set aside"].append(name)
    parts = [
        f"{len(names):,} {kind} ({listing(names, most=LISTED_COLUMNS)})" for kind, names in groups.items() if names
    ]
    unlabelled = f" ({run.unlabelled:,} with no label, predicted only)" * bool(run.unlabelled)
    skipped = f" after skipping {run.skip:,}" * bool(run.skip)
    rows = counted(run.position - run.skip, "row")
    return f"Read {rows}{unlabelled} of {run.table.name}{skipped}. Columns: {'; '.join(parts) or 'only the label'}."


def how_to_go_on(run: Run, *, at_bad_row: bool) -> str | None:
    """After a run that ended early, if it saved anything."""
    done = run.saved_position
    if done is None:
        return None
    rows = counted(sum(model.rows for model in each_model(run.models)), "row")
    held = f"{run.job.save} holds {rows}" if done == run.position else f"{run.job.save} is an earlier checkpoint"
    flags = f"--resume {shlex.quote(str(run.job.save))} --skip {done}"
    advice = f"{held}. To go on without learning a row twice, run the same command with {flags}"
    if at_bad_row and done == run.position:
        advice += f" once the row is mended, or with --skip {done + 1} to leave it out"
    if run.table.live:
        advice += f". Leave out --skip if you send only the rows after the first {done:,}"
    return advice


def as_json(run: Run) -> dict[str, Any]:
    if not isinstance(run.models, KeyedModels):
        return _of_key(run, "")
    groups = {key: _of_key(run, key) for key in run.models}
    shared = [{"rule": str(concept), "keys": keys} for concept, keys in run.models.shared_rules()]
    return {
        **figures(run.score(), list(run.records.values())),
        "rule": shared[0]["rule"],
        "changes": [{"key": key, **change} for key, group in groups.items() for change in group["changes"]],
        "rules": shared,
        "groups": groups,
    }


def _of_key(run: Run, key: str) -> dict[str, Any]:
    model = run.model(key)
    record = run.records.get(key) or Record.starting(model)
    changes = [_of_change(change, model._learner.journal.source) for change in model.changes]
    return {**figures(record.score(model), [record]), "rule": str(model.concept), "changes": changes}


def _of_change(change: Change, source: Source) -> dict[str, Any]:
    fields = ("kind", "noise", "onset", "onset_range", "detected", "evidence")
    times = {"onset_time": source.time_of(change.onset), "detected_time": source.time_of(change.detected)}
    plain = {name: getattr(change, name) for name in fields}
    return plain | {"before": str(change.before), "after": str(change.after)} | (times if source.times else {})
