"""The one story of a stream. Nothing else in the default learner writes a change or an event.

Each era has one rule, so a change starts from the rule that the one before ended with, and the last ends with the
concept.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import count
from typing import assert_never

from sympy.logic.boolalg import Boolean

from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.findings import Episode
from stagger_sym._changes.shifts import Shift
from stagger_sym._data.arrays import Floats
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.schema import Schema
from stagger_sym._evidence import Counts
from stagger_sym._learners.default import proposals
from stagger_sym._learners.default.figures import Figures, agreeing
from stagger_sym._learners.default.risk.summary import best_of
from stagger_sym._results.change import Change, ChangeKind
from stagger_sym._results.concept import Concept
from stagger_sym._results.history import Journal
from stagger_sym._results.subjects import is_noisy_rule, is_of_rate, replaces_rule

# A new change can move the periods of this many before it, and can be a return to the state before any of them.
NEIGHBOURS = 8
# An era whose ends have moved by this share of its length has its rule chosen again.
OTHER_ERA = 1 / 8
# A slope's ends are never sure, so each is revised only by this share of the slope or more.
SLOPE_SLACK = 1 / 8


class Story:
    """As of the last kept row. `concept` says which rows it is counted on, but need not hold its counts.

    `provisional` holds the ids of the changes that the next scan may revise, by its keys, and is kept up to date here.
    """

    def __init__(
        self, journal: Journal, provisional: dict[int, int], schema: Schema, kept: KeptRows, concept: Concept
    ) -> None:
        self._journal = journal
        self._provisional = provisional
        self._schema = schema
        self._kept = kept
        self._rule = concept.expr
        self._since = concept.counted.start if concept.counted else 0
        self._is_summed_up = concept.held_out
        self._figures = Figures(schema, kept, self._since)
        self._now = self._figures.now

    def recount(self) -> None:
        """Bring the figures and the rules of the latest changes up to date."""
        self._write()

    def withdraw(self, change: Change) -> None:
        self._write(withdrawn=[change])

    def tell_replacement(self, replaced: proposals.RuleReplaced) -> None:
        kind: ChangeKind = "drift" if replaced.recurs_from is None else "recurrence"
        change = _new_change(kind, replaced.dated, replaced.before, replaced.detected)
        self._write([replace(change, id=replaced.revises, recurs_from=replaced.recurs_from)], replaced.mistaken)

    def tell_noise(self, noise: proposals.NoiseBegan) -> None:
        change = _new_change("noise", noise.dated, noise.rule, self._now - 1)
        self._write([replace(change, noise=noise.kind, until=noise.until)])

    def end_noise(self, number: int, until: int) -> None:
        self._write(replace(change, until=until) for change in self._with_ids([number]))

    def tell_of_scan(self, news: proposals.ScanNews) -> None:
        match news:
            case proposals.ScanFound():
                self._tell_findings(news)
            case proposals.MakeFinal(row):
                self.make_final(row)
            case _:
                assert_never(news)

    def _tell_findings(self, found: proposals.ScanFound) -> None:
        """Put a scan's findings in the place of the provisional changes. Each key keeps its id."""
        held = {change.id: change for change in self._journal.changes}
        told = {key: held[number] for key, number in self._provisional.items() if number in held}
        unchanged = {one.key: told[one.key] for one in found.episodes if _is_told(one, told.get(one.key))}
        drafts = {shift.key: self._draft_of_shift(shift) for shift in found.shifts}
        drafts |= {one.key: self._draft_of_episode(one) for one in found.episodes if one.key not in unchanged}
        gone = [change for key, change in told.items() if key not in drafts and key not in unchanged]
        for key in told.keys() & drafts.keys():
            drafts[key] = _revising(told[key], drafts[key])
        new = sorted((key for key in drafts if key not in told), key=lambda key: _new_place(drafts[key]))
        self._provisional.clear()
        self._provisional.update({key: draft.id for key, draft in (drafts | unchanged).items() if key in told})
        self._provisional.update(zip(new, count(self._journal.changes_reported + 1), strict=False))
        self._write(self._with_returns(list(drafts.values()), gone, found.expected), gone)

    def make_final(self, row: int) -> None:
        """No scan will revise the changes that began by this row. An episode that is still open ends there."""
        final = [change for change in self._with_ids(self._provisional.values()) if change.onset <= row]
        for key, number in list(self._provisional.items()):
            if any(change.id == number for change in final):
                del self._provisional[key]
        ended = [change for change in final if change.kind == "noise" and change.until is None]
        if ended:
            self._write(replace(change, until=max(row, change.onset + 1)) for change in ended)

    def _write(self, changes: Iterable[Change] = (), withdrawn: Iterable[Change] = ()) -> None:
        """Report those with no id and revise the others, then bring their neighbours in line."""
        journal = self._journal
        touched = list(changes)
        gone = list(withdrawn)
        held = {change.id: change for change in journal.changes}
        replaced = {change.id for change in (*touched, *gone)}
        others = [change for change in journal.changes if change.id not in replaced]
        story = sorted([*others, *touched], key=_place)
        still_open = _lasting(story)[-1:] or story[:1]
        earliest = min((change.onset for change in (*touched, *gone, *still_open)), default=0)
        first = _first_affected(story, earliest)
        self._bring_in_line(story, first, held)
        row = self._now - 1
        for change in gone:
            journal.withdraw(change, row)
        for change in story[first:]:
            if not change.id:
                journal.report(change, row)
            elif change is not held.get(change.id):
                journal.revise(change, change, row)
        explained = [change for change in story[first:] if change.id in held and _is_explained(held[change.id], change)]
        if explained:
            self._write(withdrawn=explained)

    def _bring_in_line(self, story: list[Change], first: int, held: dict[int, Change]) -> None:
        """Chain the rules and count the rows of the changes from `first` on, going back from the concept."""
        after = self._rule
        for at in reversed(range(first, len(story))):
            change = story[at]
            known = held.get(change.id)
            periods = self._figures.periods(story, at)
            shares_onset = at > 0 and story[at - 1].onset == change.onset and story[at - 1].kind != "noise"
            before = after
            if change.kind != "noise" and not shares_onset:
                before = self._rule_before(change, periods.before, known)
            ending = next((later for later in story[at + 1 :] if later.kind != "noise"), None)
            is_summed_up = is_of_rate(ending) if ending else self._is_summed_up
            story[at] = self._figures.counted(
                change,
                known,
                before,
                after,
                periods,
                is_summed_up=is_summed_up,
                is_last=ending is None or ending.onset == change.onset,
            )
            after = before
        for at in range(first + 1, len(story)):
            story[at] = agreeing(story[at - 1], story[at])

    def _with_ids(self, ids: Collection[int]) -> list[Change]:
        return [change for change in self._journal.changes if change.id in ids] if ids else []

    def _draft_of_shift(self, shift: Shift) -> Change:
        change = _new_change("drift", shift.began, self._rule_at(shift.began.onset), self._now - 1)
        return replace(change, moved=shift.where, pace=shift.pace)

    def _draft_of_episode(self, episode: Episode) -> Change:
        change = _new_change("noise", episode.began, self._rule_at(episode.began.onset), self._now - 1)
        return replace(change, moved=episode.where, noise="systematic", until=episode.until)

    def _rule_at(self, row: int) -> Boolean:
        """The one that stood then: a summary that still does, or else that of the last snapshot before this row.

        A rule that was replaced stood until that was known, so the snapshots up to then do not count.
        """
        lasting = _lasting(self._journal.changes)
        later = [change for change in lasting if change.onset > row]
        if self._is_summed_up and self._since <= row and not later:
            return self._rule
        began = max((change.detected for change in lasting if change.onset < row and replaces_rule(change)), default=0)
        for snapshot in reversed(self._journal.snapshots):
            if began < snapshot.row <= row and snapshot.concept:
                return snapshot.concept.expr
        return later[0].before.expr if later else self._rule

    def _rule_before(self, change: Change, era: range, held: Change | None) -> Boolean:
        """Of the rules that the model has held, the one that sums up an era best, once its ends are known.

        The one that stood last may have been fitted to other rows, as eras are often dated long afterwards.
        """
        stood = change.before.expr
        if replaces_rule(change) or change.pace == "continual":
            return stood
        if held and held.kind != "noise" and (known := held.period_before):
            oldest = self._figures.oldest
            shift = abs(max(known.start, oldest) - max(era.start, oldest)) + abs(known.stop - era.stop)
            if shift <= OTHER_ERA * len(era):
                return stood
        past = [one.concept.expr for one in self._journal.snapshots if one.concept and one.row > era.start]
        return best_of([stood, self._rule, *past], self._kept.between(era.start, era.stop), self._schema)

    def _with_returns(self, drafts: list[Change], gone: list[Change], expected: Floats) -> list[Change]:
        """Give each draft its effect. One that restores the rates from before an earlier change ends that one."""
        replaced = {change.id for change in (*drafts, *gone)}
        latest = _lasting(self._journal.changes)[-len(replaced) - NEIGHBOURS :]
        final = [change for change in latest if change.id not in replaced]
        story = sorted(_lasting([*final, *drafts]), key=_place)
        periods = [self._figures.periods(story, at) for at in range(len(story))]
        for at, change in enumerate(story):
            if change not in final:
                story[at] = replace(change, effect=self._figures.effect(change, periods[at], expected))
        final_onsets = {change.onset for change in final}
        marked = list(story)
        for at, change in enumerate(story):
            # An end that a draft gave is given again below, if it still holds.
            if _can_be_undone(change) and change.until not in final_onsets:
                marked[at] = replace(change, until=None)
        for at, change in enumerate(story):
            if change in final:
                continue
            marked[at] = replace(change, kind="drift")
            for place in reversed(range(max(at - NEIGHBOURS, 0), at)):
                old = story[place]
                is_earlier = old.onset < change.onset and _can_be_undone(old)
                if is_earlier and self._figures.undoes(change, periods[at], old, periods[place]):
                    marked[at] = replace(change, kind="recurrence", recurs_from=periods[place].before.start)
                    marked[place] = replace(marked[place], until=marked[place].until or change.onset)
                    break
        return [*marked, *(draft for draft in drafts if draft.kind == "noise")]


