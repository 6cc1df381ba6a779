"""The figures of peers.py as Markdown."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from peer_learners import LEARNERS
from peer_results import Results
from streams import GENERATED, PUBLIC

OURS = "stagger", "paper"
BASELINES = "majority", "last-label"


class Measure(NamedTuple):
    title: str
    name: str
    show: Callable[[float], str]
    best: Callable[[Iterable[float]], float] = min
    is_cost: bool = False  # the baselines cost nothing, so they are left out of these


def _two_figures(value: float) -> str:
    return f"{float(f'{value:.2g}'):,.10g}"


MEASURES = (
    Measure("Accuracy, %", "accuracy", "{:.1f}".format, max),
    Measure("Balanced accuracy, %", "balanced", "{:.1f}".format, max),
    Measure("Log loss", "log_loss", "{:.3f}".format),
    Measure("Model size, kB", "model_kb", _two_figures, is_cost=True),
    Measure("Thousands of rows a second", "seconds_a_row", lambda cost: _two_figures(0.001 / cost), is_cost=True),
    Measure("Peak memory of the process, MB", "peak_mb", "{:.0f}".format, is_cost=True),
)


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def tables(results: Results) -> str:
    streams = [name for name in (*GENERATED, *PUBLIC) if any(name in figures for figures in results.values())]
    sections = {"Stagger against the most accurate peer": _against_the_best(results, streams)}
    sections |= {measure.title: _table(measure, results, streams) for measure in MEASURES}
    return "\n\n".join(f"### {title}\n\n{table}" for title, table in sections.items())


def _table(measure: Measure, results: Results, streams: list[str]) -> str:
    """The best of each row is bold, with any that look the same as printed."""
    learners = [name for name in LEARNERS if name in results and not (measure.is_cost and name in BASELINES)]
    rows = []
    for stream in streams:
        values = {name: results[name][stream][measure.name] for name in learners if stream in results[name]}
        shown = {name: measure.show(value) for name, value in values.items()}
        best = measure.show(measure.best(values.values())) if values else None
        cells = (shown.get(name, "") for name in learners)
        rows.append([stream, *(f"**{cell}**" if cell == best else cell for cell in cells)])
    return markdown(["stream", *(LEARNERS[name].title for name in learners)], rows)


def _against_the_best(results: Results, streams: list[str]) -> str:
    rows = []
    for stream in streams:
        accuracy = {name: figures[stream]["accuracy"] for name, figures in results.items() if stream in figures}
        peers = [name for name in accuracy if name not in OURS]
        if peers and "stagger" in accuracy:
            peer = max(peers, key=accuracy.__getitem__)
            ours, theirs = round(accuracy["stagger"], 1), round(accuracy[peer], 1)
            verdict = (
                "level" if ours == theirs else f"{'ahead' if ours > theirs else 'behind'} by {abs(ours - theirs):.1f}"
            )
            rows.append([stream, f"{ours:.1f}", f"{theirs:.1f}", LEARNERS[peer].title, verdict])
    return markdown(["stream", "Stagger", "best peer", "which", "Stagger is"], rows)
