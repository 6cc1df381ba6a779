"""Where the label is a risk: the short rule that sums up the era, and the trial of the one that would replace it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np
from sympy import false, true
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.evidence import error_of_sum
from stagger_sym._data.arrays import Bools, Floats, dot
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.schema import Schema
from stagger_sym._learners.default.frontier import SearchSoFar
from stagger_sym._learners.default.proposals import AdoptSummary, Derivation, Proposal, TrySummary
from stagger_sym._logic.canonical import canonical
from stagger_sym._logic.forms import Term, sorted_form, to_expr, to_form
from stagger_sym._search.backtracking import Retraction
from stagger_sym._search.bins import Bins, Codes
from stagger_sym._search.covering import VALUE_LENGTH, WORTH_OF_CONDITION, Cover, DraftTerm, correlation
from stagger_sym._search.growing import Grower
from stagger_sym._search.lineage import Lineage, Node
from stagger_sym._search.narrowing import cost_of
from stagger_sym._search.translation import Translator

MAX_CONDITIONS = 12
# Rules are fitted and compared on a blend of each row's label, with this share, and its settled chance. The chances
# hold less noise, and the labels hold what the chances have missed.
LABEL_SHARE = 0.5
# The era, counted up to this many rows, grows by these shares between searches and during a trial.
LONG_ERA = 32_768
SEARCH_GROWTH = 0.6
TRIAL_GROWTH = 0.25
SHORTEST_TRIAL = 100
# A new era's first summary is fitted on this share of its rows, and tried on the rest.
FITTED_SHARE = 2 / 3
SHORTEST_NEW_ERA = 3 * SHORTEST_TRIAL
# In standard errors: the lead over the standing rule that puts one on trial, and the lead on later rows that wins it.
LEAD_FOR_TRIAL = 1.0
LEAD_TO_WIN = 0.7
# The labels alone must show a rule to be better than none by this many, and the window's rule to be better than it.
CLEAR_LEAD = 2.5
# Among rules that are compared looking back, each condition is charged this much.
NATS_OF_CONDITION = 2.0
# Rows that are near in time may share a shock, which is measured on this many stretches of them.
STRETCHES = 32
# A rule that has less than this many standard errors in its favour is no longer borne out.
LEAST_STRENGTH = 1.0
# Looking back, the rule that stood gets this many standard errors, or near ties would swap.
HEAD_START = 1.0
# Keeps a rate off 0 and 1, as this many rows of each label would.
IMAGINED_ROWS = 0.01
# Where more than this share of the rows are positive, the rule describes the negatives, with NOT around it.
MOSTLY_POSITIVE = 2 / 3


class EraRows(NamedTuple):
    """The kept rows since the last lasting change, with their bins and settled chances."""

    start: int
    rows: KeptRows
    bins: Bins
    codes: Codes
    chances: Floats


@dataclass(frozen=True)
class Fitted:
    expr: Boolean  # a constant if no rule was found
    rows: int  # it was fitted on no row from this one on


@dataclass
class Summary:
    standing: Fitted | None = None  # None while the window's rule is the concept
    challenger: Fitted | None = None
    searched: int = 0  # the row count at the last search
    window_rule: Boolean = field(default_factory=lambda: false)  # as it was then
    era_start: int = 0  # likewise
    retractions: tuple[tuple[Node, Retraction], ...] = ()  # the moves that go if the challenger wins

    def is_due(self, now: int, era_start: int) -> bool:
        growth = TRIAL_GROWTH if self.challenger or not self.standing else SEARCH_GROWTH
        return self._is_new_era(now, era_start) or self._has_grown(growth, now, era_start)

    def start_from(self, given: Boolean) -> list[Proposal]:
        """The user's rule needs no trial, and was fitted on none of the rows."""
        return self._adopt(Fitted(given, 0), "")

    def review(
        self, era: EraRows, window_rule: Boolean, longest: int, translator: Translator, so_far: SearchSoFar
    ) -> list[Proposal]:
        """End the trial on the rows since the last search, and begin another if it is time."""
        clause = so_far.frontier.clause
        evidence = _Evidence(era, translator, clause)
        now = int(era.rows.numbers[-1]) + 1
        longest = min(longest, MAX_CONDITIONS)
        proposals: list[Proposal] = []
        if self._is_new_era(now, era.start):
            # A change is told well after its onset, so its first trial need not wait.
            early = _early_part(era)
            proposals.append(self._begin_trial(early, _Evidence(early, translator, clause), longest, so_far))
            self.window_rule = false  # it has seen the rows of this trial
        proposals += self._end_trial(evidence, longest)
        if not self.standing or self._has_grown(SEARCH_GROWTH, now, era.start):
            proposals.append(self._begin_trial(era, evidence, longest, so_far))
            self.window_rule = window_rule
        return proposals

    def give_way(self, reason: str = "one rule decides the label") -> list[Proposal]:
        """The window's rule is the concept again."""
        if not (self.standing or self.challenger):
            return []
        self.standing = None
        self.challenger = None
        return [TrySummary(None), AdoptSummary(reason)]

    def _is_new_era(self, now: int, start: int) -> bool:
        """One that is only dated again is not."""
        is_new = self.standing is not None and 2 * (start - self.era_start) > now - start
        return is_new and now - start >= SHORTEST_NEW_ERA

    def _has_grown(self, share: float, now: int, start: int) -> bool:
        return now - max(self.searched, start) >= max(share * min(self.searched - start, LONG_ERA), SHORTEST_TRIAL)

    def _begin_trial(self, era: EraRows, evidence: _Evidence, longest: int, so_far: SearchSoFar) -> TrySummary:
        nodes = (*so_far.frontier.summary[:1], *so_far.frontier.challenger[:1])  # it may only just have won
        standing = next((node for node in nodes if self.standing and node.expr == self.standing.expr), None)
        found = _fit(era, evidence, longest, so_far.lineage, standing)
        self.retractions = tuple(found.retractions.items())
        self.searched = int(era.rows.numbers[-1]) + 1
        self.era_start = era.start
        self.challenger = None
        if self.standing and not evidence.prefers(found.expr, self.standing, 0, LEAD_FOR_TRIAL):
            return TrySummary(None)
        expr = canonical(found.expr)
        if to_form(expr).size > longest:
            return TrySummary(None)
        self.challenger = Fitted(expr, self.searched)
        return TrySummary(found._replace(expr=expr))

    def _end_trial(self, evidence: _Evidence, longest: int) -> list[Proposal]:
        """The window's rule takes part too. If it wins but is too long for a summary, there is none."""
        reason = "another rule did better on later rows"
        start = self.searched
        challenger = self.challenger
        wins = challenger is not None and evidence.prefers(challenger.expr, self.standing, start, LEAD_TO_WIN)
        best = challenger if wins else self.standing
        size = to_form(self.window_rule).size
        proposals: list[Proposal] = [TrySummary(None)]
        if best and size and evidence.lead(self.window_rule, best.expr, start, on_labels=True) > CLEAR_LEAD:
            if size > longest:
                return self.give_way(reason)
            proposals = self._adopt(Fitted(self.window_rule, start), reason)
        elif wins:
            self.standing = challenger
            proposals = [AdoptSummary(reason, start, self.retractions)]
        self.challenger = None
        return proposals

    def _adopt(self, rule: Fitted, reason: str) -> list[Proposal]:
        self.standing = rule
        return [TrySummary(Derivation(rule.expr, *to_form(rule.expr))), AdoptSummary(reason, rule.rows)]


