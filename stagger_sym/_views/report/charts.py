"""The report's curves along the stream. The page lays marks, spans and bands over them, and sets their ticks."""

from __future__ import annotations

import html
from collections.abc import Sequence
from itertools import compress, pairwise
from typing import Any, NamedTuple

import numpy as np
from sympy import true

from stagger_sym._data.arrays import Floats
from stagger_sym._results.change import Change, like_rows_move
from stagger_sym._results.difference import Bound, bound_of, conditions
from stagger_sym._results.subjects import replaces_rule
from stagger_sym._results.timeline import Timeline
from stagger_sym._views.changes import bound_in_words
from stagger_sym._views.model_text import ModelText
from stagger_sym._views.rates import periods_of
from stagger_sym._views.search_space import INK

# Accuracy is averaged over this share of the stream, and over no fewer rows than this.
ROLLING_SHARE = 1 / 50
MIN_ROLLING_ROWS = 30
# Each point of the label's rate covers about this many positives at least, or chance would hide the rest.
MIN_POINT_POSITIVES = 40
# But there are this many points at least.
MIN_POINTS = 25
# A change to less than this share of the rows does not break the line of the average.
LARGE_SHARE = 0.4
# Each point of a slice's rate rests on about this many of its kept rows, and each side of the onset has few points.
SLICE_POINT_ROWS = 150
MAX_SLICE_POINTS = 16

BLUE, GREY = "#0072b2", "#8a949c"
_ACCURACY_LINES = (
    {"color": INK, "width": 2.4},
    {"color": GREY, "width": 1.5, "dash": "dot"},
    {"color": "#a8497f", "width": 1.2, "dash": "dash"},
)


class Chart(NamedTuple):
    """Its x axis is in rows, because dates may repeat or be out of order."""

    start: int
    stop: int
    height: int
    curves: list[dict[str, Any]]  # Plotly's traces
    yaxis: dict[str, Any]


