"""A rule as a Python function. Users' names and values appear only as literals."""

from __future__ import annotations

import math
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence

from sympy.logic.boolalg import Boolean

from stagger_sym._errors import StaggerWarning
from stagger_sym._logic.atoms import Literal, Value, spellings
from stagger_sym._logic.forms import to_form
from stagger_sym._logic.storage import WEEKDAYS, FileColumn, stored_spellings, truth_of, truth_words

_FUNCTION = '''\
def matches(row):
    """Whether the rule holds for a mapping from attribute to value. None, NaN and an absent key are missing."""

    def plain(value):
        if value is None or type(value).__name__ == "NAType" or value != value:
            return None
        if hasattr(value, "total_seconds"):
            return value.total_seconds() / 60
        return value if isinstance(value, (str, dict)) or hasattr(value, "__float__") else str(value)

    row = {{str(name): plain(value) for name, value in row.items()}}
{preparation}\
    return {outer}(
        {terms}
    )
'''
_NESTED = """\
nested = row
for key in {path!r}:
    nested = nested.get(key) if isinstance(nested, dict) else None
row.setdefault({name!r}, plain(nested))
"""
_CLEANED = """\
if isinstance(row.get({name!r}), str):
    text = row[{name!r}].strip(){lower}
    row[{name!r}] = None if text in {gaps!r} else {value}
"""
_CALENDAR = """\
if row.get({time!r}) is not None:
    from datetime import datetime

    time = datetime.fromisoformat(row[{time!r}])
{in_zone}\
    row[{name!r}] = {value}
"""
_IN_ZONE = """\
    if time.tzinfo:
        from zoneinfo import ZoneInfo

        time = time.astimezone(ZoneInfo({zone!r}))
"""
_ADDED = """\
if {name!r} not in row:
    raise KeyError({name!r})
"""
_CALENDAR_PARTS = {"hour": "time.hour", "weekday": f"{WEEKDAYS!r}[time.weekday()]", "weekend": "time.weekday() > 4"}


def to_python(expr: Boolean, file_columns: Iterable[FileColumn] = ()) -> str:
    terms, negated = to_form(expr)
    known = {column.name: column for column in file_columns}
    conjunctions = [
        " and ".join(_condition(literal, known.get(literal.atom.attribute)) for literal in term) or "True"
        for term in terms
    ]
    lines = [f"({text})" if len(term) > 1 else text for term, text in zip(terms, conjunctions, strict=True)]
    return _FUNCTION.format(
        preparation=textwrap.indent("".join(step for column in known.values() for step in _steps(column)), "    "),
        outer="not " if negated else "bool",
        terms="\n        or ".join(lines) or "False",
    )


def to_python_cases(cases: Sequence[tuple[Value, str]], default: Value | None) -> str:
    """From labels, each with the source that `to_python` gave for its rule."""
    steps = (f"{source}\nif matches(row):\n    return {label!r}\n\n" for label, source in cases)
    body = f'"""The class of the first rule that holds for a mapping from attribute to value."""\n\n{"".join(steps)}'
    return "def predict(row):\n" + textwrap.indent(f"{body}return {default!r}\n", "    ")


def _steps(column: FileColumn) -> Iterator[str]:
    """The code that gives a column's value as the file's reader did."""
    if column.time:
        yield from _calendar_steps(column, column.time)
        return
    if column.stored.path:
        yield _NESTED.format(path=column.stored.path, name=column.name)
    if column.may_be_text:
        lower = "" if column.read_as == "text" else ".lower()"
        value = "float(text)" if column.read_as == "numbers" else "text"
        yield _CLEANED.format(name=column.name, lower=lower, gaps=column.gaps, value=value)
    elif column.stored.type == "other" and column.read_as == "text":
        _warn(column, "text that is written as in the rule")


def _calendar_steps(column: FileColumn, time: FileColumn) -> Iterator[str]:
    if time.stored.type not in ("local time", "instant"):
        _warn(column, f"a key that you have added, with the local {column.stored.part} of {time.name!r}")
        yield _ADDED.format(name=column.name)
        return
    yield from _steps(time)
    yield _CLEANED.format(name=time.name, lower=".upper()", gaps=[gap.upper() for gap in time.gaps], value="text")
    in_zone = _IN_ZONE.format(zone=column.zone) if column.zone else ""
    value = _CALENDAR_PARTS[str(column.stored.part)]
    yield _CALENDAR.format(time=time.name, in_zone=in_zone, name=column.name, value=value)


def _warn(column: FileColumn, assumption: str) -> None:
    message = f"the model cannot know how your rows hold {column.name!r}; the function takes it for {assumption}"
    warnings.warn(message, StaggerWarning, stacklevel=2)


def _condition(literal: Literal, column: FileColumn | None) -> str:
    atom, negated = literal
    cell = f"row.get({atom.attribute!r})"
    if atom.relation == "missing":
        return f"{cell} is {'not ' * negated}None"
    if atom.is_threshold:
        sign, cut = Literal(atom).comparison
        return f"{'not ' * negated}({cell} is not None and row[{atom.attribute!r}] {sign} {_constant(cut)})"
    values = list(dict.fromkeys(_constant(other) for value in atom.values for other in _spellings(value, column)))
    if len(values) == 1:
        return f"{cell} {'!=' if negated else '=='} {values[0]}"
    return f"{cell} {'not ' * negated}in ({', '.join(values)})"


def _spellings(value: Value, column: FileColumn | None) -> list[Value]:
    truth = truth_of(value)
    if column and column.read_as == "truths" and truth is not None:
        return [truth, *truth_words(truth)]
    is_cleaned = column and column.may_be_text and isinstance(value, str)
    return [*spellings(value), *(stored_spellings(str(value)) if is_cleaned else [])]


def _constant(value: Value) -> str:
    return f"float('{value}')" if isinstance(value, float) and math.isinf(value) else repr(value)
