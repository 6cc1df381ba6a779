"""The default model."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral
from typing import Any

from stagger_sym._data.thinning import MIN_ROWS, Thinning
from stagger_sym._errors import StaggerError
from stagger_sym._learners.default.given import as_given
from stagger_sym._learners.default.learner import DefaultLearner
from stagger_sym._logic.atoms import Value
from stagger_sym._models.model import Model, new_schema


def check_max_literals(max_literals: int) -> None:
    if not isinstance(max_literals, Integral) or max_literals < 1:
        raise StaggerError(f"max_literals must be a whole number of at least 1, not {max_literals!r}")


def thinning_to(memory: int | None) -> Thinning:
    if memory is not None and (not isinstance(memory, Integral) or memory < MIN_ROWS):
        raise StaggerError(f"memory must be a whole number of rows, at least {MIN_ROWS}, not {memory!r}")
    return Thinning(None if memory is None else int(memory))


class Stagger(Model):
    """Learns one short rule from a stream, dates each change, and tells drift from noise.

    It builds on STAGGER: Schlimmer and Granger (1986), "Beyond incremental processing: Tracking concept drift".

    - `positive`: the positive label. True, 1, "yes" and "true" need no naming.
    - `nominal`: the attributes whose numbers are categories.
    - `max_literals`: the most conditions that the rule may have. It gets only those that the rows support.
    - `memory`: how many rows to keep for finding changes and fitting the odds. The default is 32,768.
    - `rule`: a rule to start from, as `condition` takes it. The search keeps, mends or retracts it.
    - `keep`: a condition that the rule always holds. The search may add to it, and never narrows or drops it.

    >>> from stagger_sym.datasets import classic
    >>> stream = classic(rows_per_concept=300, noise=0.05)
    >>> model = Stagger()
    >>> _ = model.test_then_train(stream.frame[:600], stream.labels[:600])
    >>> print(model.concept)
    color is green or shape is circle
    >>> [(change.kind, round(change.onset, -1), str(change.before)) for change in model.changes]
    [('drift', 300, 'color is red and size is small')]
    """

    __module__ = "stagger_sym"  # what pickles name
    _learner_type = DefaultLearner

    def __init__(
        self,
        positive: Value | None = None,
        nominal: Iterable[str] = (),
        *,
        max_literals: int = 40,
        memory: int | None = None,
        rule: Any = None,
        keep: Any = None,
    ) -> None:
        check_max_literals(max_literals)
        thinning = thinning_to(memory)
        given = None if rule is None else as_given(rule, max_literals)
        clause = None if keep is None else as_given(keep, max_literals)
        schema = new_schema(positive, nominal)
        self._learner = DefaultLearner(
            schema, max_literals=int(max_literals), given=given, keep=clause, thinning=thinning
        )
