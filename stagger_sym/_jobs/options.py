"""The options of `learn`, and the models that they start from."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from stagger_sym._errors import StaggerError
from stagger_sym._files.cells import EmptyFile
from stagger_sym._files.columns import tidy_label
from stagger_sym._files.names import match
from stagger_sym._jobs.outputs import check_outputs
from stagger_sym._jobs.place import Skip
from stagger_sym._jobs.reading import Input
from stagger_sym._logic.parsing import as_written, with_column_pairs
from stagger_sym._models.default import Stagger
from stagger_sym._models.keyed import KeyedModels, each_model, known_labels, load_either, schemas_of, source_of
from stagger_sym._models.late_labels import LateLabels
from stagger_sym._models.model import Model, record_of
from stagger_sym._models.multiclass import MulticlassStagger
from stagger_sym._models.paper import PaperStagger


@dataclass(frozen=True)
class Options(Input):
    paper: bool = False
    multiclass: bool = False
    rule: str | None = None
    keep: str | None = None
    memory: int | None = None
    resume: Path | None = None
    skip: Skip = None
    save: Path | None = None
    no_rows: bool = False
    report: Path | None = None
    predictions: Path | None = None
    events: Path | None = None
    alert: str | None = None
    labels: Path | None = None
    id: str | None = None
    wait: timedelta | float | None = None
    unlabelled: str | None = None
    label_time: str | None = None
    workers: int | None = None
    scheduler: str | None = None

    @property
    def is_distributed(self) -> bool:
        return self.workers is not None or self.scheduler is not None

    @property
    def outputs(self) -> dict[str, Path | None]:
        return {
            "--save": self.save,
            "--report": self.report,
            "--predictions": self.predictions,
            "--events": self.events,
        }


def starting_models(options: Options) -> Model | KeyedModels:
    check_outputs(options.outputs, options.file)
    if options.labels and options.labels.exists():
        with suppress(EmptyFile):
            check_outputs(options.outputs, options.labels)
    if options.resume:
        check_outputs({**options.outputs, "--save": None}, options.resume)
        models = load_either(options.resume)
        _check_resumed(options, models)
    else:
        model = _new_model(options)
        models = model if options.by is None else KeyedModels(model)
    if options.is_distributed and not isinstance(models, KeyedModels):
        raise StaggerError("--workers and --scheduler need --by: one stream is learned in order, by one process")
    if options.report and isinstance(models, KeyedModels):
        raise StaggerError("--report is for one model; with --by, --save them and use inspect --key KEY --report PAGE")
    _set_up_waiting(options, models)
    return models


def _new_model(options: Options) -> Model:
    positive = None if options.positive is None else tidy_label(options.positive)
    if options.multiclass:
        return MulticlassStagger(memory=options.memory)
    if options.paper:
        return PaperStagger(positive)
    return Stagger(positive, memory=options.memory, rule=options.rule, keep=options.keep)


def _check_learner(options: Options, model: Model) -> None:
    if options.paper and not isinstance(model, PaperStagger):
        raise StaggerError(f"{options.resume} holds the default learner, so it cannot go on with --paper")
    if options.multiclass and not isinstance(model, MulticlassStagger):
        raise StaggerError(f"{options.resume} holds a model of two classes, so --multiclass needs a new one")
    if isinstance(model, MulticlassStagger) and options.positive is not None:
        raise StaggerError(f"{options.resume} learns every class, so leave out --positive")


def _set_up_waiting(options: Options, models: Model | KeyedModels) -> None:
    """A resumed model lends what the options leave out."""
    if options.wait is not None:
        LateLabels(models, options.wait)
    waiting = source_of(models).waiting
    if waiting is None:
        if options.labels or options.id or options.unlabelled is not None or options.label_time:
            raise StaggerError("say with --wait how long a row waits for its label, such as --wait 7d")
        return
    waiting.has_label_file |= options.labels is not None
    waiting.id_column = options.id or waiting.id_column
    waiting.label_time_column = options.label_time or waiting.label_time_column
    if waiting.has_label_file and waiting.id_column is None:
        raise StaggerError("--labels needs the column that matches labels with rows; name it with --id")
    if (options.unlabelled is not None or options.label_time) and not waiting.has_label_file:
        raise StaggerError("--unlabelled and --label-time are for a file of labels; name it with --labels")
    if options.no_rows:
        raise StaggerError("--no-rows would lose the rows that wait for their labels")
    if options.is_distributed:
        raise StaggerError("rows that wait are learned by one process, so leave out --workers and --scheduler")


def _check_resumed(options: Options, models: Model | KeyedModels) -> None:
    model = each_model(models)[0]
    source = source_of(models)
    by = models._by if isinstance(models, KeyedModels) else None
    _check_learner(options, model)
    if options.memory is not None and options.memory != record_of(model).settings.get("memory"):
        raise StaggerError(f"{options.resume} keeps the memory that it began with, so leave out --memory")
    if options.by is not None and not isinstance(models, KeyedModels):
        raise StaggerError(f"{options.resume} holds a single model, so it cannot go on with --by")
    if options.by is not None and by is not None and not match(options.by, [by]):
        raise StaggerError(f"{options.resume} was learned with --by {by!r}, not {options.by!r}")
    if source.target is not None and not _is_same_label(options, source.target, source.target_is_condition):
        flag = "--label" if source.target_is_condition else "--target"
        given = options.label or options.target
        raise StaggerError(f"{options.resume} was learned with {flag} {source.target!r}, not {given!r}")
    labels = known_labels(models)
    if options.positive is not None:
        if not labels.is_positive(tidy_label(options.positive)):
            raise StaggerError(
                f"the positive label of {options.resume} is {labels.positive!r}, not {options.positive!r}"
            )
        _name_positive(models, tidy_label(options.positive))


def _is_same_label(options: Options, saved: str, is_condition: bool) -> bool:
    if options.label is not None:
        return is_condition and _is_same_condition(options.label, saved)
    return options.target is None or (not is_condition and match(options.target, [saved]) is not None)


def _is_same_condition(first: str, second: str) -> bool:
    """Whether a bare word is a column or a value, only the input can say."""
    if with_column_pairs(first, lambda _: True) == with_column_pairs(second, lambda _: True):
        return True
    with suppress(StaggerError):
        return bool(as_written(first) == as_written(second))
    return False


def _name_positive(models: Model | KeyedModels, positive: str) -> None:
    """A run that a third label stopped can go on as one label against the rest."""
    members = each_model(models)
    for schema in (schema for model in members for schema in schemas_of(model)):
        schema.labels.named = positive if schema.labels.named is None else schema.labels.named
    if isinstance(models, KeyedModels):
        models._template = members[0].__getstate__()
