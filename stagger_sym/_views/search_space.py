"""The search space in the manner of the paper's Figure 1: its ellipses, arrows and columns, as Graphviz source."""

from __future__ import annotations

import html
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, permutations
from typing import NamedTuple

import graphviz
import networkx as nx
from sympy.logic.boolalg import Boolean

from stagger_sym._files.atomic import write_atomically
from stagger_sym._logic.canonical import implies
from stagger_sym._logic.forms import to_form
from stagger_sym._logic.wording import in_words
from stagger_sym._results.concept import Characterization
from stagger_sym._results.history import Snapshot
from stagger_sym._results.record import Record
from stagger_sym._search.lineage import Operator, Status
from stagger_sym._views.dot import inline_svgs, picture_format, render
from stagger_sym._views.formatting import STATUS_WORDS, WEIGHTS_NOTE, clipped, counted, weight, wrapped
from stagger_sym._views.model_text import ModelText

INK = "#14212b"
FAINT = "#55606a"
# Each differs in outline as well as in colour, to be told apart in grey print and by colour-blind readers.
LOOKS: dict[Status, dict[str, str]] = {
    "established": {"style": "filled,solid", "fillcolor": "#d5e8f6", "color": "#0072b2", "fontcolor": INK},
    "trial": {"style": "filled,dashed", "fillcolor": "#ffffff", "color": "#0072b2", "fontcolor": INK},
    "pruned": {"style": "filled,solid", "fillcolor": "#eceef0", "color": "#eceef0", "fontcolor": FAINT},
    "retracted": {"style": "filled,dotted", "fillcolor": "#fde9df", "color": "#c24e00", "fontcolor": "#9a3d00"},
}
RULE_LOOK = {"style": "filled,solid", "fillcolor": "#ffe07a", "color": INK, "fontcolor": INK, "penwidth": "3"}
# What each look is called, and what it means.
LEGEND = [
    ("the rule", "the best now", RULE_LOOK),
    (STATUS_WORDS["established"], "accepted", LOOKS["established"]),
    (STATUS_WORDS["trial"], "being tested", LOOKS["trial"]),
    (STATUS_WORDS["pruned"], "not needed", LOOKS["pruned"]),
    (STATUS_WORDS["retracted"], "stopped working", LOOKS["retracted"]),
]
HEADING_LOOK = {"shape": "plaintext", "fontcolor": FAINT, "fontsize": "14", "margin": "0.1,0"}
OPERATOR_COLOURS: dict[Operator, str] = {"AND": "#0072b2", "OR": "#007a58", "NOT": "#a8497f"}

# With more columns, the text is too small once the picture is fitted to a screen.
MAX_COLUMNS = 6
# Characters in a line, and lines before the text is cut. An ellipse's tooltip holds the rest.
LABEL_SIZE = 30, 9
CAPTION_SIZE = 90, 10
MAX_TOOLTIP = 600


@dataclass(frozen=True)
class SearchSpace:
    """A picture in the manner of the paper's Figure 1. `dot` is its Graphviz source."""

    dot: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as SVG, PNG, PDF or DOT, as the name's ending says."""
        write_atomically(path, render(self.dot, picture_format(path)))

    def _repr_svg_(self) -> str:
        return inline_svgs([self.dot])[0]


def search_space(record: Record, snapshot: Snapshot | None = None) -> SearchSpace:
    """As it stands, or as an earlier snapshot of the record has it."""
    snapshot = snapshot or record.snapshot
    graph = _in_columns(snapshot)
    graph.attr(label=_caption(ModelText(record), snapshot), labelloc="t", fontsize="12")
    return SearchSpace(graph.source)


class Sponsorship(NamedTuple):
    sponsor: Boolean
    sponsored: Boolean
    operator: Operator

    @property
    def look(self) -> dict[str, str]:
        colour = OPERATOR_COLOURS[self.operator]
        return {"label": f"\xa0{self.operator}\xa0\xa0", "color": colour, "fontcolor": colour, "tooltip": self.operator}


def sponsorships(snapshot: Snapshot) -> Iterator[Sponsorship]:
    shown = {item.expr for item in snapshot.characterizations}
    for item in snapshot.characterizations:
        for sponsor in item.sponsors:
            if item.operator and sponsor.expr in shown and sponsor.expr != item.expr:
                yield Sponsorship(sponsor.expr, item.expr, item.operator)


