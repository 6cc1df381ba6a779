"""One run of `learn`: a table through its models, with predictions and checkpoints on the way."""

from __future__ import annotations

import os
import time
import warnings
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from stagger_sym._data.arrays import UNLABELLED
from stagger_sym._data.frames import FrameEncoder, as_frame, encode_labels, series_by_name, to_categories
from stagger_sym._data.schema import Schema
from stagger_sym._data.times import read_times
from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.batch import Batch
from stagger_sym._files.columns import Column, tidy_label
from stagger_sym._files.names import find_column, match, suggestion
from stagger_sym._files.selection import Selection
from stagger_sym._files.table import Request, Spelling, Table
from stagger_sym._jobs.checks import (
    check_outputs,
    known_columns,
    known_labels,
    schemas_of,
    signs_of_a_misleading_score,
    warn_of_absent_columns,
)
from stagger_sym._jobs.cluster import ClusterTrainer, connected
from stagger_sym._jobs.predict import writing_predictions
from stagger_sym._jobs.signals import Stopped, StopSignals
from stagger_sym._jobs.training import NO_KEY, Step, Trainer, gathered, record_of
from stagger_sym._models.default import Stagger
from stagger_sym._models.keyed import KeyedModels, each_model, load_either, source_of
from stagger_sym._models.model import Model
from stagger_sym._models.paper import PaperStagger
from stagger_sym._results.source import Bookmark

CHECKPOINT_SECONDS = 10.0
# Checkpoints of many models are slow to write, so they come further apart, to take at most this share of the time.
CHECKPOINT_SHARE = 0.1


@dataclass(frozen=True)
class Options:
    """The flags of `learn`."""

    file: Path
    target: str | None = None
    positive: str | None = None
    paper: bool = False
    memory: int | None = None
    time: str | None = None
    by: str | None = None
    ignore: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    spelling: Spelling = field(default_factory=Spelling)
    resume: Path | None = None
    skip: int | None = None
    save: Path | None = None
    no_rows: bool = False
    report: Path | None = None
    predictions: Path | None = None
    workers: int | None = None
    scheduler: str | None = None

    @property
    def is_distributed(self) -> bool:
        return self.workers is not None or self.scheduler is not None


class Run:
    def __init__(self, options: Options, models: Model | KeyedModels | None = None) -> None:
        self.options = options
        self.models = _starting_models(options) if models is None else models
        self.trainer = Trainer(self.models)
        self.table = _open_table(options, self.models)
        self.skip = self._rows_to_skip()
        self.position = self.skip  # rows of the input that have been dealt with
        self.unlabelled = 0
        self.saved_position: int | None = None
        self._next_checkpoint = time.monotonic() + CHECKPOINT_SECONDS

    def steps(self) -> Generator[Step]:
        """Learn the whole table. A bad row or a signal ends it early, with the models saved."""
        options, signals, labels = self.options, StopSignals(), self.table.reading.request.labels
        with ExitStack() as stack:
            stack.enter_context(signals.listening())
            output = options.predictions and stack.enter_context(
                writing_predictions(options.predictions, labels, keep_rows=self.skip)
            )
            try:
                for step in stack.enter_context(closing(self._learn(signals))):
                    self.position = step.about["row"][-1] + 1
                    self.unlabelled += step.about["label"].null_count()
                    if output:
                        output.write(step.about, step.probabilities)
                    if time.monotonic() >= self._next_checkpoint:
                        self._checkpoint()
                    yield step
                    signals.check()
            except (StaggerError, Stopped, OSError, GeneratorExit):
                self._checkpoint()
                raise
            self._check_labels()
            self._save(finished=True)
        for sign in signs_of_a_misleading_score(self.trainer, self.table.reading):
            warnings.warn(sign, StaggerWarning, stacklevel=2)
        if options.report:
            self.trainer.model(NO_KEY).save_report(options.report)

    def _learn(self, signals: StopSignals) -> Generator[Step]:
        options, table = self.options, self.table
        with closing(table.batches(Selection([self.skip]))) as read:
            batches = signals.awaited(read)
            if not options.is_distributed:
                yield from self.trainer.steps(batches, live=table.live)
                return
            with connected(options.workers, options.scheduler) as client:
                cluster = ClusterTrainer(client, self.trainer, signals)
                if table.path.is_dir():
                    yield from cluster.learn_folder(table, self.skip)
                else:
                    yield from map(cluster.learn, batches if table.live else gathered(batches))

    def _checkpoint(self) -> None:
        """Not before something is learned, lest a slip of the user's replace an earlier model."""
        began = time.monotonic()
        if self.position - self.skip > self.unlabelled and not self._positive_looks_misspelt():
            self._save(finished=False)
        ended = time.monotonic()
        self._next_checkpoint = ended + max(CHECKPOINT_SECONDS, (ended - began) / CHECKPOINT_SHARE)

    def _save(self, *, finished: bool) -> None:
        source_of(self.models).bookmark = self._bookmark(self.position, finished=finished)
        source_of(self.models).notation = self.table.reading.notation
        if self.options.save:
            self.models.save(self.options.save, rows=not self.options.no_rows)
            self.saved_position = self.position

    def _positive_looks_misspelt(self) -> bool:
        labels = self.table.reading.target.labels
        return labels.positive_seen is None and labels.negatives_lumped

    def _check_labels(self) -> None:
        target, name, rows = self.table.reading.target, self.table.name, self.table.rows_read
        column = self.table.reading.roles["label"]
        if self.position == self.skip and rows < self.skip:
            raise StaggerError(f"{name} has only {rows:,} rows, so {self.skip:,} cannot be skipped")
        if self._positive_looks_misspelt():
            wanted = str(target.labels.positive)
            hint = suggestion(wanted, target.seen, "its labels are")
            raise StaggerError(f"column {column!r} of {name} never has the positive label {wanted!r}; {hint}")
        if target.labels.positive_seen is None and target.labels.negative_seen is None:
            raise StaggerError(f"column {column!r} of {name} holds no labels, so there is nothing to learn")

    def _bookmark(self, rows: int, *, finished: bool) -> Bookmark:
        return Bookmark(self.table.path.name, rows, finished, [] if self.table.live else self.table.opening[:rows])

    def _rows_to_skip(self) -> int:
        """Unless --skip says otherwise, a run that was cut short goes on where it stopped."""
        last, name = source_of(self.models).bookmark, self.table.name
        if self.options.skip is not None or last is None or not self._is_same_input(last):
            return self.options.skip or 0
        if last.finished:
            message = (
                f"the model has read {last.rows:,} rows of {name} before; to pass over them, add --skip {last.rows}"
            )
        else:
            message = f"going on after the {last.rows:,} rows of {name} that the model has read; --skip 0 starts over"
        warnings.warn(message, StaggerWarning, stacklevel=2)
        return 0 if last.finished else last.rows

    def _is_same_input(self, last: Bookmark) -> bool:
        here = self._bookmark(len(last.opening), finished=last.finished)
        return bool(last.opening) and replace(here, rows=last.rows) == last