def _early_part(era: EraRows) -> EraRows:
    """The chances may know the later rows, so the labels stand in for them."""
    count = int(FITTED_SHARE * len(era.rows))
    rows = era.rows.at(slice(count))
    return EraRows(era.start, rows, era.bins, era.codes[:, :count].copy(), rows.labels)


class _Evidence:
    """Compares rules on the era's rows from some `start` on, each with the `clause` that the user keeps."""

    def __init__(self, era: EraRows, translator: Translator, clause: Boolean | None) -> None:
        self._rows = era.rows
        self.translator = translator
        self.matches = cache(lambda expr: translator.schema.matches(expr, era.rows.values))
        self.has_clause = clause is not None
        self.in_clause = self.matches(false if clause is None else clause)
        self.blend = LABEL_SHARE * era.rows.labels + (1 - LABEL_SHARE) * era.chances

    def prefers(self, expr: Boolean, standing: Fitted | None, start: int, needed: float) -> bool:
        """No rule at all is preferred only to one that the rows since its fit no longer bear out."""
        is_rule = to_form(expr).size > 0
        if is_rule and self.strength(expr, start) <= CLEAR_LEAD:
            return False
        if standing is None:
            return True
        if is_rule:
            return self.lead(expr, standing.expr, start) > needed
        return expr != standing.expr and self.strength(standing.expr, standing.rows) < LEAST_STRENGTH

    def strength(self, expr: Boolean, start: int) -> float:
        """By how many standard errors the labels of the rows that it matches differ from the others."""
        first = self._rows.numbers.searchsorted(start)
        counts = self._rows.counts[first:]
        return _correlation(self._matches(expr)[first:], self._rows.labels[first:], counts) * math.sqrt(counts.sum())

    def lead(self, expr: Boolean, other: Boolean, start: int, *, on_labels: bool = False) -> float:
        """In standard errors, which come from the rows that the two judge differently.

        It is the lead in correlation, less charges. If that is no loss, the lead in likelihood may stand in: adding
        a small group with a rare label hardly moves the correlation.
        """
        first = self._rows.numbers.searchsorted(start)
        targets = (self._rows.labels if on_labels else self.blend)[first:]
        weights = self._rows.weights[first:]
        own = self._matches(expr)[first:]
        theirs = self._matches(other)[first:]
        differs = own != theirs
        rate = np.average(targets, weights=weights)
        if not differs.any() or not 0 < rate < 1:
            return 0.0
        disputed_rate = np.average(targets[differs], weights=weights[differs])
        error = _error((1.0 * own - theirs) * (targets - disputed_rate), weights * differs, self._rows.between(start))
        # Half a label is added, lest a few rows that happen to agree be taken for certain.
        error += (1.0 if on_labels else LABEL_SHARE) / 2
        gap = _worth(expr, own, targets, weights) - _worth(other, theirs, targets, weights)
        matched = dot(weights, own)
        lead = gap * math.sqrt(matched * (weights.sum() - matched) * rate * (1 - rate))
        likelihood, log_ratio = _likelihood(own, targets, weights)
        if lead > 0 and log_ratio > 0:
            their_likelihood, _ = _likelihood(theirs, targets, weights)
            lead = max(lead, (likelihood - their_likelihood) / log_ratio)
        return lead / error

    def _matches(self, expr: Boolean) -> Bools:
        return np.logical_or(self.matches(expr), self.in_clause)


