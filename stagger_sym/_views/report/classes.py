"""The report on a model of many classes: their shares over time, the changes, and each class by itself."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stagger_sym._logic.wording import value_in_words
from stagger_sym._results.record import Record
from stagger_sym._views import classes
from stagger_sym._views.classes import ClassText
from stagger_sym._views.dot import inline_svgs
from stagger_sym._views.formatting import percent
from stagger_sym._views.model_text import ModelText, accuracies
from stagger_sym._views.report.page import templates
from stagger_sym._views.search_space import search_space
from stagger_sym._views.segments import segment_texts, segments_note

# Those of Okabe and Ito, which colour-blind readers tell apart. Rarer classes share the grey.
COLOURS = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#6a51a3", "#8c6d31", "#99d8c9"
GREY = "#aab3ba"
# The chart has at most this many columns, of at least this many rows, and this many ticks.
MOST_COLUMNS = 64
FEWEST_ROWS = 100
TICKS = 4
# The search is drawn for this many of the commonest classes, which keeps the page small.
MOST_PICTURES = 40


class StackedBar(NamedTuple):
    """In percent of the chart."""

    left: float
    width: float
    shares: list[float]
    rows: str


def classes_page(record: Record, class_record: Callable[[int], Record]) -> str:
    """`class_record` gives a class's own with its segments."""
    model = ModelText(record)
    texts = classes.class_texts(record)
    coloured = texts[: len(COLOURS)]
    layers = [(text.name, colour) for text, colour in zip(coloured, COLOURS, strict=False)]
    if rest := len(texts) - len(coloured):
        layers.append((texts[-1].name if rest == 1 else f"{rest} other classes", GREY))
    own = [ModelText(class_record(text.code)) for text in texts]
    drawn = [search_space(one.record).dot for one in own[:MOST_PICTURES]]
    ticks = np.linspace(0, record.rows - 1, TICKS).round().astype(int).tolist()
    return (
        templates()
        .get_template("classes.html")
        .render(
            record=record,
            model=model,
            texts=texts,
            layers=layers,
            columns=_columns(model, coloured),
            ticks=[(model.dates and model.dates.span(row, row + 1)) or f"row {row:,}" for row in ticks],
            tally=classes.tally(record),
            lasting=model.lasting,
            episodes=[change for change in record.changes if change.kind == "noise"],
            sentence_of=classes.sentence_of,
            compared=classes.compared,
            in_words=value_in_words,
            own=own,
            pictures=inline_svgs(drawn) if drawn else [],
            segment_texts=segment_texts,
            note_on=segments_note,
            accuracies=accuracies(record.timeline.total, record.source),
            percent_of=percent,
        )
    )


def _columns(model: ModelText, coloured: list[ClassText]) -> list[StackedBar]:
    """The last share of each is that of all other classes."""
    timeline = model.record.timeline
    count = len(timeline.stretches)
    if not count:
        return []
    step = max(math.ceil(count / MOST_COLUMNS), math.ceil(FEWEST_ROWS / timeline.width))
    firsts = list(range(0, max(count - step // 2, 1), step))
    rows = np.add.reduceat([stretch.rows for stretch in timeline.stretches], firsts)
    positives = [[stretch.positives for stretch in text.record.timeline.stretches] for text in coloured]
    shares = 100 * np.add.reduceat(positives, firsts, axis=1) / rows
    shares = np.vstack([shares, (100 - shares.sum(axis=0)).clip(0)]).T.tolist()
    edges = [*timeline.edges[firsts].tolist(), timeline.rows]
    return [
        StackedBar(
            100 * start / timeline.rows, 100 * (stop - start) / timeline.rows, own, model.dates.with_rows(start, stop)
        )
        for (start, stop), own in zip(pairwise(edges), shares, strict=True)
    ]
