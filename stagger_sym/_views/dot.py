"""From DOT to a picture, with Graphviz's `dot` if it is installed, or else the engine in pygraphviz's wheel."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from stagger_sym._errors import StaggerError

FORMATS = ("svg", "png", "pdf", "dot", "graphml")

# Run in a process of its own, like `dot`, because its font library writes warnings straight to standard error.
# Like `dot`, it takes several graphs; each ends in the only closing brace that starts a line.
_WHEEL_ENGINE = r"""
import sys, pygraphviz
for source in sys.stdin.buffer.read().decode().split("\n}\n")[:-1]:
    sys.stdout.buffer.write(pygraphviz.AGraph(string=source + "}").draw(format=sys.argv[1], prog="dot"))
"""


def picture_format(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise StaggerError(f"cannot draw {os.fspath(path)}: end its name in one of .{', .'.join(FORMATS)}")
    return suffix


def render(dot: str, format_name: str) -> bytes:
    if format_name == "dot":
        return dot.encode()
    installed = shutil.which("dot")
    # -P keeps the working folder, where users' files are, off the import path.
    command = [installed, f"-T{format_name}"] if installed else [sys.executable, "-P", "-c", _WHEEL_ENGINE, format_name]
    done = subprocess.run(command, input=dot.encode(), capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise StaggerError(
            f"Graphviz could not draw the picture ({cause}). Install Graphviz, or on Linux libXrender and glib"
        )
    return done.stdout


def inline_svgs(dots: list[str]) -> list[str]:
    """Each picture without its XML prologue and comments, to go inside a page."""
    documents = re.sub(r"<!--.*?-->\s*", "", render("".join(dots), "svg").decode(), flags=re.DOTALL)
    return re.findall(r"<svg.*?</svg>", documents, flags=re.DOTALL)
