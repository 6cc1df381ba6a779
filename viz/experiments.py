"""The paper's experiments, one seed at a time. The scripts beside this one draw them, and the tests check them."""

import itertools
from pathlib import Path

import numpy as np
import polars as pl

from stagger_sym import Concept, PaperStagger
from stagger_sym.datasets import paper_concepts

# A learner has recovered from a change once it predicts this many rows in a row rightly.
RECOVERED_RUN = 50
CLEAN_ROWS, NOISY_ROWS = 400, 800
# p(shock | tone) and p(shock | no tone).
SCHEDULES = {
    "systematic: the tone also comes alone": (0.4, 0.0),
    "systematic: the shock also comes alone": (1.0, 0.4),
    "both come alone, yet the contingency is strong": (0.7, 0.3),
    "random: both come alone, with a weak contingency": (0.4, 0.3),
    "random: both come alone, with no contingency": (0.4, 0.4),
}


def track(rows_per_concept, seed):
    """Figures 2 and 4. Which rows were predicted rightly, and whether each phase ended on its true concept."""
    stream, model = paper_concepts(rows_per_concept, seed=seed), PaperStagger()
    right, found = [], []
    for phase in stream.phases:
        rows = slice(phase.start, phase.stop)
        right.append((model.test_then_train(stream.frame[rows], stream.labels[rows]) > 0.5) == stream.truth[rows])
        found.append(means_the_same(model.concept, phase.expr, stream.frame))
    return np.array(right), found


def means_the_same(concept, expr, frame):
    """Judged on every combination of the frame's values, so "blue or green" is "not red"."""
    truth = Concept(expr, concept.counts)
    combinations = itertools.product(*(column.unique() for column in frame))
    rows = [dict(zip(frame.columns, values, strict=True)) for values in combinations]
    return all(concept.matches(row) == truth.matches(row) for row in rows)


def recovery(right):
    """How many of a phase's rows came before its first long run of right predictions; all, if it had none."""
    runs = np.flatnonzero(np.convolve(right, np.ones(RECOVERED_RUN), mode="valid") == RECOVERED_RUN)
    return int(runs[0]) if len(runs) else len(right)


def endure_noise(seed):
    """Figure 3. Which predictions agreed with the true concept and with the noisy label, and the model."""
    rows = CLEAN_ROWS + NOISY_ROWS
    # A quarter of the positives get a random label, so one in eight flips.
    stream = paper_concepts(rows, seed=seed).with_noise(1 / 8, start=CLEAN_ROWS, positives_only=True, seed=seed)
    model = PaperStagger()
    predicted = model.test_then_train(stream.frame[:rows], stream.labels[:rows]) > 0.5
    return predicted == stream.truth[:rows], predicted == stream.labels[:rows], model


def condition(schedule, seed, trials=200, stride=10):
    """The contingency law. The tone's effect on the odds every `stride` trials, and whether it became the concept."""
    with_tone, without_tone = schedule
    random = np.random.default_rng(seed)
    cues = pl.DataFrame({cue: random.random(trials) < 0.5 for cue in ("tone", "light", "buzzer")})
    shocks = random.random(trials) < np.where(cues["tone"], with_tone, without_tone)
    model, ratios = PaperStagger(), []
    for start in range(0, trials, stride):
        model.test_then_train(cues[start : start + stride], shocks[start : start + stride])
        ratios.append(_odds(model, cues, tone=True) / _odds(model, cues, tone=False))
    only_the_tone = all(model.concept.matches(row) == row["tone"] for row in cues.unique().iter_rows(named=True))
    return ratios, only_the_tone


def _odds(model, cues, tone):
    """The odds of a shock that the model gives, as a geometric mean over the other cues."""
    probabilities = model.predict_proba_many(cues.with_columns(tone=tone)).clip(1e-12, 1 - 1e-12)
    return np.exp(np.log(probabilities / (1 - probabilities)).mean())


def mushroom(folder, seed, tested=None):
    """Accuracy on the mushrooms still unseen, or on the first `tested` of them, after learning 1,000."""
    frame, labels = _shuffled(Path(folder, "mushroom.csv"), "class", "poisonous", seed)
    model = PaperStagger()
    model.test_then_train(frame[:1000], labels[:1000])
    return np.mean((model.predict_proba_many(frame[1000:][:tested]) > 0.5) == labels[1000:][:tested])


def voting(folder, seed):
    """Test-then-train accuracy on the last 200 members."""
    frame, labels = _shuffled(Path(folder, "voting.csv"), "party", "democrat", seed)
    return np.mean(((PaperStagger().test_then_train(frame, labels) > 0.5) == labels)[-200:])


def _shuffled(path, target, positive, seed):
    table = pl.read_csv(path, null_values="?", infer_schema=False)
    table = table[np.random.default_rng(seed).permutation(len(table))]
    return table.drop(target), (table[target] == positive).to_numpy()
