"""Keeping the log in step with what a scan finds and with the rule."""

from dataclasses import replace

import numpy as np
import pytest
from sympy import true

from stagger_sym import Concept, condition
from stagger_sym._changes.accounts import Dated
from stagger_sym._changes.shifts import Shift
from stagger_sym._evidence import Counts
from stagger_sym._learners.default.proposals import MakeFinal, NoiseBegan, ScanFound
from stagger_sym._learners.default.story import Story
from stagger_sym._models.model import record_of
from stagger_sym._results.history import Journal
from tests.risks import ROWS, learned

NORTH = condition("region = 'north'")


def story_of(journal, rule=NORTH, label=None):
    """Of the steady table, with other labels if `label` makes them from a function that matches conditions."""
    record = record_of(learned("steady")[0])
    schema, kept = record.schema, record.kept
    if label:
        kept = replace(kept, labels=label(lambda expr: schema.matches(expr, kept.values)).astype(np.int8))
    return Story(journal, {}, schema, kept, Concept(rule, Counts(), range(ROWS)))


def found(*shifts, expected=0.3):
    return ScanFound(shifts, (), np.broadcast_to(expected, ROWS))


def shift(key, where, onset=4000):
    return Shift(key, where, Dated(20.0, onset, onset - 100, onset + 100))


@pytest.mark.parametrize(
    ("later", "events"),
    [(shift(1, NORTH & condition("age > 30")), ["revised"]), (shift(2, NORTH), ["withdrawn", "reported"])],
)
def test_an_id_goes_with_the_scans_key(later, events):
    story = story_of(journal := Journal())
    story.tell_of_scan(found(shift(1, NORTH)))
    story.tell_of_scan(found(later))
    assert [event.kind for event in journal.events[1:]] == events


def test_no_return_is_claimed_where_the_plain_rate_hides_both_changes():
    expected = np.repeat([0.3, 0.1, 0.3], [2000, 3000, ROWS - 5000])
    story_of(journal := Journal()).tell_of_scan(found(shift(1, true, 2000), shift(2, true, 5000), expected=expected))
    assert [change.kind for change in journal.changes] == ["drift", "drift"]
    # At the level that turned 10% into 30%, the last rows would have had 62%.
    assert [change.effect for change in journal.changes] == pytest.approx([0.2, -0.32], abs=0.03)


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
    for news in found(shift(1, NORTH)), MakeFinal(final_by), found():
        story.tell_of_scan(news)
    assert len(journal.changes) == standing
