"""Each layer imports only from itself and those before it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import stagger_sym

PACKAGE = Path(stagger_sym.__file__).parent
LAYERS = [
    ["_errors", "_compiler", "_evidence", "_interrupts"],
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


def imported_by(name):
    """Each file of a layer, with the layers that it imports."""
    sources = [*PACKAGE.glob(f"{name}.py"), *PACKAGE.glob(f"{name}/**/*.py")]
    assert sources
    pattern = re.compile(r"^ *(?:from|import) stagger_sym\.(\w+)", re.MULTILINE)
    return {source: pattern.findall(source.read_text(encoding="utf-8")) for source in sources}


@pytest.mark.parametrize("name", DEPTHS)
def test_no_layer_imports_a_later_one(name):
    for source, imported in imported_by(name).items():
        assert [other for other in imported if DEPTHS[other] > DEPTHS[name]] == [], source


def test_views_read_the_record_and_nothing_of_a_learner():
    for source, imported in imported_by("_views").items():
        assert not {"_learners", "_weights"} & set(imported), source


def test_terminal_text_loads_no_drawing_library():
    program = "import sys, stagger_sym._views.terminal, stagger_sym._views.by_key; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "rich" in loaded
    assert not {"graphviz", "pygraphviz", "plotly"} & set(loaded)
