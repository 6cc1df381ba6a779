"""The report's figures: the label's rate, accuracy with a band for each rule, and thresholds that keep moving."""

from __future__ import annotations

import html
import textwrap
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from stagger_sym._results.change import ChangeKind
from stagger_sym._results.concept import Concept
from stagger_sym._results.difference import Bound, bound_of, conditions
from stagger_sym._results.timeline import Timeline
from stagger_sym._views.changes import ChangeList, ChangeText, bound_in_words
from stagger_sym._views.formatting import clipped
from stagger_sym._views.model_text import PREDICTORS, Era, ModelText
from stagger_sym._views.rates import RateText
from stagger_sym._views.search_space import INK

# Accuracy is averaged over this share of the stream, and over no fewer rows than this.
ROLLING_SHARE = 1 / 50
MIN_ROLLING_ROWS = 30
# Each point of the label's rate covers about this many positives at least, or chance would hide the rest.
MIN_POINT_POSITIVES = 40
# But there are this many points at least.
MIN_POINTS = 25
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
_EPISODE_COLOUR = "#e6b422"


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
        # Two changes that share an onset leave an era of no rows between them.
        if era.rows or era is eras[-1]:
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


def anchors(changes: ChangeList) -> dict[int, str]:
    """The id of each change's place in the page, by the change's own id."""
    return {text.change.id: f"change-{number}" for number, text in enumerate(changes.all)}


def numbers(changes: ChangeList) -> dict[int, int]:
    """The number that marks each lasting change of rate, by its id."""
    lasting = (text for text in changes.of_rates if not text.is_noise)
    return {text.change.id: number for number, text in enumerate(lasting, start=1)}


def timeline_chart(model: ModelText, rules: dict[int, Rule], changes: ChangeList) -> dict[str, Any]:
    """With no `rules`, it has no bands."""
    figure = go.Figure(layout=_layout(model, height=400 if rules else 320))
    top = 0.78 if rules or changes.of_rules else 1
    figure.update_layout(
        yaxis={"domain": [0, top], "tickformat": ".0%", "title": "accuracy", "autorangeoptions": {"clipmax": 1.015}},
        yaxis2={"domain": [0.8, 1], "range": [0, 2.2], "visible": False, "fixedrange": True},
        barmode="overlay",
    )
    _add_accuracy(figure, model.record.timeline)
    if rules:
        _add_bands(figure, model, rules)
    _add_marks(figure, changes.of_rules, anchors(changes))
    return _as_data(figure)


def rate_chart(model: ModelText, changes: ChangeList) -> dict[str, Any]:
    """The label's rate over all rows, with a numbered mark at each lasting change and a span for each episode."""
    figure = go.Figure(layout=_layout(model, height=380))
    figure.update_layout(
        yaxis={
            "domain": [0, 0.86],
            "tickformat": "~%",
            "rangemode": "tozero",
            "title": _text(clipped(model.outcome, 36)),
        },
        yaxis2={"domain": [0.86, 1], "range": [0, 2], "visible": False, "fixedrange": True},
    )
    _add_rate(figure, model)
    _add_lasting(figure, changes)
    _add_episodes(figure, changes)
    return _as_data(figure)


