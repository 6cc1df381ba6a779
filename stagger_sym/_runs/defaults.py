"""Which learner a run starts with."""

from __future__ import annotations

from stagger_sym._models.default import Stagger
from stagger_sym._models.model import Model
from stagger_sym._models.paper import PaperStagger


def new_model(positive: str | None = None, *, paper: bool = False) -> Model:
    return PaperStagger(positive) if paper else Stagger(positive)