def learn_by_key(
    data: Any,
    target: str,
    by: str,
    *,
    time: str | None = None,
    models: KeyedModels | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> KeyedModels:
    """Learn one model for each value of the column `by`, from each key's rows in their order.

    `data` is a pandas or Polars frame, or the path of a file or of a folder of parts. `time` names a column of times.
    `models` go on learning and are returned: pass `KeyedModels(Stagger(positive="spam"))` to choose the learner, or
    what `KeyedModels.load` gave to resume. `workers` starts a local Dask cluster and `scheduler` joins one; the
    results are the same.

    >>> import polars as pl
    >>> from stagger_sym.datasets import classic
    >>> stream = classic(400)
    >>> frame = stream.frame.with_columns(sold=stream.labels, shop=pl.int_range(pl.len()) % 2)
    >>> models = learn_by_key(frame[:400], target="sold", by="shop")
    >>> models.shared_rules()
    [(<Concept: color is red and size is small>, ['0', '1'])]
    """
    models = KeyedModels() if models is None else models
    if isinstance(data, str | os.PathLike):
        nominal = tuple(schemas_of(models._fresh())[0].declared_nominal)
        options = Options(Path(data), target, time=time, by=by, nominal=nominal, workers=workers, scheduler=scheduler)
        for _ in Run(options, models).steps():
            pass
        return models
    batch = _checked_batch(models, data, str(target), str(by), time)
    models._by, models._source.target = str(by), str(target)
    models._source.time_column = time or models._source.time_column
    if not len(batch):
        return models
    if workers is None and scheduler is None:
        Trainer(models).learn(batch)
    else:
        with connected(workers, scheduler) as client:
            ClusterTrainer(client, Trainer(models), StopSignals()).learn(batch)
    return models


def _starting_models(options: Options) -> Model | KeyedModels:
    check_outputs(
        {"--save": options.save, "--report": options.report, "--predictions": options.predictions}, options.file
    )
    if options.resume:
        check_outputs({"--report": options.report, "--predictions": options.predictions}, options.resume)
        models = load_either(options.resume)
        _check_resumed(options, models)
    else:
        positive = None if options.positive is None else tidy_label(options.positive)
        model = PaperStagger(positive) if options.paper else Stagger(positive, memory=options.memory)
        models = model if options.by is None else KeyedModels(model)
    if options.is_distributed and not isinstance(models, KeyedModels):
        raise StaggerError("--workers and --scheduler need --by: one stream is learned in order, by one process")
    if options.report and isinstance(models, KeyedModels):
        raise StaggerError("--report is for one model; with --by, --save them and use inspect --key KEY --report PAGE")
    return models


def _check_resumed(options: Options, models: Model | KeyedModels) -> None:
    model, target = each_model(models)[0], source_of(models).target
    by = models._by if isinstance(models, KeyedModels) else None
    if options.paper and not isinstance(model, PaperStagger):
        raise StaggerError(f"{options.resume} holds the default learner, so it cannot go on with --paper")
    if options.memory is not None and options.memory != record_of(model).settings.get("memory"):
        raise StaggerError(f"{options.resume} keeps the memory that it began with, so leave out --memory")
    if options.by is not None and not isinstance(models, KeyedModels):
        raise StaggerError(f"{options.resume} holds a single model, so it cannot go on with --by")
    for flag, given, saved in ("--target", options.target, target), ("--by", options.by, by):
        if given is not None and saved is not None and not match(given, [saved]):
            raise StaggerError(f"{options.resume} was learned with {flag} {saved!r}, not {given!r}")
    labels = known_labels(schemas_of(models))
    if options.positive is not None:
        if not labels.is_positive(tidy_label(options.positive)):
            raise StaggerError(
                f"the positive label of {options.resume} is {labels.positive!r}, not {options.positive!r}"
            )
        _name_positive(models, tidy_label(options.positive))


def _name_positive(models: Model | KeyedModels, positive: str) -> None:
    """A run that a third label stopped can go on as one label against the rest."""
    members = each_model(models)
    for schema in (schema for model in members for schema in schemas_of(model)):
        schema.labels.named = positive if schema.labels.named is None else schema.labels.named
    if isinstance(models, KeyedModels):
        models._template = members[0].__getstate__()


def _open_table(options: Options, models: Model | KeyedModels) -> Table:
    """Resumed models lend their columns' roles. The models are told the roles as the file spells them."""
    source, schemas = source_of(models), schemas_of(models)
    target = source.target if options.target is None else options.target
    if target is None:
        raise StaggerError("name the column of labels with --target")
    declared = {name: Column("nominal") for name in source.nominal}
    ignored = {name: Column("ignored") for name in source.ignored}
    request = Request(
        target=target,
        time=options.time,
        by=options.by or (models._by if isinstance(models, KeyedModels) else None),
        ignore=options.ignore,
        nominal=options.nominal,
        spelling=options.spelling,
        labels=known_labels(schemas),
        known={**declared, **known_columns(schemas), **ignored},
        notation=source.notation,
        usual_time=source.time_column,
    )
    table = Table(options.file, request)
    reading = table.reading
    warn_of_absent_columns(models, reading.columns.keys() - reading.ignored - {*source.ignored}, table.name)
    source.target, source.time_column = reading.roles["label"], reading.roles.get("time", source.time_column)
    source.ignored = sorted({*source.ignored, *reading.ignored})
    source.nominal = sorted({*source.nominal, *reading.nominal})
    if isinstance(models, KeyedModels):
        models._by = reading.roles["key"]
    return table


def _checked_batch(models: KeyedModels, frame: Any, target: str, by: str, time: str | None) -> Batch:
    """The whole frame is checked against all the models first, so that a refused one changes none of them."""
    frame = as_frame(frame)
    columns, schemas = series_by_name(frame), schemas_of(models)
    target, by = (find_column(name, columns, "the frame") for name in (target, by))
    time = time and find_column(time, columns, "the frame")
    attributes = frame[:, [at for at, name in enumerate(columns) if name not in (target, by, time)]]
    known = {item.name: item for schema in schemas for item in schema.attributes if item.kind != "ignored"}
    FrameEncoder(Schema(declared_nominal=schemas[0].declared_nominal, attributes=list(known.values())), attributes)
    codes, _ = encode_labels(known_labels(schemas), columns[target], len(frame))
    labels, keys = to_categories(target, columns[target]), to_categories(by, columns[by])
    if not keys.present().all():
        raise StaggerError(f"row {int(keys.present().argmin()):,} has no key in column {by!r}")
    about = {
        "row": np.arange(len(frame)),
        "key": pl.Series([_key_text(key) for key in keys.distinct], dtype=pl.String).gather(keys.positions),
        "label": pl.Series([*labels.distinct, None], strict=False).gather(labels.positions),
        "positive": pl.Series(codes == 1).set(pl.Series(codes == UNLABELLED), None),
    }
    if time:
        times = read_times(columns[time], len(frame))
        for held in filter(None, (source_of(model).scale for model in models.values())):
            held.check_agrees(times.scale or held)
        about["time"] = times.as_series()
    return Batch(attributes, pl.DataFrame(about))


def _key_text(key: object) -> str:
    return str(key).removesuffix(".0") if isinstance(key, float) else str(key)
