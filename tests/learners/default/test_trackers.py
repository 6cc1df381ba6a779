"""Each tracker alone, on a store of rows, with no learner and no log."""

import copy

import numpy as np
import polars as pl
import pytest
from sympy import true

from stagger_sym import condition
from stagger_sym._data.outcomes import Outcomes
from stagger_sym._learners.default import proposals
from stagger_sym._learners.default.frontier import Frontier, Mover, SearchSoFar
from stagger_sym._learners.default.regime import Regime, regime_of
from stagger_sym._learners.default.risk.tracker import RiskTracker
from stagger_sym._learners.default.sharp.rule import YOUTH, Rule
from stagger_sym._learners.default.sharp.tracker import SharpTracker
from stagger_sym._learners.default.view import View
from stagger_sym._logic.forms import to_form
from stagger_sym._search.lineage import Lineage
from stagger_sym._search.table import NOMINAL, NUMERIC
from stagger_sym._search.translation import Translator
from tests.risks import ONSET, ROWS, table
from tests.stores import add_rows, encoded

SHARP = Regime("sharp", trusts_rule=True, scans=False)
NO_SEARCH = SearchSoFar(Frontier(), Lineage(), lambda name: None)
RISK = Regime("risk", trusts_rule=True, scans=True)

RANDOM = np.random.default_rng(0)
FRAME = pl.DataFrame({name: RANDOM.choice(["x", "y", "z"], 6000) for name in "abcd"})
CHANCE = RANDOM.random(len(FRAME))
ROW = np.arange(len(FRAME))
OLD = condition("a = 'x'")
NEW = condition("b = 'y'")


def holds(column, value):
    return (FRAME[column] == value).to_numpy()


def view_of(frame, labels, regime):
    schema, values = encoded(frame)
    outcomes = Outcomes()
    add_rows(outcomes, values, labels)
    kinds = np.array([NOMINAL if attribute.is_nominal else NUMERIC for attribute in schema.attributes])
    return View(outcomes, Translator(schema), kinds, regime, max_literals=40)


def of_type(kind, proposed):
    return [proposal for proposal in proposed if isinstance(proposal, kind)]


def inquiry(labels, rows, regime=SHARP):
    """The proposals of a tracker that holds the old rule, which leads the rest of the model."""
    view = view_of(FRAME[:rows], labels[:rows], regime)
    so_far = SearchSoFar(Frontier(), Lineage(), seen=lambda name: None)
    Mover(so_far.frontier, so_far.lineage, 0, None).make(
        proposals.EstablishRule(proposals.Derivation(OLD, *to_form(OLD)))
    )
    moves = list(so_far.lineage.moves), copy.deepcopy(so_far.frontier), set(so_far.lineage.graph)
    proposed = SharpTracker(Rule(OLD, is_sharp=True)).inquire(view, so_far, {OLD: 1.0}, lead=lambda start, stop: 20.0)
    assert (list(so_far.lineage.moves), so_far.frontier, set(so_far.lineage.graph)) == moves
    return proposed


