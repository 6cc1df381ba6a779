"""The one story of a stream: every change goes through here into the log, with its rules and its counts of rows.

Each era has one rule, so a change starts from the rule that the one before ended with, and the last ends with the
concept. Counting depends on the rows alone, and never on when it is asked for.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.findings import Episode
from stagger_sym._changes.scan import PASSING_ROWS
from stagger_sym._changes.verdict import PROVEN_ROWS, Shift, is_return
from stagger_sym._data.schema import Schema
from stagger_sym._data.window import WINDOW_ROWS
from stagger_sym._evidence import Counts
from stagger_sym._learners.default.summary import best_of
from stagger_sym._learners.learner import compare_rules
from stagger_sym._results.change import Change, ChangeKind, Period, is_masked
from stagger_sym._results.concept import Concept
from stagger_sym._results.history import Journal
from stagger_sym._results.record import KeptRows

# A new change can move the periods of this many before it, and can be a return to the state before any of them.
NEIGHBOURS = 8
# An era whose ends have moved by this share of its length has its rule chosen again.
OTHER_ERA = 1 / 8
# Brief sharp rules at the start were no more than that once the stream is this many times as long.
FALSE_START = 4


def new_change(kind: ChangeKind, dated: Dated, before: Boolean, detected: int) -> Change:
    """With nothing counted yet."""
    rule, onset = Concept(before, Counts()), dated.onset
    onset_range = min(dated.earliest, onset), max(onset, min(dated.latest, detected))
    return Change(kind, None, onset, onset_range, detected, float(dated.evidence), rule, rule, Counts(), 0, ())


class Story:
    """As of the last kept row. `concept` says which rows it is counted on, but need not hold its counts."""

    def __init__(self, journal: Journal, schema: Schema, kept: KeptRows, concept: Concept) -> None:
        self._journal, self._schema, self._kept, self._rule = journal, schema, kept, concept.expr
        self._since, self._held_out = concept.counted.start if concept.counted else 0, concept.held_out
        self._now = int(kept.numbers[-1]) + 1
        self._oldest = self._now - round(kept.weights.sum())  # the kept rows stand for all from about this one on

    def with_ids(self, ids: Sequence[int]) -> list[Change]:
        return [change for change in self._journal.changes if change.id in ids] if ids else []

    def write(self, changes: Iterable[Change] = (), withdrawn: Iterable[Change] = ()) -> None:
        """Report those with no id and revise the others, then bring their neighbours in line."""
        journal, row, touched, gone = self._journal, self._now - 1, list(changes), list(withdrawn)
        held, replaced = {change.id: change for change in journal.changes}, {one.id for one in (*touched, *gone)}
        story = sorted([*(one for one in journal.changes if one.id not in replaced), *touched], key=_place)
        lasting = [change for change in story if change.kind != "noise"][-1:] or story[:1]
        earliest = min((change.onset for change in (*touched, *gone, *lasting)), default=0)
        first = _first_affected(story, earliest)
        rule = self._rule
        for at in reversed(range(first, len(story))):
            change = story[at]
            shares_onset = at and story[at - 1].onset == change.onset and story[at - 1].kind != "noise"
            periods, known = self._periods(story, at), held.get(change.id)
            before = rule if change.kind == "noise" or shares_onset else self._rule_before(change, periods[0], known)
            ending = next((one for one in story[at + 1 :] if one.kind != "noise"), None)
            is_summed_up = ending.moved is not None if ending else self._held_out
            story[at], rule = self._counted(change, before, rule, *periods, known, is_summed_up), before
        for at in range(first + 1, len(story)):
            story[at] = _agreeing(story[at - 1], story[at])
        for change in gone:
            journal.withdraw(change, row)
        for change in story[first:]:
            if not change.id:
                journal.report(change, row)
            elif change is not held.get(change.id):
                journal.revise(change, change, row)
        if explained := [one for one in story[first:] if one.id in held and _is_explained(held[one.id], one)]:
            self.write(withdrawn=explained)

    def tell(self, shifts: Sequence[Shift], episodes: Sequence[Episode], told: list[int]) -> list[int]:
        """Put a scan's findings in the place of the changes with these ids. Returns the ids that they now have."""
        drafts = [
            replace(self._draft("drift", one.where, one.began), pace=one.pace, effect=one.effect) for one in shifts
        ]
        drafts += [
            replace(self._draft("noise", one.where, one.began), noise="systematic", until=one.until) for one in episodes
        ]
        left = self.with_ids(told)
        pairs = sorted(
            (distance, at, old.id)
            for at, draft in enumerate(drafts)
            for old in left
            if (distance := _distance(draft, old)) < 1 and self._tell_alike(draft, old)
        )
        for _, at, old_id in pairs:
            old = next((change for change in left if change.id == old_id), None)
            if old and not drafts[at].id:
                left.remove(old)
                drafts[at] = _revising(old, drafts[at])
        reported = self._journal.changes_reported
        self.write(self._with_returns(drafts, left), left)
        return [*(draft.id for draft in drafts if draft.id), *range(reported + 1, self._journal.changes_reported + 1)]

    def fold(self, ids: list[int]) -> None:
        """Tell these changes as one that goes on, with the rates of the largest."""
        changes = self.with_ids(ids)
        lasting = [change for change in changes if change.kind != "noise"]
        largest = max(lasting, key=lambda change: change.evidence)
        folded = replace(
            lasting[0],
            kind="drift",
            pace="continual",
            moved=largest.moved,
            evidence=largest.evidence,
            effect=largest.effect,
            period_before=largest.period_before,
            period_after=largest.period_after,
            recurs_from=None,
            until=None,
        )
        self.write([folded], [change for change in changes if change.id != folded.id and change.onset >= folded.onset])

    def withdraw_false_start(self) -> None:
        """For a risk with shocks. Within one shock a rule looks sharp, and then fails with no change behind it."""
        sharp = [change for change in self._journal.changes if change.moved is None]
        ends = [0, *(change.onset for change in sharp if change.kind != "noise")]
        is_unproven = all(stop - start < PROVEN_ROWS for start, stop in pairwise(ends))
        if len(ends) > 1 and is_unproven and self._now > max(FALSE_START * ends[-1], 2 * WINDOW_ROWS):
            self.write(withdrawn=[change for change in sharp if change.onset <= ends[-1]])

    def end_continual(self, row: int) -> None:
        changes = self._journal.changes
        self.write(replace(one, until=row) for one in changes if one.pace == "continual" and one.until is None)

    def _tell_alike(self, draft: Change, old: Change) -> bool:
        """A revision must be of much the same rows, moving the same way. Anything else is another change."""
        if (draft.effect or 0) * (old.effect or 0) < 0:
            return False
        if draft.where == old.where:
            return True
        own, theirs = (self._schema.matches(one.where, self._kept.values) for one in (draft, old))
        return bool(2 * (own & theirs).sum() >= min(own.sum(), theirs.sum()))

    def _draft(self, kind: ChangeKind, where: Boolean, began: Dated) -> Change:
        return replace(new_change(kind, began, self._rule_at(began.onset), self._now - 1), moved=where)

    def _rule_at(self, row: int) -> Boolean:
        """The one that stood then: a summary that still does, or else that of the last snapshot before this row.

        A rule that was replaced stood until that was known, so the snapshots up to then do not count.
        """
        lasting = [change for change in self._journal.changes if change.kind != "noise"]
        if self._held_out and self._since <= row and all(change.onset <= row for change in lasting):
            return self._rule
        began = max((one.detected for one in lasting if one.onset < row and one.moved is None), default=0)
        nodes = [one.concept for one in self._journal.snapshots if began < one.row <= row and one.concept]
        return nodes[-1].expr if nodes else next((one.before.expr for one in lasting if one.onset > row), self._rule)

    def _rule_before(self, change: Change, era: range, held: Change | None) -> Boolean:
        """Of the rules that the model has held, the one that sums up an era best, once its ends are known.

        The one that stood last may have been fitted to other rows, as eras are often dated long afterwards.
        """
        stood, known = change.before.expr, held and held.kind != "noise" and held.period_before
        if change.moved is None or change.pace == "continual":
            return stood
        if known:
            shift = abs(max(known.start, self._oldest) - max(era.start, self._oldest)) + abs(known.stop - era.stop)
            if shift <= OTHER_ERA * len(era):
                return stood
        past = [one.concept.expr for one in self._journal.snapshots if one.concept and one.row > era.start]
        return best_of([stood, self._rule, *past], self._kept.between(era.start, era.stop), self._schema)

    def _with_returns(self, drafts: list[Change], gone: list[Change]) -> list[Change]:
        """Mark each draft that restores the rates from before an earlier change, and end that one."""
        replaced = {change.id for change in (*drafts, *gone)}
        final = [change for change in self._journal.changes[-len(replaced) - NEIGHBOURS :] if change.id not in replaced]
        story = sorted((one for one in (*final, *drafts) if one.kind != "noise"), key=_place)
        periods = [self._periods(story, at) for at in range(len(story))]
        returns = {one.onset for one in final}  # an end that a draft gave is given again below, if it still holds
        marked = [
            one if one.moved is None or one.pace == "continual" or one.until in returns else replace(one, until=None)
            for one in story
        ]
        for at, change in enumerate(story):
            if change in final:
                continue
            marked[at] = replace(change, kind="drift")
            for old in reversed(range(max(at - NEIGHBOURS, 0), at)):
                if story[old].onset < change.onset and self._undoes(change, periods[at], story[old], periods[old]):
                    marked[at] = replace(change, kind="recurrence", recurs_from=periods[old][0].start)
                    marked[old] = replace(marked[old], until=marked[old].until or change.onset)
                    break
        return [*marked, *(draft for draft in drafts if draft.kind == "noise")]

    def _undoes(self, new: Change, own: tuple[range, range], old: Change, theirs: tuple[range, range]) -> bool:
        if old.moved is None or old.pace == "continual":
            return False

        def rate(change: Change, rows: range) -> float:
            counts = self._count(change, rows.start, rows.stop)
            return counts.confirming_positive / counts.matched if counts.matched else np.nan

        earlier, now = (rate(old, theirs[0]), rate(new, theirs[0])), (rate(old, own[1]), rate(new, own[1]))
        steps = rate(old, theirs[1]) - earlier[0], now[1] - rate(new, own[0])
        if old.effect and new.effect and any(map(is_masked, (old.effect, new.effect), steps)):
            if old.moved != new.moved:
                return False
            earlier, now, steps = (0.0, 0.0), (old.effect + new.effect,) * 2, (old.effect, new.effect)
        return is_return(earlier, now, steps, was=new.kind == "recurrence")

    def _periods(self, story: list[Change], at: int) -> tuple[range, range]:
        """The rows that are compared: back to the lasting change before, and on to the next.

        A change to other rows that is very near does not count, as the few rows between would say nothing.
        """
        change = story[at]

        def bounds(other: Change) -> bool:
            if change.moved is None and change.kind == "noise":
                return True
            near = 1 if None in (change.moved, other.moved) or change.moved == other.moved else PASSING_ROWS
            return other.kind != "noise" and abs(other.onset - change.onset) >= (1 if change.kind == "noise" else near)

        earlier = next((story[other] for other in reversed(range(at)) if bounds(story[other])), None)
        stop = next((other.onset for other in story[at + 1 :] if bounds(other)), self._now)
        start = 0 if earlier is None else _settled_from(earlier, change.onset)
        if change.kind == "noise":
            return range(start, change.onset), range(change.onset, change.until or stop)
        return range(start, change.onset), range(_settled_from(change, stop), stop)

    def _counted(
        self,
        change: Change,
        before: Boolean,
        after: Boolean,
        first: range,
        second: range,
        held: Change | None,
        is_summed_up: bool,
    ) -> Change:
        """Only what differs from the `held` telling is counted, since the rows may have been thinned since."""
        known = held or change
        same_rules, new = (before, after) == (known.before.expr, known.after.expr), change
        if change is not held or not same_rules:
            new = replace(
                change,
                before=Concept(before, known.before.counts),
                after=Concept(after, known.after.counts),
                old_rule_since=known.old_rule_since,
                disagreements=known.disagreements,
                examples=known.examples,
            )
        if change.pace != "continual":
            same_rows = change.moved == known.moved and (
                change.moved is not None or (same_rules and change.kind == known.kind)
            )
            earlier = self._period(new, first, known.period_before if same_rows else None)
            later = self._period(new, second, known.period_after if same_rows else None)
            if earlier is not new.period_before or later is not new.period_after:
                new = replace(new, period_before=earlier, period_after=later)
        # A sharp rule is counted on a window of rows, as it was while it held. A summary needs all that there are.
        reach = WINDOW_ROWS if change.moved is None else self._now
        if held is None or before != known.before.expr or new.period_before != known.period_before:
            rows = self._kept.between(max(first.start, first.stop - reach), first.stop)
            if len(rows):
                new = replace(new, before=Concept(before, rows.tally(self._schema.matches(before, rows.values))))
        is_open = second.stop == self._now and change.kind != "noise"
        if held is None or is_open or not same_rules or new.period_after != known.period_after:
            reach = self._now if is_summed_up else reach
            start = max(change.onset, self._since) if is_open else max(second.start, second.stop - reach)
            rows = self._kept.between(start, second.stop)
            if len(rows):
                new = replace(new, **compare_rules(self._schema, rows, before, after, is_noise=change.kind == "noise"))
        return new

    def _period(self, change: Change, rows: range, known: Period | None) -> Period | None:
        """Exact counts are carried forward while the rows that they gain or lose are still whole."""
        if known and (known.start, known.stop) == (rows.start, rows.stop):
            return known
        if known and known.exact and self._is_whole(known.start, rows.start) and self._is_whole(known.stop, rows.stop):
            parts = (
                known.counts,
                self._count(change, rows.start, known.start),
                self._count(change, known.stop, rows.stop),
            )
            return Period(rows.start, rows.stop, Counts(*map(sum, zip(*parts, strict=True))), exact=True)
        start = max(rows.start, self._oldest)
        if start >= rows.stop or (known and known.stop == rows.stop and rows.start <= known.start < start):
            return known
        return Period(start, rows.stop, self._count(change, start, rows.stop), self._is_whole(start, rows.stop))

    def _is_whole(self, first: int, second: int) -> bool:
        rows = self._kept.between(min(first, second), max(first, second))
        return len(rows) == abs(first - second) and not (rows.weights > 1).any()

    def _count(self, change: Change, start: int, stop: int) -> Counts:
        """Table 1 of the change's `where`, negated if the rows are given backwards."""
        if stop < start:
            return Counts(*(-count for count in self._count(change, stop, start)))
        rows, matches = self._kept.between(start, stop), self._schema.matches
        if change.moved is None and change.kind != "noise":
            return rows.tally(matches(change.before.expr, rows.values) != matches(change.after.expr, rows.values))
        return rows.tally(matches(change.where, rows.values))


