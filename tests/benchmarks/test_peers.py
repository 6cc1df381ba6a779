"""The commands, run as a user would on the shortest streams."""

import json
import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def run(script, *arguments):
    return subprocess.run([sys.executable, BENCHMARKS / script, *arguments], capture_output=True, text=True)


def test_one_learner_is_measured_beside_the_figures_that_were_kept(tmp_path):
    shared = [tmp_path, "--streams", "recurring", "--results", tmp_path / "kept.json", "--seeds"]
    run("peers.py", *shared, "1", "--learners", "logistic").check_returncode()
    printed = run("peers.py", *shared, "1", "--learners", "stagger").stdout
    kept = json.loads((tmp_path / "kept.json").read_text())["learners"]["results"]
    ours, theirs = (kept[name]["recurring"]["accuracy"] for name in ("stagger", "logistic"))
    # A tenth of the labels are flipped, so only scoring against the truth gets past 90.
    assert 92 < theirs < ours
    assert f"| recurring | **{ours:.1f}** | {theirs:.1f} |" in printed
    assert "| Logistic | ahead by " in printed
    assert "was measured with --seeds 1" in run("peers.py", *shared, "2").stderr


def test_detectors_that_are_given_the_true_rule_find_each_drift():
    printed = run("peer_changes.py", "--seeds", "1", "--detectors", "true-rule").stdout
    for detector in "ADWIN", "DDM", "HDDM-A":
        assert f"| true rule + {detector} | 100% | " in printed.split("###")[1]
