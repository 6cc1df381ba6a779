import os

import pytest

from stagger_sym import StaggerError
from stagger_sym._views.search_space import SearchSpace


@pytest.mark.parametrize(
    ("name", "start"), [("a.svg", b"<?xml"), ("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.dot", b"digraph")]
)
def test_each_format_is_drawn_with_no_graphviz_installed(drifting, tmp_path, monkeypatch, capfd, name, start):
    monkeypatch.setenv("PATH", os.fspath(tmp_path))
    drifting.search_space().save(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    assert capfd.readouterr() == ("", "")


def test_another_ending_is_refused(drifting, tmp_path):
    with pytest.raises(StaggerError, match=r"\.svg, \.png, \.pdf, \.dot"):
        drifting.search_space().save(tmp_path / "a.gif")


def test_a_failed_drawing_leaves_the_earlier_file(tmp_path):
    (tmp_path / "a.svg").write_text("earlier")
    with pytest.raises(StaggerError, match="Graphviz could not draw"):
        SearchSpace("digraph { -> \n}\n").save(tmp_path / "a.svg")
    assert (tmp_path / "a.svg").read_text() == "earlier"
