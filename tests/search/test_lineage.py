import networkx as nx
import pytest

from stagger_sym._logic.atoms import Atom
from stagger_sym._search import lineage as lineage_module
from stagger_sym._search.lineage import Lineage

A, B, C, D = (Atom(name, "=", True) for name in "abcd")


class Family:
    """(a and b), then (c and d), then their OR. Each was established and pruned its sponsors."""

    def __init__(self):
        self.lineage = Lineage()
        self.a, self.b, self.c, self.d = (self.lineage.add_simple(atom, 0) for atom in (A, B, C, D))
        self.ab = self.join(A & B, 1, "AND", self.a, self.b)
        self.cd = self.join(C & D, 2, "AND", self.c, self.d)
        self.top = self.join((A & B) | (C & D), 3, "OR", self.ab, self.cd)

    def join(self, expr, row, operator, *sponsors):
        node = self.lineage.propose(expr, row, operator, sponsors, "omission")
        self.lineage.establish(node, row)
        for sponsor in sponsors:
            self.lineage.prune(sponsor, row)
        return node

    def retracted(self):
        return [move.node for move in self.lineage.moves if move.kind == "retract"]

    def live(self):
        return {node: self.lineage.status(node) for node in self.lineage.graph if self.lineage.is_live(node)}


@pytest.fixture
def family():
    return Family()


def test_moves_are_retracted_newest_first_down_to_the_simple_characterizations(family):
    standing = family.lineage.backtrack(family.top, 9, lambda node: True)
    assert family.retracted() == [family.top, family.cd, family.ab]
    assert standing == [family.a, family.b, family.c, family.d]
    assert family.live() == dict.fromkeys(standing, "established")


def test_a_sponsor_that_still_pays_goes_back_on_trial_and_shields_its_own(family):
    standing = family.lineage.backtrack(family.top, 9, lambda node: node == family.cd)
    assert family.retracted() == [family.top, family.cd]
    assert standing == [family.c, family.d, family.ab]
    assert family.live() == {family.c: "established", family.d: "established", family.ab: "trial"}


def test_removing_an_edge_changes_what_comes_back(family):
    family.lineage.graph.remove_edge(family.cd, family.top)
    assert family.lineage.backtrack(family.top, 9, lambda node: True) == [family.a, family.b]


def test_a_shared_ancestor_is_retracted_once_after_all_that_it_sponsored(family):
    again = family.join(A & B, 4, "AND", family.top, family.ab)
    assert nx.is_directed_acyclic_graph(family.lineage.graph)
    family.lineage.backtrack(again, 9, lambda node: True)
    assert family.retracted() == [again, family.top, family.cd, family.ab]


def test_proposing_twice_at_one_row_makes_no_cycle(family):
    assert family.lineage.propose(A & B, 1, "AND", [family.top], "omission") == family.ab
    assert family.lineage.sponsors(family.ab) == [family.a, family.b]


def test_trimming_drops_the_oldest_dead_nodes_and_never_an_ancestor_of_the_living(family, monkeypatch):
    monkeypatch.setattr(lineage_module, "MAX_DEAD_NODES", 10)
    lineage, ancestry = family.lineage, family.lineage.ancestry(family.top)
    failed = [lineage.propose(~A, row, "NOT", [family.a], "omission") for row in range(10, 40)]
    for node in failed:
        lineage.prune(node, 40)
    lineage.trim(keep=failed[:1])
    assert set(lineage.graph) == {*ancestry, failed[0], *failed[-5:]}


def test_the_oldest_moves_are_dropped_and_counted(monkeypatch):
    everything = Family().lineage.moves
    monkeypatch.setattr(lineage_module, "MAX_MOVES", 5)
    lineage = Family().lineage
    assert (lineage.moves, lineage.moves_dropped) == (everything[-5:], len(everything) - 5)
