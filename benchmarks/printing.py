"""Figures as Markdown, as they stand in docs/benchmarks.md."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Each row is printed as soon as it is measured."""
    print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    for cells in rows:
        print(f"| {' | '.join(cells)} |", flush=True)
    print()


def rounded(value: float, figures: int = 2) -> str:
    return f"{float(f'{value:.{figures}g}'):,.10g}"
