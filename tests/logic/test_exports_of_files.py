"""An export picks the model's rows from the user's own table, however that stores a column.

PostgreSQL and MariaDB are tested under `.ci/with-databases`.
"""

import csv
import re
import uuid
import warnings
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import polars as pl
import pytest
import sqlglot

from stagger_sym import KeyedModels, PaperStagger, Stagger, StaggerError, StaggerWarning, load
from stagger_sym._cli import run
from stagger_sym._logic.atoms import Atom
from tests.logic.test_exports import concept_of, connect, function_of

ROWS = 600
PICK = np.random.default_rng(0).integers(4, size=ROWS)
SYSTEMS = ["sqlite", "duckdb", "postgres", "mariadb"]
PARIS = ZoneInfo("Europe/Paris")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def learned(cells, labels, file="data.csv", flags=""):
    """The concept that the command line finds in one column, which is named c."""
    frame = pl.DataFrame({"c": cells, "y": labels})
    {"csv": frame.write_csv, "parquet": frame.write_parquet, "jsonl": frame.write_ndjson}[file[5:]](file)
    assert run(["learn", file, "--target", "y", "--save", "m.json", *flags.split()]) == 0
    return load("m.json").concept


def picked_by_sql(concept, system, kind, cells, dialect="own"):
    mark = "%s" if system in ("postgres", "mariadb") else "?"
    with closing(connect(system)) as connection, warnings.catch_warnings(action="ignore", category=StaggerWarning):
        cursor = connection.cursor()
        cursor.execute(f"CREATE TEMPORARY TABLE t (id INTEGER, c {kind})")
        cursor.executemany(f"INSERT INTO t VALUES ({mark}, {mark})", list(enumerate(cells[:100])))
        cursor.execute(f"SELECT {concept.to_sql(system if dialect == 'own' else None)} FROM t ORDER BY id")
        return [bool(answer) for (answer,) in cursor.fetchall()]


def picked_by_python(concept, cells):
    return [function_of(concept)({"c": cell}) for cell in cells[:100]]


def chosen(values):
    return [values[at] for at in PICK]


# As the file has the values; which of them are positive; the flags; and the types and values that a table may have.
TRUTHS = ("BOOLEAN", [True, False, None, False])
CASES = {
    "t and f": (["t", "f", None, "f"], [0], "", [TRUTHS, ("TEXT", None)]),
    "yes and no": (["Yes", "No", None, "No"], [0], "", [TRUTHS, ("TEXT", None)]),
    "true and false": (["True", "False", "NA", "FALSE"], [1, 3], "", [TRUTHS, ("TEXT", None)]),
    "codes": (["7", "8", "9", None], [0], "--nominal c", [(kind, [7, 8, 9, None]) for kind in ("BIGINT", "FLOAT")]),
    "gaps": (["a", "", "?", "b"], [1, 2], "", [("TEXT", None), ("TEXT", ["a", None, None, "b"])]),
    "padding": ([" café", "cafe\u0301  ", "tea", "water"], [0, 1], "", [("TEXT", None)]),
}


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("case", CASES)
def test_a_column_of_a_csv_file_is_found_under_any_likely_type(system, case):
    values, positives, flags, tables = CASES[case]
    labels = np.isin(PICK, positives)
    concept, expected = learned(chosen(values), labels, flags=flags), labels[:100].tolist()
    for kind, stored in tables:
        cells = chosen(stored or values)
        assert picked_by_sql(concept, system, kind, cells) == expected, kind
        assert picked_by_python(concept, cells) == expected, kind
        if system != "mariadb":
            assert picked_by_sql(concept, system, kind, cells, dialect=None) == expected, kind


@pytest.mark.parametrize("system", ["sqlite", "mariadb"])
@pytest.mark.parametrize("positives", [[0], [1, 2, 3]])
def test_numbers_that_were_imported_as_text_are_compared_as_numbers(system, positives):
    cells, labels = chosen(["9", "10", "NA", ""]), np.isin(PICK, positives)
    concept = learned(cells, labels)
    assert picked_by_sql(concept, system, "TEXT", cells) == labels[:100].tolist()
    with open("data.csv", newline="") as file:  # noqa: PTH123
        assert list(map(function_of(concept), csv.DictReader(file))) == labels.tolist()


