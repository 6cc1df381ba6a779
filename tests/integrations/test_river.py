import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal, assert_series_equal
from river import checks, compose, evaluate, metrics, multiclass

from stagger_sym import MulticlassStagger, PaperStagger, StaggerError
from stagger_sym.datasets import paper_concepts
from stagger_sym.integrations.river import StaggerClassifier


def test_rivers_own_checks(learner):
    checks.check_estimator(StaggerClassifier(learner=learner))


@pytest.mark.filterwarnings("ignore:the row lacks")
def test_rivers_own_checks_for_many_classes():
    classifier = StaggerClassifier(learner=MulticlassStagger)
    assert classifier._multiclass
    checks.check_estimator(classifier)


def test_it_predicts_and_reports_as_the_learner_does(learner):
    stream, classifier, model = paper_concepts(250), StaggerClassifier(learner=learner), learner()
    probabilities = []
    for x, y in stream:
        probabilities.append(classifier.predict_proba_one(x).get(True))
        assert classifier.predict_one(x) == (classifier.model.predict_one(x) if classifier.model.rows else None)
        classifier.learn_one(x, y)
    assert probabilities == [None, *model.test_then_train(stream.frame, stream.labels)[1:].tolist()]
    assert model.changes
    assert (classifier.concept, classifier.changes) == (model.concept, model.changes)
    assert pickle.loads(pickle.dumps(classifier)).concept == model.concept
    assert (type(classifier.clone().model), classifier.clone().model.rows) == (learner, 0)


def test_in_a_pipeline_the_rule_speaks_of_the_derived_features(learner):
    def parity(x):
        return {"odd": x["number"] % 2 == 1}

    pipeline = compose.FuncTransformer(parity) | StaggerClassifier("left", learner=learner)
    for number in np.random.default_rng(0).integers(1000, size=100).tolist():
        pipeline.learn_one({"number": number}, "left" if number % 2 else "right")
    assert [pipeline.predict_one({"number": number}) for number in (1001, 1002)] == ["left", "right"]
    assert [pipeline[-1].concept.matches({"odd": odd}) for odd in (True, False)] == [True, False]


def test_progressive_validation_pays_for_late_labels(learner):
    stream = paper_concepts(300)
    prompt, late = (
        evaluate.progressive_val_score(
            stream, StaggerClassifier(learner=learner), metrics.Accuracy(), delay=delay
        ).get()
        for delay in (None, 50)
    )
    correct = (learner().test_then_train(stream.frame, stream.labels) > 0.5) == stream.labels
    assert prompt == pytest.approx(correct[1:].mean())  # nothing is predicted for the first row
    assert 0.7 < late < prompt


def test_one_against_the_rest_gives_a_rule_for_each_class(learner):
    model, names = multiclass.OneVsRestClassifier(StaggerClassifier(learner=learner)), {"red": "stop", "green": "go"}
    rows = [(x, names.get(x["color"], "wait")) for x, _ in paper_concepts(70)]
    assert evaluate.progressive_val_score(rows, model, metrics.Accuracy()).get() > 0.9
    assert all(one.concept.matches(x) == (y == label) for label, one in model.classifiers.items() for x, y in rows)
    assert len(model.classifiers) == 3


@pytest.mark.parametrize(
    ("positive", "labels"),
    [
        (None, ["yes", "yes", "no"]),
        (None, ["no", "yes"]),
        ("spam", ["spam", "ham"]),
        ("spam", ["ham", "eggs", "spam", "eggs"]),
    ],
)
def test_only_classes_that_were_seen_are_offered(positive, labels):
    classifier, row = StaggerClassifier(positive), {"color": "red"}
    assert (classifier.predict_proba_one(row), classifier.predict_one(row)) == ({}, None)
    for count, label in enumerate(labels, 1):
        classifier.learn_one(row, label)
        offered = classifier.predict_proba_one(row)
        assert (set(offered), sum(offered.values())) == (set(labels[:count]), pytest.approx(1))
        assert classifier.predict_one(row) in offered
        assert classifier.predict_proba_many(pd.DataFrame([row])).to_dict("records") == [offered]


def test_truth_values_come_as_a_pair():
    named, unnamed = StaggerClassifier(True), StaggerClassifier()
    unnamed.learn_one({}, True)
    assert list(named.predict_proba_one({})) == list(unnamed.predict_proba_one({})) == [False, True]


def test_batches_give_what_their_rows_would():
    stream, many, one = paper_concepts(60), StaggerClassifier("late"), StaggerClassifier("late")
    frame = stream.frame.to_pandas().set_axis(range(500, 680))
    labels = frame["shape"].where(~stream.labels, "late")
    many.learn_many(frame, labels)
    for row, label in zip(frame.to_dict("records"), labels, strict=True):
        one.learn_one(row, label)
    rows = frame.to_dict("index")
    assert many.predict_many(frame).to_dict() == {at: one.predict_one(row) for at, row in rows.items()}
    assert many.predict_proba_many(frame).to_dict("index") == {at: one.predict_proba_one(x) for at, x in rows.items()}
    assert_series_equal(many.predict_many(stream.frame), pl.Series(many.predict_many(frame).tolist()))
    assert_frame_equal(many.predict_proba_many(stream.frame), pl.from_pandas(many.predict_proba_many(frame)))
    assert many.model.rows == 180


def test_a_clone_keeps_the_options():
    classifier = StaggerClassifier(nominal=["code"], options={"max_literals": 1}).clone()
    for x, y in paper_concepts(70):
        classifier.learn_one({**x, "code": 7}, x["color"] == "red" and y)
    classifier.learn_one({"code": "text is a category too"}, False)
    assert str(classifier.concept).count(" is ") <= 1


def test_nominal_may_be_a_frames_columns():
    frame = pd.DataFrame({"store": [1, 2, 3] * 40, "till": [4, 5] * 60, "price": 1.5})
    classifier = StaggerClassifier(nominal=frame.columns[:2]).clone()
    classifier.learn_many(frame, frame["store"] == 2)
    assert str(classifier.concept) == "store is 2"


def test_an_instance_for_a_class_is_refused():
    with pytest.raises(StaggerError, match="must be the class"):
        StaggerClassifier(learner=PaperStagger())
