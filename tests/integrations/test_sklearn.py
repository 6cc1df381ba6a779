import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from stagger_sym import PaperStagger, Stagger, StaggerError, StaggerWarning
from stagger_sym.datasets import paper_concepts
from stagger_sym.integrations.sklearn import EXPECTED_FAILED_CHECKS, StaggerClassifier
from tests.tickets import tickets


@pytest.fixture(scope="module")
def orders():
    """Late exactly when it goes by sea and is not express."""
    random, rows = np.random.default_rng(0), 400
    frame = pd.DataFrame(
        {
            "carrier": random.choice(["ant", "bee", None], rows),
            "route": pd.Categorical(random.choice(["air", "sea", "road"], rows)),
            "express": random.random(rows) < 0.5,
            "insured": pd.array(random.choice([True, False, None], rows), dtype="boolean"),
            "weight": np.where(random.random(rows) < 0.1, np.nan, random.integers(1, 5, rows)),
        }
    )
    return frame, np.where((frame["route"] == "sea") & ~frame["express"], "late", "on time")


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks(learner):
    check_estimator(StaggerClassifier(learner=learner), expected_failed_checks=EXPECTED_FAILED_CHECKS)
    check_dataframe_column_names_consistency("StaggerClassifier", StaggerClassifier(learner=learner))


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_a_frame_needs_no_encoding_and_names_the_rule(learner, orders, convert):
    frame, labels = orders
    classifier = StaggerClassifier("late", learner=learner).fit(convert(frame), labels)
    assert "route is sea" in str(classifier.concept_)
    assert [classifier.concept_.matches(x) for x in frame.to_dict("records")] == (labels == "late").tolist()
    assert classifier.predict(convert(frame)).tolist() == labels.tolist()
    assert (
        classifier.predict_proba(convert(frame))[:, 0].tolist() == classifier.model_.predict_proba_many(frame).tolist()
    )


@pytest.mark.parametrize("convert", [list, lambda rows: np.array(rows, dtype=object), pd.DataFrame])
def test_without_names_numbers_beside_text_stay_numbers(convert):
    prices = np.random.default_rng(0).integers(100, size=300).tolist()
    rows = [["shop" if price % 2 else None, price] for price in prices]
    classifier = StaggerClassifier().fit(convert(rows), np.array(prices) > 50)
    assert str(classifier.concept_).startswith("x1 ")
    assert classifier.predict(convert([["new", 10.5], [None, 90.5]])).tolist() == [False, True]


def test_an_array_is_matched_by_position_to_the_frame_that_was_fitted(orders):
    frame, labels = orders
    classifier = StaggerClassifier().fit(frame, labels)
    with pytest.warns(UserWarning, match="feature names"):
        assert classifier.predict(frame.to_numpy()).tolist() == labels.tolist()


def test_partial_fits_equal_one_fit_and_fit_starts_again(learner):
    stream, whole, pieces = paper_concepts(250), StaggerClassifier(learner=learner), StaggerClassifier(learner=learner)
    whole.fit(stream.frame[:50], ~stream.labels[:50]).fit(stream.frame, stream.labels)
    for rows in slice(1), slice(1, 333), slice(333, None):
        pieces.partial_fit(stream.frame[rows], stream.labels[rows], classes=[True, False])
    assert whole.changes_
    assert (pieces.concept_, pieces.changes_) == (whole.concept_, whole.changes_)
    assert pieces.predict_proba(stream.frame).tolist() == whole.predict_proba(stream.frame).tolist()


def test_a_pipeline_under_a_time_series_split(learner, orders):
    columns = make_column_transformer(("drop", ["carrier"]), remainder="passthrough").set_output(transform="pandas")
    pipeline = make_pipeline(columns, StaggerClassifier(learner=learner))
    scores = cross_val_score(pipeline, *orders, cv=TimeSeriesSplit(2), scoring="roc_auc", error_score="raise")
    assert scores.min() > 0.95


def test_a_grid_search_over_learners_and_options(orders):
    frame, labels = orders

    def rule_alone(classifier, frame, labels):
        return np.mean([classifier.concept_.matches(x) for x in frame.to_dict("records")] == (labels == "late"))

    grid = [{"options": [{"max_literals": 1}, {"max_literals": 2}]}, {"learner": [PaperStagger]}]
    search = GridSearchCV(StaggerClassifier("late"), grid, cv=TimeSeriesSplit(2), scoring=rule_alone).fit(frame, labels)
    assert search.cv_results_["mean_test_score"][0] < search.best_score_ == 1
    assert (search.best_params_, type(search.best_estimator_.model_)) == ({"options": {"max_literals": 2}}, Stagger)


def test_one_against_the_rest(orders):
    frame, _ = orders
    routes = frame["route"].tolist()
    assert OneVsRestClassifier(StaggerClassifier()).fit(frame, routes).predict(frame).tolist() == routes


@pytest.mark.parametrize(
    ("positive", "labels", "message"),
    [
        (None, ["a", "a"], "name both with classes="),
        ("c", ["a", "b"], r"'c' must match exactly one of \['a', 'b'\]"),
        (None, ["A", "a"], "exactly one"),
    ],
)
def test_unclear_classes_are_refused(positive, labels, message):
    classifier = StaggerClassifier(positive)
    with pytest.raises(StaggerError, match=message):
        classifier.partial_fit([[1], [2]], labels)
    with pytest.raises(NotFittedError):
        classifier.predict([[1]])


@pytest.mark.parametrize(("labels", "classes"), [(["a", "c"], None), (["a", "b"], ["a", "c"])])
def test_a_third_class_later_is_refused_and_nothing_is_learned(labels, classes):
    classifier = StaggerClassifier().fit([[1], [2]], ["a", "b"])
    with pytest.raises(StaggerError, match="'c' is not among the classes"):
        classifier.partial_fit([[1], [2]], labels, classes)
    assert classifier.model_.rows == 2


def test_labels_with_another_index_give_a_warning():
    frame = pd.DataFrame({"color": ["red", "blue"]})
    with pytest.warns(StaggerWarning, match="index is not the frame's") as caught:
        StaggerClassifier().fit(frame, pd.Series([True, False], index=[1, 0]))
    assert caught[0].filename == __file__


def test_many_classes_keep_the_order_of_classes_():
    table = tickets()
    classifier = StaggerClassifier().fit(table.drop("team"), table["team"].to_numpy())
    assert classifier.__sklearn_tags__().classifier_tags.multi_class
    assert classifier.classes_.tolist() == ["desk", "ops", "sales"]
    rows = pl.DataFrame({"topic": ["login", "printer", "billing"], "urgent": False})
    assert classifier.predict_proba(rows).argmax(axis=1).tolist() == [0, 1, 2]
