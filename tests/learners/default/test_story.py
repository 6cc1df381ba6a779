"""Keeping the log in step with what a scan finds and with the rule."""

from dataclasses import replace

import numpy as np
import pytest
from sympy import true

from stagger_sym import Concept, condition
from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.verdict import Shift
from stagger_sym._evidence import Counts
from stagger_sym._learners.default.proposals import MakeFinal, NoiseBegan, ScanFound
from stagger_sym._learners.default.story import Story
from stagger_sym._models.model import record_of
from stagger_sym._results.history import Journal
from tests.risks import ROWS, learned

NORTH, SOUTH = condition("region = 'north'"), condition("region = 'south'")


def story_of(journal, rule=NORTH, label=None):
    """Of the steady table, with other labels if `label` makes them from a function that matches conditions."""
    record = record_of(learned("steady")[0])
    schema, kept = record.schema, record.kept
    if label:
        kept = replace(kept, labels=label(lambda expr: schema.matches(expr, kept.values)).astype(np.int8))
    return Story(journal, [], schema, kept, Concept(rule, Counts(), range(ROWS)))


def found(*shifts):
    return ScanFound(shifts, ())


def shift(where, effect, onset=4000):
    return Shift(where, Dated(20.0, onset, onset - 100, onset + 100), effect)


@pytest.mark.parametrize(
    ("later", "events"),
    [
        (shift(NORTH & condition("age > 30"), 0.2), ["revised"]),
        (shift(SOUTH, 0.2), ["withdrawn", "reported"]),
        (shift(NORTH, -0.2), ["withdrawn", "reported"]),
    ],
)
def test_an_id_is_kept_only_for_much_the_same_rows_moving_the_same_way(later, events):
    story = story_of(journal := Journal())
    story.tell_of_scan(found(shift(NORTH, 0.2)))
    story.tell_of_scan(found(later))
    assert [event.kind for event in journal.events[1:]] == events


@pytest.mark.parametrize(("effect", "kind"), [(-0.2, "recurrence"), (-0.4, "drift")])
def test_where_the_plain_rate_hides_both_changes_a_return_must_undo_the_effect(effect, kind):
    story_of(journal := Journal()).tell_of_scan(found(shift(true, 0.2, 2000), shift(true, effect, 5000)))
    assert [change.kind for change in journal.changes] == ["drift", kind]


def test_a_burst_of_errors_is_withdrawn_when_the_refined_rule_makes_none():
    journal, old = Journal(), condition("age > 60")
    burst = NoiseBegan(Dated(9.0, 4000, 4000, 4000), NORTH, "random", until=4100)
    story_of(journal, NORTH, lambda matches: matches(NORTH | old)).tell_noise(burst)
    assert len(journal.changes) == 1
    story_of(journal, NORTH | old, lambda matches: matches(NORTH | old)).recount()
    assert (journal.changes, journal.events[-1].kind) == ([], "withdrawn")


@pytest.mark.parametrize(("final_by", "standing"), [(3999, 0), (4000, 1)])
def test_a_change_that_a_later_scan_lacks_is_withdrawn_unless_it_was_made_final(final_by, standing):
    story = story_of(journal := Journal())
    for news in found(shift(NORTH, 0.2)), MakeFinal(final_by), found():
        story.tell_of_scan(news)
    assert len(journal.changes) == standing
