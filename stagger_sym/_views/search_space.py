"""The search space as Graphviz source: in the columns of the paper's Figure 1, or by how a long rule was built."""

from __future__ import annotations

import html
import math
import os
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, permutations

import graphviz
import networkx as nx
from sympy.logic.boolalg import Boolean

from stagger_sym._files.access import OPEN, Access
from stagger_sym._files.atomic import write_atomically
from stagger_sym._logic.canonical import implies
from stagger_sym._logic.forms import to_form
from stagger_sym._logic.wording import in_words
from stagger_sym._results.concept import Characterization
from stagger_sym._results.history import Snapshot
from stagger_sym._results.record import Record
from stagger_sym._results.terms import term_exprs
from stagger_sym._search.lineage import Operator, Status
from stagger_sym._views.dot import inline_svgs, picture_format, render
from stagger_sym._views.formatting import STATUS_WORDS, WEIGHTS_NOTE, clipped, counted, wrapped
from stagger_sym._views.graphml import graph_of, graphml
from stagger_sym._views.model_text import ModelText
from stagger_sym._views.search_steps import Scene, SearchSteps, ancestry, needs_own_layout
from stagger_sym._views.search_text import SearchText

INK = "#14212b"
FAINT = "#55606a"
RETRACTED_INK = "#9a3d00"
# Each differs in outline as well as in colour, to be told apart in grey print and by colour-blind readers.
LOOKS: dict[Status, dict[str, str]] = {
    "established": {"style": "filled,solid", "fillcolor": "#d5e8f6", "color": "#0072b2", "fontcolor": INK},
    "trial": {"style": "filled,dashed", "fillcolor": "#ffffff", "color": "#0072b2", "fontcolor": INK},
    "pruned": {"style": "filled,solid", "fillcolor": "#eceef0", "color": "#eceef0", "fontcolor": FAINT},
    "retracted": {"style": "filled,dotted", "fillcolor": "#fde9df", "color": "#c24e00", "fontcolor": RETRACTED_INK},
}
RULE_LOOK = {"style": "filled,solid", "fillcolor": "#ffe07a", "color": INK, "fontcolor": INK, "penwidth": "3"}
TERM_LOOK = {"style": "filled,solid", "fillcolor": "#fff4c7", "color": INK, "fontcolor": INK}
# What each look is called, and what it means.
LEGEND = [
    ("the rule", "the best now", RULE_LOOK),
    ("a term", "one of its alternatives", TERM_LOOK),
    (STATUS_WORDS["established"], "accepted", LOOKS["established"]),
    (STATUS_WORDS["trial"], "being tested", LOOKS["trial"]),
    (STATUS_WORDS["pruned"], "not needed", LOOKS["pruned"]),
    (STATUS_WORDS["retracted"], "stopped working", LOOKS["retracted"]),
]
HEADING_LOOK = {"shape": "plaintext", "fontcolor": FAINT, "fontsize": "14", "margin": "0.1,0"}
OPERATOR_COLOURS: dict[Operator, str] = {"AND": "#0072b2", "OR": "#007a58", "NOT": "#a8497f"}

# With more columns, the text is too small once the picture is fitted to a screen.
MAX_COLUMNS = 6
# Characters in a line, at least. A longer label gets longer lines, up to this many times its height in lines.
LABEL_WIDTH = 38
LABEL_SHAPE = 7
# The same where boxes are set by how the rule was built, which takes more columns.
BOX_WIDTH = 26
# Any label but the rule's is cut after this many lines. Its tooltip holds the rest.
LABEL_LINES = 9
CAPTION_WIDTH = 90
NOTE_WIDTH = 130
# The caption gives the reasons for this many retractions, the latest ones.
MAX_REASONS = 3
MAX_TOOLTIP = 600


