"""Characterizations and their sponsorships as a Graphviz graph, in the manner of the paper's Figure 1."""

from __future__ import annotations

import html
import textwrap
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import graphviz
from sympy.logic.boolalg import Boolean

from stagger_sym._lineage import Operator, Status
from stagger_sym._logic.wording import in_words
from stagger_sym._rendering.generality import levels
from stagger_sym._rendering.phrases import STATUS_WORDS, weight
from stagger_sym._results.concept import Characterization

# Each differs in outline as well as in colour, to be told apart in grey print and by colour-blind readers.
LOOKS: dict[Status, dict[str, str]] = {
    "established": {"style": "filled", "fillcolor": "#d5e8f6", "color": "#0072b2", "fontcolor": "#14212b"},
    "trial": {"style": "filled,dashed", "fillcolor": "#ffffff", "color": "#0072b2", "fontcolor": "#14212b"},
    "pruned": {"style": "filled", "fillcolor": "#eceef0", "color": "#eceef0", "fontcolor": "#5d6770"},
    "retracted": {"style": "filled,dotted", "fillcolor": "#fde9df", "color": "#c24e00", "fontcolor": "#9a3d00"},
}
CONCEPT_LOOK = {"fillcolor": "#ffe07a", "color": "#14212b", "fontcolor": "#14212b", "penwidth": "3"}
OPERATOR_COLOURS: dict[Operator, str] = {"AND": "#0072b2", "OR": "#007a58", "NOT": "#a8497f"}

# A label wraps at this width and is cut after this many lines; its tooltip holds it all.
LABEL_WIDTH = 30
LABEL_LINES = 7
CAPTION_WIDTH = 110
CAPTION_LINES = 5

_FONT = "Helvetica"
_FAINT = "#5d6770"


class Sponsorship(NamedTuple):
    sponsor: Boolean
    sponsored: Boolean
    operator: Operator


def node_id(number: int) -> str:
    """Users' text never goes in an id, where a colon would name a port."""
    return f"n{number}"


def edge_id(number: int) -> str:
    return f"e{number}"


def weights_in_words(item: Characterization) -> str:
    return f"LS {weight(item.ls)} · LN {weight(item.ln)}"


def diagram(
    items: Sequence[Characterization], sponsorships: Iterable[Sponsorship], concept: Boolean | None
) -> graphviz.Digraph:
    """Columns run from the most specific on the left to the most general on the right."""
    graph = graphviz.Digraph(
        "search space",
        graph_attr={"rankdir": "LR", "nodesep": "0.14", "ranksep": "0.3", "pad": "0.2", "fontname": _FONT},
        node_attr={"shape": "ellipse", "fontname": _FONT, "fontsize": "12", "margin": "0.02,0.02", "penwidth": "1.6"},
        edge_attr={"fontname": _FONT, "fontsize": "10", "arrowsize": "0.7"},
    )
    level = levels([item.expr for item in items])
    ids = {item.expr: node_id(number) for number, item in enumerate(items)}
    columns = range(min(-1, *level.values(), 0), max(1, *level.values(), 0) + 1)
    headings = {columns[0]: "← most specific", 0: "simple", columns[-1]: "most general →"}
    for column in columns:
        with graph.subgraph(graph_attr={"rank": "same"}) as rank:
            heading = {"shape": "plaintext", "fontcolor": _FAINT, "fontsize": "14", "group": "axis"}
            rank.node(f"level{column}", headings.get(column, "·"), **heading)
            for item in items:
                if level[item.expr] == column:
                    _add_ellipse(rank, ids[item.expr], item, is_concept=item.expr == concept)
    for left, right in pairwise(columns):
        graph.edge(f"level{left}", f"level{right}", color="#c5ccd2", arrowhead="none", weight="100")
    for number, (sponsor, sponsored, operator) in enumerate(sponsorships):
        # Graphviz lays every edge from left to right, so one that specializes is given backwards.
        backwards = level[sponsored] < level[sponsor]
        ends = (ids[sponsored], ids[sponsor]) if backwards else (ids[sponsor], ids[sponsored])
        colour, direction = OPERATOR_COLOURS[operator], "back" if backwards else "forward"
        graph.edge(*ends, operator, id=edge_id(number), dir=direction, color=colour, fontcolor=colour)
    return graph


def add_caption(graph: graphviz.Digraph, title: str, note: str) -> None:
    """Put a title and the key to the looks above the picture."""
    looks = {"the concept": LOOKS["established"] | CONCEPT_LOOK} | {STATUS_WORDS[key]: LOOKS[key] for key in LOOKS}
    key = "".join(
        f'<td border="1" bgcolor="{look["fillcolor"]}" color="{look["color"]}"'
        f' style="{look["style"].partition(",")[2] or "solid"}"><font color="{look["fontcolor"]}">{name}</font></td>'
        for name, look in looks.items()
    )
    rows = [
        f'<font point-size="17"><b>{_wrapped(title, CAPTION_WIDTH, CAPTION_LINES)}</b></font>',
        f'<font color="{_FAINT}">{_wrapped(note, 2 * CAPTION_WIDTH, CAPTION_LINES)}</font>',
        f'<table border="0" cellspacing="6" cellpadding="4" align="center" fixedsize="false"><tr>{key}</tr></table>',
    ]
    table = "".join(f"<tr><td>{row}</td></tr>" for row in rows)
    graph.attr(label=f'<<table border="0">{table}</table>>', labelloc="t", fontsize="12")


def _add_ellipse(graph: graphviz.Digraph, name: str, item: Characterization, *, is_concept: bool) -> None:
    words = in_words(item.expr)
    label = f'<{_wrapped(words, LABEL_WIDTH, LABEL_LINES)}<br/><font point-size="10">{weights_in_words(item)}</font>>'
    look = LOOKS[item.status] | (CONCEPT_LOOK if is_concept else {})
    graph.node(name, label, id=name, **look)


def _wrapped(text: str, width: int, lines: int) -> str:
    """For an HTML-like label. Graphviz expands backslash codes such as \\N even there."""
    wrapped = textwrap.wrap(text, width, max_lines=lines, placeholder=" …", break_on_hyphens=False)
    return "<br/>".join(html.escape(line).replace("\\", "\\\\") for line in wrapped)
