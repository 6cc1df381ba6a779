"""The paper's results on the first few seeds. The scripts in viz/ measure them on many."""

import numpy as np
import pytest

from viz import experiments

SEEDS = range(5)


@pytest.fixture(scope="module")
def tracked():
    return [experiments.track(400, seed) for seed in SEEDS]


def test_figure_2_each_phase_ends_on_its_true_concept(tracked):
    assert np.mean([all(found) for _, found in tracked]) >= 0.8


def test_figure_2_accuracy_falls_at_each_change_and_comes_back(tracked):
    right = np.mean([right for right, _ in tracked], axis=0)
    assert (right[1:, :20].mean(axis=1) < 0.75).all()
    assert (right[:, -50:].mean(axis=1) > 0.97).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_figure_3_systematic_noise_leaves_the_concept_alone(seed):
    against_truth, against_labels, model = experiments.endure_noise(seed)
    assert against_labels[experiments.CLEAN_ROWS :].mean() < 1
    assert against_truth[experiments.CLEAN_ROWS :].mean() >= 0.99
    assert str(model.concept) == "color is red and shape is squarish"


def test_figure_4_overtraining_slows_recovery(tracked):
    overtrained = [experiments.track(1600, seed) for seed in SEEDS[:3]]
    quick, slow = (
        [experiments.recovery(phase) for right, _ in runs for phase in right[1:]] for runs in (tracked, overtrained)
    )
    assert np.median(slow) > 1.5 * np.median(quick)


@pytest.mark.parametrize(
    "schedule", [name for name in experiments.SCHEDULES if name.startswith(("systematic", "random"))]
)
def test_contingency_law_systematic_variation_is_learned_and_random_is_not(schedule):
    learned = [experiments.condition(experiments.SCHEDULES[schedule], seed, stride=200)[1] for seed in SEEDS]
    assert np.mean(learned) >= 0.8 if schedule.startswith("systematic") else np.mean(learned) <= 0.2


def test_mushroom_after_a_thousand_rows(data_folder):
    assert np.mean([experiments.mushroom(data_folder, seed, tested=1000) for seed in SEEDS[:2]]) >= 0.95


def test_the_last_two_hundred_votes(data_folder):
    assert np.mean([experiments.voting(data_folder, seed) for seed in SEEDS]) >= 0.90
