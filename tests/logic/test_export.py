"""The exported SQL and Python are run, and must agree with `matches` on every row."""

import math
import sqlite3

import duckdb
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import And, Not, Or, false, true

from stagger_sym import Concept, StaggerError
from stagger_sym._evidence import Counts
from stagger_sym._logic.atoms import Atom
from stagger_sym._logic.canonical import canonical

TEXTS = ["red", "it's", 'say "hi"', "'); DROP TABLE t; --", "back\\", "line\nbreak", "", "NULL", "007", "é%_?", "{x}"]
NUMBERS = [-math.inf, -2.5, 0.0, 1e-7, 0.1, 0.1 + 0.2, 0.3, 3.0, 123456789.12345679, 1e22, math.inf]
COLUMNS = {
    'odd "name" it\'s': ("TEXT", TEXTS),
    "select": ("TEXT", TEXTS),
    "price (€)\n{0}\\": ("DOUBLE", NUMBERS),
    "true": ("BOOLEAN", [True, False]),
    "1": ("BIGINT", [-1, 0, 7]),
}
ROWS = [
    {name: [*values, None][(number * step + number // 12) % (len(values) + 1)] for step, (name, (_, values)) in steps}
    for steps in [list(enumerate(COLUMNS.items(), start=1))]
    for number in range(144)
]


def atoms_of(name):
    kind, values = COLUMNS[name]
    relations = ("<=", ">") if kind == "DOUBLE" else ("=",)
    return [Atom(name, "missing"), *(Atom(name, relation, value) for relation in relations for value in values)]


ATOMS = [atom for name in COLUMNS for atom in atoms_of(name)]
expressions = st.recursive(
    st.sampled_from(ATOMS),
    lambda parts: st.builds(Not, parts) | st.builds(And, parts, parts) | st.builds(Or, parts, parts),
    max_leaves=8,
)


@pytest.fixture(scope="module", params=[sqlite3, duckdb], ids=["sqlite", "duckdb"])
def database(request):
    connection = request.param.connect(":memory:")
    columns = ", ".join('"{}" {}'.format(name.replace('"', '""'), kind) for name, (kind, _) in COLUMNS.items())
    connection.execute(f"CREATE TABLE t (id INTEGER, {columns})")
    connection.executemany(
        "INSERT INTO t VALUES (?, ?, ?, ?, ?, ?)", [(n, *row.values()) for n, row in enumerate(ROWS)]
    )
    yield connection
    connection.close()


def concept_of(expr):
    return Concept(canonical(expr), Counts())


def assert_sql_agrees(database, concept):
    answers = [answer for (answer,) in database.execute(f"SELECT {concept.to_sql()} FROM t ORDER BY id").fetchall()]
    assert answers == [concept.matches(row) for row in ROWS], concept.to_sql()


def function_of(concept):
    namespace = {}
    exec(concept.to_python(), namespace)
    return namespace["matches"]


def test_sql_agrees_on_every_literal_and_constant(database):
    for expr in [true, false, *ATOMS, *map(Not, ATOMS)]:
        assert_sql_agrees(database, concept_of(expr))


@given(expressions)
def test_sql_agrees_on_compounds_and_is_never_null(database, expr):
    assert_sql_agrees(database, concept_of(expr))


def test_sql_keeps_its_meaning_inside_a_larger_condition(database):
    concept = concept_of(Atom("select", "=", "red") | Atom("true", "=", True))
    found = database.execute(f"SELECT id FROM t WHERE id < 20 AND NOT {concept.to_sql()} ORDER BY id").fetchall()
    assert found == [(number,) for number, row in enumerate(ROWS[:20]) if not concept.matches(row)]


def test_text_that_sql_cannot_spell_is_refused():
    with pytest.raises(StaggerError, match="NUL"):
        concept_of(Atom("a", "=", "x\0y")).to_sql()


@given(expressions | st.sampled_from([true, false]))
def test_python_agrees(expr):
    concept = concept_of(expr)
    assert list(map(function_of(concept), ROWS)) == list(map(concept.matches, ROWS))


@pytest.mark.parametrize("row", [{}, {"x": None}, {"x": math.nan}, {"x": pd.NA}])
def test_python_knows_every_spelling_of_missing(row):
    low = Atom("x", "<=", 3)
    answers = [function_of(concept_of(expr))(row) for expr in (Atom("x", "missing"), low, ~low, Atom("x", ">", 3))]
    assert answers == [True, False, True, False]


@given(st.text(), st.text())
def test_any_text_stays_a_python_literal(name, value):
    matches = function_of(concept_of(Atom(name, "=", value)))
    assert matches({name: value})
    assert not matches({name: value + "x"})
