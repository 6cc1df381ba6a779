import json
import shlex
import signal
import subprocess
import sys
import threading
from typing import NamedTuple

import pytest

from stagger_sym import _cli
from tests.jobs.sales import sales


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def _in_a_folder_with_sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sales().write_csv("sales.csv")


@pytest.fixture
def cli(capsys):
    """Run a command line in this process."""
    return lambda line: Result(_cli.run(shlex.split(line)), *capsys.readouterr())


@pytest.fixture
def start():
    """Start a command line as a process, with pipes."""
    started = []
    # Without it, a process that withheld its answer would hang the test instead of failing it.
    watchdog = threading.Timer(300, lambda: [process.kill() for process in started])
    watchdog.start()
    # Under nohup, the process would inherit an ignored SIGHUP.
    on_hangup = signal.signal(signal.SIGHUP, signal.SIG_DFL)

    def start_process(line, **streams):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        command = [sys.executable, "-m", "stagger_sym", *line.split()]
        started.append(subprocess.Popen(command, text=True, bufsize=1, encoding="utf-8", **pipes))
        return started[-1]

    yield start_process
    signal.signal(signal.SIGHUP, on_hangup)
    watchdog.cancel()
    for process in started:
        with process:
            process.kill()
