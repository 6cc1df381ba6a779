"""Many changes folded into a few sentences."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from stagger_sym._logic.forms import to_form
from stagger_sym._logic.wording import printable, value_in_words
from stagger_sym._results.difference import Bound
from stagger_sym._views.changes import ChangeAccount, bound_in_words
from stagger_sym._views.narrator import Narrator
from stagger_sym._views.phrases import counted, listed, percent

# More changes than this are folded, and only the latest few are then told in full.
MAX_UNFOLDED = 8
LATEST_TOLD = 3
# A threshold "keeps moving" once it has moved this often, and in this share of the changes of rule.
RESTLESS_MOVES = 3
RESTLESS_SHARE = 0.15
# An attribute is a mainstay if the rule used it on this share of the rows.
MAINSTAY_SHARE = 0.6
# A sentence names this many attributes at most.
MAX_NAMED = 3


class ChangeLog:
    def __init__(self, narrator: Narrator) -> None:
        self.narrator = narrator
        self.accounts = [ChangeAccount(narrator, change) for change in narrator.changes]
        self.is_folded = len(self.accounts) > MAX_UNFOLDED
        first_told = len(self.accounts) - LATEST_TOLD if self.is_folded else 0
        self.folded, self.told = self.accounts[:first_told], self.accounts[first_told:]
        self._shifts = [account for account in self.accounts if account.change.kind != "noise"]

    def tally(self) -> str:
        kinds: Counter[str] = Counter(account.change.kind for account in self.accounts)
        nouns = {"drift": "drift", "recurrence": "recurrence", "noise": "noise event"}
        found = [counted(kinds[kind], noun) for kind, noun in nouns.items() if kind in kinds]
        dropped = self.narrator.learner.journal.changes_dropped
        return (listed(found) if found else "no drift or noise") + f", after {dropped:,} no longer held" * bool(dropped)

    def summary(self) -> list[str]:
        """Empty unless the changes are folded."""
        if not self.is_folded or not self._shifts:
            return []
        return [*self._cast(), *map(self._wandering, self.restless_bounds()), self._pace()]

    def restless_bounds(self) -> list[Bound]:
        moves = Counter(moved.bound for account in self._shifts for moved in account.difference.moved)
        enough = max(RESTLESS_MOVES, RESTLESS_SHARE * len(self._shifts))
        return [bound for bound, times in moves.most_common(MAX_NAMED) if times >= enough]

    def _wandering(self, bound: Bound) -> str:
        moves = [[moved for moved in shift.difference.moved if moved.bound == bound] for shift in self._shifts]
        cuts = [cut for in_shift in moves for moved in in_shift for cut in (moved.before, moved.after)]
        return (
            f"The threshold in “{bound_in_words(bound)} …” keeps moving: in {sum(map(bool, moves)):,} of the "
            f"{len(moves):,} changes of rule, between {value_in_words(min(cuts))} and {value_in_words(max(cuts))}."
        )

    def _pace(self) -> str:
        eras = sorted(self.narrator.eras, key=lambda era: era.rows)
        typical, longest = eras[len(eras) // 2], eras[-1]
        return (
            f"A rule typically lasts {counted(typical.rows, 'row')}. The longest lasted "
            f"{counted(longest.rows, 'row')}, from {self.narrator.when(longest.start)}: {longest.concept}."
        )

    def _cast(self) -> list[str]:
        """Which attributes stay in the rule, and which come and go."""
        eras = self.narrator.eras
        rows_used: Counter[str] = Counter()
        for era in eras:
            rows_used.update(dict.fromkeys(to_form(era.concept.expr).attributes, era.rows))
        rows = sum(era.rows for era in eras)

        def shares(names: Sequence[str]) -> str:
            return listed(
                f"{printable(name)} ({percent(rows_used[name], rows)} of the time)" for name in names[:MAX_NAMED]
            )

        mainstays = [name for name, used in rows_used.most_common() if used >= MAINSTAY_SHARE * rows]
        visitors = [name for name, _ in rows_used.most_common() if name not in mainstays]
        sentences = [f"The rule mostly rests on {shares(mainstays)}."] if mainstays else []
        if visitors:
            sentences.append(
                f"Conditions come and go on {shares(visitors)}{', among others' * (len(visitors) > MAX_NAMED)}."
            )
        return sentences
