"""Learn a readable yes/no rule from a drifting stream, date each change, and tell drift from noise."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stagger_sym._errors import StaggerError, StaggerWarning
    from stagger_sym._jobs.by_key import learn_by_key
    from stagger_sym._logic.parsing import condition, implies
    from stagger_sym._models.default import Stagger
    from stagger_sym._models.keyed import KeyedModels
    from stagger_sym._models.late_labels import LateLabels
    from stagger_sym._models.loading import load
    from stagger_sym._models.model import Model
    from stagger_sym._models.multiclass import MulticlassStagger
    from stagger_sym._models.paper import PaperStagger
    from stagger_sym._results.change import Change
    from stagger_sym._results.comparison import Comparison
    from stagger_sym._results.concept import Characterization, Concept
    from stagger_sym._results.explanation import Explanation

__all__ = [
    "Change",
    "Characterization",
    "Comparison",
    "Concept",
    "Explanation",
    "KeyedModels",
    "LateLabels",
    "Model",
    "MulticlassStagger",
    "PaperStagger",
    "Stagger",
    "StaggerError",
    "StaggerWarning",
    "condition",
    "implies",
    "learn_by_key",
    "load",
]

# Imported on first use, so that the command line starts without SymPy or Numba.
_HOMES = {
    "Change": "_results.change",
    "Characterization": "_results.concept",
    "Comparison": "_results.comparison",
    "Concept": "_results.concept",
    "Explanation": "_results.explanation",
    "KeyedModels": "_models.keyed",
    "LateLabels": "_models.late_labels",
    "Model": "_models.model",
    "MulticlassStagger": "_models.multiclass",
    "PaperStagger": "_models.paper",
    "Stagger": "_models.default",
    "StaggerError": "_errors",
    "StaggerWarning": "_errors",
    "condition": "_logic.parsing",
    "implies": "_logic.parsing",
    "learn_by_key": "_jobs.by_key",
    "load": "_models.loading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
