"""The rule that a model holds, and the characterizations around it."""

from __future__ import annotations

import html
from dataclasses import dataclass, field
from typing import Any

from sympy.logic.boolalg import Boolean

from stagger_sym._data.matching import matches
from stagger_sym._evidence import Counts
from stagger_sym._logic.forms import to_form
from stagger_sym._logic.markup import Tabular, from_to, percentage
from stagger_sym._logic.python import to_python
from stagger_sym._logic.relations import to_sympy
from stagger_sym._logic.storage import FileColumn
from stagger_sym._logic.wording import in_words
from stagger_sym._results.markup import Listing
from stagger_sym._results.terms import Term, TermCounts, terms_of
from stagger_sym._search.lineage import Node, Operator, Status

# A rule that is wrong for more than this share of the rows on either of its sides describes a risk.
RISK_ERRORS = 0.15


@dataclass(frozen=True, repr=False)
class Concept:
    """A rule for the positive label, with its counts on the recent rows for which it held.

    `counted` is the range of those rows, if known, and `held_out` says that the rule was fitted on none of them.
    """

    expr: Boolean
    counts: Counts
    counted: range | None = field(default=None, compare=False)
    held_out: bool = field(default=False, compare=False)
    # Those of its attributes that were learned from files. A model fills them in as it hands a concept out.
    file_columns: tuple[FileColumn, ...] = field(default=(), compare=False)
    term_counts: tuple[TermCounts, ...] = field(default=(), compare=False)  # a change's rules have none

    @property
    def terms(self) -> list[Term]:
        """The alternatives that it ORs together, each counted on the rule's own rows."""
        return Listing(terms_of(self.expr, self.term_counts, self.file_columns))

    @property
    def found(self) -> bool:
        """False when nothing predicts the label; `expr` is then the constant that most rows had."""
        return to_form(self.expr).size > 0

    @property
    def precision(self) -> float:
        """The share of matched rows that were positive; 0 if none matched."""
        return self.counts.confirming_positive / max(self.counts.matched, 1)

    @property
    def recall(self) -> float:
        """The share of positive rows that matched; 0 if there were none."""
        return self.counts.confirming_positive / max(self.counts.positives, 1)

    @property
    def accuracy(self) -> float:
        """The share of rows that the rule alone judged rightly; 0 if there were none."""
        return (self.counts.total - self.counts.errors) / max(self.counts.total, 1)

    @property
    def lift(self) -> float:
        """How many times likelier a matched row was to be positive than any row."""
        return self.precision * self.counts.total / max(self.counts.positives, 1)

    @property
    def rate_elsewhere(self) -> float:
        """The share of the other rows that were positive; 0 if all matched."""
        return self.counts.infirming_positive / max(self.counts.total - self.counts.matched, 1)

    @property
    def is_risk(self) -> bool:
        """Whether the rule only tells where the label is likelier, and does not decide it."""
        counts = self.counts
        sides = (counts.infirming_negative, counts.matched), (counts.infirming_positive, counts.total - counts.matched)
        # One error is forgiven, or noise would often turn a rule with few matches into a risk.
        return self.found and any(errors - 1 > RISK_ERRORS * rows for errors, rows in sides)

    def matches(self, x: Any) -> Any:
        """Whether the rule holds: a boolean for a row, or a NumPy array of them for a frame."""
        return matches(self.expr, x, self.file_columns)

    def to_sympy(self) -> Boolean:
        """Relations over one plain symbol for each column, for `subs`, `lambdify` and the like."""
        return to_sympy(self.expr)

    def to_sql(self, dialect: str | None = None) -> str:
        """A predicate for a WHERE clause, in standard SQL or a dialect such as "postgres" or "mysql".

        NULL and NaN are missing, and the predicate itself is never NULL.
        """
        from stagger_sym._logic.sql import to_sql  # sqlglot is slow to import

        return to_sql(self.expr, dialect, self.file_columns)

    def to_python(self) -> str:
        """The source of a function `matches(row)` that needs only the standard library."""
        return to_python(self.expr, self.file_columns)

    def __str__(self) -> str:
        return in_words(self.expr) if self.found else "no rule found"

    def __repr__(self) -> str:
        return f"<Concept: {self}>"

    def _repr_html_(self) -> str:
        quality = f" (precision {self.precision:.0%}, recall {self.recall:.0%})" if self.found else ""
        return f"<p class='tex2jax_ignore mathjax_ignore'><b>{html.escape(str(self))}</b>{quality}</p>"


@dataclass(frozen=True, repr=False)
class Segment(Tabular):
    """A group of rows whose rate of the positive label differs from that of the rest."""

    expr: Boolean
    share: float  # of all the rows
    rate: float
    interval: tuple[float, float]  # 95%, for the rate
    rate_elsewhere: float

    def matches(self, x: Any) -> Any:
        """Whether a row is in the group; for a frame, an array."""
        return matches(self.expr, x)

    def __str__(self) -> str:
        return in_words(self.expr)

    def __repr__(self) -> str:
        return f"<Segment: {self}; {self.share:.1%} of rows, rate {self.rate:.1%} against {self.rate_elsewhere:.1%}>"

    def _cells(self) -> dict[str, str]:
        return {
            "segment": str(self),
            "share of rows": percentage(self.share),
            "rate": percentage(self.rate),
            "95% interval": from_to(self.interval),
            "rate elsewhere": percentage(self.rate_elsewhere),
        }


@dataclass(frozen=True, repr=False)
class Characterization(Tabular):
    """One node of the search space with its Table 1 counts. `operator` is None for a simple one."""

    expr: Boolean
    born: int
    status: Status
    counts: Counts
    operator: Operator | None = None
    sponsors: tuple[Node, ...] = ()

    @property
    def node(self) -> Node:
        """Its key in the model's lineage."""
        return Node(self.expr, self.born)

    @property
    def is_live(self) -> bool:
        """Whether it is on the frontier."""
        return self.status in ("trial", "established")

    @property
    def ls(self) -> float:
        return self.counts.ls

    @property
    def ln(self) -> float:
        return self.counts.ln

    def __str__(self) -> str:
        return in_words(self.expr)

    def __repr__(self) -> str:
        return f"<Characterization: {self}; {self.status}, LS {self.ls:.3g}, LN {self.ln:.3g}>"

    def _cells(self) -> dict[str, str]:
        counts = self.counts
        return {
            "characterization": str(self),
            "status": self.status,
            "LS": f"{self.ls:.3g}",
            "LN": f"{self.ln:.3g}",
            "positives matched": f"{counts.confirming_positive:,} of {counts.positives:,}",
            "negatives matched": f"{counts.infirming_negative:,} of {counts.negatives:,}",
        }
