"""Opening a saved model of either learner, or making a new one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, cast

from stagger_sym._errors import StaggerError
from stagger_sym._files import codec
from stagger_sym._files.access import Access
from stagger_sym._logic.atoms import Value
from stagger_sym._models.default import Stagger
from stagger_sym._models.model import Model
from stagger_sym._models.multiclass import MulticlassStagger
from stagger_sym._models.paper import PaperStagger

_MODELS: dict[str, type[Model]] = {
    model._learner_type.name: model for model in (Stagger, MulticlassStagger, PaperStagger)
}


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model that `save` wrote. Under the same release it goes on exactly as if it had never stopped."""
    model = from_bytes(Path(path).read_bytes(), os.fspath(path))
    model._access = Access.of([path])
    return model


def from_bytes(data: bytes, origin: str) -> Model:
    try:
        learner = codec.decode(data, {name: model._learner_type for name, model in _MODELS.items()})
    except StaggerError as error:
        raise StaggerError(f"{origin} {error}") from None
    return _MODELS[learner.name]._around(learner)


def new_model(
    learner: Any, positive: Value | None, nominal: Iterable[str] | None, options: Mapping[str, Any] | None
) -> Model:
    if not (isinstance(learner, type) and issubclass(learner, tuple(_MODELS.values()))):
        raise StaggerError(f"learner must be the class Stagger, MulticlassStagger or PaperStagger, not {learner!r}")
    names = () if nominal is None else nominal
    if not issubclass(learner, MulticlassStagger):
        return cast(Callable[..., Model], learner)(positive, names, **(options or {}))
    if positive is not None:
        raise StaggerError("MulticlassStagger learns every class, so none is named as positive")
    return learner(names, **(options or {}))