@pytest.mark.parametrize(
    ("cells", "positives", "flags"),
    [
        (pl.Series(chosen([15.0, 16.0, 17.5, None])), [0, 2], "--nominal c"),
        (pl.Series(chosen(["1.50", "2.00", "3.00", None])).cast(pl.Decimal(5, 2)), [0], "--nominal c"),
        (pl.Series(chosen([True, False, None, None])), [0], "--nominal c"),
        (pl.Series(chosen(["A", "", None, "B"])), [1, 2], ""),
        (pl.Series(chosen(["true", "false", "", "FALSE"])), [0], ""),
        (pl.Series(chosen([0.3, 0.4, 0.5, 0.6]), dtype=pl.Float32), [2, 3], ""),
        (pl.Series(chosen([{"user": {"a.ge": age}} for age in (20, 30, 40, None)])), [2], ""),
    ],
    ids=["floats", "decimals", "booleans", "empty text", "truths as text", "float32", "nested"],
)
def test_the_rows_of_a_parquet_file_are_picked(cells, positives, flags, recwarn):
    labels = np.isin(PICK, positives)
    concept = learned(cells, labels, "data.parquet", flags)
    for dialect in "duckdb", None:
        assert [*duckdb.sql(f"SELECT {concept.to_sql(dialect)} FROM 'data.parquet'").pl()[:, 0]] == labels.tolist()
    assert list(map(function_of(concept), pl.read_parquet("data.parquet").to_dicts())) == labels.tolist()
    assert not [caught for caught in recwarn if caught.category is StaggerWarning]


def test_matches_takes_empty_text_for_missing_where_the_files_reader_did():
    cells, labels = chosen(["A", "", None, "B"]), np.isin(PICK, [1, 2])
    concept = learned(cells, labels, "data.parquet")
    assert concept.matches(pl.read_parquet("data.parquet")).tolist() == labels.tolist()
    assert [concept.matches({"c": cell}) for cell in cells] == labels.tolist()


def test_every_concept_that_a_model_hands_out_knows_its_columns():
    labels = np.where(np.arange(ROWS) < 300, PICK == 0, PICK == 1)
    pl.DataFrame({"c": chosen([15.0, 16.0, 17.0, 18.0]), "y": labels, "key": "a"}).write_parquet("data.parquet")
    assert run(["learn", "data.parquet", "--target=y", "--nominal=c", "--by=key", "--save=m.json"]) == 0
    models = KeyedModels.load("m.json")
    before = models["a"].changes[0].before, models["a"].concept_at(0), models["a"].history.events[0].change.before
    assert {concept.to_sql() for concept in before} == {'("c" IS NOT NULL AND "c" = 15)'}
    assert models.shared_rules()[0][0].to_sql() == '("c" IS NOT NULL AND "c" = 16)'


@pytest.mark.parametrize("file", ["data.parquet", "data.jsonl"])
def test_a_nested_column_is_named_by_its_path(file):
    concept = learned(chosen([{"plan": plan} for plan in "abcd"]), PICK == 0, file)
    assert {
        column.table for column in sqlglot.parse_one(concept.to_sql("spark"), "spark").find_all(sqlglot.exp.Column)
    } == {"c"}
    assert function_of(concept)({"c": {"plan": "a"}})
    assert function_of(concept)({"c.plan": "a"})
    with pytest.warns(StaggerWarning, match="though it was nested"):
        assert '"c.plan"' in concept.to_sql("postgres")


@pytest.mark.parametrize(
    ("cells", "flags", "assumption"),
    [(["$1", "$2", "$3", "$4"], "", "plain numbers"), (["007", "008", "009", "010"], "", "text, since")],
)
def test_what_cannot_be_known_is_said(cells, flags, assumption, capsys):
    learned(chosen(cells), PICK == 0, flags=flags)
    assert run(["export", "m.json", "--to", "sql"]) == 0
    assert f"cannot know how your table holds 'c'; the SQL takes it for {assumption}" in capsys.readouterr().err


