import pytest

from stagger_sym import Stagger


@pytest.fixture(scope="session")
def taught():
    def teach(frame, labels, **options):
        model = Stagger(**options)
        model.test_then_train(frame, labels)
        return model

    return teach
