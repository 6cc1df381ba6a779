"""What a whole process costs, with this checkout's Python or with another's."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

# The unit of the peak that the system reports.
PEAK_BYTES = 1 if sys.platform == "darwin" else 1024
COMPILING = "compiling on first use"


class Cost(NamedTuple):
    seconds: float  # processor time, of all its threads
    clock: float
    peak_mb: float
    printed: str
    compiled: bool


class Python(NamedTuple):
    command: tuple[str, ...] = (sys.executable, "-P")

    def once(self, *arguments: object, **environment: str) -> Cost:
        start, command = time.perf_counter(), [*self.command, *map(str, arguments)]
        with tempfile.TemporaryFile("w+") as out:
            with subprocess.Popen(command, stdout=out, stderr=subprocess.PIPE, env=os.environ | environment) as process:
                messages = process.stderr.read().decode()
                _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit(f"{' '.join(command)} failed:\n{messages}")
            out.seek(0)
            seconds, peak_mb = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * PEAK_BYTES / 1e6
            return Cost(seconds, time.perf_counter() - start, peak_mb, out.read(), COMPILING in messages)

    def run(self, *arguments: object) -> Cost:
        """A run that had to compile kernels does not count."""
        cost = self.once(*arguments)
        return self.once(*arguments) if cost.compiled else cost

    def learn(self, *arguments: object) -> Cost:
        return self.run(*learning(*arguments))


def learning(*arguments: object) -> tuple[object, ...]:
    return "-m", "stagger_sym", "learn", *arguments, "--target", "label"


def add_beside(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--beside", metavar="PYTHON", help="also measure the stagger-sym that this Python has")


def checkouts(beside: str | None) -> dict[str, Python]:
    """By the title of their column. -I keeps the other from finding this checkout through PYTHONPATH."""
    return {"Stagger": Python()} | ({"earlier version": Python((beside, "-I"))} if beside else {})
