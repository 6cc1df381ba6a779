import math

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sympy import true

from stagger_sym import Change, Concept, PaperStagger, Stagger, StaggerError, condition
from stagger_sym._data.matching import bound_to_frame, match_frame
from stagger_sym._evidence import Counts
from stagger_sym._logic.atoms import Atom

COLUMNS = {
    "color": ["red", "blue", None, "red", "Red"],
    "x": [15.0, 14.5, 20.0, None, math.nan],
    "code": [2, 2**53 + 1, 2**53, 1, 2],
    "paid": [True, False, None, True, False],
    "empty": [None] * 5,
}
ROWS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]


@pytest.fixture(params=[pl.DataFrame, pd.DataFrame, pa.table], ids=["polars", "pandas", "arrow"])
def frame(request):
    return request.param(COLUMNS)


@pytest.mark.parametrize(
    ("text", "matched", "missing"),
    [
        ("x >= 15", [0, 2], [3, 4]),
        ("x >= 15 or missing", [0, 2, 3, 4], []),
        ("not x < 15", [0, 2, 3, 4], [3, 4]),
        ("x = 14.5", [1], [3, 4]),
        ("color in (red, blue) and paid", [0, 3], [2]),
        ("color != 'red'", [1, 2, 4], [2]),
        ("code in ('2', 9007199254740993)", [0, 1, 4], []),
        ("empty > 1 or paid is false", [1, 4], [0, 1, 2, 3, 4]),
        ("empty is red", [], [0, 1, 2, 3, 4]),
        ("always", [0, 1, 2, 3, 4], []),
    ],
)
def test_frames_and_rows_agree(frame, text, matched, missing):
    found, concept = match_frame(text, frame), Concept(condition(text), Counts())
    assert [mask.nonzero()[0].tolist() for mask in found] == [matched, missing]
    assert concept.matches(frame).tolist() == list(map(concept.matches, ROWS)) == found.matched.tolist()


@pytest.mark.parametrize("learner", [Stagger, PaperStagger])
@pytest.mark.parametrize(("learned", "given"), [(str, int), (int, str)])
def test_a_model_knows_a_code_as_text_and_as_a_number(learner, learned, given):
    model, codes = learner(nominal=["color"]), [1, 2, 3] * 40
    model.test_then_train(pl.DataFrame({"color": list(map(learned, codes))}), [code == 2 for code in codes])
    rows = [{"color": given(code)} for code in (1, 2, 3)]
    assert list(map(model.concept.matches, rows)) == list(map(model.predict_one, rows)) == [False, True, False]
    assert (model.predict_proba_many(pl.DataFrame(rows)) > 0.5).tolist() == [False, True, False]


def test_mistakes_are_named(frame):
    with pytest.raises(StaggerError, match="no column 'colour'; the nearest is 'color'"):
        Concept(condition("colour is red"), Counts()).matches(frame)
    with pytest.raises(StaggerError, match="no value 'bleu'; the nearest is 'blue'"):
        bound_to_frame("color is bleu", frame)
    with pytest.raises(StaggerError, match="cannot compare 'color' with its value 'red'"):
        Concept(condition("color > 3"), Counts()).matches(frame)


@pytest.mark.parametrize(
    ("kind", "moved", "expected"),
    [
        ("drift", None, [1, 2]),
        ("drift", Atom("paid", "=", True), [0, 3]),
        ("drift", true, range(5)),
        ("noise", None, range(5)),
    ],
)
def test_a_change_affects_the_rows_of_a_frame(frame, kind, moved, expected):
    before, after = (Concept(condition(text), Counts()) for text in ("x > 15", "x < 15"))
    change = Change(kind, None, 0, (0, 0), 0, 0.0, before, after, Counts(), 0, (), moved=moved)
    assert change.affects(frame).tolist() == list(map(change.affects, ROWS)) == [row in expected for row in range(5)]
