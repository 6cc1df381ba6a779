import numpy as np
import pytest

from stagger_sym._results.timeline import MAX_STRETCHES, Stretch, Timeline


@pytest.mark.parametrize("batch", [1, 7, 5000])
def test_totals_are_those_of_a_plain_count_in_batches_of_any_size(batch):
    random = np.random.default_rng(0)
    positive, probabilities = random.random(1500) < 0.52, random.random(1500)
    timeline = Timeline()
    for start in range(0, 1500, batch):
        timeline.record(probabilities[start : start + batch], positive[start : start + batch])
    majority = [2 * positive[:row].sum() > row for row in range(1500)]
    guesses = probabilities > 0.5, majority, [False, *positive[:-1]]
    assert timeline.total == Stretch(1500, positive.sum(), *((positive == guess).sum() for guess in guesses))
    assert len(timeline.stretches) <= MAX_STRETCHES
    assert [stretch.positives for stretch in timeline.stretches] == positive.reshape(-1, timeline.width).sum(1).tolist()
