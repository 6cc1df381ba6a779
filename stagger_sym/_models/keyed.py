"""One model for each key, and the file that holds them all."""

from __future__ import annotations

import copy
import os
import re
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import msgspec
from sympy.logic.boolalg import Boolean

from stagger_sym._data.dates import parse_date
from stagger_sym._data.labels import Labels
from stagger_sym._data.review import ROWS_TO_JUDGE
from stagger_sym._data.schema import Schema
from stagger_sym._errors import StaggerError
from stagger_sym._files import codec
from stagger_sym._files.access import OPEN, Access
from stagger_sym._files.atomic import write_atomically
from stagger_sym._interrupts import Uninterrupted
from stagger_sym._learners.default.learner import DefaultLearner
from stagger_sym._learners.redaction import erase, redact_what_is_set_aside
from stagger_sym._models.default import Stagger
from stagger_sym._models.loading import from_bytes
from stagger_sym._models.model import Model, record_of
from stagger_sym._models.multiclass import MulticlassStagger
from stagger_sym._results.concept import Concept
from stagger_sym._results.source import Source
from stagger_sym._views.by_key import shared_rules

MAX_KEYS = 20_000
# A single model is filed under this key, which no row can have.
NO_KEY = ""

_DATE = re.compile(r"\d{4}-\d\d-\d\d($|[ T]\d\d:)")


class _KeyedDocument(codec.Header):
    by: str | None
    source: Source
    template: msgspec.Raw
    keys: list[str]
    models: list[msgspec.Raw]


class KeyedModels(Mapping[str, Model]):
    """A model for each key, which is held as text. A new key starts from a copy of `template`."""

    __module__ = "stagger_sym"  # what pickles name

    _lock: threading.RLock
    _access: Access = OPEN  # as a model has it

    def __new__(cls, *_: Any, **__: Any) -> Self:
        """One that is opened from a pickle or a file gets its lock here too."""
        models = super().__new__(cls)
        models._lock = threading.RLock()
        return models

    def __init__(self, template: Model | None = None) -> None:
        self._template = (template or Stagger()).__getstate__()
        # A model that came back from a worker stays as it would be saved until it is asked for.
        self._models: dict[str, Model | bytes] = {}
        self._by: str | None = None
        self._source = Source()

    def __getitem__(self, key: str) -> Model:
        if key not in self._models and (moment := _moment(key)):
            day = str(key)[:10]
            key = next((held for held in self._models if held.startswith(day) and _moment(held) == moment), key)
        model = self._models[key]
        if isinstance(model, bytes):
            model = self._models[key] = from_bytes(model, f"the model of {key!r}")
        model._access = self._access
        return model

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._models))

    def __len__(self) -> int:
        return len(self._models)

    def __repr__(self) -> str:
        return f"<KeyedModels for {len(self):,} keys>"

    def shared_rules(self) -> list[tuple[Concept, list[str]]]:
        """Each rule with the keys whose rules mean the same, the most common first."""
        with Uninterrupted(self._lock):
            if isinstance(self._fresh(), MulticlassStagger):
                raise StaggerError("each class has its own rule, so compare those: models[key][label].concept")
            shared = shared_rules({key: record_of(model) for key, model in self.items()})
            return [(self[keys[0]]._exportable(concept), keys) for concept, keys in shared]

    def save(self, path: str | os.PathLike[str], *, rows: bool = True) -> None:
        """Write all the models to one JSON file. If that fails, an earlier file at the path is untouched.

        With `rows=False` the file holds none of the rows that were learned, so resuming from it is not exact.
        """
        write_atomically(path, self._encode(rows=rows), self._access)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> KeyedModels:
        """Open what `save` wrote. Under the same release, learning goes on exactly as if it had never stopped."""
        models = load_either(Path(path))
        if not isinstance(models, KeyedModels):
            raise StaggerError(f"{os.fspath(path)} holds a single model; open it with stagger_sym.load")
        return models

    def __getstate__(self) -> bytes:
        return self._encode(rows=True)

    def __setstate__(self, state: bytes | dict[str, Any]) -> None:
        if isinstance(state, dict):  # the first release pickled the attributes
            self._by = state["_by"]
            self._source = state["_source"]
            self._template = state["_template"]
            self._models = state["_models"]
        else:
            self._decode(state)

    def _encode(self, *, rows: bool) -> bytes:
        with Uninterrupted(self._lock):
            if rows:
                source = self._source
                saved = [self._template, *map(self._saved, self)]
            else:
                source = self._source.without_rows()
                ids = self._ids_in_young_keys()
                saved = [_without(model, ids)._encode(rows=False) for model in (self._fresh(), *self.values())]
            keys = list(self)
        template, *models = map(msgspec.Raw, saved)
        document = _KeyedDocument(codec.FORMAT_BY_KEY, codec.VERSION, self._by, source, template, keys, models)
        return msgspec.json.encode(document)

    def _ids_in_young_keys(self) -> set[str]:
        """The columns that some keys have set aside, and that others hold only since they have too few rows to tell."""
        aside = set[str]()
        held = set[str]()
        for model in self.values():
            attributes = model._learner.schema.attributes
            aside |= {attribute.name for attribute in attributes if attribute.is_redacted}
            held |= {attribute.name for attribute in attributes if _is_young(model)}
        return aside & held

    def _decode(self, data: bytes) -> None:
        document = msgspec.json.decode(data, type=_KeyedDocument)
        self._by, self._source, self._template = document.by, document.source, bytes(document.template)
        self._models = dict(zip(document.keys, map(bytes, document.models), strict=True))

    def _saved(self, key: str) -> bytes:
        model = self._models[key]
        return model if isinstance(model, bytes) else model.__getstate__()

    def _fresh(self) -> Model:
        return from_bytes(self._template, "the template")

    def _opened(self, key: str) -> Model:
        """The model of this key, which is made if there is none."""
        if key not in self._models:
            self._expect([key])
        if key not in self._models:
            self._models[key] = self._fresh()
        return self[key]

    def _expect(self, keys: Iterable[str]) -> None:
        """Call before learning rows with these keys. A date that is spelled anew keeps its model."""
        keys = set(keys)
        if dates := {moment: key for key in sorted(keys - self._models.keys()) if (moment := _moment(key))}:
            for held in sorted(self._models.keys() - keys):
                if (moment := _moment(held)) in dates:
                    self._models[dates.pop(moment)] = self._models.pop(held)
        if len(self._models.keys() | keys) > MAX_KEYS:
            raise StaggerError(f"column {self._by!r} has over {MAX_KEYS:,} keys, the limit; is it a column of ids?")


