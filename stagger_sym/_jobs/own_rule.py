"""The rules that a run starts from or keeps, checked against its whole input: the first rows may lack a rare value."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import closing, suppress

from sympy.logic.boolalg import Boolean

from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.batch import Batch
from stagger_sym._files.names import find_column
from stagger_sym._files.table import TYPING_ROWS, Table
from stagger_sym._jobs.options import Options
from stagger_sym._logic.atoms import Atom, Value
from stagger_sym._logic.binding import ColumnFacts, bound
from stagger_sym._logic.forms import to_form
from stagger_sym._logic.parsing import condition
from stagger_sym._logic.wording import in_words
from stagger_sym._models.keyed import KeyedModels, each_model, start_from
from stagger_sym._models.model import Model, record_of


def own_rules(options: Options, models: Model | KeyedModels, table: Table) -> list[OwnRule]:
    """Those that this run begins with. The models are told them as the input spells them."""
    members = each_model(models)
    record = record_of(members[0])
    for flag, text, saved in ("--rule", options.rule, record.given), ("--keep", options.keep, record.keep):
        if options.resume and text is not None:
            OwnRule(condition(text), table).check_is(saved, str(options.resume), flag)
    if (record.given, record.keep) == (None, None) or any(model.rows for model in members):
        return []
    given, keep = (None if expr is None else OwnRule(expr, table) for expr in (record.given, record.keep))
    rules = [rule for rule in (given, keep) if rule]
    for rule in rules:
        rule.check_values()
    start_from(models, given.expr if given else None, keep.expr if keep else None)
    return rules


class OwnRule:
    def __init__(self, rule: Boolean, table: Table) -> None:
        self._table = table
        self._columns = table.reading.columns
        names = {name: _attribute(name, table) for name in to_form(rule).attributes}
        self.expr = rule.xreplace({atom: _on(names[atom.attribute], atom) for atom in to_form(rule).atoms})
        self._seen: dict[str, set[Value]] = {name: set() for name in names.values()}
        self.expr = self._bound(None)

    def check_values(self) -> None:
        """A file is read until it has shown them all, and they take its spelling. A pipe can only be `watched`."""
        if self._table.is_piped or self._unmet() is None:
            return
        with closing(Table(self._table.path, self._table.reading.request).batches()) as batches:
            try:
                any(map(self._is_met_with, batches))
            except StaggerError:  # a fault is told when its row is reached
                return
        self.expr = self._bound(self._seen)

    def watched(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Warns if a pipe's first rows lack one of the values."""
        if self._table.is_piped:
            rows = 0
            for batch in batches:
                is_met = self._is_met_with(batch)
                rows = rows + len(batch)
                yield batch
                if is_met or rows >= TYPING_ROWS:
                    break
            if rows and (error := self._unmet()):
                message = f"your rule does not fit the first {rows:,} rows: {error}"
                warnings.warn(message, StaggerWarning, stacklevel=2)
        yield from batches

    def check_is(self, saved: Boolean | None, origin: str, flag: str) -> None:
        """A job that is run again gives its rule again, but a model starts only once."""
        if saved is None:
            raise StaggerError(f"{origin} began without a rule, so leave out {flag}; check tests a rule on a file")
        values: dict[str, set[Value]] = {name: set() for name in self._seen}
        for atom in to_form(saved).atoms:
            values.setdefault(atom.attribute, set()).update(atom.values)
        with suppress(StaggerError):
            if self._bound(values) == saved:
                return
        raise StaggerError(f"{origin} began with the rule “{in_words(saved)}”, so it cannot go on with another")

    def _is_met_with(self, batch: Batch) -> bool:
        for cells in batch.attributes:
            if cells.name in self._seen and not cells.dtype.is_numeric():
                self._seen[cells.name].update(cells.drop_nulls().unique())
        return self._unmet() is None

    def _unmet(self) -> StaggerError | None:
        try:
            self._bound(self._seen)
        except StaggerError as error:
            return error
        return None

    def _bound(self, values: dict[str, set[Value]] | None) -> Boolean:
        kinds = {name: self._columns[name].kind for name in self._seen}
        columns = {
            name: ColumnFacts(None if kind is None else kind == "numeric", values and values[name])
            for name, kind in kinds.items()
        }
        return bound(self.expr, columns)


def _attribute(name: str, table: Table) -> str:
    reading = table.reading
    name = find_column(name, reading.columns, table.name)
    for role, taken in *reading.roles.items(), *(("label", column) for column in reading.label_columns):
        if name == taken:
            raise StaggerError(f"column {name!r} gives the {role}, so the rule cannot use it")
    if reading.columns[name].kind == "ignored":
        advice = "add it with --use" if reading.used else "it is ignored, or holds dates"
        raise StaggerError(f"column {name!r} of {table.name} is no attribute, so the rule cannot use it; {advice}")
    return name


def _on(attribute: str, atom: Atom) -> Atom:
    return Atom(attribute, atom.relation, atom.value)
