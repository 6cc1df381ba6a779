import numpy as np
import pandas as pd
import pytest

from stagger_sym import PaperStagger, Stagger, StaggerWarning

pytestmark = pytest.mark.filterwarnings("error::stagger_sym.StaggerWarning")

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame({"store": RANDOM.integers(3, size=130), "color": RANDOM.choice(["red", "blue"], 130)})
LABELS = FRAME["color"] == "red"


def test_labels_with_another_index_are_paired_by_position_with_a_warning():
    model, frame = Stagger(), FRAME.sort_values("store")
    with pytest.warns(StaggerWarning, match=r"index is not the frame's.*labels\.loc\[frame\.index\]") as caught:
        probabilities = model.test_then_train(frame.drop(columns="store"), LABELS)
    assert caught[0].filename == __file__
    assert probabilities.tolist() == Stagger().test_then_train(frame[["color"]], LABELS.to_numpy()).tolist()
    Stagger().test_then_train(frame[["color"]], LABELS.loc[frame.index])


@pytest.mark.parametrize("typo", ["stroe", "Store"])
def test_a_misspelled_nominal_name_gets_the_nearest(typo):
    with pytest.warns(StaggerWarning, match=f"nominal= names '{typo}'.*the nearest is 'store'"):
        Stagger(nominal=[typo]).test_then_train(FRAME, LABELS)
    with pytest.warns(StaggerWarning, match=f"nominal= names '{typo}'.*the nearest is 'store'"):
        Stagger(nominal=[typo]).learn_one({"store": 1, "color": "red"}, True)


def test_a_nominal_key_may_come_late_but_must_come():
    late, never = Stagger(nominal=["zip"]), Stagger(nominal=["zip"])
    for number, row in enumerate(FRAME[:127].to_dict("records")):
        late.learn_one(row | {"zip": 7} if number == 50 else row, True)
        never.learn_one(row, True)
    late.learn_one(row, True)
    with pytest.warns(StaggerWarning, match="nominal= names 'zip'"):
        never.learn_one(row, True)


@pytest.mark.parametrize("learner", [Stagger, PaperStagger])
def test_predicting_without_a_column_of_the_rule(learner):
    model = learner()
    model.test_then_train(FRAME, LABELS)
    model.predict_proba_many(FRAME[["color"]])
    model.predict_one({"color": None})
    with pytest.warns(StaggerWarning, match="the frame lacks 'color', which the rule uses"):
        model.predict_proba_many(FRAME[["store"]])
    with pytest.warns(StaggerWarning, match="the row lacks 'color', which the rule uses"):
        model.predict_one({"store": 1, "colour": "red"})


def test_a_key_that_comes_and_goes_is_just_missing():
    model = Stagger()
    for label in LABELS:
        model.learn_one({"size": 1} | ({"flag": True} if label else {}), label)
    assert (model.predict_one({"flag": True}), model.predict_one({"size": 1})) == (True, False)