def _place(change: Change) -> tuple[int, float]:
    return change.onset, change.id or np.inf


def _first_affected(story: list[Change], row: int) -> int:
    """By news from this row on. A sharp rule's drift ends all earlier periods, and its rule before stays as it is."""
    place = sum(change.onset < row for change in story)
    for at in reversed(range(max(place - NEIGHBOURS, 1), place)):
        if story[at].moved is None and story[at].kind != "noise" and story[at - 1].onset < story[at].onset:
            return at
    return max(place - NEIGHBOURS, 0)


def _settled_from(change: Change, stop: int) -> int:
    """The first row of the state that a change led to. If a slope has not ended, its last quarter stands in."""
    if change.kind == "noise":
        return min(change.until or change.onset, stop)
    return min(change.onset_range[1], stop - (stop - change.onset) // 4) if change.pace == "gradual" else change.onset


def _is_explained(held: Change, change: Change) -> bool:
    """Whether the rule has been refined so that a burst of its errors is one no more."""
    if change.kind != "noise" or change.moved is not None or change.until is None:
        return False
    is_refined = change.after.expr != held.after.expr and change.after.counts.total > 0
    return is_refined and change.after.accuracy >= change.before.accuracy > 0


def _agreeing(earlier: Change, change: Change) -> Change:
    """The same rows get the same figures in both changes, though they may have been thinned in between."""
    theirs, own = earlier.period_after, change.period_before
    is_shared = (
        theirs
        and own
        and change.moved is not None
        and (earlier.moved, theirs.start, theirs.stop) == (change.moved, own.start, own.stop)
    )
    return replace(change, period_before=theirs) if is_shared else change


def _revising(old: Change, draft: Change) -> Change:
    """A slope's start is never sure, so it moves only by a good share of the slope."""
    first, last = draft.onset_range
    if old.pace == draft.pace == "gradual" and abs(draft.onset - old.onset) < (last - first) // 8:
        first = old.onset
        draft = replace(draft, onset=first, onset_range=(first, last))
    detected = old.detected if draft.onset <= old.detected else draft.detected
    onset_range = first, last if draft.pace == "gradual" else min(last, detected)
    kind = draft.kind if "noise" in (old.kind, draft.kind) else old.kind
    before = draft.before if old.kind == "noise" else old.before
    return replace(draft, id=old.id, kind=kind, detected=detected, onset_range=onset_range, before=before)


def _distance(draft: Change, old: Change) -> float:
    """Below 1 if the two could be tellings of one change."""
    doubt = max(old.detected - old.onset, *(one.onset_range[1] - one.onset_range[0] for one in (draft, old)), 1)
    return abs(draft.onset - old.onset) / (2 * doubt) + (draft.moved != old.moved) / 4 + (draft.until != old.until) / 8