def _new_change(kind: ChangeKind, dated: Dated, before: Boolean, detected: int) -> Change:
    """With nothing counted yet."""
    rule = Concept(before, Counts())
    earliest = min(dated.earliest, dated.onset)
    latest = max(dated.onset, min(dated.latest, detected))
    return Change(
        kind=kind,
        noise=None,
        onset=dated.onset,
        onset_range=(earliest, latest),
        detected=detected,
        evidence=float(dated.evidence),
        before=rule,
        after=rule,
        old_rule_since=Counts(),
        disagreements=0,
        examples=(),
    )


def _lasting(changes: Iterable[Change]) -> list[Change]:
    return [change for change in changes if change.kind != "noise"]


def _can_be_undone(change: Change) -> bool:
    return is_of_rate(change) and change.pace != "continual"


def _place(change: Change) -> tuple[int, float]:
    """A change that has no id yet will get the highest."""
    return change.onset, change.id or math.inf


def _new_place(change: Change) -> tuple[int, bool]:
    """The order in which `_write` reports new changes."""
    return change.onset, change.kind == "noise"


def _first_affected(story: list[Change], row: int) -> int:
    """By news from this row on. A sharp rule's drift ends all earlier periods, and its rule before stays as it is."""
    place = sum(change.onset < row for change in story)
    for at in reversed(range(max(place - NEIGHBOURS, 1), place)):
        if replaces_rule(story[at]) and story[at - 1].onset < story[at].onset:
            return at
    return max(place - NEIGHBOURS, 0)


