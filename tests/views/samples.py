"""Models and changes for the views to show."""

import io
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
from rich.console import Console
from sympy import true

from stagger_sym import Change, Concept, PaperStagger
from stagger_sym._evidence import Counts
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.canonical import canonical
from stagger_sym._models.model import record_of
from stagger_sym._results.change import Example, Period
from stagger_sym._views.model_text import ModelText

RED, GREEN, BLUE = (Atom("color", "=", name) for name in ("red", "green", "blue"))

# Between them, these mean something to HTML, scripts, Graphviz, Plotly, Jinja, Rich and terminals.
NAME = "<b>a:b</b>&amp;\\N"
VALUE = "</script><img/src=x>"
OTHER_NAME = "[red]{{7*7}}:smile:"
OTHER_VALUE = '<!--%{y}\x1b[2J"\\'
TARGET = "<i>t</i>[/bold]"
LABEL = "<u>yes</u>"


def above(value):
    return Atom("price", ">", value)


def printed(view, width=400):
    console = Console(file=io.StringIO(), width=width, color_system=None)
    console.print(view)
    return console.file.getvalue()


def learned(model, frame, labels):
    model.test_then_train(frame, labels)
    return model


def awkward_stream(learner_class):
    first, second = np.random.default_rng(0).integers(3, size=(2, 1200))
    columns = {NAME: np.array([VALUE, "p", "q"])[first], OTHER_NAME: np.array([OTHER_VALUE, "r", "s"])[second]}
    truth = np.where(np.arange(1200) < 400, (first == 1) | (second == 1), (first == 0) & (second == 0))
    model = learned(learner_class(positive=LABEL), pl.DataFrame(columns), np.where(truth, LABEL, "no").tolist())
    record_of(model).source.target = TARGET
    return model


def change(kind, onset, before, after, *, noise=None, recurs_from=None):
    """Before it the old rule is right on 95 of 100 rows; after it, on 60, and the new rule on 90."""
    return Change(
        kind=kind,
        noise=noise,
        onset=onset,
        onset_range=(onset - 2, onset + 3),
        detected=onset + 9,
        evidence=3.0,
        before=Concept(canonical(before), Counts(45, 5, 0, 50)),
        after=Concept(canonical(after), Counts(45, 5, 5, 45)),
        old_rule_since=Counts(30, 20, 20, 30),
        disagreements=35,
        examples=(Example(onset + 1, {"color": "red", "price": 4.5}, True, False, True),),
        recurs_from=recurs_from,
    )


def with_changes(changes, rows=600):
    """A model whose rule is "color is red", with these changes in its journal."""
    random = np.random.default_rng(0)
    frame = pl.DataFrame({"color": random.choice(["red", "green", "blue"], rows), "price": random.random(rows) * 10})
    model = learned(PaperStagger(), frame, frame["color"] == "red")
    for each in changes:
        record_of(model).journal.report(each, each.detected)
    return model


def text_with(*changes, **fields):
    """The text of that model, with these fields of its record replaced."""
    return ModelText(replace(record_of(with_changes(changes)), **fields))


def period(start, stop, inside, outside=(0, 0), *, exact=True):
    """`inside` and `outside` are the positives and the rows, where the change's slice matches and where it does not."""
    counts = Counts(inside[0], outside[0], inside[1] - inside[0], outside[1] - outside[0])
    return Period(start, stop, counts, exact)


def move(kind="drift", onset=200, moved=GREEN, **fields):
    """The rate goes from 15% to 23% in the slice, and to 17% elsewhere. Its rules differ, and must go untold."""
    outside = [(0, 0), (0, 0)] if moved is true else [(15, 100), (17, 100)]
    periods = {
        "period_before": period(onset - 200, onset, (15, 100), outside[0]),
        "period_after": period(onset, onset + 200, (23, 100), outside[1]),
    }
    return replace(change(kind, onset, above(7.25), RED), moved=moved, **periods | fields)


def daily(rows=600, rows_a_day=10):
    """Times for those rows, from 1 March 2013."""
    return {row: str(date(2013, 3, 1) + timedelta(row // rows_a_day)) for row in range(0, rows, rows_a_day)}
