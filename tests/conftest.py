import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def folder_named_by(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} does not name the folder of public files that this test reads")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data_folder():
    return folder_named_by("STAGGER_SYM_DATA")


@pytest.fixture(scope="session")
def inputs_folder():
    return folder_named_by("STAGGER_SYM_INPUTS")
