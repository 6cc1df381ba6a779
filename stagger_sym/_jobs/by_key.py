"""`learn_by_key`: a model for each key, from a frame or a file."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from stagger_sym._data.arrays import UNLABELLED
from stagger_sym._data.frames import FrameEncoder, as_frame, encode_labels, series_by_name, to_categories
from stagger_sym._data.schema import Schema
from stagger_sym._data.times import Scale, read_times
from stagger_sym._errors import StaggerError
from stagger_sym._files.batch import Batch, time_columns
from stagger_sym._files.names import find_column
from stagger_sym._interrupts import Uninterrupted
from stagger_sym._jobs.cluster import ClusterTrainer, connected
from stagger_sym._jobs.learn import Run
from stagger_sym._jobs.options import Options
from stagger_sym._jobs.signals import StopSignals
from stagger_sym._jobs.training import Trainer
from stagger_sym._models.keyed import KeyedModels, known_labels, schemas_of, source_of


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
        options = Options(
            Path(data), target, time=time, by=by, nominal=nominal, skip=0, workers=workers, scheduler=scheduler
        )
        with models._lock:
            with Uninterrupted():
                run = Run(options, models)
            for _ in run.steps():
                pass
        return models
    with models._lock:
        batch = _checked_batch(models, data, str(target), str(by), time)
        models._by, models._source.target = str(by), str(target)
        models._source.time_column = time or models._source.time_column
        if not len(batch):
            return models
        if workers is None and scheduler is None:
            with Uninterrupted(models._lock) as signals:
                Trainer(models, between_blocks=signals.deliver).learn(batch)
        else:
            with connected(workers, scheduler) as client:
                ClusterTrainer(client, Trainer(models), StopSignals()).learn(batch)
    return models


def _checked_batch(models: KeyedModels, frame: Any, target: str, by: str, time: str | None) -> Batch:
    """The whole frame is checked against all the models first, so that a refused one changes none of them."""
    frame = as_frame(frame)
    columns = series_by_name(frame)
    schemas = schemas_of(models)
    target, by = (find_column(name, columns, "the frame") for name in (target, by))
    time = time and find_column(time, columns, "the frame")
    attributes = frame[:, [at for at, name in enumerate(columns) if name not in (target, by, time)]]
    known = {item.name: item for schema in schemas for item in schema.attributes if item.kind != "ignored"}
    FrameEncoder(Schema(declared_nominal=schemas[0].declared_nominal, attributes=list(known.values())), attributes)
    if not models and len(frame):
        models._fresh()._learner.check_first_rows(attributes)
    codes, _ = encode_labels(known_labels(models), columns[target], len(frame))
    labels = to_categories(target, columns[target])
    keys = to_categories(by, columns[by])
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
        if times.scale and not models._source.zone:
            models._source.zone = times.scale.zone
        about |= time_columns(
            times.told_on(Scale(zone=models._source.zone)) if times.scale and times.scale.zone else times
        )
    return Batch(attributes, pl.DataFrame(about))


def _key_text(key: object) -> str:
    return str(key).removesuffix(".0") if isinstance(key, float) else str(key)