def point_rows(timeline: Timeline) -> int:
    """How many rows each point of the label's rate covers."""
    points = max(MIN_POINTS, timeline.total.positives // MIN_POINT_POSITIVES)
    return max(1, round(len(timeline.stretches) / points)) * timeline.width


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


def _add_rate(figure: go.Figure, model: ModelText) -> None:
    timeline = model.record.timeline
    rows, positives = np.cumsum([(0, 0), *(stretch[:2] for stretch in timeline.stretches)], axis=0).T

    def add(bounds: list[int], name: str, line: dict[str, Any], *, as_steps: bool) -> None:
        # A bound inside a stretch takes a share of its positives.
        rates = (np.diff(np.interp(bounds, rows, positives)) / np.diff(bounds)).round(6).tolist()
        spans = list(pairwise(bounds))
        x = [row for span in spans for row in span] if as_steps else [sum(span) // 2 for span in spans]
        notes = [_text(model.dates.with_rows(*span)) for span in spans]
        figure.add_scatter(
            x=x,
            y=np.repeat(rates, 1 + as_steps).tolist(),
            text=np.repeat(notes, 1 + as_steps).tolist(),
            name=name,
            mode="lines",
            line=line,
            hovertemplate=f"{'about ' * as_steps}%{{y:.1%}} in %{{text}}<extra></extra>",
        )

    # The rows left over join the last point, which would otherwise jump about.
    step = point_rows(timeline)
    points = [*range(0, max(timeline.rows - step // 2, 1), step), timeline.rows]
    add(points, "rate over all rows", {"color": "#8a949c", "width": 1.2}, as_steps=False)
    eras = sorted({0, timeline.rows, *(min(change.onset, timeline.rows) for change in model.lasting)})
    add(eras, "its average between lasting changes", {"color": INK, "width": 2.2}, as_steps=True)


def _add_lasting(figure: go.Figure, changes: ChangeList) -> None:
    places, number_of = anchors(changes), numbers(changes)
    lasting = [text for text in changes.of_rates if not text.is_noise]
    are_few = len(lasting) <= MAX_PROMINENT_CHANGES
    groups = [list(group) for _, group in groupby(lasting, key=lambda text: text.change.onset)]
    for kind in "drift", "recurrence":
        marked = [group for group in groups if group[0].change.kind == kind]
        figure.add_scatter(
            yaxis="y2",
            x=[group[0].change.onset for group in marked],
            y=[0.4] * len(marked),
            name="lasting change" if kind == "drift" else "return to an earlier state",
            mode="markers+text" if are_few else "markers",
            text=[", ".join(str(number_of[text.change.id]) for text in group) for group in marked],
            textposition="top center",
            marker={**_MARKS[kind], "size": 12 if are_few else 7},
            cliponaxis=False,
            customdata=[places[group[0].change.id] for group in marked],
            hovertext=["<br>".join(map(_rate_hover, group)) for group in marked],
            hoverinfo="text",
        )
        for group in marked if are_few else ():
            onset, line = group[0].change.onset, {"color": _MARKS[kind]["color"], "width": 1}
            figure.add_shape(type="line", x0=onset, x1=onset, yref="y domain", y0=0, y1=1, line=line, opacity=0.6)
    replaced = [text for text in changes.of_rules if not text.is_noise]
    figure.add_scatter(
        yaxis="y2",
        x=[text.change.onset for text in replaced],
        y=[0.4] * len(replaced),
        name="change of rule",
        mode="markers",
        marker={"symbol": "diamond", "color": INK, "size": 6},
        customdata=[places[text.change.id] for text in replaced],
        hovertext=[_hover(text.title) for text in replaced],
        hoverinfo="text",
    )


def _add_episodes(figure: go.Figure, changes: ChangeList) -> None:
    episodes, places, rows = changes.episodes, anchors(changes), changes.model.record.rows
    figure.update_layout(yaxis3={"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True})
    figure.add_bar(
        yaxis="y3",
        x=[text.change.onset for text in episodes],
        width=[(text.change.until or rows) - text.change.onset for text in episodes],
        offset=0,
        y=[1] * len(episodes),
        name="episode",
        # The outline keeps a span of a few rows in sight.
        marker={"color": _EPISODE_COLOUR, "opacity": 0.3, "line": {"color": _EPISODE_COLOUR, "width": 1.5}},
        customdata=[places[text.change.id] for text in episodes],
        hovertext=list(map(_rate_hover, episodes)),
        hoverinfo="text",
    )


def _rate_hover(text: RateText) -> str:
    return _hover(text.title, text.sentence)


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


def _add_marks(figure: go.Figure, changes: list[ChangeText], places: dict[int, str]) -> None:
    are_few = len(changes) <= MAX_PROMINENT_CHANGES
    for lane, (kind, mark) in enumerate(_MARKS.items()):
        marked = [text for text in changes if text.change.kind == kind]
        onsets = [text.change.onset for text in marked]
        figure.add_scatter(
            yaxis="y2",
            x=onsets,
            y=[1.55 if are_few else 1.35 + 0.32 * lane] * len(onsets),
            name=kind,
            mode="markers",
            marker={**mark, "size": 12 if are_few else 7},
            customdata=[places[text.change.id] for text in marked],
            hovertext=[_hover(text.title) for text in marked],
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
