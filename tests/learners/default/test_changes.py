"""Telling drift, recurrence and noise apart, and dating them."""

import numpy as np
import polars as pl
import pytest

from stagger_sym import Stagger, datasets

pytestmark = pytest.mark.parametrize("seed", range(3))


def test_each_drift_is_reported_once_with_its_onset_and_both_rules(taught, seed):
    stream = datasets.random_dnf(seed=seed)
    changes = taught(stream.frame, stream.labels).changes
    assert [change.kind for change in changes] == ["drift"] * 4
    for change, old, new in zip(changes, stream.phases[:-1], stream.phases[1:], strict=True):
        assert (change.before.expr, change.after.expr) == (old.expr, new.expr)
        assert change.onset_range[0] <= change.onset <= change.onset_range[1] <= change.detected < new.start + 200
        assert abs(change.onset - new.start) < 25


def test_a_concept_that_comes_back_is_recognized_and_relearned_faster(seed):
    errors = np.zeros(6)
    for run in range(4 * seed, 4 * seed + 4):
        stream, model = datasets.recurring(seed=run), Stagger()
        wrong = (model.test_then_train(stream.frame, stream.labels) > 0.5) != stream.truth
        errors += wrong.reshape(6, -1).sum(axis=1)
        assert [change.kind for change in model.changes] == ["drift"] * 2 + ["recurrence"] * 3
        assert [round(change.recurs_from, -2) for change in model.changes[2:]] == [0, 500, 1000]
    assert sum(errors[4:]) < 0.8 * sum(errors[1:3])


@pytest.mark.parametrize(
    ("kind", "noise"),
    [
        ("systematic", {"rate": 1 / 8, "positives_only": True}),
        ("random", {"rate": 1 / 8}),
        ("random", {"rate": 0.4, "stop": 2100}),
    ],
)
def test_noise_is_named_and_the_rule_is_kept(taught, seed, kind, noise):
    stream = datasets.random_dnf(4000, concepts=1, noise=0, seed=seed).with_noise(**noise, start=2000, seed=seed)
    model = taught(stream.frame, stream.labels)
    assert [(change.kind, change.noise) for change in model.changes] == [("noise", kind)]
    assert abs(model.changes[0].onset - 2000) < 120
    assert model.concept.expr == stream.phases[0].expr


@pytest.mark.parametrize("noise", [0, 0.1, 0.25])
def test_a_rule_that_never_changes_brings_no_report(taught, seed, noise):
    stream = datasets.random_dnf(20_000, concepts=1, noise=noise, seed=seed)
    assert taught(stream.frame, stream.labels).changes == []


def test_a_steady_boundary_that_no_short_rule_fits_brings_few_reports(taught, seed):
    reports = []
    for run in range(3 * seed, 3 * seed + 3):
        random = np.random.default_rng(run)
        numbers = random.random((8000, 10))
        weighted_sum = (numbers - 0.5) @ random.random(10) + random.normal(0, 0.1, 8000) > 0
        disc = ((numbers[:, :3] - 0.5) ** 2).sum(axis=1) < 0.2
        reports += [
            change for labels in (weighted_sum, disc) for change in taught(pl.DataFrame(numbers), labels).changes
        ]
    assert len(reports) <= 8


def test_gradual_drift_ends_in_the_new_rule_with_few_reports(taught, seed):
    stream, random = datasets.random_dnf(2500, concepts=2, noise=0.05, seed=seed), np.random.default_rng(seed)
    old, new = (datasets._matches(phase.expr, stream.frame) for phase in stream.phases)
    mixed = np.where(random.random(5000) < (np.arange(5000) - 2000) / 1000, new, old)
    model = taught(stream.frame, mixed ^ stream.labels ^ stream.truth)
    assert model.concept.expr == stream.phases[1].expr
    assert 1 <= len(model.changes) <= 4
    assert all(1950 < change.onset < 3100 for change in model.changes)


@pytest.mark.parametrize(("shift", "threshold"), [(0, 70), (1000, 1040)])
def test_a_threshold_is_followed_when_it_or_the_whole_range_moves(taught, seed, shift, threshold):
    random, late = np.random.default_rng(seed), np.arange(4000) >= 2000
    price = random.uniform(0, 100, 4000) + shift * late
    labels = (price > np.where(late, threshold, 40)) ^ (random.random(4000) < 0.03)
    model = taught(pl.DataFrame({"price": price, "other": random.random(4000)}), labels)
    (change,) = model.changes
    assert (str(change.before), str(model.concept)) == ("price > 40", f"price > {threshold}")
    assert abs(change.onset - 2000) < 25


def test_errors_that_rise_in_one_slice_end_up_told_as_its_drift_and_not_as_noise(seed):
    stream, onset = datasets.random_dnf(20_000, concepts=1, seed=seed, noise=0.1), 12_000
    inside = stream.frame.select(pl.col("a3").eq("v0") & pl.col("a8").eq("v1") & pl.col("a11").ne("v0")).to_series()
    turned = inside.to_numpy() & (np.random.default_rng(seed + 99).random(20_000) < 0.5)
    model = Stagger()
    model.test_then_train(stream.frame, stream.labels | (turned & (np.arange(20_000) >= onset)))
    (change,) = model.changes
    assert change.kind == "drift"
    assert abs(change.onset - onset) < 500
    assert np.mean(change.affects(stream.frame) == inside.to_numpy()) > 0.95


def test_the_thresholds_of_a_steady_rule_settle_under_noise(seed):
    random = np.random.default_rng(seed)
    frame = pl.DataFrame(random.random((24_000, 4)) * 3, list("abcd"), orient="row")
    truth = frame.select(pl.col("a").is_between(1, 2) & (pl.col("b") <= 1) | (pl.col("c") > 2)).to_series().to_numpy()
    model = Stagger()
    model.test_then_train(frame, truth ^ (random.random(len(truth)) < 0.1))
    assert len({move.row for move in model.history.moves if move.kind == "retract" and move.row > 12_000}) <= 2
    assert np.mean(model.concept.matches(frame) == truth) > 0.995
