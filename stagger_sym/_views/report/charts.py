"""The report's Plotly figures: accuracy along the stream with a band for each rule, and thresholds that keep moving."""

from __future__ import annotations

import html
import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
import plotly.graph_objects as go

from stagger_sym._results.change import ChangeKind
from stagger_sym._results.concept import Concept
from stagger_sym._results.difference import Bound, bound_of, conditions
from stagger_sym._results.timeline import Timeline
from stagger_sym._views.changes import ChangeText, bound_in_words
from stagger_sym._views.formatting import clipped
from stagger_sym._views.model_text import PREDICTORS, Era, ModelText
from stagger_sym._views.search_space import INK

# Accuracy is averaged over this share of the stream, and over no fewer rows than this.
ROLLING_SHARE = 1 / 50
MIN_ROLLING_ROWS = 30
DATE_TICKS = 6
# A band narrower than this share of the stream has no room for its name.
NAMED_BAND_SHARE = 0.05
# Past this many changes, their marks shrink, take a lane for each kind, and no longer reach across the curves.
MAX_PROMINENT_CHANGES = 25

# Paul Tol's "light" scheme, which colour-blind readers can tell apart. The rules that held longest get them.
COLOURS = ("#77aadd", "#eedd88", "#44bb99", "#ffaabb", "#99ddff", "#ee8866", "#bbcc33", "#aaaa00")
OTHER_COLOUR = "#c9ced3"
NO_RULE_COLOUR = "#f1f2f4"
_LINES = (
    {"color": INK, "width": 2.4},
    {"color": "#8a949c", "width": 1.5, "dash": "dot"},
    {"color": "#a8497f", "width": 1.2, "dash": "dash"},
)
_MARKS: dict[ChangeKind, dict[str, str]] = {
    "drift": {"symbol": "triangle-down", "color": "#c24e00"},
    "recurrence": {"symbol": "circle", "color": "#0072b2"},
    "noise": {"symbol": "x", "color": "#55606a"},
}
_GRID = "#e8ebee"


@dataclass
class Rule:
    """A concept that has held, with the name and colour that it keeps when it recurs."""

    name: str
    eras: list[Era]
    colour: str
    holds_now: bool = False

    @property
    def concept(self) -> Concept:
        """As it stands, or as it stood at the end of its longest era."""
        return (self.eras[-1] if self.holds_now else max(self.eras, key=lambda era: era.rows)).concept

    @property
    def rows(self) -> int:
        return sum(era.rows for era in self.eras)


def rules_of(eras: list[Era]) -> dict[int, Rule]:
    """By identity, in order of first appearance. They are numbered from 1."""
    rules: dict[int, Rule] = {}
    for era in eras:
        rules.setdefault(era.identity, Rule("no rule", [], NO_RULE_COLOUR)).eras.append(era)
    rules[eras[-1].identity].holds_now = True
    found = [rule for rule in rules.values() if rule.concept.found]
    for number, rule in enumerate(found, start=1):
        rule.name, rule.colour = f"rule {number}", OTHER_COLOUR
    foremost = {rule.name for rule in sorted(found, key=lambda rule: (not rule.holds_now, -rule.rows))[: len(COLOURS)]}
    for rule, colour in zip((rule for rule in found if rule.name in foremost), COLOURS, strict=False):
        rule.colour = colour
    return rules


def rolling_rows(timeline: Timeline) -> int:
    """How many rows each point of the accuracy curves covers."""
    return min(_rolling_stretches(timeline) * timeline.width, timeline.rows)


def timeline_chart(model: ModelText, rules: dict[int, Rule], changes: list[ChangeText]) -> dict[str, Any]:
    figure = go.Figure(layout=_layout(model, height=400))
    figure.update_layout(
        yaxis={"domain": [0, 0.78], "tickformat": ".0%", "title": "accuracy", "autorangeoptions": {"clipmax": 1.015}},
        yaxis2={"domain": [0.8, 1], "range": [0, 2.2], "visible": False, "fixedrange": True},
        barmode="overlay",
    )
    _add_accuracy(figure, model.record.timeline)
    _add_bands(figure, model, rules)
    _add_marks(figure, changes)
    return _as_data(figure)


def threshold_chart(model: ModelText, bound: Bound) -> dict[str, Any]:
    rows: list[int | None] = []
    cuts: list[float | None] = []
    for era in model.eras:
        for literal in conditions(era.concept.expr):
            if literal.atom.is_threshold and bound_of(literal) == bound:
                rows += [era.start, era.stop, None]
                cuts += [literal.atom.value, literal.atom.value, None]
    line = go.Scatter(x=rows, y=cuts, mode="lines+markers", line={"color": "#0072b2", "width": 3}, marker={"size": 3})
    figure = go.Figure(line, layout=_layout(model, height=270))
    title = {"text": _text(f"Where the threshold in “{bound_in_words(bound)} …” stood"), "x": 0, "font": {"size": 14}}
    figure.update_layout(title=title, showlegend=False)
    figure.update_traces(hoverinfo="x+y")
    return _as_data(figure)


