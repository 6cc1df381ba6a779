"""What can be asked of the rule for one label: a model's of two classes, or one class's against the rest."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import networkx as nx

from stagger_sym._data.matching import bound_to_schema
from stagger_sym._data.periods import read_period
from stagger_sym._files.access import OPEN, Access
from stagger_sym._interrupts import Uninterrupted
from stagger_sym._learners.learner import Learner
from stagger_sym._results import past
from stagger_sym._results.comparison import Comparison
from stagger_sym._results.concept import Characterization, Concept, Segment
from stagger_sym._results.markup import Listing
from stagger_sym._results.record import Record
from stagger_sym._results.storage import with_file_columns
from stagger_sym._search.lineage import Node

# Rendering is imported on first use, so that learning needs neither Graphviz nor Plotly.
if TYPE_CHECKING:
    from stagger_sym._views.search_space import SearchSpace


class OneLabel(ABC):
    _access: Access = OPEN  # to the files that it was opened from or has learned; its outputs are no more open

    @property
    def concept(self) -> Concept:
        """The rule that holds now."""
        with self._uninterrupted():
            opened = self._of_label.as_opened()
            return self._exportable(opened.concept if opened else self._of_label.concept_with_terms())

    @property
    def segments(self) -> list[Segment]:
        """The few groups of rows whose rate differs most from the rest, since the last lasting change."""
        with self._uninterrupted():
            return Listing(self._of_label.segments())

    @property
    def characterizations(self) -> list[Characterization]:
        """The search frontier, strongest first."""
        with self._uninterrupted():
            opened = self._of_label.as_opened()
            return Listing(opened.frontier if opened else self._of_label.characterizations())

    @property
    def lineage(self) -> nx.DiGraph[Node]:
        """The learner's own sponsorship DAG, from sponsor to sponsored. Copy it before changing it."""
        return self._of_label.lineage.graph

    def concept_at(self, row_or_time: Any) -> Concept:
        """The rule of the era that holds this row, as the model now tells the story.

        A whole number is a row. A time, or a period such as "2013-03", stands for the last row learned by its end.
        """
        with self._reading() as record:
            return self._exportable(past.concept_at(record, past.row_at(record, row_or_time)))

    def compare(self, first: Any, second: Any) -> Comparison:
        """How two periods differ, by the kept rows. Each is such as "2013-07", "2013-01..2013-06" or `range(5000)`."""
        from stagger_sym._learners.comparison import compare

        with self._reading() as record:
            one, other = (read_period(period, record.source.scale) for period in (first, second))
            picked = past.kept_in(record, one), past.kept_in(record, other)
            return compare(
                record.schema, record.kept, *picked, (one.name, other.name), has_dates=record.source.has_dates
            )

    def weigh(self, rule: Any) -> Characterization:
        """Your own rule, as text or SymPy, with its LS, LN and counts on the kept rows. The model is left as it was.

        A thinned row counts for all that it stands for.
        """
        with self._uninterrupted():
            learner = self._of_label
            past.check_has_rows(kept := learner.kept_rows(), learner.window.rows)
            expr = bound_to_schema(rule, learner.schema)
            return Characterization(
                expr, learner.window.rows, "trial", kept.tally(learner.schema.matches(expr, kept.values))
            )

    def search_space(self, row: Any = None) -> SearchSpace:
        """A picture of the search, which displays itself in a notebook. `.save(path)` writes it.

        With a row or a time, it is of the last snapshot taken by then.
        """
        from stagger_sym._views.search_space import search_space

        with self._reading() as record:
            snapshot = None if row is None else past.snapshot_at(record, past.row_at(record, row))
            return replace(search_space(record, snapshot), _access=self._access)

    def difference_from(self, rule: Any) -> str:
        """In words, how the learned rule differs from this one, and how each does on the same rows."""
        from stagger_sym._views.given import difference_from
        from stagger_sym._views.model_text import ModelText

        with self._reading() as record:
            return " ".join(difference_from(ModelText(record), bound_to_schema(rule, record.schema)))

    def _exportable(self, concept: Concept) -> Concept:
        return with_file_columns(concept, self._of_label.schema, self._of_label.journal.source)

    @property
    @abstractmethod
    def _of_label(self) -> Learner: ...

    def _record_of_label(self) -> Record:
        return self._of_label.record()

    @abstractmethod
    def _uninterrupted(self) -> Uninterrupted:
        """Reading needs this as learning does: it runs kernels, and brings counts up to date."""

    @contextmanager
    def _reading(self) -> Iterator[Record]:
        """The record, which shares the learner's state, and so is good only within the block."""
        with self._uninterrupted():
            yield self._record_of_label()