@pytest.mark.parametrize("learner", [Stagger, PaperStagger])
@pytest.mark.parametrize("last_negative", [0.4, 0.7])
def test_no_threshold_lies_on_a_32_bit_value(learner, last_negative):
    tenths = np.random.default_rng(0).integers(10, size=ROWS)
    frame, labels = pl.DataFrame({"c": pl.Series(tenths / 10, dtype=pl.Float32)}), tenths > 10 * last_negative
    model = learner()
    model.test_then_train(frame, labels)
    concept, rows = model.concept, frame.to_dicts()
    assert str(concept) == f"c > {last_negative + 0.05:.2f}"
    assert list(map(concept.matches, rows)) == list(map(function_of(concept), rows)) == labels.tolist()
    assert [model.predict_proba_one(row)[True] for row in rows] == model.test_then_train(frame, [None] * ROWS).tolist()


@pytest.mark.parametrize("value", [uuid.UUID(int=5), datetime(2024, 1, 31).date()])
def test_python_takes_a_value_for_its_text_as_a_model_does(value):
    assert function_of(concept_of(Atom("c", "=", str(value))))({"c": value})
    assert function_of(concept_of(Atom("c", ">", 59)))({"c": timedelta(hours=1)})


TIMES = [(datetime(2024, 3, 20, tzinfo=UTC) + timedelta(minutes=431 * row)).astimezone(PARIS) for row in range(ROWS)]
CALENDAR_RULES = {
    "hour": [time.hour > 14 for time in TIMES],
    "weekday": [time.weekday() == 2 for time in TIMES],
    "weekend": [time.weekday() > 4 for time in TIMES],
}


@pytest.mark.parametrize("part", CALENDAR_RULES)
@pytest.mark.parametrize(
    ("system", "kind", "clock"),
    [
        *((system, "DATETIME" if system == "mariadb" else "TIMESTAMP", "local") for system in SYSTEMS),
        *((system, "TIMESTAMPTZ", "zone") for system in ("duckdb", "postgres")),
        ("sqlite", "TEXT", "as written"),
    ],
)
def test_the_calendar_is_worked_out_from_the_time(part, system, kind, clock):
    shown = {"local": lambda time: time.replace(tzinfo=None), "zone": lambda time: time.astimezone(UTC)}.get(clock)
    cells, labels = [str(shown(time) if shown else time) for time in TIMES], CALENDAR_RULES[part]
    concept = learned(
        cells, labels, flags=f"--time c --calendar --use c_{part}" + " --zone Europe/Paris" * (clock == "zone")
    )
    assert picked_by_sql(concept, system, kind, cells) == labels[:100]
    assert (
        picked_by_python(concept, cells)
        == picked_by_python(concept, [*map(datetime.fromisoformat, cells)])
        == labels[:100]
    )


def test_a_calendar_that_cannot_be_worked_out_is_an_error_and_never_every_row():
    cells = [f"{time:%d %b %Y %H:%M}" for time in TIMES]
    concept = learned(cells, CALENDAR_RULES["hour"], flags="--time c --calendar")
    with pytest.raises(StaggerError, match="name the dialect"):
        concept.to_sql()
    with pytest.warns(StaggerWarning, match="a column that you have added, with the local hour of 'c'"):
        concept.to_sql("sqlite")
    with pytest.raises(Exception, match="no such column: c_hour"):
        picked_by_sql(concept, "sqlite", "TEXT", cells)
    with pytest.warns(StaggerWarning), pytest.raises(KeyError, match="c_hour"):
        picked_by_python(concept, cells)


def test_other_dialects_do_not_count_on_the_order_of_nan_a_code_page_or_a_length():
    assert "'nan'" in concept_of(~Atom("x", "<=", 3.5)).to_sql("clickhouse")
    assert "N'東京'" in concept_of(Atom("city", "=", "東京")).to_sql("tsql")
    assert re.search(r"AS (VARCHAR|TEXT)\)", concept_of(Atom("note", "missing")).to_sql("snowflake"))
