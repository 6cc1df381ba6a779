"""Weka's format, whose header declares which attributes are nominal."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from stagger_sym._files.cells import Cells, Row, check_width, in_batches, missing_extra
from stagger_sym._files.names import column_names
from stagger_sym._files.text import TextStream

_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_BEFORE_COMMENT = re.compile(rf"""(?:{_QUOTED}|[^%'"]|(?<![\s}}])%)*+(?=%)""")


def read_arff(text: TextStream) -> Iterator[Cells]:
    try:
        import arff
    except ImportError:
        raise missing_extra(f"reading {text.origin.name}", "formats") from None
    lines = _Lines(text)

    def refusal(error: Any) -> Exception:
        error.line = lines.place
        return text.origin.error(lines.place, f"this is not valid ARFF ({str(error)[:200]})")

    def rows(data: Iterator[list[Any]]) -> Iterator[tuple[int, Row]]:
        try:
            for values in data:
                text.count_rows(1)
                yield lines.place, [None if value is None else str(value) for value in values]
        except (arff.ArffException, OverflowError) as error:
            raise refusal(error) from None

    try:
        document = arff.load(iter(lines), return_type=arff.DENSE_GEN)
    except arff.ArffException as error:
        raise refusal(error) from None
    names = column_names(lines.names, text.origin)
    declared = {
        name: pl.Categorical if isinstance(kind, list) else pl.String if kind == "STRING" else pl.Float64
        for name, (_, kind) in zip(names, document["attributes"], strict=True)
    }
    for cells in in_batches(names, rows(document["data"]), text.origin):
        yield replace(cells, frame=pl.DataFrame([column.cast(declared[column.name]) for column in cells.frame]))


class _Lines:
    """What Weka and MOA write, in the narrower form that liac-arff reads."""

    def __init__(self, text: TextStream) -> None:
        self._text = text
        self.place = 0
        self.names: list[str] = []

    def __iter__(self) -> Iterator[str]:
        for line in self._text.lines():
            self.place += 1
            uncommented = "%" in line and _BEFORE_COMMENT.match(" " + line)
            line = (uncommented[0] if uncommented else line).strip()
            if attribute := _ATTRIBUTE.match(line):
                yield self._declaration(*attribute.groups())
            else:
                yield line.replace("\t", " ") if line.startswith("@") else line.removesuffix(",")

    def _declaration(self, name: str, kind: str) -> str:
        """liac-arff refuses dates, cuts the fractions off integers, and cannot say which name is repeated."""
        self.names.append(re.sub(r"\\(.)", r"\1", name[1:-1]) if name[0] in "'\"" else name)
        check_width(len(self.names), self._text.origin)
        kind = re.sub(r"(?i)^(?:integer|real|numeric)\b.*", "numeric", re.sub(r"(?i)^date\b.*", "string", kind))
        return f"@attribute a{len(self.names)} {kind}"
