import itertools
import math
import pickle

import numpy as np
import pytest
from sympy import Interval, Symbol, lambdify, nan, symbols
from sympy.core.symbol import Str

from stagger_sym import Concept, condition
from stagger_sym._evidence import Counts

NAMES = "color", "the x", "paid"
ROWS = list(itertools.product(["red", "it's", "new", None], [0.3, 0.1 + 0.2, 4, 15, math.nan], [True, False, None]))
RULES = [
    "color is red and the x >= 15",
    "color is neither red nor it's",
    "the x > 0.30000000000000004 or missing",
    "color is missing or paid is False",
    "not ((color is red and the x <= 4) or (paid and the x > 4) or (color is new and not paid))",
    "the x in (4, 0.3)",
]


def concept_of(text):
    return Concept(condition(text), Counts())


@pytest.mark.parametrize("text", RULES)
def test_lambdify_agrees_with_matches_on_rows_and_on_arrays(text):
    concept, columns = concept_of(text), list(map(Symbol, NAMES))
    expected = [concept.matches(dict(zip(NAMES, row, strict=True))) for row in ROWS]
    on_rows = lambdify(columns, concept.to_sympy(), "math")
    assert [on_rows(*row) for row in ROWS] == expected
    assert lambdify(columns, concept.to_sympy(), "numpy")(*map(np.array, zip(*ROWS, strict=True))).tolist() == expected


@pytest.mark.parametrize("text", RULES)
def test_relations_read_back_and_have_only_the_columns_as_symbols(text):
    concept = concept_of(text)
    assert condition(pickle.loads(pickle.dumps(concept.to_sympy()))) == concept.expr
    assert concept.to_sympy().free_symbols == {Symbol(name) for name in NAMES if name in text}


def test_subs():
    color, x = symbols("color x")
    rule = concept_of("color is red or dark-red and (x >= 15 or missing)").to_sympy()
    answers = [rule.subs({color: value, x: 15}) for value in ("red", Str("dark-red"), "blue", Str("blue"))]
    assert answers == [True, True, False, False]
    assert not rule.subs({"color": "red", "x": 14.5})
    assert concept_of("color is missing").to_sympy().subs(color, nan)


def test_a_rule_on_one_number_is_a_set():
    assert concept_of("3 < x < 5").to_sympy().as_set() == Interval.open(3, 5)
