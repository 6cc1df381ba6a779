"""The search space as it stands, laid out by Graphviz in the manner of the paper's Figure 1."""

from __future__ import annotations

import html
import os
from dataclasses import dataclass, field
from itertools import pairwise

import graphviz

from stagger_sym._files.atomic import write_atomically
from stagger_sym._learners.learner import Learner
from stagger_sym._results.history import Snapshot
from stagger_sym._views.diagram import FAINT, HEADING_LOOK, KEY, ellipse, new_graph, sponsorships
from stagger_sym._views.generality import headings, levels
from stagger_sym._views.narrator import Narrator
from stagger_sym._views.phrases import counted
from stagger_sym._views.pictures import inline_svgs, picture_format, render
from stagger_sym._views.wrapping import wrapped

# With more columns, the text is too small once the picture is fitted to a screen.
MAX_COLUMNS = 6
# Characters in a line, and lines before the text is cut. An ellipse's tooltip holds the rest.
LABEL_SIZE = 30, 9
CAPTION_SIZE = 90, 10


@dataclass(frozen=True)
class SearchSpace:
    """A picture in the manner of the paper's Figure 1. `dot` is its Graphviz source."""

    dot: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as SVG, PNG, PDF or DOT, as the name's ending says."""
        write_atomically(path, render(self.dot, picture_format(path)))

    def _repr_svg_(self) -> str:
        return inline_svgs([self.dot])[0]


def search_space(learner: Learner) -> SearchSpace:
    snapshot = learner.snapshot()
    graph = _in_columns(snapshot)
    graph.attr(label=_caption(Narrator(learner), len(snapshot.characterizations)), labelloc="t", fontsize="12")
    return SearchSpace(graph.source)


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
                    rank.node(ids[item.expr], **ellipse(item, wrapped(str(item), *LABEL_SIZE), snapshot))
    for left, right in pairwise(columns):
        graph.edge(f"level{left}", f"level{right}", color="#c5ccd2", arrowhead="none", weight="100")
    for arrow in sponsorships(snapshot):
        # Graphviz lays every edge from left to right, so one that specializes is given backwards.
        if level[arrow.sponsored] < level[arrow.sponsor]:
            graph.edge(ids[arrow.sponsored], ids[arrow.sponsor], dir="back", **arrow.look)
        else:
            graph.edge(ids[arrow.sponsor], ids[arrow.sponsored], **arrow.look)
    return graph


def _caption(narrator: Narrator, shown: int) -> str:
    weighed = counted(len(narrator.learner.lineage.graph), "characterization")
    notes = [
        f"After {counted(narrator.rows, 'row')}: {shown:,} of the {weighed} (conditions) that the learner has weighed.",
        "An arrow runs from a sponsor to what was built from it. "
        "Taken alone, a match multiplies the odds by LS, and a miss by LN.",
    ]
    key = "".join(
        f'<td border="1" bgcolor="{look["fillcolor"]}" color="{look["color"]}" style="{look["style"].split(",")[1]}">'
        f'<font color="{look["fontcolor"]}">{name}<br/><font point-size="10">{meaning}</font></font></td>'
        for name, meaning, look in KEY
    )
    rows = [
        f'<font point-size="17"><b>{_markup(wrapped(narrator.headline, *CAPTION_SIZE))}</b></font>',
        *(f'<font color="{FAINT}">{note}</font>' for note in notes),
        f'<table border="0" cellspacing="6" cellpadding="4"><tr>{key}</tr></table>',
    ]
    return f'<<table border="0">{"".join(f"<tr><td>{row}</td></tr>" for row in rows)}</table>>'


def _markup(lines: list[str]) -> str:
    """For an HTML-like label. Graphviz expands backslash codes such as \\N even there."""
    return "<br/>".join(html.escape(line).replace("\\", "\\\\") for line in lines)