def new_graph(**layout: str) -> graphviz.Digraph:
    """Give its nodes made-up ids: in users' text, a colon would name a port."""
    font = {"fontname": "Helvetica"}
    return graphviz.Digraph(
        "search space",
        graph_attr=font | {"outputorder": "edgesfirst"} | layout,
        node_attr=font | {"shape": "ellipse", "fontsize": "12", "margin": "0.01,0.02", "penwidth": "1.6"},
        edge_attr=font | {"fontsize": "10", "arrowsize": "0.7"},
    )


def ellipse(item: Characterization, lines: list[str], snapshot: Snapshot) -> dict[str, str]:
    label = graphviz.nohtml("\\n".join(map(_as_text, [*lines, weights_in_words(item)])))
    # A tooltip's backslashes are read twice.
    tooltip = graphviz.escape(_as_text(clipped(str(item), MAX_TOOLTIP)))
    look = RULE_LOOK if item.node == snapshot.concept else LOOKS[item.status]
    return {"label": label, "tooltip": tooltip, **look}


def weights_in_words(item: Characterization) -> str:
    return f"LS {weight(item.ls)} · LN {weight(item.ln)}"


def levels(pictures: Sequence[Sequence[Boolean]], max_columns: int) -> dict[Boolean, int]:
    """The column of each expression, along the paper's dimension of generality.

    Simple characterizations are at 0, compounds that narrow one are below, and the other compounds are above.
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


def _in_columns(snapshot: Snapshot) -> graphviz.Digraph:
    graph = new_graph(rankdir="LR", nodesep="0.16", ranksep="0.25", pad="0.2")
    ids = {item.expr: f"n{number}" for number, item in enumerate(snapshot.characterizations)}
    level = levels([list(ids)], MAX_COLUMNS)
    columns = headings(level)
    for column, heading in columns.items():
        with graph.subgraph(graph_attr={"rank": "same"}) as rank:
            look = HEADING_LOOK if heading else {"shape": "point", "width": "0.02", "color": FAINT}
            rank.node(f"level{column}", heading, group="axis", **look)
            for item in snapshot.characterizations:
                if level[item.expr] == column:
                    rank.node(
                        ids[item.expr], **ellipse(item, wrapped(in_words(item.expr, brief=True), *LABEL_SIZE), snapshot)
                    )
    for left, right in pairwise(columns):
        graph.edge(f"level{left}", f"level{right}", color="#c5ccd2", arrowhead="none", weight="100")
    for arrow in sponsorships(snapshot):
        # Graphviz lays every edge from left to right, so one that specializes is given backwards.
        if level[arrow.sponsored] < level[arrow.sponsor]:
            graph.edge(ids[arrow.sponsored], ids[arrow.sponsor], dir="back", **arrow.look)
        else:
            graph.edge(ids[arrow.sponsor], ids[arrow.sponsored], **arrow.look)
    return graph


def _caption(model: ModelText, snapshot: Snapshot) -> str:
    shown = counted(len(snapshot.characterizations), "characterization")
    then = f"The rule then: {in_words(snapshot.concept.expr)}" if snapshot.concept else "There was no rule then"
    title = model.headline if snapshot.row == model.record.rows else then
    notes = [
        f"After {counted(snapshot.row, 'row')}: {shown} (conditions) of those that the learner has weighed.",
        f"An arrow runs from a sponsor to what was built from it. {WEIGHTS_NOTE}",
    ]
    key = "".join(
        f'<td border="1" bgcolor="{look["fillcolor"]}" color="{look["color"]}" style="{look["style"].split(",")[1]}">'
        f'<font color="{look["fontcolor"]}">{name}<br/><font point-size="10">{meaning}</font></font></td>'
        for name, meaning, look in LEGEND
    )
    lines = [
        f'<font point-size="17"><b>{_markup(wrapped(title, *CAPTION_SIZE))}</b></font>',
        *(f'<font color="{FAINT}">{note}</font>' for note in notes),
        f'<table border="0" cellspacing="6" cellpadding="4"><tr>{key}</tr></table>',
    ]
    return f'<<table border="0">{"".join(f"<tr><td>{line}</td></tr>" for line in lines)}</table>>'


def _markup(lines: list[str]) -> str:
    """For an HTML-like label. Graphviz expands backslash codes such as \\N even there."""
    return "<br/>".join(html.escape(line).replace("\\", "\\\\") for line in lines)


def _as_text(words: str) -> str:
    """Graphviz reads entities and backslash codes in every label."""
    return graphviz.escape(words.replace("&", "&amp;"))  # type: ignore[no-any-return]


def _narrows_a_literal(expr: Boolean) -> bool:
    terms, negated = to_form(expr)
    if negated:
        return any(len(term) == 1 for term in terms)
    return any(all(literal in term for term in terms) for literal in terms[0])