def best_of(rules: list[Boolean], rows: KeptRows, schema: Schema) -> Boolean:
    """The one that sums up these rows best. The first stays unless another is clearly better."""
    first = rules[0]
    if not len(rows):
        return first

    def strength(expr: Boolean) -> float:
        worth = max(_worth(expr, schema.matches(expr, rows.values), rows.labels, rows.weights), 0)
        # A rule may have been fitted on these very rows, so each condition must be worth some nats.
        squared = worth**2 * rows.counts.sum() - 2 * NATS_OF_CONDITION * to_form(expr).size
        return math.sqrt(max(squared, 0)) + (HEAD_START if expr == first else 0)

    short = [expr for expr in dict.fromkeys(rules) if expr == first or to_form(expr).size <= MAX_CONDITIONS]
    return max(short, key=strength)


def _fit(era: EraRows, evidence: _Evidence, longest: int, lineage: Lineage, standing: Node | None) -> Derivation:
    """Backtrack from the standing rule and go on from what is left, unless one grown from nothing is better.

    It is not yet canonical, since most are dropped.
    """
    rows = era.rows
    rate = np.average(rows.labels, weights=rows.weights)
    negated = bool(rate > MOSTLY_POSITIVE) and not evidence.has_clause
    weights = rows.weights / _excess_variance(rows)
    hits = weights * (1 - evidence.blend if negated else evidence.blend)
    grower = Grower(era.bins, era.codes, hits, weights, VALUE_LENGTH)

    def literals(part: DraftTerm) -> Term:
        added = next(evidence.translator.terms(era.bins.conditions(part.tests))) if part.tests else ()
        return (*(to_form(part.stem.expr).terms[0] if part.stem else ()), *added)

    def grown(start: Node | None) -> Derivation:
        cover = Cover(grower, longest, evidence.matches, evidence.in_clause)
        failed = cover.backtrack(lineage, start) if start else {}
        parts = cover.grow()
        terms = list(map(literals, parts))
        expr = to_expr(sorted_form(terms, negated))
        # The search paid only part of the cost, so the labels must show that the rule is no fluke.
        if evidence.strength(expr, 0) ** 2 <= sum(cost_of(era.bins, part.tests) for part in parts):
            return Derivation(true if rate > 1 / 2 else false, [])
        retractions = {node: Retraction(reason, int(rows.numbers[0])) for node, reason in failed.items()}
        return Derivation(expr, terms, negated, retractions)

    fresh = grown(None)
    if standing is None or negated != (lineage.is_rule(standing) and lineage.operator(standing) == "NOT"):
        return fresh
    mended = grown(standing)
    is_fresh_better = not fresh.terms or evidence.lead(fresh.expr, mended.expr, 0) > 0
    return fresh._replace(retractions=mended.retractions) if is_fresh_better else mended


