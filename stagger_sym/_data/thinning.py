"""Holding the store to its size: recent rows stay whole, and older ones are merged in pairs."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from stagger_sym._data.arrays import WINDOW_ROWS, Floats, Ints
from stagger_sym._data.kept import KeptRows
from stagger_sym._data.outcomes import Outcomes, keep
from stagger_sym._data.store import Store

DEFAULT_ROWS = 32_768
# By default a wide table keeps fewer rows, so that they hold at most this many values, which is 64 MB.
DEFAULT_VALUES = 2**23
MIN_ROWS = 256
# Just after thinning, these shares of the size are whole rows and thinned ones. The rest is left for new rows.
WHOLE_SHARE = 3 / 8
THINNED_SHARE = 1 / 2
# A row is dropped when it is this many times the size old. A thinner sample would show no slice's change.
REACH = 16


@dataclass
class Thinning:
    size: int | None = None  # in rows; None for the default
    whole_from: int = 0  # no row from this one on has been thinned

    def is_due(self, store: Store) -> bool:
        size = self._size(store)
        most_whole = max(int((1 - THINNED_SHARE) * size), WINDOW_ROWS + 1)
        return store.rows > size and store.rows - self.whole_from >= most_whole

    def thin(self, outcomes: Outcomes, *of_classes: Outcomes) -> None:
        """Each label is thinned by itself, so totals stay true. Of two, the rarer is spared as long as can be.

        More classes all get one stride, since each must find the rest to be an even sample.
        """
        store = outcomes.store
        size = self._size(store)
        self.whole_from = store.rows - max(int(WHOLE_SHARE * size), WINDOW_ROWS)
        kept = outcomes.kept()
        first = kept.numbers.searchsorted(self.whole_from - REACH * size)
        stop = kept.numbers.searchsorted(self.whole_from)
        store.strides[:first] = 0
        labels = (kept.label_codes if of_classes else kept.labels)[first:stop]
        by_label = [first + np.flatnonzero(labels == label) for label in range(max(labels.max(initial=0) + 1, 2))]
        thin = _thin_by_weight if store.is_weighted else _thin_in_pairs
        thin(store, by_label, int(THINNED_SHARE * size), alike=bool(of_classes))
        keep(np.flatnonzero(store.strides[: store.count]), outcomes, *of_classes)

    def _size(self, store: Store) -> int:
        return self.size or min(DEFAULT_ROWS, DEFAULT_VALUES // max(store.width, 1))


def _thin_in_pairs(store: Store, by_label: list[Ints], room: int, *, alike: bool) -> None:
    wanted = _wanted_strides([store.strides.take(places) for places in by_label], room, alike=alike)
    for places, stride in zip(by_label, wanted, strict=True):
        short = places.compress(store.strides.take(places) < stride)
        for power in range(int(math.log2(stride))):
            _merge_pairs(short.compress(store.strides.take(short) == 2**power), store)


def _thin_by_weight(store: Store, by_label: list[Ints], room: int, *, alike: bool) -> None:
    """A row that stands for a stride or more stays as it is. Of the others, one is drawn for each stride's worth.

    The oldest stays too, since it shows how far back the rows reach.
    """
    totals = [store.weights[places] * store.strides[places] for places in by_label]
    strides = np.array([store.strides[places].max(initial=1) for places in by_label])
    strides = np.full_like(strides, strides.max()) if alike else strides
    while sum(left := [np.minimum(own / stride, 1).sum() for own, stride in zip(totals, strides, strict=True)]) > room:
        strides[slice(None) if alike else int(np.argmax(left))] *= 2
    for places, own, stride in zip(by_label, totals, strides, strict=True):
        light = 1 + np.flatnonzero(own[1:] < stride)
        if len(light):
            own[light] = _drawn(own[light], stride, np.random.default_rng(store.rows))
        store.weights[places] = own / stride
        store.strides[places] = stride * (own > 0)


def _drawn(weights: Floats, stride: float, random: np.random.Generator) -> Floats:
    """New weights, with the same sum over any long run of rows."""
    ends = weights.cumsum()
    starts = np.arange(0, ends[-1], stride)
    lengths = np.minimum(ends[-1] - starts, stride)
    drawn = ends.searchsorted(starts + lengths * random.random(len(starts)))
    return np.bincount(drawn.clip(max=len(weights) - 1), lengths, len(weights)).astype(float)


def _wanted_strides(by_label: list[Floats], room: int, *, alike: bool) -> Floats:
    """For each label, the stride at which its rows and the other's fit in this room."""
    totals = np.array([strides.sum(initial=1) for strides in by_label])
    wanted = np.array([strides.max(initial=1) for strides in by_label])
    wanted = np.full_like(wanted, wanted.max()) if alike else wanted
    while (totals / wanted).sum() > room:
        wanted[slice(None) if alike else (totals / wanted).argmax()] *= 2
    return wanted


def _merge_pairs(places: Ints, store: Store) -> None:
    """Of each two neighbours, one takes both strides. Always taking the first would pick one phase of a cycle."""
    if len(places) > 1:
        random = np.random.default_rng(int(store.numbers[places[0]]))
        survivors = np.arange(0, len(places) - 1, 2) + random.integers(2, size=len(places) // 2)
        store.strides[places.take(survivors)] *= 2
        store.strides[places.take(survivors ^ 1)] = 0


def thinning_of(kept: KeptRows) -> tuple[Floats, Floats]:
    """For each row: how many times surer the rate would be with none thinned, and what is added to its log odds."""
    thinning = np.ones(len(kept))
    offsets = np.zeros(len(kept))
    count = int(np.flatnonzero(kept.strides > 1).max(initial=-1)) + 1
    if count:
        strides = kept.strides[:count]
        negative = strides[kept.labels[:count] == 0].max(initial=1)
        positive = strides[kept.labels[:count] == 1].max(initial=1)
        rate = np.average(kept.labels[:count], weights=kept.counts[:count])
        thinning[:count] = 1 / (rate / negative + (1 - rate) / positive)
        offsets[:count] = math.log(negative / positive)
    return thinning, offsets
