"""The demonstration: the paper's three concepts, one after another."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from stagger_sym._models.model import Model
from stagger_sym._runs.defaults import new_model
from stagger_sym.datasets import Phase, paper_concepts


@dataclass(frozen=True)
class Demonstration:
    model: Model
    learned: list[tuple[Phase, str]]  # each true concept, and the rule held at its end


def demonstrate(*, paper: bool) -> Demonstration:
    stream, model = paper_concepts(), new_model(paper=paper)
    learned = []
    for phase in stream.phases:
        model.test_then_train(stream.frame[phase.start : phase.stop], stream.labels[phase.start : phase.stop])
        learned.append((phase, str(model.concept)))
    return Demonstration(model, learned)


def write_files(model: Model, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    picture = model.search_space()
    writers = {
        "search-space.svg": picture.save,
        "search-space.png": picture.save,
        "report.html": model.save_report,
        "model.json": model.save,
    }
    for name, write in writers.items():
        write(folder / name)
    return [folder / name for name in writers]
