"""The slices to blame for the move between two periods, best first. They need pass no test: an outage may be new."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from stagger_sym._changes.rows import Rows
from stagger_sym._changes.slices import DEPTH
from stagger_sym._data.arrays import Floats
from stagger_sym._search.beam import Grown, Tests, beam
from stagger_sym._search.bins import MISSING_BIN, RARE_BIN, Test, holding

MAX_SUSPECTS = 5
BEAM = 12
# A slice's usual rate is drawn toward everyone's as if by this many rows. What is expected of it is midway between
# that and everyone's, since an outage has often begun before it is noticed.
IMAGINED_ROWS = 30.0
# Each condition multiplies a score by this. For each later suspect that is less by this factor, so that where the
# first are near copies the last are their plainer parents.
KEPT_BY_CONDITION = 0.97
PLAINER = 0.9
# A threshold that keeps more than this share of the rows only trims a slice to fit chance.
MOST_BY_THRESHOLD = 0.9


def suspects_of(rows: Rows, onset: int) -> list[Tests]:
    """The rows from `onset` on are the second period's."""
    blame = _Blame(rows, onset)
    found = [one.tests for one in beam(blame.narrowed, width=BEAM, longest=DEPTH)]
    shorter = [tests[:at] + tests[at + 1 :] for tests in found if len(tests) > 1 for at in range(len(tests))]
    candidates = {tuple(sorted(tests)) for tests in (*found, *shorter)}
    sums = {tests: blame.sums(tests) for tests in sorted(candidates)}
    scores = {tests: score for tests, own in sums.items() if (score := float(blame.scores(own))) > 0}
    suspects: list[Tests] = []
    while scores and len(suspects) < MAX_SUSPECTS:
        kept = KEPT_BY_CONDITION * PLAINER ** len(suspects)
        best = max((score * kept ** len(tests), tests) for tests, score in scores.items())[1]
        suspects.append(best)
        scores = {tests: score for tests, score in scores.items() if not np.array_equal(sums[tests], sums[best])}
    return suspects


class _Blame:
    """Sums are of the first period's rows and hits, and then the second's. A hit has the rarer label."""

    def __init__(self, rows: Rows, onset: int) -> None:
        self._rows = rows
        is_second = rows.numbers >= onset
        is_hit = rows.positive == (np.average(rows.positive, weights=rows.weights) <= 1 / 2)
        self._parts = rows.weights * [~is_second, ~is_second & is_hit, is_second, is_second & is_hit]
        self._totals = self._parts.sum(axis=1)
        self._rate = (self._totals[1] + 1 / 2) / (self._totals[0] + 1)
        self._sign = np.sign(self._totals[3] / self._totals[2] - self._totals[1] / self._totals[0])

    def sums(self, tests: Tests) -> Floats:
        return np.asarray(self._parts[:, holding(self._rows.codes, tests)].sum(axis=1))

    def scores(self, sums: Floats) -> Floats:
        """The gain in Poisson deviance of its moving apart from the rest, times the hits that it has moved by."""
        hits, expected = self._hits(sums)
        other_hits, other_expected = self._hits((self._totals - sums.T).T.clip(0))
        gain = _log_ratio(hits, expected) + _log_ratio(other_hits, other_expected)
        gain -= _log_ratio(hits + other_hits, expected + other_expected)
        leads = self._sign * (hits * other_expected - other_hits * expected) > 0
        return np.asarray(leads * gain * np.maximum(self._sign * (hits - expected), 0))

    def narrowed(self, stem: Tests, most: int) -> list[Grown]:
        """Unlike other searches this keeps several values of one attribute, since each may be to blame."""
        inside = np.flatnonzero(holding(self._rows.codes, stem))
        parts = self._parts[:, inside]
        found: list[tuple[float, Test]] = []
        for column, codes in enumerate(self._rows.codes):
            count = len(self._rows.bins.of(column))
            if count:
                by_bin = np.array([np.bincount(codes[inside], part, count) for part in parts], float)
                found += self._best_tests(column, by_bin)
        return [Grown(score, (*stem, test)) for score, test in sorted(found, reverse=True)[:most]]

    def _best_tests(self, column: int, by_bin: Floats) -> Iterator[tuple[float, Test]]:
        """Of those that leave some rows out."""
        last = by_bin.shape[1] - 1
        is_nominal = self._rows.bins.nominal[column]
        most_rows = (1 - 1e-12 if is_nominal else MOST_BY_THRESHOLD) * by_bin[[0, 2]].sum()
        if is_nominal:
            kinds = [([(code, code) for code in range(last + 1) if code != RARE_BIN], MAX_SUSPECTS)]
        else:
            at_most = [(MISSING_BIN + 1, code) for code in range(MISSING_BIN + 1, last)]
            kinds = [([(MISSING_BIN, MISSING_BIN)], 1), (at_most, 1), ([(high + 1, last) for _, high in at_most], 1)]
        before = np.pad(by_bin.cumsum(axis=1), ((0, 0), (1, 0)))
        for ranges, most in kinds:
            lows, highs = np.array(ranges, np.int64).reshape(-1, 2).T
            sums = before[:, highs + 1] - before[:, lows]
            scores = self.scores(sums) * (sums[0] + sums[2] < most_rows)
            for at in np.argsort(-scores, kind="stable")[:most].tolist():
                if scores[at] > 0:
                    yield float(scores[at]), Test(column, int(lows[at]), int(highs[at]), False)

    def _hits(self, sums: Floats) -> tuple[Floats, Floats]:
        """In the second period: those that came, and those expected."""
        rows_before, hits_before, rows, hits = sums
        usual = (hits_before + IMAGINED_ROWS * self._rate) / (rows_before + IMAGINED_ROWS)
        return hits, rows * (usual + self._rate) / 2


def _log_ratio(hits: Floats, expected: Floats) -> Floats:
    return np.asarray(hits * np.log(np.maximum(hits, 1e-12) / np.maximum(expected, 1e-12)))
