"""The target column. Labels are checked as they are read, so that a bad one is named with its row."""

from __future__ import annotations

import copy
import re
from dataclasses import dataclass, field

import polars as pl

from stagger_sym._data.labels import Labels
from stagger_sym._errors import Argument, StaggerError
from stagger_sym._files.cells import BadCell, quoted
from stagger_sym._files.columns import as_text
from stagger_sym._files.names import listing, tidy
from stagger_sym._files.numbers import without_unavailable

KEPT_SPELLINGS = 30

_WHOLE_WITH_POINT = r"^(-?[0-9]+)[.,]0+$"
_YES_OR_NO = re.compile(r"(?i)-?[0-9.]+|yes|no|true|false")


def tidy_label(label: str) -> str:
    return re.sub(_WHOLE_WITH_POINT, r"\1", tidy(label))


@dataclass
class Target:
    labels: Labels
    seen: list[str] = field(default_factory=list)  # the first few labels, in order of appearance

    def read(self, cells: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The labels, and whether each is positive; both null for a row without one. A refusal changes nothing."""
        written = cells if cells.dtype == pl.String else as_text(cells)
        distinct = written.drop_nulls().unique(maintain_order=True)
        tidied = self._tidied(distinct)
        labels = copy.deepcopy(self.labels)
        sides: list[bool | None] = []
        for cell, label in zip(distinct, tidied, strict=True):
            try:
                if quoted(label) == cells.name and label and (self.seen or sides):
                    raise StaggerError("the header is repeated here")
                sides.append(None if label is None else labels.is_positive(label))
            except StaggerError as error:
                raise BadCell(written.index_of(cell) or 0, error) from None
        self.labels = labels
        self.seen = list(dict.fromkeys([*self.seen, *tidied.drop_nulls().head(KEPT_SPELLINGS)]))[:KEPT_SPELLINGS]
        positions = written.cast(pl.Enum(distinct)).to_physical()
        spelled = tidied.cast(pl.Enum(tidied.drop_nulls().unique()))
        return spelled.gather(positions), pl.Series(sides, dtype=pl.Boolean).gather(positions)

    def check_sample(self, cells: pl.Series, origin: str) -> None:
        """Labels of which none is plainly positive are a slip in the command, not in a row."""
        if self.labels.named is None and self.labels.positive_seen is None and not cells.dtype.is_nested():
            distinct = self._tidied(cells).drop_nulls().unique(maintain_order=True)
            if distinct.str.to_lowercase().n_unique() > 1 and not any(
                Labels().is_positive(label) for label in distinct
            ):
                raise StaggerError._of(
                    f"column {cells.name} of {origin} holds {listing(distinct, most=8)}: name the positive label with ",
                    Argument("positive"),
                )

    def negatives(self) -> list[str]:
        return [label for label in self.seen if not Labels(self.labels.named).is_positive(label)]

    def followed_by(self, later: Target) -> Target:
        later.labels.negatives_lumped |= self.labels.negatives_lumped
        return Target(later.labels, list(dict.fromkeys([*self.seen, *later.seen]))[:KEPT_SPELLINGS])

    def _tidied(self, distinct: pl.Series) -> pl.Series:
        text = as_text(distinct).str.replace(_WHOLE_WITH_POINT, "${1}")
        # Beside other words NA may be a label, such as a region; beside yes and no, or numbers, it is a gap.
        if self.labels.named is None or _YES_OR_NO.fullmatch(str(self.labels.named)):
            return without_unavailable(text)
        return text
