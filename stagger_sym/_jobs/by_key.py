"""The library's way to learn one model for each key."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from stagger_sym._data.arrays import UNLABELLED
from stagger_sym._data.columns import series_by_name, to_categories
from stagger_sym._data.frames import FrameEncoder, encode_labels
from stagger_sym._data.schema import Schema
from stagger_sym._errors import StaggerError
from stagger_sym._files.batch import Batch
from stagger_sym._files.names import find_column
from stagger_sym._jobs.cluster import Rounds, connected
from stagger_sym._jobs.job import Job
from stagger_sym._jobs.knowledge import known_labels
from stagger_sym._jobs.learning import Run
from stagger_sym._jobs.sharing import learn_keys
from stagger_sym._jobs.stopping import Stop
from stagger_sym._models.keyed import KeyedModels, each_model


def learn_by_key(
    data: Any,
    target: str,
    by: str,
    *,
    models: KeyedModels | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> KeyedModels:
    """Learn one model for each value of the column `by`, from each key's rows in their order.

    `data` is a pandas or Polars frame, or the path of a file or of a folder of parts. `models` go on learning and
    are returned: pass `KeyedModels(Stagger(positive="spam"))` to choose the learner, or what `KeyedModels.load` gave
    to resume. `workers` starts a local Dask cluster and `scheduler` joins one; the results are the same.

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
        nominal = tuple(models._fresh()._learner.schema.declared_nominal)
        job = Job(Path(data), target, by=by, nominal=nominal, workers=workers, scheduler=scheduler)
        for _ in Run(job, models).steps():
            pass
        return models
    batch = _checked_batch(models, data, str(target), str(by))
    models._by, models._source.target = str(by), str(target)
    if not len(batch):
        return models
    if workers is None and scheduler is None:
        learn_keys(models, {}, batch)
    else:
        with connected(workers, scheduler) as client:
            Rounds(client, models, {}, Stop()).learn(batch)
    return models


def _checked_batch(models: KeyedModels, frame: Any, target: str, by: str) -> Batch:
    """The whole frame is checked against all the models first, so that a refused one changes none of them."""
    columns, members = series_by_name(frame), each_model(models)
    target, by = (find_column(name, columns, "the frame") for name in (target, by))
    attributes = frame[[name for name in frame.columns if str(name) not in (target, by)]]
    schemas = [model._learner.schema for model in members]
    known = {item.name: item for schema in schemas for item in schema.attributes if item.kind != "ignored"}
    FrameEncoder(Schema(declared_nominal=schemas[0].declared_nominal, attributes=list(known.values())), attributes)
    codes, _ = encode_labels(known_labels(members), columns[target], len(frame))
    labels, keys = to_categories(target, columns[target]), to_categories(by, columns[by])
    if not keys.present().all():
        raise StaggerError(f"row {int(keys.present().argmin()):,} has no key in column {by!r}")
    about = {
        "row": np.arange(len(frame)),
        "key": pl.Series([_key_text(key) for key in keys.distinct], dtype=pl.String).gather(keys.positions),
        "label": pl.Series([*labels.distinct, None], strict=False).gather(labels.positions),
        "positive": pl.Series(codes == 1).set(pl.Series(codes == UNLABELLED), None),
    }
    return Batch(attributes if attributes.shape[1] else pl.DataFrame(height=len(frame)), pl.DataFrame(about))


def _key_text(key: object) -> str:
    return str(key).removesuffix(".0") if isinstance(key, float) else str(key)
