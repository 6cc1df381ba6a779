import os
from pathlib import Path

import pytest

from stagger_sym import StaggerError
from stagger_sym._jobs.outputs import check_outputs


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("parts").mkdir()
    for name in "a.csv", "parts/1.csv":
        Path(name).write_text("y\n1\n")
    Path("soft.csv").symlink_to("a.csv")
    Path("hard.csv").hardlink_to("a.csv")
    Path("parts/2.csv").symlink_to("../a.csv")


@pytest.mark.parametrize(
    ("output", "given", "words"),
    [
        ("parts/1.csv", "parts", "would overwrite parts/1.csv"),
        ("a.csv", "parts", "would overwrite parts/2.csv"),
        ("parts/new.csv", "parts", "would be read as a part of parts"),
        ("a.csv", "soft.csv", "would overwrite soft.csv"),
        ("soft.csv", "a.csv", "would overwrite a.csv"),
        ("hard.csv", "a.csv", "would overwrite a.csv"),
    ],
)
def test_an_input_is_safe_under_any_name(output, given, words):
    with pytest.raises(StaggerError, match=words):
        check_outputs({"--predictions": Path(output)}, Path(given))


def test_the_file_behind_standard_input_is_safe():
    usual = os.dup(0)
    try:
        with Path("a.csv").open() as file:
            os.dup2(file.fileno(), 0)
        with pytest.raises(StaggerError, match="the file that standard input reads"):
            check_outputs({"--save": Path("soft.csv")}, Path("-"))
    finally:
        os.dup2(usual, 0)
        os.close(usual)


def test_a_device_may_be_shared_and_a_report_may_lie_beside_the_parts():
    null = Path(os.devnull)
    assert check_outputs({"--events": null, "--save": null, "--report": Path("parts/a.html")}, Path("parts")) is None