def _excess_variance(rows: KeptRows) -> float:
    """By thinning and by shocks. A part of the rows feels those less than all do, so only their root is taken."""
    centred = rows.labels - np.average(rows.labels, weights=rows.weights)
    if not centred.any():
        return 1.0
    independent = math.sqrt(dot(rows.weights * rows.strides, centred**2))
    return independent * _error(centred, rows.weights, rows) / dot(rows.weights, centred**2)


def _error(residuals: Floats, weights: Floats, rows: KeptRows) -> float:
    """Of their sum."""
    centred = residuals - np.average(residuals, weights=weights)
    return error_of_sum(centred, weights, rows.counts, rows.stretches(STRETCHES))


def _worth(expr: Boolean, matched: Bools, targets: Floats, weights: Floats) -> float:
    """The rule's correlation, less the charge for its conditions."""
    return _correlation(matched, targets, weights) / WORTH_OF_CONDITION ** to_form(expr).size


def _correlation(matched: Bools, targets: Floats, weights: Floats) -> float:
    hits = weights * targets
    within = matched.astype(float)
    return float(correlation(dot(hits, within), dot(weights, within), hits.sum(), weights.sum()))


def _likelihood(matched: Bools, targets: Floats, weights: Floats) -> tuple[float, float]:
    """Its log, with one rate for the matched rows and one for the rest; and the log of the ratio of their odds."""
    hits = np.bincount(matched, weights * targets, 2)
    rows = np.bincount(matched, weights, 2)
    rates = (hits + IMAGINED_ROWS) / (rows + 2 * IMAGINED_ROWS)
    likelihood = hits @ np.log(rates) + (rows - hits) @ np.log1p(-rates)
    unmatched_log_odds, matched_log_odds = np.log(rates / (1 - rates))
    return float(likelihood), float(matched_log_odds - unmatched_log_odds)