def rate_chart(model: ModelText, plain_moves: list[int]) -> Chart:
    """The label's rate over all rows. It also moved at the rows in `plain_moves`, which are no changes."""
    timeline = model.record.timeline
    edges, rows, positives = _running_totals(model)

    def rates(bounds: list[int]) -> list[float]:
        # A bound inside a stretch takes a share of its positives.
        return list(np.diff(np.interp(bounds, edges, positives)) / np.diff(np.interp(bounds, edges, rows)).clip(1e-300))

    # The rows left over join the last point, which would otherwise jump about.
    step = point_rows(timeline)
    points = _between_times(model, [*range(0, max(timeline.rows - step // 2, 1), step), timeline.rows])
    of_everyone = [change for change in model.lasting if change.where is true and periods_of(change)]
    bounds = _level_bounds(model, of_everyone, plain_moves)
    average = "its average" + " in each period" * (len(bounds) > 2)
    levels = _rate_curve(model, average, bounds, rates(bounds), {"color": INK, "width": 2.2}, as_steps=True)
    curves = [
        _rate_curve(model, "the rate", points, rates(points), {"color": GREY, "width": 1.2}),
        _with_slopes(levels, [change for change in of_everyone if change.pace == "gradual"]),
    ]
    if masked := [change for change in of_everyone if like_rows_move(change)]:
        curves.append(_unchanged_curve(masked))
    return Chart(0, timeline.rows, 260, curves, {"tickformat": "~%", "rangemode": "tozero"})


def _running_totals(model: ModelText) -> Floats:
    """Some rows' numbers, and the rows and the positives before each. Weighted rows differ too much to be averaged."""
    timeline = model.record.timeline
    kept = model.record.kept
    totals = np.vstack([timeline.edges, np.cumsum([(0, 0), *(one[:2] for one in timeline.stretches)], axis=0).T])
    if not kept.is_weighted:
        return totals
    later = np.array([kept.weights, kept.weights * kept.labels])[:, ::-1].cumsum(axis=1)[:, ::-1]
    of_kept = np.vstack([kept.numbers, totals[1:, -1:] - later])
    return np.hstack([totals[:, timeline.edges < kept.numbers[0]], of_kept, totals[:, -1:]])


def _between_times(model: ModelText, bounds: list[int]) -> list[int]:
    """Part of a day of counts is only some of its groups, so inner bounds move back to where their time began."""
    kept = model.record.kept
    if not kept.is_weighted or kept.times is None:
        return bounds
    starts = kept.numbers[np.diff(kept.times, prepend=np.nan) != 0]
    inner = (
        int(starts[starts.searchsorted(row, side="right") - 1]) if row > starts[0] else row for row in bounds[1:-1]
    )
    return sorted({bounds[0], *(row for row in inner if row > bounds[0]), bounds[-1]})


def _level_bounds(model: ModelText, of_everyone: list[Change], plain_moves: list[int]) -> list[int]:
    """The ends of the periods that everyone's changes compare. Outside those, the rate's other moves are bounds too."""
    rows = model.record.timeline.rows
    periods = [range(period.start, period.stop) for change in of_everyone for period in periods_of(change)]
    others = [change.onset for change in model.lasting if (change.share or 1) > LARGE_SHARE or replaces_rule(change)]
    ends = [row for row in (*others, *plain_moves) if not any(row in period for period in periods)]
    ends += [row for period in periods for row in (period.start, period.stop)]
    return sorted({0, rows, *(min(row, rows) for row in ends)})


def _with_slopes(steps: dict[str, Any], gradual: list[Change]) -> dict[str, Any]:
    """Without the steps between the two periods of a gradual change, so that the line slopes from one to the other."""
    gaps = [range(before.stop, after.start) for before, after in map(periods_of, gradual)]
    starts = np.repeat(steps["x"][::2], 2).tolist()
    stays = [not any(start in gap for gap in gaps) for start in starts]
    return steps | {name: list(compress(steps[name], stays)) for name in ("x", "y", "text")}


def _unchanged_curve(masked: list[Change]) -> dict[str, Any]:
    """Over the period after each change."""
    rows: list[int | None] = []
    rates: list[float | None] = []
    for change in masked:
        _, after = periods_of(change)
        rate = float(np.clip((after.rate or 0) - (change.effect or 0), 0, 1))
        rows += [after.start, after.stop, None]
        rates += [rate, rate, None]
    return {
        "name": "what like rows would have had before the change",
        "mode": "lines",
        "line": {"color": BLUE, "width": 2, "dash": "dash"},
        "hovertemplate": "an estimated %{y:.0%}, had nothing changed<extra></extra>",
        "x": rows,
        "y": rates,
    }


def slice_chart(model: ModelText, change: Change) -> Chart | None:
    """The rate in the rows that changed, beside the rest's. None unless the kept rows can show both."""
    before = change.period_before
    after = change.period_after
    record = model.record
    if not before or not after or change.pace == "continual" or before.start < model.first_kept:
        return None
    kept = record.kept.between(before.start, after.stop)
    inside = record.schema.matches(change.where, kept.values)
    if inside.all():
        return None
    bounds = [before.start]
    for start, stop in pairwise((before.start, change.onset, after.stop)):
        rows = np.count_nonzero(inside & (start <= kept.numbers) & (kept.numbers < stop))
        points = int(np.clip(rows // SLICE_POINT_ROWS, 1, MAX_SLICE_POINTS))
        bounds += np.linspace(start, stop, points + 1).round().astype(int).tolist()[1:]
    bounds = _between_times(model, bounds)
    curves = []
    for name, side, colour in ("the rows that changed", inside, BLUE), ("elsewhere", ~inside, GREY):
        weights = kept.weights * side
        hits, totals = (
            np.histogram(kept.numbers, bounds, weights=each)[0] for each in (weights * kept.labels, weights)
        )
        rates = [hit / total if total else None for hit, total in zip(hits, totals, strict=True)]
        curves.append(_rate_curve(model, name, bounds, rates, {"color": colour, "width": 2}, as_steps=True))
    return Chart(before.start, after.stop, 150, curves, {"tickformat": "~%", "rangemode": "tozero", "nticks": 4})


def accuracy_chart(timeline: Timeline, predictors: Sequence[str]) -> Chart:
    reach = min(_rolling_stretches(timeline), len(timeline.stretches))
    totals = np.cumsum([(0, 0, 0, 0, 0), *timeline.stretches], axis=0)
    rows, _, *correct = (totals[reach:] - totals[:-reach]).T
    common = {"x": (timeline.edges[reach:] - 1).tolist(), "hovertemplate": "%{y:.1%} up to row %{x:,}", "mode": "lines"}
    curves = [
        {"name": name, "y": (right / rows).round(4).tolist(), "line": line, "zorder": -rank, **common}
        for rank, (name, right, line) in enumerate(zip(predictors, correct, _ACCURACY_LINES, strict=False))
    ]
    return Chart(0, timeline.rows, 260, curves, {"tickformat": ".0%", "autorangeoptions": {"clipmax": 1.015}})


def threshold_chart(model: ModelText, bound: Bound) -> Chart:
    rows: list[int | None] = []
    cuts: list[float | None] = []
    for era in model.eras:
        for literal in conditions(era.concept.expr):
            if literal.atom.is_threshold and bound_of(literal) == bound:
                rows += [era.start, era.stop, None]
                cuts += [literal.atom.value, literal.atom.value, None]
    curve = {
        "name": f"the threshold in “{bound_in_words(bound)} …”",
        "x": rows,
        "y": cuts,
        "mode": "lines+markers",
        "line": {"color": BLUE, "width": 3},
        "marker": {"size": 3},
        "hoverinfo": "x+y",
    }
    return Chart(0, model.record.rows, 200, [curve], {"tickformat": "~g"})


def rolling_rows(timeline: Timeline) -> int:
    """How many rows each point of the accuracy curves covers."""
    return min(_rolling_stretches(timeline) * timeline.width, timeline.rows)


def point_rows(timeline: Timeline) -> int:
    """How many rows each point of the label's rate covers."""
    points = max(MIN_POINTS, timeline.total.positives // MIN_POINT_POSITIVES)
    return max(1, round(len(timeline.stretches) / points)) * timeline.width


def _rolling_stretches(timeline: Timeline) -> int:
    return max(1, round(max(MIN_ROLLING_ROWS, ROLLING_SHARE * timeline.rows) / timeline.width))


def _rate_curve(
    model: ModelText,
    name: str,
    bounds: list[int],
    rates: Sequence[float | None],
    line: dict[str, Any],
    *,
    as_steps: bool = False,
) -> dict[str, Any]:
    """A rate for each span between the bounds: a point at its middle, or a step across it."""
    curve: dict[str, list[Any]] = {"x": [], "y": [], "text": []}
    for span, rate in zip(pairwise(bounds), rates, strict=True):
        # Plotly reads tags and entities in every label.
        words = html.escape(model.dates.with_rows(*span), quote=False).replace(" (", "<br>(")
        for row in span if as_steps else [sum(span) // 2]:
            curve["x"].append(row)
            curve["y"].append(rate and round(float(rate), 6))
            curve["text"].append(words)
    hover = f"{'about ' * as_steps}%{{y:.1%}} in %{{text}}<extra></extra>"
    return {"name": name, "mode": "lines", "line": line, "hovertemplate": hover, **curve}
