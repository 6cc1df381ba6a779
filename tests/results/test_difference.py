from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.canonical import canonical
from stagger_sym._results.difference import Bound, Difference, MovedThreshold, difference

RED, BLUE, GREEN = (Atom("color", "=", name) for name in ("red", "blue", "green"))
SMALL, ROUND = Atom("size", "=", "small"), Atom("shape", "=", "round")


def between(before, after, seen=None):
    return difference(canonical(before), canonical(after), seen)


def above(value):
    return Atom("price", ">", value)


def test_conditions_added_and_dropped():
    assert between(RED & SMALL, RED & ROUND) == Difference("other", added=(ROUND,), dropped=(SMALL,))
    assert between(RED, RED & SMALL) == Difference("narrower", added=(SMALL,))
    assert between(RED, RED | SMALL) == Difference("wider", added=(SMALL,))


def test_a_threshold_that_moves_is_neither_added_nor_dropped():
    moved = (MovedThreshold(Bound("price", is_upper=False), 3, 5),)
    assert between(RED & above(3), RED & above(5)) == Difference("narrower", moved=moved)


def test_each_end_of_an_interval_moves_by_itself():
    found = between(above(1) & Atom("price", "<=", 4), above(3) & Atom("price", "<=", 9))
    assert [(move.bound.is_upper, move.before, move.after) for move in found.moved] == [(False, 1, 3), (True, 4, 9)]


def test_a_set_differs_by_the_values_that_came_and_went():
    found = between(Atom("dest", "in", "abcd") & RED, Atom("dest", "in", "bcdef") & RED)
    assert (found.added, found.dropped) == ((Atom("dest", "in", "ef"),), (Atom("dest", "=", "a"),))
    assert between(RED, RED | BLUE) == Difference("wider", added=(BLUE,))


def test_a_threshold_that_turns_round_has_not_moved():
    assert not between(above(3), Atom("price", "<=", 5)).moved


def test_rules_are_compared_by_meaning_on_the_values_seen():
    assert between(BLUE | GREEN, ~RED, lambda _: ["red", "blue", "green"]) == Difference("same")
    assert between(BLUE | GREEN, ~RED).scope == "wider"


def test_a_rule_and_its_negation_are_opposites():
    assert between(RED & SMALL, ~(RED & SMALL)) == Difference("opposite")
