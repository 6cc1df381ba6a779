import pytest

from stagger_sym import PaperStagger, Stagger


@pytest.fixture(params=[Stagger, PaperStagger])
def learner(request):
    return request.param