@dataclass(frozen=True)
class SearchSpace:
    """A picture in the manner of the paper's Figure 1. `dot` is its Graphviz source."""

    dot: str = field(repr=False)
    _graph: nx.DiGraph[int] = field(default_factory=nx.DiGraph, repr=False, compare=False)
    _access: Access = field(default=OPEN, repr=False, compare=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as SVG, PNG, PDF, DOT or GraphML, as the name's ending says."""
        ending = picture_format(path)
        write_atomically(path, graphml(self._graph) if ending == "graphml" else render(self.dot, ending), self._access)

    def _repr_svg_(self) -> str:
        return inline_svgs([self.dot])[0]


def search_space(record: Record, snapshot: Snapshot | None = None) -> SearchSpace:
    """As it stands, or as an earlier snapshot of the record has it."""
    steps = SearchSteps(SearchText(ModelText(record)))
    snapshot = snapshot or record.snapshot
    scene = steps.scene(steps.step_after(snapshot.row - 1))
    ids = {item.expr: f"n{number}" for number, item in enumerate(scene.snapshot.characterizations)}
    graph = picture(steps.search, scene, ids, MAX_COLUMNS)
    graph.attr(label=_caption(steps.search, scene), labelloc="t", fontsize="12")
    return SearchSpace(graph.source, graph_of(record, snapshot))


def picture(search: SearchText, scene: Scene, ids: Mapping[Boolean, str], max_columns: int) -> graphviz.Digraph:
    """The nodes go by these made-up ids: in users' text, a colon would name a port."""
    font = {"fontname": "Helvetica"}
    graph = graphviz.Digraph(
        "search space",
        graph_attr=font | {"rankdir": "LR", "nodesep": "0.18", "ranksep": "0.25", "pad": "0.15"},
        node_attr=font | {"shape": "ellipse", "fontsize": "12", "margin": "0.01,0.02", "penwidth": "1.6"},
        edge_attr=font | {"fontsize": "10", "arrowsize": "0.7", "dir": "both"},
    )
    if needs_own_layout(scene.snapshot):
        _draw_by_ancestry(graph, search, scene, ids)
    else:
        _draw_in_columns(graph, search, scene, ids, max_columns)
    return graph


def _draw_by_ancestry(graph: graphviz.Digraph, search: SearchText, scene: Scene, ids: Mapping[Boolean, str]) -> None:
    """Each group is in a frame of its own, with only the arrows within it."""
    built = ancestry(scene.snapshot)
    rest = [item for item in scene.snapshot.characterizations if item not in built]
    groups = {
        "Also weighed": [item for item in rest if item.status != "retracted"],
        "Retracted": [item for item in rest if item.status == "retracted"],
        "How the rule was built, from left to right": built,
    }
    graph.attr(nodesep="0.1", ranksep="0.12")
    graph.attr("node", shape="box", margin="0.08,0.04", height="0.3")
    for number, (title, items) in enumerate(groups.items()):
        frame = {"label": title, "labeljust": "l", "fontsize": "14", "fontcolor": FAINT, "color": "#c5ccd2"}
        with graph.subgraph(name=f"cluster{number}", graph_attr=frame | {"id": f"group{number}"}) as group:
            for item in items:
                look = _node(search, item, scene, BOX_WIDTH)
                group.node(ids[item.expr], id=ids[item.expr], **look | {"style": f"{look['style']},rounded"})
            for sponsor, item, operator in _moves(items):
                tail = ids[sponsor]
                head = ids[item.expr]
                look = _arrow(operator, is_retracted=item.status == "retracted")
                group.edge(tail, head, id=f"{tail}-{head}", arrowtail="dot", **look)


def _moves(items: Sequence[Characterization]) -> list[tuple[Boolean, Characterization, Operator]]:
    """From each sponsor among these to what was built from it."""
    drawn = {item.expr for item in items}
    return [
        (sponsor.expr, item, item.operator)
        for item in items
        for sponsor in item.sponsors
        if item.operator and sponsor.expr in drawn and sponsor.expr != item.expr
    ]


def _draw_in_columns(
    graph: graphviz.Digraph, search: SearchText, scene: Scene, ids: Mapping[Boolean, str], max_columns: int
) -> None:
    snapshot = scene.snapshot
    level = levels([item.expr for item in snapshot.characterizations], max_columns)
    columns = _headings(level)
    for column, heading in columns.items():
        with graph.subgraph(graph_attr={"rank": "same"}) as rank:
            look = HEADING_LOOK if heading else {"shape": "point", "width": "0.02", "color": FAINT}
            rank.node(f"level{column}", heading, group="axis", **look)
            for item in snapshot.characterizations:
                if level[item.expr] == column:
                    rank.node(ids[item.expr], id=ids[item.expr], **_node(search, item, scene, LABEL_WIDTH))
    for left, right in pairwise(columns):
        graph.edge(f"level{left}", f"level{right}", color="#c5ccd2", dir="none", weight="100")
    built = ancestry(snapshot)
    for sponsor, item, operator in _moves(snapshot.characterizations):
        ends = [(ids[sponsor], "dot"), (ids[item.expr], "normal")]
        # Graphviz lays every edge from left to right, so one that specializes is given backwards.
        (tail, tail_mark), (head, head_mark) = ends[::-1] if level[item.expr] < level[sponsor] else ends
        look = _arrow(operator, is_retracted=item.status == "retracted")
        look["penwidth"] = "2.2" if item in built else "1"
        # Within a column, the usual gap has no room for an arrow.
        look["minlen"] = "3" if level[item.expr] == level[sponsor] else "1"
        graph.edge(tail, head, id=f"{tail}-{head}", arrowtail=tail_mark, arrowhead=head_mark, **look)


def levels(exprs: Sequence[Boolean], max_columns: int) -> dict[Boolean, int]:
    """The column of each expression, along the paper's dimension of generality.

    Simple characterizations are at 0, compounds that narrow one are below, and the other compounds are above.
    A compound that implies another is at a lower level, or the same if the columns run out.
    """
    order: nx.DiGraph[Boolean] = nx.DiGraph()
    order.add_nodes_from(expr for expr in exprs if to_form(expr).size > 1)
    implications = [pair for pair in permutations(order, 2) if implies(*pair)]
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


def _headings(level: dict[Boolean, int]) -> dict[int, str]:
    """Every column from left to right, with its heading."""
    columns = range(min([-1, *level.values()]), max([1, *level.values()]) + 1)
    return dict.fromkeys(columns, "") | {columns[0]: "← most specific", 0: "simple", columns[-1]: "most general →"}


def _node(search: SearchText, item: Characterization, scene: Scene, least_width: int) -> dict[str, str]:
    snapshot = scene.snapshot
    is_rule = item.node == snapshot.concept
    is_term = snapshot.concept is not None and item.expr in term_exprs(snapshot.concept.expr)
    words = in_words(item.expr, brief=not is_rule)
    least_width = min(max(least_width, *(len(f"and {word}") for word in words.split())), LABEL_WIDTH)
    width = max(least_width, math.isqrt(LABEL_SHAPE * len(words) * least_width // LABEL_WIDTH))
    lines = wrapped(words, width) if is_rule else wrapped(words, min(width, 2 * least_width), LABEL_LINES)
    if move := search.retraction(item, snapshot.row):
        lines.append(f"(retracted at row {move.row:,})")
    if item.expr in scene.new_terms:
        lines.append(f"(new since change {scene.effects[-1].number})")
    label = graphviz.nohtml(
        "\\n".join(map(_as_text, [*lines, *[search.weights_in_words(item)] * bool(item.counts.total)]))
    )
    # A tooltip's backslashes are read twice.
    tooltip = graphviz.escape(_as_text(clipped(str(item), MAX_TOOLTIP)))
    return {
        "label": label,
        "tooltip": tooltip,
        **(RULE_LOOK if is_rule else TERM_LOOK if is_term else LOOKS[item.status]),
    }


def _arrow(operator: Operator, *, is_retracted: bool) -> dict[str, str]:
    colour, style = (LOOKS["retracted"]["color"], "dashed") if is_retracted else (OPERATOR_COLOURS[operator], "solid")
    label = f"\xa0{operator}\xa0\xa0"
    return {"label": label, "color": colour, "fontcolor": colour, "style": style, "tooltip": operator}


def _caption(search: SearchText, scene: Scene) -> str:
    snapshot = scene.snapshot
    model = search.model
    shown = counted(len(snapshot.characterizations), "characterization")
    is_now = snapshot.row == model.record.rows
    then = f"The rule then: {in_words(snapshot.concept.expr)}" if snapshot.concept else "There was no rule then"
    retractions = filter(None, (search.retraction(item, snapshot.row) for item in snapshot.characterizations))
    notes = [
        *([f"In {model.counted_on(model.record.concept)}."] if is_now and model.record.concept.is_risk else []),
        f"After {counted(snapshot.row, 'row')}: {shown} (conditions) of those that the learner has weighed.",
        f"An arrow runs from a sponsor to what was built from it. {WEIGHTS_NOTE}",
    ]
    reasons = [
        f"“{clipped(in_words(move.expr, brief=True), CAPTION_WIDTH)}” was retracted {search.why_retracted(move)}"
        for move in sorted(retractions, key=lambda move: move.row)[-MAX_REASONS:]
    ]
    key = "".join(
        f'<td border="1" bgcolor="{look["fillcolor"]}" color="{look["color"]}" style="{look["style"].split(",")[1]}">'
        f'<font color="{look["fontcolor"]}">{name}<br/><font point-size="10">{meaning}</font></font></td>'
        for name, meaning, look in LEGEND
    )
    lines = [
        f'<font point-size="17"><b>{_markup(wrapped(model.headline if is_now else then, CAPTION_WIDTH))}</b></font>',
        *(f'<font color="{FAINT}">{_markup([note])}</font>' for note in notes),
        *(_markup(textwrap.wrap(clipped(one.words, MAX_TOOLTIP), NOTE_WIDTH)) for one in scene.effects[-1:]),
        *(f'<font color="{RETRACTED_INK}">{_markup(textwrap.wrap(reason, NOTE_WIDTH))}</font>' for reason in reasons),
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
