"""The demonstration: the paper's three concepts, one after another."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from stagger_sym._models.default import Stagger
from stagger_sym._models.model import Model
from stagger_sym._models.paper import PaperStagger
from stagger_sym.datasets import Phase, paper_concepts


@dataclass(frozen=True)
class Lesson:
    """A true concept, and the rule held at its end."""

    phase: Phase
    rule: str
    agrees: bool  # on every object of the phase


@dataclass(frozen=True)
class Demonstration:
    model: Model
    lessons: list[Lesson]


def demonstrate(*, paper: bool) -> Demonstration:
    stream, model = paper_concepts(), PaperStagger() if paper else Stagger()
    lessons = []
    for phase in stream.phases:
        frame, labels = stream.frame[phase.start : phase.stop], stream.labels[phase.start : phase.stop]
        model.test_then_train(frame, labels)
        verdicts = list(map(model.concept.matches, frame.iter_rows(named=True)))
        lessons.append(Lesson(phase, str(model.concept), verdicts == labels.tolist()))
    return Demonstration(model, lessons)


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
