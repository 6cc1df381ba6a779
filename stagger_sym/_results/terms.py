"""A rule term by term: how right each alternative is, and what it alone catches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._data.arrays import Bools, Floats
from stagger_sym._data.matching import matches
from stagger_sym._logic.forms import Form, to_expr, to_form
from stagger_sym._logic.markup import Tabular, percentage
from stagger_sym._logic.storage import FileColumn
from stagger_sym._logic.wording import in_words

# The rows that a term matches, and its hits; the same for the rows that it alone matches; and all that it seeks.
TermCounts = tuple[int, int, int, int, int]


@dataclass(frozen=True, repr=False)
class Term(Tabular):
    """One alternative of a rule. Under a NOT around the whole it is an exception, and its hits are negative rows.

    The figures are None where there are no rows to count.
    """

    expr: Boolean
    is_exception: bool = False
    matched: int = 0
    hits: int = 0
    matched_alone: int = 0
    hits_alone: int = 0
    sought: int = 0  # all the rows that have the label which it stands for
    file_columns: tuple[FileColumn, ...] = field(default=(), compare=False)

    @property
    def precision(self) -> float | None:
        return self.hits / self.matched if self.matched else None

    @property
    def recall(self) -> float | None:
        return self.hits / self.sought if self.sought else None

    @property
    def precision_alone(self) -> float | None:
        """Among the rows that no other term matches."""
        return self.hits_alone / self.matched_alone if self.matched_alone else None

    @property
    def recall_alone(self) -> float | None:
        """What the rule's recall would lose without it."""
        return self.hits_alone / self.sought if self.sought else None

    def matches(self, x: Any) -> Any:
        """Whether it holds: a boolean for a row, or a NumPy array of them for a frame."""
        return matches(self.expr, x, self.file_columns)

    def __str__(self) -> str:
        return in_words(self.expr)

    def __repr__(self) -> str:
        return f"<Term: {self}; precision {percentage(self.precision)}, recall {percentage(self.recall)}>"

    def _cells(self) -> dict[str, str]:
        return {
            "exception" if self.is_exception else "term": str(self),
            "matched": f"{self.matched:,}",
            "precision": percentage(self.precision),
            "recall": percentage(self.recall),
            "alone": f"{self.matched_alone:,}",
            "precision alone": percentage(self.precision_alone),
            "recall alone": percentage(self.recall_alone),
        }

    def _json(self) -> dict[str, Any]:
        names = "is_exception", "matched", "precision", "recall", "matched_alone", "precision_alone", "recall_alone"
        return {"term": str(self), **{name: getattr(self, name) for name in names}}


def term_exprs(rule: Boolean) -> list[Boolean]:
    return [to_expr(Form((term,))) for term in to_form(rule).terms if term]


def terms_of(rule: Boolean, counts: Sequence[TermCounts], file_columns: tuple[FileColumn, ...] = ()) -> list[Term]:
    exprs = term_exprs(rule)
    pairs = zip(exprs, counts or [(0, 0, 0, 0, 0)] * len(exprs), strict=False)
    return [Term(expr, to_form(rule).negated, *own, file_columns) for expr, own in pairs]


def term_sums(rule: Boolean, holds: Callable[[Boolean], Bools], positive: Bools, weights: Floats) -> Floats:
    """`TermCounts` for each term, unrounded, so that those of two runs of rows can be added."""
    inside = np.array([holds(expr) for expr in term_exprs(rule)], bool).reshape(len(term_exprs(rule)), len(weights))
    alone = inside & (inside.sum(axis=0) == 1)
    sought = weights * (positive != to_form(rule).negated)
    sums = [(rows * own).sum(axis=1) for rows in (inside, alone) for own in (weights, sought)]
    return np.column_stack([*sums, np.full(len(inside), sought.sum())])


def rounded(sums: Floats) -> tuple[TermCounts, ...]:
    return tuple(map(tuple, sums.round().astype(np.int64).tolist()))


TERMS_NOTE = "Alone counts the rows that no other term matches: without the term, the rule would lose those."
