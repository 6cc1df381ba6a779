"""Changes keep their ids, and the log of events only grows."""

from dataclasses import replace

from sympy import false, true

from stagger_sym import Change, Concept
from stagger_sym._evidence import Counts
from stagger_sym._results import history
from stagger_sym._results.change import Example
from stagger_sym._results.history import Journal


def drift(onset):
    before, after = Concept(false, Counts()), Concept(true, Counts())
    examples = (Example(onset, {"color": "red"}, True, False, True),)
    return Change("drift", None, onset, (onset, onset), onset + 9, 7.0, before, after, Counts(), 1, examples)


def told(events):
    return [(event.number, event.kind, event.row, event.change.id, event.change.onset) for event in events]


def test_changes_stay_sorted_by_onset_and_keep_their_ids():
    journal = Journal()
    first, second = journal.report(drift(50), 60), journal.report(drift(20), 70)
    assert [change.id for change in journal.changes] == [2, 1]
    assert journal.latest is second
    journal.revise(first, drift(10), 80)
    assert [(change.id, change.onset) for change in journal.changes] == [(1, 10), (2, 20)]
    journal.withdraw(second, 90)
    assert journal.report(drift(95), 99).id == 3
    assert told(journal.events) == [
        (0, "reported", 60, 1, 50),
        (1, "reported", 70, 2, 20),
        (2, "revised", 80, 1, 10),
        (3, "withdrawn", 90, 2, 20),
        (4, "reported", 99, 3, 95),
    ]


def test_fresher_figures_are_kept_but_are_no_event():
    journal = Journal()
    change = journal.report(drift(50), 60)
    journal.revise(change, replace(change, disagreements=30), 70)
    assert (journal.changes[0].disagreements, len(journal.changes[0].examples)) == (30, 1)
    assert [event.change for event in journal.events] == [replace(change, examples=())]


def test_a_reader_keeps_its_place_when_old_events_are_dropped(monkeypatch):
    monkeypatch.setattr(history, "MAX_EVENTS", 3)
    journal = Journal()
    assert (journal.events_logged, journal.events_since(0)) == (0, [])
    for onset in range(5):
        journal.report(drift(onset), onset)
    assert journal.events_logged == 5
    numbers = [[event.number for event in journal.events_since(number)] for number in (0, 3, 5)]
    assert numbers == [[2, 3, 4], [3, 4], []]