def _is_explained(held: Change, change: Change) -> bool:
    """Whether the rule has been refined so that a burst of its errors is one no more."""
    if not is_noisy_rule(change) or change.until is None:
        return False
    is_refined = change.after.expr != held.after.expr and change.after.counts.total > 0
    return is_refined and change.after.accuracy >= change.before.accuracy > 0


def _is_told(episode: Episode, told: Change | None) -> bool:
    return told is not None and told.kind == "noise" and (told.moved, told.until) == (episode.where, episode.until)


def _revising(old: Change, draft: Change) -> Change:
    """The draft as a new telling of the old change."""
    onset = draft.onset
    first, last = draft.onset_range
    if old.pace == draft.pace == "gradual":
        slack = int(SLOPE_SLACK * (last - first))
        if abs(onset - old.onset) < slack:
            onset = old.onset
            first = old.onset
        if abs(last - old.onset_range[1]) < slack:
            last = old.onset_range[1]
    detected = old.detected if onset <= old.detected else draft.detected
    if draft.pace != "gradual":
        last = min(last, detected)
    return replace(
        draft,
        id=old.id,
        kind=old.kind,
        onset=onset,
        onset_range=(first, last),
        detected=detected,
        before=draft.before if old.kind == "noise" else old.before,
        effect=old.effect,
    )
