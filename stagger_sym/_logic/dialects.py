"""What sqlglot does not know of each database."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.dialects import DIALECT_MODULE_NAMES

from stagger_sym._errors import StaggerError
from stagger_sym._logic.binding import nearest
from stagger_sym._logic.wording import CONTROL


def _joined_characters(text: str, function: str = "CHR") -> str:
    parts = filter(None, re.split(f"({CONTROL.pattern})", text))
    codes = (f"{function}({ord(part)})" if CONTROL.match(part) else exp.Literal.string(part).sql() for part in parts)
    return f"({' || '.join(codes)})"


def _through_json(text: str) -> str:
    """SQLite calls CHR by another name, but it reads JSON's escapes as DuckDB and PostgreSQL do."""
    return f"(JSON({exp.Literal.string(json.dumps([text])).sql()}) ->> 0)"


@dataclass(frozen=True)
class Dialect:
    """In each template, {0} is the column. An empty one stands for what the database lacks."""

    name: str = ""  # sqlglot's, for names and text
    translated_to: str = ""  # sqlglot's, for a database on which nothing is tested
    quotes_names_as: str = ""  # sqlglot's, if not `name`
    is_nan: str = "CAST({0} AS TEXT) IN ('NaN', 'nan', '-nan')"
    is_nan_of_any_type: str = is_nan
    nan_is_greatest: bool = False  # elsewhere it may fail every comparison
    cast_to_text: str = "CAST({0} AS TEXT)"
    always_casts: bool = False  # to text, even a column that is known to hold text
    exact: str = "{0}"  # text that is compared letter for letter, whatever the column's collation
    text_as_number: str = ""  # only where a column of text would be compared with a number as text, in silence
    is_no_number: str = ""  # likewise
    has_structs: bool = True
    infinity: str = "9e999"
    needs_escapes: re.Pattern[str] = CONTROL
    escaped: Callable[[str], str] = _joined_characters
    # The local time of one without an offset; of one with, in the zone {1}; and of one with, as it is written.
    local_time: str = ""
    time_in_zone: str = ""
    time_as_written: str = ""
    hour: str = "EXTRACT(HOUR FROM {0})"
    weekday: str = "EXTRACT(ISODOW FROM {0})"  # 1 for Monday


STANDARD = Dialect(escaped=_through_json)
_POSTGRES = Dialect(
    "postgres",
    is_nan="{0} = CAST('NaN' AS FLOAT8)",
    is_nan_of_any_type="(PG_TYPEOF({0}) IN ('float4', 'float8', 'numeric') AND CAST({0} AS TEXT) = 'NaN')",
    nan_is_greatest=True,
    always_casts=True,
    exact='{0} COLLATE "C"',
    has_structs=False,
    infinity="CAST('Infinity' AS FLOAT8)",
    local_time="CAST({0} AS TIMESTAMP)",
    time_in_zone="(CAST({0} AS TIMESTAMPTZ) AT TIME ZONE {1})",
)
_DUCKDB = Dialect(
    "duckdb",
    is_nan="ISNAN({0})",
    is_nan_of_any_type="(TYPEOF({0}) IN ('FLOAT', 'DOUBLE') AND CAST({0} AS TEXT) LIKE '%nan')",
    nan_is_greatest=True,
    always_casts=True,
    exact=_POSTGRES.exact,
    local_time=_POSTGRES.local_time,
    time_in_zone=_POSTGRES.time_in_zone,
)
_MYSQL = Dialect(
    "mysql",
    is_nan="",
    is_nan_of_any_type="",
    cast_to_text="CONVERT({0} USING utf8mb4)",
    always_casts=True,
    exact="CAST({0} AS BINARY)",
    text_as_number="({0} + 0)",
    is_no_number="{0} NOT REGEXP '[0-9]'",
    has_structs=False,
    infinity=repr(sys.float_info.max),
    needs_escapes=re.compile(rf"{CONTROL.pattern}|\\"),  # what a backslash means depends on the server's sql_mode
    escaped=lambda text: f"X'{text.encode().hex()}'",
    local_time="CAST({0} AS DATETIME)",
    weekday="(WEEKDAY({0}) + 1)",
)
_SQLITE = Dialect(
    "sqlite",
    quotes_names_as="mysql",  # in double quotes, the name of a column that is not there would be text
    is_nan="",
    is_nan_of_any_type="",
    exact="{0} COLLATE BINARY",
    text_as_number="CAST({0} AS NUMERIC)",
    is_no_number="(TYPEOF({0}) = 'text' AND {0} NOT GLOB '*[0-9]*')",
    has_structs=False,
    escaped=lambda text: _joined_characters(text, "CHAR"),
    local_time="{0}",
    time_as_written="SUBSTR({0}, 1, 16)",
    hour="CAST(STRFTIME('%H', {0}) AS INTEGER)",
    weekday="((STRFTIME('%w', {0}) + 6) % 7 + 1)",
)
_TESTED = {
    "duckdb": _DUCKDB,
    "mariadb": _MYSQL,
    "mysql": _MYSQL,
    "postgres": _POSTGRES,
    "postgresql": _POSTGRES,
    "sqlite": _SQLITE,
}
_T_SQL = "tsql", "fabric"


def dialect_named(dialect: str | None) -> Dialect:
    if dialect is None:
        return STANDARD
    name = str(dialect).lower()
    if name in _TESTED:
        return _TESTED[name]
    if name not in DIALECT_MODULE_NAMES:
        raise StaggerError(f"there is no SQL dialect {dialect!r}{nearest(name, [*_TESTED, *DIALECT_MODULE_NAMES])}")
    return Dialect(translated_to=name)


def translated(standard: str, name: str) -> str:
    tree = sqlglot.parse_one(standard)
    if name in _T_SQL:  # its plain text has only the letters of one code page
        tree = tree.transform(_in_unicode)
    if name == "oracle":  # it cannot compare its text of unbounded length
        tree = tree.transform(lambda node: exp.DataType.build("VARCHAR(4000)") if _is_text_type(node) else node)
    return tree.sql(name)


def _in_unicode(node: exp.Expression) -> exp.Expression:
    if isinstance(node, exp.Literal) and node.is_string and not node.name.isascii():
        return exp.National(this=node.name)
    return exp.DataType.build("NVARCHAR(MAX)", dialect="tsql") if _is_text_type(node) else node


def _is_text_type(node: exp.Expression) -> bool:
    return isinstance(node, exp.DataType) and node.is_type("text")
