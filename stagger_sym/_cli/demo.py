"""The demonstration: the paper's three concepts, one after another."""

from __future__ import annotations

from pathlib import Path

from rich.text import Text

from stagger_sym._cli.display import show, show_summary
from stagger_sym._models.default import Stagger
from stagger_sym._models.model import Model
from stagger_sym._models.paper import PaperStagger
from stagger_sym.datasets import paper_concepts


def demonstrate(folder: Path, *, paper: bool) -> None:
    stream = paper_concepts()
    model = PaperStagger() if paper else Stagger()
    show(Text("Objects have a size, a color and a shape. The concept changes twice, and the learner is not told.\n"))
    for phase in stream.phases:
        frame = stream.frame[phase.start : phase.stop]
        labels = stream.labels[phase.start : phase.stop]
        model.test_then_train(frame, labels)
        rule = str(model.concept)
        agrees = list(map(model.concept.matches, frame.iter_rows(named=True))) == labels.tolist()
        aside = "  (the same, in other words)" * (agrees and rule != str(phase))
        show(Text(f"Rows {phase.start:,} to {phase.stop - 1:,}", "bold"))
        show(Text.assemble(f"  true concept: {phase}\n  learned rule: ", (rule, "green"), (aside, "dim"), "\n"))
    show_summary(model)
    print("Wrote", *_write_files(model, folder), sep="\n  ")


def _write_files(model: Model, folder: Path) -> list[Path]:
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
