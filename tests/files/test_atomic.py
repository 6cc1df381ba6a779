import os
import stat
from contextlib import nullcontext
from pathlib import Path

import pytest

from stagger_sym._files import atomic
from stagger_sym._files.atomic import write_atomically

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and named pipes")


@posix_only
def test_a_link_is_followed_and_permissions_stay(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(b"old")
    real.chmod(0o600)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (True, b"new", 0o600)
    assert sorted(tmp_path.iterdir()) == [link, real]


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"model")
        assert reader.read() == b"model"
    assert pipe.is_fifo()


@pytest.mark.parametrize("name", ["no-folder/model.json", "file/model.json", "folder"])
def test_an_error_names_the_path_that_was_asked_for(tmp_path, name):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    with pytest.raises(OSError, match=name) as caught:
        write_atomically(tmp_path / name, b"")
    assert caught.value.filename == str(tmp_path / name)


def test_the_longest_names_work(tmp_path):
    path = tmp_path / ("模" * 80)
    write_atomically(path, b"model")
    assert path.read_bytes() == b"model"


@pytest.mark.parametrize(("refusals", "expected"), [(2, b"new"), (3, b"old")])
def test_a_rename_that_is_refused_for_a_moment_is_tried_again(tmp_path, monkeypatch, refusals, expected):
    path, replace, answers = tmp_path / "model.json", Path.replace, iter([False] * refusals)
    path.write_bytes(b"old")

    def as_windows_may(draft, target):
        if not next(answers, True):
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", as_windows_may)
    monkeypatch.setattr(atomic, "RENAME_WAITS", (0, 0))
    with nullcontext() if expected == b"new" else pytest.raises(PermissionError, match=r"model\.json"):
        write_atomically(path, b"new")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (expected, [path])
