"""The scripts, run as a user would on the shortest streams, beside a copy of the manual."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = """# Figures

| accuracy, % | Stagger | Logistic | SRP |
|---|--:|--:|--:|
| classic | **90.0** | 84.0 | - |
| recurring | **99.9** | - | 91.0 |

| log loss | Logistic |
|---|--:|

The end.
"""


@pytest.fixture
def run(tmp_path):
    for folder in "benchmarks", "docs":
        shutil.copytree(ROOT / folder, tmp_path / folder)

    def run(script, *arguments):
        command = [sys.executable, tmp_path / "benchmarks" / script, *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    return run


def test_one_learner_is_measured_and_written_beside_the_figures_that_the_page_holds(run, tmp_path):
    page = tmp_path / "docs" / "benchmarks.md"
    page.write_text(PAGE)
    printed = run("accuracy.py", tmp_path, "--only", "recurring", "--seeds", "1", "--learners", "logistic", "--write")
    accuracy, loss = re.findall(r"^\| recurring .*\n", printed, re.MULTILINE)
    figure = re.fullmatch(r"\| recurring \| \*\*99.9\*\* \| ([\d.]+) \| 91.0 \|\n", accuracy)[1]
    # A tenth of the labels are flipped, so only scoring against the truth gets past 90.
    assert 92 < float(figure) < 96
    expected = PAGE.replace("| - | 91.0", f"| {figure} | 91.0").replace("|---|--:|\n", f"|---|--:|\n{loss}")
    assert page.read_text() == expected


def test_stagger_and_detectors_that_are_given_the_true_rule_find_each_drift(run, tmp_path):
    printed = run("changes.py", "--seeds", "1", "--only", "drift", "--detectors", "stagger", "true-rule")
    for detector in "Stagger", "true rule + ADWIN", "true rule + DDM", "true rule + HDDM-A":
        assert f"| {detector} | 1 | 100% | " in printed
    assert (tmp_path / "docs" / "benchmarks.md").read_bytes() == (ROOT / "docs" / "benchmarks.md").read_bytes()
