"""Tables 1 to 4, row by row."""

import pytest

from stagger_sym._evidence import Counts
from stagger_sym._learners.paper.element import Element
from stagger_sym._learners.paper.heuristics import BEAM_WIDTH, elect, nominate, operators_after
from stagger_sym._logic.atoms import Atom
from stagger_sym._search.lineage import Node

NECESSARY, SUFFICIENT = Counts(99, 1, 50, 50), Counts(50, 50, 1, 99)
FAIR, IRRELEVANT = Counts(70, 30, 30, 70), Counts(50, 50, 50, 50)
RULES_OUT, ABSENCE_RULES_IN = Counts(1, 99, 50, 50), Counts(50, 50, 99, 1)


def element(name, counts=IRRELEVANT, matched=False):
    made = Element(Node(Atom(name, "=", True), 0), counts, since=0)
    made.matched = matched
    return made


def names(elements):
    return [element.atom.attribute for element in elements]


@pytest.mark.parametrize(
    ("positive", "matched", "count"),
    [
        (True, True, "confirming_positive"),
        (True, False, "infirming_positive"),
        (False, True, "infirming_negative"),
        (False, False, "confirming_negative"),
    ],
)
def test_table_1(positive, matched, count):
    counted = element("a", Counts(1, 1, 1, 1))
    counted.count(matched, positive)
    assert counted.counts == Counts(1, 1, 1, 1)._replace(**{count: 2})
    assert (counted.ls, counted.ln) == (counted.counts.ls, counted.counts.ln)


@pytest.mark.parametrize(
    ("operator", "errors"), [("AND", ["commission"]), ("OR", ["omission"]), ("NOT", ["commission", "omission"])]
)
def test_table_2(operator, errors):
    either = "commission", "omission"
    assert [error for error in either if operator in operators_after(error, both_operators=False)] == errors
    assert all(operator in operators_after(error, both_operators=True) for error in either)


@pytest.mark.parametrize(
    ("error", "operator", "groups"),
    [
        ("commission", "AND", ["matched", "unmatched"]),
        ("commission", "OR", ["unmatched", "unmatched"]),
        ("commission", "NOT", ["matched"]),
        ("omission", "AND", ["matched", "matched"]),
        ("omission", "OR", ["matched", "unmatched"]),
        ("omission", "NOT", ["unmatched"]),
    ],
)
def test_table_3(error, operator, groups):
    elements = [element("matched", matched=True), element("unmatched")]
    assert [names(group) for group in nominate(elements, error, operator)] == [[name] for name in groups]


@pytest.mark.parametrize(("operator", "winner"), [("AND", "necessary"), ("OR", "sufficient")])
def test_table_4_necessity_elects_for_and_and_sufficiency_for_or(operator, winner):
    group = [element("fair", FAIR), element("necessary", NECESSARY), element("sufficient", SUFFICIENT)]
    tickets = elect([group, [element("partner", FAIR)]], operator)
    assert names(tickets[0]) == [winner, "partner"]
    assert names(tickets[1]) == ["fair", "partner"]


@pytest.mark.parametrize("poor", [RULES_OUT, ABSENCE_RULES_IN])
def test_table_4_either_weight_elects_for_not(poor):
    group = [element("fair", FAIR), element("weak", Counts(30, 70, 70, 30)), element("poor", poor)]
    assert [names(ticket) for ticket in elect([group], "NOT")] == [["poor"], ["weak"]]


@pytest.mark.parametrize("operator", ["AND", "OR"])
def test_irrelevant_and_contrary_nominees_are_not_joined(operator):
    assert elect([[element("a"), element("b", RULES_OUT)], [element("c", FAIR)]], operator) == []


def test_two_from_one_group_are_a_pair_taken_once_from_the_beam():
    group = [element(str(number), FAIR) for number in range(20)]
    tickets = [frozenset(names(ticket)) for ticket in elect([group, group], "OR")]
    assert len(tickets) == len(set(tickets)) == BEAM_WIDTH * (BEAM_WIDTH - 1) // 2
    assert {len(ticket) for ticket in tickets} == {2}
