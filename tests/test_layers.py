"""Each layer imports only from itself and those before it."""

import re
from pathlib import Path

import pytest

import stagger_sym

PACKAGE = Path(stagger_sym.__file__).parent
LAYERS = [
    ["_errors", "_compiler", "_evidence"],
    ["_logic"],
    ["_data"],
    ["_search"],
    ["_results"],
    ["_weights", "_changes"],
    ["_learners"],
    ["_files", "_views"],
    ["_models"],
    ["datasets", "_runs"],
    ["_jobs"],
    ["_cli", "integrations"],
    ["__init__", "__main__"],
]
DEPTHS = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


@pytest.mark.parametrize("name", DEPTHS)
def test_no_layer_imports_a_later_one(name):
    sources = [*PACKAGE.glob(f"{name}.py"), *PACKAGE.glob(f"{name}/**/*.py")]
    assert sources
    for source in sources:
        imported = re.findall(r"^ *from stagger_sym\.(\w+)", source.read_text(encoding="utf-8"), re.MULTILINE)
        assert [other for other in imported if DEPTHS[other] > DEPTHS[name]] == [], source
