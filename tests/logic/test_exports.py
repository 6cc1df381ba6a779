"""The exported SQL and Python are run, and must agree with `matches` on every row.

PostgreSQL and MariaDB are tested under `.ci/with-databases`.
"""

import math
import os
import sqlite3
from contextlib import closing
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import duckdb
import pandas as pd
import psycopg
import pymysql
import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import And, Not, Or, false, true

from stagger_sym import Concept, StaggerError
from stagger_sym._evidence import Counts
from stagger_sym._logic.atoms import Atom, just_below
from stagger_sym._logic.canonical import canonical
from stagger_sym._logic.wording import CONTROL

TEXTS = ["red", "Red", "red ", "réd", "it's", 'say "hi"', "'); --", "back\\", "a\\nb", "a\nb", "", "NULL", "007", "7"]
TEXTS += ["%_?", "{x}", "🙂", "🙁", "\x1b[2J'\\\u202e", "a\rb"]
NUMBERS = [-math.inf, -2.5, 0.0, 1e-7, 0.1, 0.1 + 0.2, 0.3, 3.0, 123456789.12345679, 1e22, math.inf]
COLUMNS = {
    'odd "name" `it\'s`': ("TEXT", TEXTS),
    "Select": ("TEXT COLLATE nocase", ["red", "Red", "NaN", "nan"]),
    "price (€)\n{0}\\": ("DOUBLE PRECISION", [*NUMBERS, math.nan]),
    "true": ("BOOLEAN", [True, False]),
    "1": ("BIGINT", [-1, 0, 7, 2**53, 2**53 + 1]),
}
ROWS = [
    {name: [*values, None][(number + step * (number // 21)) % (len(values) + 1)] for step, (name, (_, values)) in steps}
    for steps in [list(enumerate(COLUMNS.items()))]
    for number in range(126)
]


def atoms_of(name):
    kind, values = COLUMNS[name]
    values = [value for value in values if value == value]
    atoms = [Atom(name, "missing"), Atom(name, "in", values[:2]), Atom(name, "in", values[1:])]
    cuts = {"DOUBLE PRECISION": [*values, just_below(0), just_below(0.1)], "BIGINT": [0.5, just_below(7)]}.get(kind, [])
    atoms += [Atom(name, side, cut) for side in ("<=", ">") for cut in cuts]
    return atoms + [Atom(name, "=", value) for value in values]


ATOMS = [atom for name in COLUMNS for atom in atoms_of(name)]
expressions = st.recursive(
    st.sampled_from(ATOMS),
    lambda parts: st.builds(Not, parts) | st.builds(And, parts, parts) | st.builds(Or, parts, parts),
    max_leaves=8,
)


class Database(NamedTuple):
    cursor: Any
    dialect: str | None
    rows: list[dict]

    def ask(self, query):
        self.cursor.execute(query)
        return [answer for (answer,) in self.cursor.fetchall()]

    def assert_agrees(self, expr):
        concept = concept_of(expr)
        predicate = concept.to_sql(self.dialect)
        if "9e999" in predicate and isinstance(self.cursor, psycopg.Cursor):  # infinity has no standard spelling
            with pytest.raises(psycopg.errors.NumericValueOutOfRange):
                self.ask(f"SELECT {predicate} FROM t")
            return
        assert self.ask(f"SELECT {predicate} FROM t ORDER BY id") == list(map(concept.matches, self.rows)), predicate
        assert not CONTROL.search(predicate)


def address(variable):
    return os.environ.get(variable) or pytest.skip(f"{variable} is not set: run under .ci/with-databases")


def connect(system):
    if system == "postgres":
        connection = psycopg.connect(address("STAGGER_SYM_POSTGRES"), autocommit=True)
        options = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"
        connection.execute(f"CREATE COLLATION pg_temp.nocase ({options})")
        return connection
    if system == "mariadb":
        url = urlsplit(address("STAGGER_SYM_MARIADB"))
        return pymysql.connect(
            host=url.hostname, port=url.port, user=url.username, password=url.password, database=url.path[1:]
        )
    return {"sqlite": sqlite3, "duckdb": duckdb}[system].connect(":memory:")


def stored(value, system, dialect):
    """MariaDB holds only finite numbers. Standard SQL cannot tell the text NaN from the number."""
    is_unfit = system == "mariadb" and isinstance(value, float) and not math.isfinite(value)
    return None if is_unfit or (not dialect and value in ("NaN", "nan")) else value


SETUPS = [(system, system) for system in ("sqlite", "duckdb", "postgres", "mariadb")]
SETUPS += [(system, None) for system in ("sqlite", "duckdb", "postgres")]


@pytest.fixture(scope="module", params=SETUPS, ids=lambda setup: f"{setup[0]}-{'own' if setup[1] else 'standard'}")
def database(request):
    system, dialect = request.param
    quote, mark = "`" if system == "mariadb" else '"', "%s" if system in ("postgres", "mariadb") else "?"
    # Standard SQL compares by the column's collation. MariaDB's ignores case unasked.
    nocase = {"mariadb": "CHARACTER SET latin1", "postgres": "COLLATE pg_temp.nocase"}.get(system, "COLLATE nocase")
    columns = [f"{quote}{name.replace(quote, 2 * quote)}{quote} {kind}" for name, (kind, _) in COLUMNS.items()]
    declared = ", ".join(columns).replace("COLLATE nocase", nocase if dialect else "")
    rows = [{name: stored(value, system, dialect) for name, value in row.items()} for row in ROWS]
    with closing(connect(system)) as connection:
        cursor = connection.cursor()
        cursor.execute(f"CREATE TEMPORARY TABLE t (id INTEGER, {declared})")
        values = [(number, *row.values()) for number, row in enumerate(rows)]
        cursor.executemany(f"INSERT INTO t VALUES ({', '.join([mark] * len(values[0]))})", values)
        yield Database(cursor, dialect, rows)


def concept_of(expr):
    return Concept(canonical(expr), Counts())


def function_of(concept):
    namespace = {}
    exec(concept.to_python(), namespace)
    return namespace["matches"]


def test_sql_agrees_on_every_literal_and_constant(database):
    for expr in [true, false, *ATOMS, *map(Not, ATOMS)]:
        database.assert_agrees(expr)


@settings(max_examples=25)
@given(expressions)
def test_sql_agrees_on_compounds_and_is_never_null(database, expr):
    database.assert_agrees(expr)


def test_sql_keeps_its_meaning_inside_a_larger_condition(database):
    concept = concept_of(Atom("Select", "=", "red") | Atom("true", "=", True))
    found = database.ask(f"SELECT id FROM t WHERE id < 20 AND NOT {concept.to_sql(database.dialect)} ORDER BY id")
    assert found == [number for number, row in enumerate(ROWS[:20]) if not concept.matches(row)]


def test_a_code_learned_as_text_finds_a_column_of_whole_numbers(database):
    database.assert_agrees(Atom("1", "in", ["7", "0"]))


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake", "spark", "tsql"])
def test_other_dialects_keep_names_and_values_whole(dialect):
    sql = concept_of(Atom("it's a name", "in", ["a'b\\", "c"]) & Atom("x", ">", 3)).to_sql(dialect)
    tree = sqlglot.parse_one(sql, dialect=dialect)
    assert {column.name for column in tree.find_all(sqlglot.exp.Column)} == {"it's a name", "x"}
    assert {"a'b\\", "c", "3"} <= {literal.name for literal in tree.find_all(sqlglot.exp.Literal)}


def test_a_wrong_dialect_is_named():
    with pytest.raises(StaggerError, match="no SQL dialect 'postgress'; the nearest is 'postgres'"):
        concept_of(true).to_sql("postgress")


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


@pytest.mark.parametrize(
    ("learned", "given", "expected"),
    [("2", 2, True), ("2.0", 2, True), ("02", 2.0, True), (2, "2", True), ("true", True, True), ("02", "2", False)],
)
def test_a_code_matches_as_text_or_as_a_number(learned, given, expected):
    concept = concept_of(Atom("color", "=", learned))
    assert concept.matches({"color": given}) is function_of(concept)({"color": given}) is expected


@given(st.text(), st.text())
def test_any_text_stays_a_python_literal(name, value):
    concept = concept_of(Atom(name, "=", value))
    assert function_of(concept)({name: value})
    assert not function_of(concept)({name: value + "x"})
    assert not CONTROL.search(concept.to_python())
