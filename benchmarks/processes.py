"""What a whole process costs."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from typing import NamedTuple

# The unit of the peak that the system reports.
PEAK_BYTES = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    seconds: float
    peak_mb: float


def python(*arguments: object) -> Cost:
    start, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(messages)
    return Cost(time.perf_counter() - start, usage.ru_maxrss * PEAK_BYTES / 1e6)


def learn(*arguments: object) -> Cost:
    return python("-m", "stagger_sym", "learn", *arguments)
