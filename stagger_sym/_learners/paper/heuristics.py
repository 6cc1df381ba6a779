"""Tables 2 to 4 of the paper: which operators follow an error, and on which characterizations."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Sequence
from itertools import combinations, product

from stagger_sym._learners.paper.element import Element
from stagger_sym._search.lineage import Error, Nominee, Operator

MATCHED = True
UNMATCHED = False
# Each argument of an operator is elected from this many of the best nominees.
BEAM_WIDTH = 6

# Table 2: search operator preconditions.
PRECONDITIONS: dict[Error, tuple[Operator, ...]] = {
    "commission": ("AND", "NOT"),
    "omission": ("OR", "NOT"),
}

# Table 3: the nomination heuristic.
NOMINATION: dict[Error, dict[Operator, tuple[bool, ...]]] = {
    "commission": {"AND": (MATCHED, UNMATCHED), "OR": (UNMATCHED, UNMATCHED), "NOT": (MATCHED,)},
    "omission": {"AND": (MATCHED, MATCHED), "OR": (MATCHED, UNMATCHED), "NOT": (UNMATCHED,)},
}

# Table 4: the election heuristic, as votes. A nominee needs more than one to stand.
ELECTION: dict[Operator, Callable[[Element], float]] = {
    "AND": lambda nominee: 1 / nominee.ln,  # LN << 1
    "OR": lambda nominee: nominee.ls,  # LS >> 1
    "NOT": lambda nominee: max(nominee.ln, 1 / nominee.ls),  # LN >> 1 or LS << 1
}


def operators_after(error: Error, both_operators: bool) -> tuple[Operator, ...]:
    return tuple(NOMINATION[error]) if both_operators else PRECONDITIONS[error]


def nominate(elements: Sequence[Element], error: Error, operator: Operator) -> list[list[Element]]:
    """A group of nominees for each argument of the operator."""
    return [[element for element in elements if element.matched == wanted] for wanted in NOMINATION[error][operator]]


def elect(groups: list[list[Element]], operator: Operator) -> list[tuple[Element, ...]]:
    """The operator's possible arguments, best first."""
    beams = [_leading(group, operator) for group in groups]
    tickets = combinations(beams[0], len(beams)) if beams[0] == beams[-1] else product(*beams)
    return sorted(tickets, key=lambda ticket: -math.prod(map(ELECTION[operator], ticket)))


def ballot(groups: list[list[Element]], operator: Operator) -> tuple[Nominee, ...]:
    """Those who stand in that election, group by group, the most votes first."""
    standing = {element.node: element for group in groups for element in _leading(group, operator)}
    return tuple(Nominee(node, element.matched, ELECTION[operator](element)) for node, element in standing.items())


def _leading(group: list[Element], operator: Operator) -> list[Element]:
    votes = ELECTION[operator]
    return [best for best in heapq.nlargest(BEAM_WIDTH, group, key=votes) if votes(best) > 1]
