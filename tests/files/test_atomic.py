import os
import stat

import pytest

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
