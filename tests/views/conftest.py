import pytest

from stagger_sym import PaperStagger, Stagger, datasets
from tests.views.samples import awkward_stream, learned


@pytest.fixture(scope="session", params=[PaperStagger, Stagger])
def learner_class(request):
    return request.param


@pytest.fixture(scope="session")
def drifting(learner_class):
    """A model that has learned the paper's three concepts."""
    stream = datasets.paper_concepts()
    return learned(learner_class(), stream.frame, stream.labels)


@pytest.fixture(scope="session")
def awkward(learner_class):
    """A model whose every name, value and label would be markup somewhere."""
    return awkward_stream(learner_class)
