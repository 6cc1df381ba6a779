"""One decision's view of the learner, and the two ways in which it can replace the concept."""

from __future__ import annotations

import math

from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._learners.default.beliefs import Beliefs
from stagger_sym._learners.default.chronicle import Chronicle
from stagger_sym._learners.default.contest import Contest
from stagger_sym._learners.default.recent import Recent
from stagger_sym._learners.default.schedule import Schedule
from stagger_sym._learners.default.searcher import Candidate, Outcome, Searcher

# For this many rows a concept is young: it is probably incomplete, and may share literals with the one before.
YOUNG = 400


class Decision:
    def __init__(
        self,
        beliefs: Beliefs,
        schedule: Schedule,
        recent: Recent,
        searcher: Searcher,
        contest: Contest,
        chronicle: Chronicle,
    ) -> None:
        self.beliefs, self.schedule, self.recent = beliefs, schedule, recent
        self.searcher, self.contest, self.chronicle = searcher, contest, chronicle
        self.now = recent.now
        self.log_hazard = math.log(schedule.hazard(self.now))
        self.suspected: int | None = None  # the onset of a rise in errors that is not explained yet
        self.watchful = True  # whether the alarm stays on; in a close inquiry the schedule brings the next look
        self.settled = False  # whether one was just explained

    @property
    def since(self) -> int:
        """The first row of the concept's tenure that is still held."""
        return max(self.beliefs.tenure.since, self.recent.start)

    @property
    def calm(self) -> int:
        """The first row still held since the concept's rates of error last changed."""
        return max(self.beliefs.tenure.calm_since, self.recent.start)

    @property
    def age(self) -> int:
        return self.now - self.beliefs.tenure.since

    def search_tenure(self) -> Outcome:
        """Look for a better rule on all the rows of the concept's tenure."""
        familiar = [old.expr for old in self.beliefs.archive[-1:] if self.age < YOUNG]
        return self.searcher.search(self.since, self.beliefs.rule, familiar, self.schedule.take_turn())

    def gain_throughout(self, found: Candidate, held: Candidate, start: int) -> float:
        """The evidence that `found`, and not the concept, has held all along."""
        recent = self.recent
        new = recent.steady(self.searcher.matches(found, start, recent.majority(start)), start) - found.cost
        return new - recent.steady(recent.matches(self.beliefs.rule, start), start) + held.cost

    def refine_to(self, expr: Boolean, gain: float) -> None:
        """The concept is the same, and now better described."""
        self.contest.raise_trust(expr, self.contest.trust(self.beliefs.rule), gain)
        self.contest.establish(expr, self.since)
        self.chronicle.revise_latest_drift()
        self.settle()

    def drift_to(self, expr: Boolean, dated: Dated, *, reported: bool) -> None:
        old_rule, onset = self.beliefs.rule, min(max(dated.onset, self.since + 1), self.now - 1)
        self.contest.establish(expr, onset)
        if reported:
            self.chronicle.add_drift(old_rule, dated._replace(onset=onset))
        else:
            self.chronicle.pass_over_drift(onset)
        self.schedule.note_drift()
        self.settle()

    def settle(self) -> None:
        self.suspected, self.settled = None, True
