"""Moves of the plain rate that a chart shows, and that are no change, since like rows did not surely move."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stagger_sym._changes.blocks import BLOCK_ROWS, Blocks, BlockSums, blocks_of
from stagger_sym._changes.evidence import WeighedStep, weigh_step
from stagger_sym._changes.steps import NEEDED
from stagger_sym._results.change import Change
from stagger_sym._results.subjects import is_of_rate
from stagger_sym._views.formatting import listed, rounded_percent
from stagger_sym._views.model_text import ModelText

# Only the largest are told.
MOST_MOVES = 3
# A change tells of a move near it if it makes up this share of it.
ACCOUNTS_FOR = 1 / 2


class PlainMove(NamedTuple):
    onset: int
    onset_range: tuple[int, int]
    before: float
    after: float


def plain_moves(model: ModelText) -> list[PlainMove]:
    """Oldest first. None where a sharp rule has changed, which moves the rate as it will."""
    record = model.record
    kept = record.kept
    if not len(kept) or not all(map(is_of_rate, record.changes)):
        return []
    blocks = blocks_of(kept, has_dates=bool(model.dates))
    rows = np.bincount(blocks.of_rows, kept.weights).astype(float)
    positives = np.bincount(blocks.of_rows, kept.weights * kept.labels).astype(float)
    rate = positives.sum() / rows.sum()
    sums = BlockSums(rows, rows * rate, positives - rows * rate, rows * rate * (1 - rate), blocks.shocks)
    steps = list(_steps(sums, blocks, 0, len(blocks))) if 0 < rate < 1 else []
    firsts = [0, *(step.onset for step in steps)]
    rates = (np.add.reduceat(positives, firsts) / np.add.reduceat(rows, firsts)).tolist()
    starts = kept.numbers[blocks.edges[:-1]].tolist()
    moves = [
        PlainMove(starts[step.onset], (starts[step.earliest], starts[step.latest]), *rates[at : at + 2])
        for at, step in enumerate(steps)
    ]
    untold = [move for move in moves if not any(_accounts_for(change, move) for change in model.lasting)]
    return sorted(sorted(untold, key=lambda move: -abs(move.after - move.before))[:MOST_MOVES])


def moves_in_words(model: ModelText, moves: list[PlainMove]) -> str:
    if not moves:
        return ""
    told = listed(
        f"from {rounded_percent(before)} to {rounded_percent(after)} ({model.dates.onset(onset, bounds)})"
        for onset, bounds, before, after in moves
    )
    return (
        f"Overall, {model.rate_name} {'also ' * bool(model.lasting)}went from about {told.removeprefix('from ')}. "
        "That is not counted as a change: the mix of rows, or moves in a few of them, may account for it."
    )


def _steps(sums: BlockSums, blocks: Blocks, first: int, stop: int) -> Iterator[WeighedStep]:
    """In order: the best among these blocks, and then those on each side of it."""
    onsets = range(blocks.lasting, stop - first - blocks.lasting + 1)
    if not onsets:
        return
    step = weigh_step(sums.at(slice(first, stop)), onsets)
    if step.evidence > NEEDED:
        onset = first + step.onset
        yield from _steps(sums, blocks, first, onset)
        yield step._replace(onset=onset, earliest=first + step.earliest, latest=first + step.latest)
        yield from _steps(sums, blocks, onset, stop)


def _accounts_for(change: Change, move: PlainMove) -> bool:
    """Either may be dated wrongly by half its range."""
    first, last = change.onset_range
    earliest, latest = move.onset_range
    slack = (last - first + latest - earliest) // 2 + BLOCK_ROWS
    is_near = first - slack <= latest and earliest <= last + slack
    rise = move.after - move.before
    return is_near and (change.share or 0) * (change.rise or 0) * rise >= ACCOUNTS_FOR * rise**2