class TestSharpTracker:
    def test_a_rule_that_holds_brings_no_news(self):
        proposed = inquiry(holds("a", "x") ^ (CHANCE < 0.05), rows=1000)
        assert list(map(type, proposed)) == [proposals.TryRivals, proposals.PredictWith, proposals.SetAlarm]

    def test_a_better_rule_all_along_is_a_refinement(self):
        proposed = inquiry(holds("a", "x") & holds("c", "z"), rows=1000)
        assert proposed[0].derivation.expr == OLD & condition("c = 'z'")
        assert not of_type(proposals.RuleNews, proposed)

    def test_another_rule_is_established_and_then_told_with_its_onset(self):
        established, replaced, *_ = inquiry(np.where(ROW < 1000, holds("a", "x"), holds("b", "y")), rows=1100)
        assert (established.derivation.expr, replaced.before) == (NEW, OLD)
        assert replaced.dated.earliest <= 1000 <= replaced.dated.latest < 1010

    def test_the_failing_of_a_rule_that_is_not_trusted_is_left_to_the_scan(self):
        labels = np.where(ROW < 1000, holds("a", "x"), holds("b", "y"))
        proposed = inquiry(labels, rows=1100, regime=SHARP._replace(trusts_rule=False))
        assert of_type(proposals.Unexplained, proposed)
        assert not of_type(proposals.RuleNews, proposed)

    def test_more_errors_with_no_better_rule_are_noise(self):
        proposed = inquiry(holds("a", "x") ^ (np.where(ROW < 1000, 0.01, 0.25) > CHANCE), rows=1800)
        (noise,) = of_type(proposals.RuleNews, proposed)
        assert (noise.rule, noise.kind, noise.until) == (OLD, "random", None)
        assert noise.dated.onset == pytest.approx(1000, abs=30)
        assert not of_type(proposals.EstablishRule, proposed)


class TestRiskTracker:
    def found_in(self, name):
        return of_type(proposals.ScanFound, RiskTracker().scanner.review(view_of(*table(name).rows(0), RISK), true))

    def test_a_steady_risk_brings_no_news(self):
        assert self.found_in("steady") == []

    @pytest.mark.parametrize(("name", "where"), [("step", true), ("rise", condition("region = 'north'"))])
    def test_a_step_is_proposed_with_its_rows_and_its_onset(self, name, where):
        (found,) = self.found_in(name)
        (shift,) = found.shifts
        assert shift.where == where
        assert shift.began.earliest <= ONSET <= shift.began.latest

    def test_a_summary_is_tried_and_is_adopted_only_on_later_rows(self):
        tracker = RiskTracker()
        steps = []
        for rows in ROWS // 2, ROWS:
            view = view_of(*table("steady").rows(0, rows), RISK)
            tracker.scanner.review(view, true)
            steps.append(tracker.sum_up(view, NO_SEARCH, window_rule=true, given=None))
        assert of_type(proposals.TrySummary, steps[0])[-1].derivation.expr == tracker.summary.standing.expr
        assert [len(of_type(proposals.AdoptSummary, step)) for step in steps] == [0, 1]

    def test_no_summary_is_sought_for_a_young_rule(self):
        view = view_of(*table("steady").rows(0), RISK._replace(name="young"))
        assert RiskTracker().sum_up(view, NO_SEARCH, window_rule=true, given=None) == []

    @pytest.mark.parametrize("in_slice", [True, False])
    def test_a_sharp_rules_errors_call_for_a_scan_only_if_they_rose_in_a_slice(self, in_slice):
        rise = 0.3 * holds("c", "z") if in_slice else 0.0
        view = view_of(FRAME, holds("a", "x") ^ (0.02 + rise * (ROW > 4000) > CHANCE), SHARP)
        assert bool(of_type(proposals.Unexplained, RiskTracker().check_errors(view, OLD, 0))) == in_slice


@pytest.mark.parametrize(
    ("rule", "has_shocks", "unexplained_until", "regime"),
    [
        (Rule(is_sharp=True), False, 0, SHARP),
        (Rule(is_sharp=True), True, 0, SHARP),
        (Rule(is_sharp=True), False, 1001, Regime("sharp", trusts_rule=True, scans=True)),
        (Rule(is_sharp=True, follows_sharp=False), True, 0, Regime("sharp", trusts_rule=False, scans=False)),
        (Rule(since=1001 - YOUTH), False, 0, Regime("young", trusts_rule=True, scans=True)),
        (Rule(since=1000 - YOUTH), False, 0, RISK),
        (Rule(since=999, follows_sharp=False), False, 0, RISK),
    ],
)
def test_the_regime(rule, has_shocks, unexplained_until, regime):
    assert regime_of(rule, 1000, has_shocks=has_shocks, unexplained_until=unexplained_until) == regime
