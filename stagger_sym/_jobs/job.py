"""What a run of `learn` is asked to do, and the models and table that it starts from."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path

from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.columns import Kind
from stagger_sym._files.labels import tidy_label
from stagger_sym._files.names import match
from stagger_sym._files.reading import Request, Spelling
from stagger_sym._files.table import Table
from stagger_sym._jobs.knowledge import known_kinds, known_labels, warn_of_absent_columns
from stagger_sym._jobs.outputs import check_outputs
from stagger_sym._models.default import Stagger
from stagger_sym._models.keyed import KeyedModels, each_model, load_either, source_of
from stagger_sym._models.model import Model
from stagger_sym._models.paper import PaperStagger
from stagger_sym._results.source import Bookmark


@dataclass(frozen=True)
class Job:
    file: Path
    target: str | None = None
    positive: str | None = None
    paper: bool = False
    time: str | None = None
    by: str | None = None
    ignore: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    spelling: Spelling = field(default_factory=Spelling)
    resume: Path | None = None
    skip: int | None = None
    save: Path | None = None
    report: Path | None = None
    predictions: Path | None = None
    workers: int | None = None
    scheduler: str | None = None

    @property
    def is_distributed(self) -> bool:
        return self.workers is not None or self.scheduler is not None


def starting_models(job: Job) -> Model | KeyedModels:
    check_outputs({"--save": job.save, "--report": job.report, "--predictions": job.predictions}, job.file)
    if job.resume:
        check_outputs({"--report": job.report, "--predictions": job.predictions}, job.resume)
        models = load_either(job.resume)
        _check_resumed(job, models)
    else:
        model = (PaperStagger if job.paper else Stagger)(None if job.positive is None else tidy_label(job.positive))
        models = model if job.by is None else KeyedModels(model)
    if job.is_distributed and not isinstance(models, KeyedModels):
        raise StaggerError("--workers and --scheduler need --by: one stream is learned in order, by one process")
    if job.report and isinstance(models, KeyedModels):
        raise StaggerError("--report is for one model; with --by, --save them and use inspect --key KEY --report PAGE")
    return models


def open_table(job: Job, models: Model | KeyedModels) -> Table:
    """Resumed models lend their columns' roles. The models are told the roles as the file spells them."""
    source, members = source_of(models), each_model(models)
    target = source.target if job.target is None else job.target
    if target is None:
        raise StaggerError("name the column of labels with --target")
    declared: dict[str, Kind] = dict.fromkeys(source.nominal, "text")
    ignored: dict[str, Kind] = dict.fromkeys(source.ignored, "aside")
    request = Request(
        target=target,
        time=job.time,
        by=job.by or (models._by if isinstance(models, KeyedModels) else None),
        ignore=job.ignore,
        nominal=job.nominal,
        spelling=job.spelling,
        labels=known_labels(members),
        known={**declared, **known_kinds(members), **ignored},
        usual_time=source.time_column,
    )
    table = Table(job.file, request)
    reading = table.reading
    warn_of_absent_columns(members, reading.columns.keys() - reading.ignored - {*source.ignored}, table.name)
    source.target, source.time_column = reading.roles["label"], reading.roles.get("time", source.time_column)
    source.ignored = sorted({*source.ignored, *reading.ignored})
    source.nominal = sorted({*source.nominal, *reading.nominal})
    if isinstance(models, KeyedModels):
        models._by = reading.roles["key"]
    return table


def rows_to_skip(job: Job, last: Bookmark | None, table: Table) -> int:
    """Unless --skip says otherwise, a run that was cut short goes on where it stopped."""
    if job.skip is not None or last is None or not _is_same_input(last, table):
        return job.skip or 0
    if last.finished:
        message = (
            f"the model has read {last.rows:,} rows of {table.name} before; to pass over them, add --skip {last.rows}"
        )
    else:
        message = f"going on after the {last.rows:,} rows of {table.name} that the model has read; --skip 0 starts over"
    warnings.warn(message, StaggerWarning, stacklevel=2)
    return 0 if last.finished else last.rows


def bookmark(table: Table, rows: int, *, finished: bool) -> Bookmark:
    return Bookmark(table.path.name, rows, finished, [] if table.live else table.opening[:rows])


def _is_same_input(last: Bookmark, table: Table) -> bool:
    return (
        bool(last.opening)
        and replace(bookmark(table, len(last.opening), finished=last.finished), rows=last.rows) == last
    )


def _check_resumed(job: Job, models: Model | KeyedModels) -> None:
    model, target = each_model(models)[0], source_of(models).target
    by = models._by if isinstance(models, KeyedModels) else None
    if job.paper and not isinstance(model, PaperStagger):
        raise StaggerError(f"{job.resume} holds the default learner, so it cannot go on with --paper")
    if job.by is not None and not isinstance(models, KeyedModels):
        raise StaggerError(f"{job.resume} holds a single model, so it cannot go on with --by")
    for flag, given, saved in ("--target", job.target, target), ("--by", job.by, by):
        if given is not None and saved is not None and not match(given, [saved]):
            raise StaggerError(f"{job.resume} was learned with {flag} {saved!r}, not {given!r}")
    labels = known_labels(each_model(models))
    if job.positive is not None:
        if not labels.is_positive(tidy_label(job.positive)):
            raise StaggerError(f"the positive label of {job.resume} is {labels.positive!r}, not {job.positive!r}")
        _name_positive(models, tidy_label(job.positive))


def _name_positive(models: Model | KeyedModels, positive: str) -> None:
    """A run that a third label stopped can go on as one label against the rest."""
    members = each_model(models)
    for model in members:
        labels = model._learner.schema.labels
        labels.named = positive if labels.named is None else labels.named
    if isinstance(models, KeyedModels):
        models._template = members[0].__getstate__()
