"""An element of the concept description: a characterization with its counts and its two weights."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from stagger_sym._evidence import Counts
from stagger_sym._logic.atoms import Atom, Instance
from stagger_sym._logic.forms import to_form
from stagger_sym._search.lineage import Node

# The changes in an element's weights are averaged over about this many rows.
RECENT_CHANGES = 20
# Two characterizations that agree on this many of the latest rows are not worth having both.
COMPARED_ROWS = 512
ALL_COMPARED = (1 << COMPARED_ROWS) - 1
# Random variation must rise by this many standard errors to be more than bad luck.
STANDARD_ERRORS = 3.0


@dataclass
class Element:
    node: Node
    counts: Counts
    since: int  # the first row counted
    weight_change: float = 1.0  # the recent average change of log LS and log LN, for each row
    least_variation: float | None = None  # the lowest `variation` since it was established; None until then

    def __post_init__(self) -> None:
        self.atom = self.node.expr if isinstance(self.node.expr, Atom) else None
        # Most elements are single atoms, which need no loop over terms.
        test = to_form(self.node.expr) if self.atom is None else self.atom
        self.matches: Callable[[Instance], bool] = test.matches
        self.ls, self.ln = self.counts.ls, self.counts.ln
        self.matched = False  # in the row being learned
        self.recent_matches = 0  # a bit for each of the compared rows, the latest lowest

    def count(self, matched: bool, positive: bool) -> None:
        """Table 1."""
        confirming_positive, infirming_positive, infirming_negative, confirming_negative = self.counts
        self.counts = Counts(
            confirming_positive + (positive and matched),
            infirming_positive + (positive and not matched),
            infirming_negative + (not positive and matched),
            confirming_negative + (not positive and not matched),
        )
        ls = self.counts.ls
        ln = self.counts.ln
        change = abs(math.log(ls / self.ls)) + abs(math.log(ln / self.ln))
        self.weight_change += (change - self.weight_change) / RECENT_CHANGES
        self.ls = ls
        self.ln = ln
        self.matched = matched
        self.recent_matches = (self.recent_matches << 1 | matched) & ALL_COMPARED

    @property
    def strength(self) -> float:
        """What the weights tell about a row, on average. The best characterization has the most."""
        return effectiveness(self.counts) / self.counts.total

    @property
    def variation(self) -> float:
        """Random variation: the share of rows with the rarer type of infirming evidence.

        Systematic noise brings one type only, so no amount of it raises this.
        """
        return min(self.counts.infirming_positive, self.counts.infirming_negative) / self.counts.total

    def has_worsened(self, tolerance: float, standard_errors: float = STANDARD_ERRORS) -> bool:
        if self.least_variation is None:
            return False
        luck = standard_errors * math.sqrt(self.least_variation / self.counts.total)
        return self.variation > self.least_variation + max(tolerance, luck)

    def note_variation(self) -> None:
        # A standard error is added so that a lucky start does not set a mark that it cannot keep.
        variation = self.variation + math.sqrt(self.variation / self.counts.total)
        self.least_variation = min(variation, self.least_variation or variation)


def effectiveness(counts: Counts) -> float:
    """The log of how much likelier LS and LN make these rows' labels than the prior odds alone do.

    It is negated for a characterization that predicts the negative label, which inverting it would mend.

    >>> [round(effectiveness(Counts(*cells)), 2) for cells in [(5, 0, 0, 5), (5, 5, 5, 5), (0, 5, 5, 0)]]
    [6.93, 0.0, -6.93]
    """
    matched = log_likelihood(counts.confirming_positive, counts.infirming_negative)
    unmatched = log_likelihood(counts.infirming_positive, counts.confirming_negative)
    gain = max(0.0, matched + unmatched - log_likelihood(counts.positives, counts.negatives))
    return (
        gain if counts.confirming_positive * counts.negatives >= counts.infirming_negative * counts.positives else -gain
    )


def log_likelihood(*outcomes: int) -> float:
    """Of outcomes seen this many times each, at the rates that fit them best."""
    return sum(times * math.log(times / sum(outcomes)) for times in outcomes if times)
