"""A rule as a SQL predicate that is never NULL. Users' names and values appear only in quotes."""

from __future__ import annotations

import math
import sys
import warnings
from collections.abc import Iterable, Sequence

from sqlglot import exp
from sympy.logic.boolalg import Boolean

from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._logic.atoms import Literal, Value, number_in
from stagger_sym._logic.dialects import STANDARD, Dialect, dialect_named, translated
from stagger_sym._logic.forms import Form, to_form
from stagger_sym._logic.storage import WEEKDAYS, FileColumn, stored_spellings, truth_of, truth_words


def to_sql(expr: Boolean, dialect: str | None = None, file_columns: Iterable[FileColumn] = ()) -> str:
    """A warning tells of each thing that it must assume of a column which came from a file.

    >>> from stagger_sym import condition
    >>> print(to_sql(condition("size is small and price < 3.5")))
    (("price" IS NOT NULL AND "price" < 3.5) AND ("size" IS NOT NULL AND "size" = 'small'))
    >>> print(to_sql(condition("not price <= 3.5"), "mysql"))
    (`price` IS NULL OR `price` > 3.5)
    """
    form = to_form(expr)
    own = dialect_named(dialect)
    known = {column.name: column for column in file_columns}
    columns = {name: _Column(name, _values_named(form, name), own, known.get(name)) for name in form.attributes}
    predicate = _predicate(form, columns)
    for name, column in columns.items():
        if column.assumption:
            message = f"the model cannot know how your table holds {name!r}; the SQL takes it for {column.assumption}"
            warnings.warn(message, StaggerWarning, stacklevel=3)
    return translated(predicate, own.translated_to) if own.translated_to else predicate


def text_literal(text: str, dialect: str | None = None) -> str:
    _check_spellable([text])
    own = dialect_named(dialect)
    quoted = _quoted_text(text, own)
    return translated(quoted, own.translated_to) if own.translated_to else quoted


def _values_named(form: Form, name: str) -> list[Value]:
    return [value for atom in form.atoms if atom.attribute == name for value in atom.values]


def _predicate(form: Form, columns: dict[str, _Column]) -> str:
    if not form.size:
        return "(1 = 1)" if form.terms else "(1 = 0)"
    terms = [[columns[literal.atom.attribute].condition(literal) for literal in term] for term in form.terms]
    predicate = _joined("OR", *(_joined("AND", *term) for term in terms))
    return f"(NOT {predicate})" if form.negated else predicate