def _is_young(model: Model) -> bool:
    return model.rows < ROWS_TO_JUDGE


def _without(model: Model, names: Collection[str]) -> Model:
    if names and _is_young(model):
        model = copy.deepcopy(model)
        erase(model._learner, names)
    return model


def _moment(key: object) -> datetime | None:
    """pandas, Polars, CSV and Parquet each write the same date in their own way."""
    return parse_date(str(key)) if _DATE.match(str(key)) else None


def load_either(path: Path) -> Model | KeyedModels:
    models = _either(path.read_bytes(), path)
    models._access = Access.of([path])
    return models


def _either(data: bytes, path: Path) -> Model | KeyedModels:
    try:
        header = msgspec.json.decode(data, type=codec.Header)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        header = None
    if header is None or header.format != codec.FORMAT_BY_KEY:
        return from_bytes(data, str(path))
    if header.version > codec.VERSION:
        raise StaggerError(f"{path} {codec.too_new(header)}")
    models = KeyedModels.__new__(KeyedModels)
    try:
        models._decode(data)
    except (msgspec.MsgspecError, ValueError) as error:
        raise StaggerError(f"{path} is damaged ({error})") from None
    # Each is opened now, so that damage is found at once.
    models._template = from_bytes(models._template, str(path)).__getstate__()
    models._models = {key: from_bytes(models._saved(key), f"{path}, at key {key!r},") for key in models}
    return models


def each_model(models: Model | KeyedModels) -> list[Model]:
    return [models._fresh(), *models.values()] if isinstance(models, KeyedModels) else [models]


def by_key(models: Model | KeyedModels) -> Mapping[str, Model]:
    return models if isinstance(models, KeyedModels) else {NO_KEY: models}


def schemas_of(models: Model | KeyedModels) -> list[Schema]:
    """For models by key, the first is that of a new key."""
    return [model._learner.schema for model in each_model(models)]


def known_labels(models: Model | KeyedModels) -> Labels:
    """A copy that has taken in those of all the models, and of the rows that wait."""
    first, *others = (schema.labels for schema in schemas_of(models))
    waiting = source_of(models).waiting
    labels = copy.deepcopy(first)
    for own in (*others, *([waiting.labels] if waiting else [])):
        labels.negatives_lumped |= own.negatives_lumped
        for label in own.seen:
            labels.code_of(label)
    return labels


def declare_nominal(models: Model | KeyedModels, names: Collection[str]) -> None:
    """From now on these columns are never taken for ids, in any of the models or in that of a new key."""
    if not names:
        return
    members = each_model(models)
    for schema in (model._learner.schema for model in members):
        schema.declared_nominal = sorted({*schema.declared_nominal, *names})
    if isinstance(models, KeyedModels):
        models._template = members[0].__getstate__()


def erase_columns(models: Model | KeyedModels, names: Collection[str]) -> None:
    """Take out the values of these, and any that an earlier release kept of a column that it had set aside."""
    for model in by_key(models).values():
        erase(model._learner, names)
        redact_what_is_set_aside(model._learner)
    if names and (waiting := source_of(models).waiting):
        for row in waiting.rows:
            row.values = {name: value for name, value in row.values.items() if name not in names}


def start_from(models: Model | KeyedModels, rule: Boolean | None, keep: Boolean | None) -> None:
    """Replace the rules that were given to models which have learned nothing yet."""
    model = each_model(models)[0]
    assert isinstance(model._learner, DefaultLearner)
    model._learner.given = rule
    model._learner.keep = keep
    if isinstance(models, KeyedModels):
        models._template = model.__getstate__()


def source_of(models: Model | KeyedModels) -> Source:
    return models._source if isinstance(models, KeyedModels) else models._learner.journal.source
