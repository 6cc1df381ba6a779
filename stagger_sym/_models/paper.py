"""The 1986 method as a model."""

from __future__ import annotations

from collections.abc import Iterable

from stagger_sym._learners.paper.description import Choices
from stagger_sym._learners.paper.learner import PaperLearner
from stagger_sym._logic.atoms import Value
from stagger_sym._models.model import Model, new_schema


class PaperStagger(Model):
    """STAGGER as published in Schlimmer and Granger (1986), "Beyond incremental processing: Tracking concept drift".

    `positive` names the positive label, and `nominal` the attributes whose numbers are categories. The paper
    leaves the rest open, so their defaults are ours:

    - `initial_count`: where each of Table 1's four counts starts.
    - `establish_threshold`: by how much, in log likelihood, a new characterization must beat its sponsors.
    - `asymptote`: one on trial is pruned when log LS and log LN change by less than this in an average row.
    - `backtrack_tolerance`: an established one is retracted when the rarer type of its infirming evidence
      grows by this share of its rows.
    - `both_operators`: propose AND and OR after either error, as Table 3 does; if False, follow Table 2.

    >>> from stagger_sym.datasets import paper_concepts
    >>> stream = paper_concepts(seed=0)
    >>> model = PaperStagger()
    >>> _ = model.test_then_train(stream.frame[:400], stream.labels[:400])
    >>> print(model.concept)
    color is red and shape is squarish
    """

    __module__ = "stagger_sym"  # what pickles name
    _learner_type = PaperLearner

    def __init__(
        self,
        positive: Value | None = None,
        nominal: Iterable[str] = (),
        *,
        initial_count: int = Choices.initial_count,
        establish_threshold: float = Choices.establish_threshold,
        asymptote: float = Choices.asymptote,
        backtrack_tolerance: float = Choices.backtrack_tolerance,
        both_operators: bool = Choices.both_operators,
    ) -> None:
        choices = Choices(initial_count, establish_threshold, asymptote, backtrack_tolerance, bool(both_operators))
        self._learner = PaperLearner(new_schema(positive, nominal), choices=choices)


# doctest passes over a class that names another module.
__test__ = {"PaperStagger": PaperStagger.__doc__}
