"""Segments: the few groups of kept rows whose rate differs most from the rest."""

from __future__ import annotations

import math

import numpy as np

from stagger_sym._data.schema import Schema
from stagger_sym._results.concept import Concept, Segment
from stagger_sym._results.record import KeptRows
from stagger_sym._search.bins import Bins, holding
from stagger_sym._search.narrowing import Residuals, cost_of, narrowings
from stagger_sym._search.table import NOMINAL, NUMERIC, SET_ASIDE
from stagger_sym._search.translation import Translator

MAX_SEGMENTS = 5
# The nats that a segment must gain beyond the cost of naming it.
MARGIN = 4.0


def segments_of(kept: KeptRows, schema: Schema) -> tuple[Segment, ...]:
    if not 0 < kept.labels.sum() < len(kept):
        return ()
    kinds = [NOMINAL if one.is_nominal else NUMERIC if one.is_measurement else SET_ASIDE for one in schema.attributes]
    bins, rate = Bins.fitted(kept.values, np.array(kinds), Bins()), kept.labels.mean()
    codes, residuals = (
        bins.encode(kept.values),
        Residuals.timeless(kept.labels - rate, np.full(len(kept), rate - rate**2)),
    )
    segments = []
    for gain, test in narrowings(bins, codes, residuals, np.arange(len(kept)), MAX_SEGMENTS):
        if gain > cost_of(bins, (test,)) + MARGIN:
            matched = holding(codes, (test,))
            rule = Concept(Translator(schema).conjunction(bins.conditions((test,))), kept.tally(matched))
            own, error = rule.precision, 1.96 * math.sqrt(rule.precision * (1 - rule.precision) / matched.sum())
            share, interval = rule.counts.matched / rule.counts.total, (max(own - error, 0.0), min(own + error, 1.0))
            segments.append(Segment(rule.expr, share, own, interval, rule.rate_elsewhere))
    return tuple(segments)
