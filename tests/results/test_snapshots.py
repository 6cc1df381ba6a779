from stagger_sym._logic.atoms import Atom
from stagger_sym._results.history import Journal
from stagger_sym._results.snapshots import LEAST_OTHERS, MAX_ANCESTRY, worth_showing
from stagger_sym._search.lineage import Lineage


def chain(length):
    lineage = Lineage()
    simple = [lineage.add_simple(Atom(f"a{number}", "=", "x"), 0) for number in range(length + 10)]
    concept = simple[0]
    for row, sponsor in enumerate(simple[1:length], start=1):
        concept = lineage.propose(concept.expr | sponsor.expr, row, "OR", [concept, sponsor], "omission")
        lineage.establish(concept, row)
    return lineage, concept, simple[length:]


def test_a_long_ancestry_leaves_room_for_the_strongest_others():
    lineage, concept, others = chain(40)
    shown = worth_showing(lineage, Journal(), concept, [concept, *others])
    assert len(shown) <= MAX_ANCESTRY + LEAST_OTHERS
    assert {concept, *lineage.sponsors(concept), others[0]} <= set(shown)


def test_a_trial_and_a_retraction_are_shown_with_their_sponsors():
    lineage, concept, (first, second, third, *_) = chain(2)
    trial = lineage.propose(first.expr & second.expr, 5, "AND", [first, second], "commission")
    failed = lineage.propose(~third.expr, 6, "NOT", [third], "omission")
    lineage.backtrack(failed, 7, lambda _: True)
    assert {trial, first, second, failed, third} <= set(worth_showing(lineage, Journal(), concept, [concept]))