def _rolling_stretches(timeline: Timeline) -> int:
    return max(1, round(max(MIN_ROLLING_ROWS, ROLLING_SHARE * timeline.rows) / timeline.width))


def _add_accuracy(figure: go.Figure, timeline: Timeline) -> None:
    if not timeline.stretches:
        return
    reach = min(_rolling_stretches(timeline), len(timeline.stretches))
    totals = np.cumsum([(0, 0, 0, 0, 0), *timeline.stretches], axis=0)
    rows, _, *correct = (totals[reach:] - totals[:-reach]).T
    ends = (totals[reach:, 0] - 1).tolist()
    for rank, (name, right, line) in enumerate(zip(PREDICTORS, correct, _LINES, strict=True)):
        shares, hover = (right / rows).round(4).tolist(), "%{y:.1%} up to row %{x:,}"
        figure.add_scatter(x=ends, y=shares, name=name, mode="lines", line=line, zorder=-rank, hovertemplate=hover)


def _add_bands(figure: go.Figure, model: ModelText, rules: dict[int, Rule]) -> None:
    eras = [(era, rules[era.identity]) for era in model.eras if era.rows]
    figure.add_bar(
        yaxis="y2",
        orientation="h",
        y=[0.55] * len(eras),
        width=1.1,
        base=[era.start for era, _ in eras],
        x=[era.rows for era, _ in eras],
        marker={"color": [rule.colour for _, rule in eras], "line": {"color": "white", "width": 0.5}},
        text=[rule.name * (era.rows >= NAMED_BAND_SHARE * model.record.rows) for era, rule in eras],
        textposition="inside",
        insidetextanchor="middle",
        textangle=0,
        textfont={"color": INK},
        hovertext=[_hover(f"{rule.name}, from {model.when(era.start)}", str(era.concept)) for era, rule in eras],
        hoverinfo="text",
        showlegend=False,
    )


def _add_marks(figure: go.Figure, changes: list[ChangeText]) -> None:
    are_few = len(changes) <= MAX_PROMINENT_CHANGES
    for lane, (kind, mark) in enumerate(_MARKS.items()):
        numbered = [(number, text) for number, text in enumerate(changes) if text.change.kind == kind]
        onsets = [text.change.onset for _, text in numbered]
        figure.add_scatter(
            yaxis="y2",
            x=onsets,
            y=[1.55 if are_few else 1.35 + 0.32 * lane] * len(onsets),
            name=kind,
            mode="markers",
            marker={**mark, "size": 12 if are_few else 7},
            customdata=[f"change-{number}" for number, _ in numbered],
            hovertext=[_hover(text.title) for _, text in numbered],
            hoverinfo="text",
        )
        for onset in onsets if are_few else ():
            line = {"color": mark["color"], "width": 1, "dash": "dot" if kind == "noise" else "solid"}
            figure.add_shape(type="line", x0=onset, x1=onset, yref="y domain", y0=0, y1=1, line=line, opacity=0.5)


def _layout(model: ModelText, height: int) -> dict[str, Any]:
    # The axis stays in rows, because dates may repeat or be out of order.
    axis: dict[str, Any] = {
        "range": [0, max(model.record.rows, 1)],
        "tickformat": ",",
        "title": {"text": "row", "standoff": 6},
    }
    if model.record.source.times:
        evenly = np.linspace(0, model.record.rows - 1, DATE_TICKS).tolist()
        rows = sorted({min(model.record.source.times, key=lambda kept: abs(kept - row)) for row in evenly})
        labels = [f"{_text(model.date(row) or '')}<br>row {row:,}" for row in rows]
        axis |= {"tickvals": rows, "ticktext": labels, "title": None, "ticklabeloverflow": "allow"}
    return {
        "template": "none",
        "height": height,
        "margin": {"l": 76, "r": 76, "t": 36, "b": 64},
        "font": {"family": "system-ui, Helvetica, Arial, sans-serif", "size": 13, "color": INK},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
        "hoverlabel": {"align": "left", "namelength": -1},
        "xaxis": axis | {"showgrid": False, "zeroline": False, "showline": True, "ticks": "outside"},
        "yaxis": {"gridcolor": _GRID, "zeroline": False, "fixedrange": True},
    }


def _hover(title: str, body: str = "") -> str:
    return "<br>".join([f"<b>{_text(title)}</b>", *map(_text, textwrap.wrap(clipped(body, 300), 70))])


def _text(words: str) -> str:
    """Plotly reads tags and entities in every label."""
    return html.escape(words, quote=False)


def _as_data(figure: go.Figure) -> dict[str, Any]:
    return dict(figure.to_plotly_json())
