"""Every script in examples/ runs as a user would run it, from an empty folder."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPTS = sorted((Path(__file__).parents[1] / "examples").glob("*.py"))

# Where a script's result is known: something that it prints, and the files that it writes.
EXPECTED = {
    "library": ("drift at row", ["model.json"]),
    "concept_inspection": ("SELECT * FROM events WHERE (", []),
    "search_space": ("1.svg: color is red and shape is squarish", ["report.html", "search-space-3.svg"]),
    "one_rule_per_key": ("shop 4, shop 5: color is green or shape is circle", ["shops.json"]),
    "two_periods": ("32.2% of 28,293 rows (2013-07) to 33.5% of 27,020", []),
    "own_rule": ("changes “hour >= 12 and origin is EWR” to “", []),
    "nightly_job": (
        "% elsewhere.\n2025-02-18: no alert",
        ["monitor.json", "events.jsonl"],
    ),
    "phishing": ("empty_server_form_handler", ["phishing.html"]),
}


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_the_example_runs(script, tmp_path):
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    words, files = EXPECTED.get(script.stem, ("\n", []))
    assert words in done.stdout
    assert all((tmp_path / name).stat().st_size for name in files)