class _Column:
    """The tests on one attribute. Without a `FileColumn`, the table is taken to hold what the model was given."""

    def __init__(self, name: str, values: Sequence[Value], dialect: Dialect, file: FileColumn | None) -> None:
        _check_spellable([name, *map(str, values)])
        self._dialect, self._is_text = dialect, any(isinstance(value, str) for value in values)
        self.assumption = ""
        self._file = None if file is None or file.time else file
        if file is None:
            self._sql = self._quoted(name)
        else:
            self._sql = self._calendar(file, file.time) if file.time else self._found(file)
        if self._file:
            self.assumption = self.assumption or _assumed_type(self._file, values)

    def condition(self, literal: Literal) -> str:
        atom, negated = literal
        tests: list[str]
        if atom.relation == "missing":
            tests = []
            gap = self._is_gap()
        elif atom.is_threshold:
            tests, gap = self._threshold(literal)
        else:
            tests = [_joined("AND" if negated else "OR", *self._equalities(literal))]
            gap = ""
        if negated != (atom.relation == "missing"):  # it holds where the value is missing
            return f"({' OR '.join(filter(None, [f'{self._sql} IS NULL', *tests, gap]))})"
        return f"({' AND '.join(filter(None, [f'{self._sql} IS NOT NULL', *tests, gap and f'NOT {gap}']))})"

    def _quoted(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self._dialect.quotes_names_as or self._dialect.name)

    def _found(self, file: FileColumn) -> str:
        if file.stored.path and self._dialect.has_structs:
            return ".".join(map(self._quoted, file.stored.path))
        if file.stored.path:
            self.assumption = "a column of that whole name, though it was nested"
        return self._quoted(file.name)

    def _calendar(self, file: FileColumn, time: FileColumn) -> str:
        dialect = self._dialect
        if dialect is STANDARD:
            raise StaggerError(
                f"{file.name!r} is worked out from the time, as each database does in its own way; name the dialect"
            )
        with_offset = dialect.time_in_zone if file.zone else dialect.time_as_written
        template = {"local time": dialect.local_time, "instant": with_offset}.get(time.stored.type)
        if not template:
            self.assumption = f"a column that you have added, with the local {file.stored.part} of {time.name!r}"
            return self._quoted(file.name)
        local = template.format(self._found(time), self._text(file.zone or ""))
        if file.stored.part == "hour":
            return dialect.hour.format(local)
        weekday = dialect.weekday.format(local)
        if file.stored.part == "weekend":
            return f"({weekday} > 5)"
        return f"CASE {weekday} {' '.join(f'WHEN {at} THEN {day!r}' for at, day in enumerate(WEEKDAYS, 1))} END"

    @property
    def _as_text(self) -> str:
        """As the model took it: a file's reader trims text, and knows truths and gaps in any case."""
        dialect = self._dialect
        text = dialect.cast_to_text.format(self._sql) if dialect.always_casts or self._may_be_text else self._sql
        if self._file and self._may_be_text:
            text = f"TRIM({text})" if self._file.read_as == "text" else f"LOWER(TRIM({text}))"
        return dialect.exact.format(text)

    @property
    def _may_be_text(self) -> bool:
        return self._file is not None and self._file.may_be_text

    def _is_gap(self) -> str:
        """For a value that is missing, and yet not NULL."""
        is_nan = self._dialect.is_nan_of_any_type.format(self._sql)
        if not (self._file and self._may_be_text):
            return "" if self._is_text and not self._file else is_nan
        return self._among(self._as_text, list(map(self._text, self._file.gaps)), False)

    def _threshold(self, literal: Literal) -> tuple[list[str], str]:
        """The comparison, and the test for a missing value on which it would go wrong."""
        dialect = self._dialect
        (sign, cut) = literal.comparison
        if self._may_be_text and dialect.text_as_number:
            number = dialect.text_as_number.format(self._sql)
            gap = dialect.is_no_number.format(self._sql)
            return [f"{number} {sign} {self._number(cut)}"], gap
        is_right_for_nan = literal.atom.relation == "<=" and (dialect.nan_is_greatest or not literal.negated)
        return [f"{self._sql} {sign} {self._number(cut)}"], "" if is_right_for_nan else dialect.is_nan.format(self._sql)

    def _equalities(self, literal: Literal) -> list[str]:
        """One test for each type among the values."""
        values = self._as_stored(literal.atom.values)
        negated = literal.negated
        # SQLite would read TRUE as a column, if the table had one of that name.
        tests = ["NOT " * (value == negated) + self._sql for value in values if isinstance(value, bool)]
        numbers = [self._number(value) for value in values if not isinstance(value, str | bool)]
        texts = [self._text(value) for value in values if isinstance(value, str)]
        sides = (self._sql, numbers), (self._as_text, texts)
        return tests + [self._among(subject, own, negated) for subject, own in sides if own]

    def _as_stored(self, values: Sequence[Value]) -> list[Value]:
        file = self._file
        return list(values) if file is None else [other for value in values for other in _stored_as(value, file)]

    @staticmethod
    def _among(subject: str, values: list[str], negated: bool) -> str:
        if len(values) == 1:
            return f"{subject} {'<>' if negated else '='} {values[0]}"
        return f"{subject} {'NOT ' * negated}IN ({', '.join(values)})"

    def _number(self, number: float) -> str:
        if math.isinf(number):
            return "-" * (number < 0) + self._dialect.infinity
        text = repr(number).removesuffix(".0")
        # Without an exponent a number is read as a decimal, and a long one does not come back as the same float.
        return text if isinstance(number, int) or "e" in text or len(text) <= sys.float_info.dig else f"{text}e0"

    def _text(self, text: str) -> str:
        return _quoted_text(text, self._dialect)


def _quoted_text(text: str, dialect: Dialect) -> str:
    return dialect.escaped(text) if dialect.needs_escapes.search(text) else exp.Literal.string(text).sql(dialect.name)


def _check_spellable(texts: Iterable[str]) -> None:
    if unspellable := [text for text in texts if "\0" in text]:
        raise StaggerError(f"{unspellable[0]!r} holds a NUL character, which SQL cannot spell")


def _stored_as(value: Value, file: FileColumn) -> Sequence[Value]:
    """The ways in which the table may hold a value of the model's."""
    truth = truth_of(value)
    if truth is not None and file.stored.type == "boolean":
        return [truth]
    if truth is not None and file.read_as == "truths":
        return truth_words(truth)
    if not isinstance(value, str):
        return [value]
    number = number_in(value)
    if number is not None and file.stored.type == "number":
        return [number]
    if isinstance(number, int) and file.stored.type == "untyped":
        return [value, f"{value}.0"]  # as a column of floats shows it
    return stored_spellings(value)


def _assumed_type(file: FileColumn, values: Sequence[Value]) -> str:
    """Empty where the tests hold for any type that the column may have."""
    if file.read_as == "numbers":
        return "" if file.stored.type == "number" else "plain numbers, with a duration in minutes"
    if file.stored.type == "other":
        return "text that is written as in the rule"
    if file.stored.type == "untyped" and any(map(_changes_as_a_number, values)):
        return "text, since a number would lose how its codes are written"
    return ""


def _changes_as_a_number(value: Value) -> bool:
    """As 007 and 1.50 do."""
    number = number_in(value) if isinstance(value, str) else None
    return number is not None and (not isinstance(number, int) or str(number) != value)


def _joined(connective: str, *parts: str) -> str:
    return parts[0] if len(parts) == 1 else f"({f' {connective} '.join(parts)})"
