"""The list of a model's changes: which are given in full, and what is said of the rest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from stagger_sym._changes.blocks import LASTING_BLOCKS
from stagger_sym._logic.forms import to_form
from stagger_sym._logic.wording import printable, value_in_words
from stagger_sym._results.difference import Bound
from stagger_sym._views.changes import ChangeText, bound_in_words, comparison_of, text_of
from stagger_sym._views.formatting import counted, listed, percent
from stagger_sym._views.high_days import high_days
from stagger_sym._views.model_text import ModelText
from stagger_sym._views.plain_moves import PlainMove, moves_in_words, plain_moves
from stagger_sym._views.rates import RateText

# More changes of rule or of its errors than this are summed up, and only the latest few are then shown in full.
MAX_LISTED = 8
LATEST_SHOWN = 3
# A summary tells this many lasting changes of a rate and the latest, and this many episodes. It counts the rest.
LARGEST_CHANGES = 4
STRONGEST_EPISODES = 5
# A change under this share of the largest is only counted too.
MINOR = 1 / 10
# Under this many rows, or this many of either label, only a gross change could show.
FEW_ROWS = 200
FEW_OF_A_LABEL = 10
# A threshold "keeps moving" once it has moved this often, and in this share of the changes of rule.
MOVING_TIMES = 3
MOVING_SHARE = 0.15
# The rule "mostly rests on" an attribute that it used on this share of the rows.
MOSTLY_SHARE = 0.6
# A sentence names this many attributes at most.
MAX_NAMED = 3


class ChangeList:
    """All of a model's changes, each list in order of onset.

    The `episodes` of a rate stand apart, and so do its `smaller` changes. Of many changes of rule, the `earlier` ones
    are summed up. The rest are `shown`.
    """

    def __init__(self, model: ModelText) -> None:
        self.model = model
        self.all = [text_of(model, change) for change in model.record.changes]
        self.of_rules = [text for text in self.all if isinstance(text, ChangeText)]
        self.of_rates = [text for text in self.all if isinstance(text, RateText)]
        self.episodes = [text for text in self.of_rates if text.is_noise]
        self.earlier = self.of_rules[:-LATEST_SHOWN] if len(self.of_rules) > MAX_LISTED else []
        self.smaller = _smaller([text for text in self.of_rates if not text.is_noise])
        apart = set(map(id, [*self.earlier, *self.episodes, *self.smaller]))
        self.shown = [text for text in self.all if id(text) not in apart]
        self._summed_up = [text for text in self.of_rules if not text.is_noise] if self.earlier else []

    def tally(self) -> str:
        nouns = {"drift": "drift", "recurrence": "recurrence", "noise": "noise event"}
        if self.of_rates:
            nouns |= {"drift": "lasting change", "recurrence": "lasting change"}
        kinds = Counter(nouns[text.change.kind] for text in self.all)
        kinds.update({"noise event": -len(self.episodes), "episode": len(self.episodes)})
        found = [counted(kinds[noun], noun) for noun in dict.fromkeys([*nouns.values(), "episode"]) if kinds[noun]]
        dropped = self.model.record.journal.changes_dropped
        return (listed(found) if found else "none found") + f", after {dropped:,} no longer held" * bool(dropped)

    def absence(self) -> str:
        """Says so if there is no change to tell, or none that lasted."""
        record = self.model.record
        if self.shown or record.journal.changes_dropped or not record.rows:
            return ""
        if not self.all and (lack := self._lack()):
            return lack
        rows = counted(round(record.timeline.total.rows), "row")
        if record.has_shocks and not self.plain_moves:
            return (
                f"No lasting change was found in {rows}. "
                "The rate swings by more than chance, but no level has outlasted the swings."
            )
        return f"No {'lasting ' * bool(self.all)}change was found in {rows}."

    def _lack(self) -> str:
        """Why finding no change says little, if it does."""
        record = self.model.record
        total = record.timeline.total
        rows = round(total.rows)
        rarer = round(min(total.positives, total.rows - total.positives))
        times = record.kept.times
        if rows < FEW_ROWS:
            return f"No change was found, but with {counted(rows, 'row')} there are too few to tell a small one."
        if rarer < FEW_OF_A_LABEL:
            label = self.model.label(total.positives == rarer)
            return f"No change was found, but too few rows are {label} to tell: {rarer} of {rows:,}."
        if times is not None and len(times) and not np.isnan(times).any():
            count = len(np.unique(times))
            if count <= 2 * LASTING_BLOCKS:
                return f"No change was found, but with {counted(count, 'different time')} there are too few to tell."
        return ""

    def smaller_heading(self) -> str:
        """It tells how large they are."""
        largest = max(text.size for text in self.smaller)
        count = counted(len(self.smaller), "smaller change")
        return f"{count}, worth at most {100 * largest:.2g} points of the overall rate"

    def shown_heading(self) -> str:
        """For what follows the summary of earlier changes."""
        has_rates = len(self.shown) > LATEST_SHOWN
        return f"The latest {LATEST_SHOWN}" + " for the rule, and the lasting changes of rate" * has_rates

    def strongest_episodes(self) -> list[RateText]:
        strongest = sorted(self.episodes, key=lambda text: -text.strength)[:STRONGEST_EPISODES]
        return sorted(strongest, key=lambda text: text.change.onset)

    def episodes_heading(self) -> str:
        if len(self.episodes) <= STRONGEST_EPISODES:
            return "Episodes"
        return f"The {STRONGEST_EPISODES} strongest of {len(self.episodes):,} episodes"

    @cached_property
    def plain_moves(self) -> list[PlainMove]:
        return plain_moves(self.model)

    def plain_moves_in_words(self) -> str:
        return moves_in_words(self.model, self.plain_moves)

    def high_days(self) -> str:
        return high_days(self.model)

    def summary(self) -> list[str]:
        """Empty if every change of rule is shown."""
        if not self._summed_up:
            return []
        sentences = [*self._attributes_used(), *map(self._threshold_range, self.moving_thresholds())]
        if len(self._summed_up) < len(self.model.lasting):
            # An era also ends where a rate moves, so its length is not that of a rule.
            return [f"The rule was replaced in {len(self._summed_up):,} of the lasting changes.", *sentences]
        return [*sentences, self._durations()]

    def moving_thresholds(self) -> list[Bound]:
        moves = Counter(moved.bound for text in self._summed_up for moved in text.difference.moved)
        enough = max(MOVING_TIMES, MOVING_SHARE * len(self._summed_up))
        return [bound for bound, times in moves.most_common(MAX_NAMED) if times >= enough]

    def _threshold_range(self, bound: Bound) -> str:
        moves = [[moved for moved in text.difference.moved if moved.bound == bound] for text in self._summed_up]
        ends = (cut for in_change in moves for moved in in_change for cut in (moved.before, moved.after))
        cuts = [comparison_of(bound, cut)[1] for cut in ends]
        return (
            f"The threshold in “{bound_in_words(bound)} …” keeps moving: in {sum(map(bool, moves)):,} of the "
            f"{len(moves):,} changes of rule, between {value_in_words(min(cuts))} and {value_in_words(max(cuts))}."
        )

    def _durations(self) -> str:
        eras = sorted(self.model.eras, key=lambda era: era.rows)
        typical = eras[len(eras) // 2]
        longest = eras[-1]
        return (
            f"A rule typically lasts {counted(typical.rows, 'row')}. The longest lasted "
            f"{counted(longest.rows, 'row')}, from {self.model.when(longest.start)}: {longest.concept}."
        )

    def _attributes_used(self) -> list[str]:
        """Which attributes stay in the rule, and which come and go."""
        eras = self.model.eras
        rows_used: Counter[str] = Counter()
        for era in eras:
            rows_used.update(dict.fromkeys(to_form(era.concept.expr).attributes, era.rows))
        rows = sum(era.rows for era in eras)

        def shares(names: Sequence[str]) -> str:
            return listed(
                f"{printable(name)} ({percent(rows_used[name], rows)} of the time)" for name in names[:MAX_NAMED]
            )

        usual = [name for name, used in rows_used.most_common() if used >= MOSTLY_SHARE * rows]
        others = [name for name, _ in rows_used.most_common() if name not in usual]
        sentences = [f"The rule mostly rests on {shares(usual)}."] if usual else []
        if others:
            sentences.append(
                f"Conditions come and go on {shares(others)}{', among others' * (len(others) > MAX_NAMED)}."
            )
        return sentences


def _smaller(lasting: list[RateText]) -> list[RateText]:
    """All but the largest and the latest."""
    largest = sorted(lasting, key=lambda text: -text.size)[:LARGEST_CHANGES]
    leading = [text for text in largest if text.size >= MINOR * largest[0].size] + lasting[-1:]
    return [text for text in lasting if not any(text is other for other in leading)]
