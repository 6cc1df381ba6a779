"""Columns along the paper's dimension of generality."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations

import networkx as nx
from sympy.logic.boolalg import Boolean

from stagger_sym._logic.canonical import implies
from stagger_sym._logic.forms import to_form


def levels(pictures: Sequence[Sequence[Boolean]], max_columns: int) -> dict[Boolean, int]:
    """Simple characterizations are at 0, compounds that narrow one are below, and the other compounds are above.

    In each picture, a compound that implies another is at a lower level, or the same if the columns run out.
    """
    exprs = dict.fromkeys(expr for picture in pictures for expr in picture)
    order: nx.DiGraph[Boolean] = nx.DiGraph()
    order.add_nodes_from(expr for expr in exprs if to_form(expr).size > 1)
    pairs = dict.fromkeys(pair for picture in pictures for pair in permutations(filter(order.has_node, picture), 2))
    implications = [pair for pair in pairs if implies(*pair)]
    order.add_edges_from(pair for pair in implications if not implies(*pair[::-1]))
    narrowing = list(filter(_narrows_a_literal, order))
    specific = {expr for layer in nx.bfs_layers(order.reverse(), narrowing) for expr in layer}
    below = list(nx.topological_generations(order.subgraph(specific).reverse()))
    above = list(nx.topological_generations(order.subgraph(set(order) - specific)))
    # Each side has half of the columns, and whatever the other leaves. An empty side keeps one, for its heading.
    room = max_columns - 1
    columns_below = min(len(below), max(room // 2, room - max(len(above), 1)))
    columns_above = min(len(above), room - max(columns_below, 1))
    level = dict.fromkeys(exprs, 0)
    for side, generations, columns in (-1, below, columns_below), (1, above, columns_above):
        for distance, generation in enumerate(generations):
            level.update(dict.fromkeys(generation, side * (1 + distance * columns // len(generations))))
    return level


def headings(level: dict[Boolean, int]) -> dict[int, str]:
    """Every column from left to right, with its heading."""
    columns = range(min([-1, *level.values()]), max([1, *level.values()]) + 1)
    return dict.fromkeys(columns, "") | {columns[0]: "← most specific", 0: "simple", columns[-1]: "most general →"}


def _narrows_a_literal(expr: Boolean) -> bool:
    terms, negated = to_form(expr)
    if negated:
        return any(len(term) == 1 for term in terms)
    return any(all(literal in term for term in terms) for literal in terms[0])
