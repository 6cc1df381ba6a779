"""The JSON file that keeps figures between runs, so that one learner can be measured again by itself."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from stagger_sym._files.atomic import write_atomically

# By learner or detector, then by stream or scenario.
Results = dict[str, dict[str, Any]]


def add_arguments(parser: argparse.ArgumentParser, seeds: int) -> None:
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument(
        "--results", type=Path, help="a JSON file to keep figures in; those measured again are replaced"
    )


class Kept:
    """One benchmark's section of the file. With no path, figures are kept in memory."""

    def __init__(self, path: Path | None, section: str, seeds: int) -> None:
        self.path, self.section, self.seeds = path, section, seeds
        self.results: Results = {}
        self._read()

    def put(self, who: str, where: str, figures: Any) -> None:
        sections = self._read()  # again, since another run may share the file
        self.results.setdefault(who, {})[where] = figures
        if self.path:
            sections[self.section] = {"seeds": self.seeds, "results": self.results}
            write_atomically(self.path, json.dumps(sections).encode())

    def _read(self) -> dict[str, Any]:
        sections = json.loads(self.path.read_text()) if self.path and self.path.exists() else {}
        if saved := sections.get(self.section):
            if saved["seeds"] != self.seeds:
                sys.exit(f"{self.path} was measured with --seeds {saved['seeds']}: use that, or another file")
            self.results = saved["results"]
        return sections
