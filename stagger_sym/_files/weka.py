"""Weka's ARFF, whose header declares which attributes are nominal."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from stagger_sym._files.cells import Cells, Row, in_batches, missing_extra
from stagger_sym._files.names import column_names
from stagger_sym._files.text import Text

# liac-arff refuses date attributes, so it is told that they are strings.
_DATE_ATTRIBUTE = re.compile(r"""(?i)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""")


def read_arff(text: Text) -> Iterator[Cells]:
    try:
        import arff
    except ImportError:
        raise missing_extra(f"reading {text.origin.name}", "formats") from None
    place = 0

    def lines() -> Iterator[str]:
        nonlocal place
        for line in text.lines():
            place += 1
            yield _DATE_ATTRIBUTE.sub(r"\1string", line.strip()).replace("\t", " ") if "@" in line else line.strip()

    def refusal(error: Any) -> Exception:
        error.line = place
        return text.origin.error(place, f"this is not valid ARFF ({str(error)[:200]})")

    def rows(data: Iterator[list[Any]]) -> Iterator[tuple[int, Row]]:
        try:
            for values in data:
                yield place, [None if value is None else str(value) for value in values]
        except (arff.ArffException, OverflowError) as error:
            raise refusal(error) from None

    try:
        document = arff.load(lines(), return_type=arff.DENSE_GEN)
    except arff.ArffException as error:
        raise refusal(error) from None
    names = column_names([name for name, _ in document["attributes"]], text.origin)
    declared = {
        name: pl.Categorical if isinstance(kind, list) else pl.String if kind == "STRING" else pl.Float64
        for name, (_, kind) in zip(names, document["attributes"], strict=True)
    }
    for cells in in_batches(names, rows(document["data"]), text.origin):
        yield replace(cells, frame=pl.DataFrame([column.cast(declared[column.name]) for column in cells.frame]))
