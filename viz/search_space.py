"""The search space of each learner: python viz/search_space.py."""

from pathlib import Path

import numpy as np
import polars as pl

from stagger_sym import PaperStagger, Stagger, datasets

FOLDER = Path(__file__).parent


def draw_figure1() -> None:
    stream, model = datasets.paper_concepts(), PaperStagger()
    model.test_then_train(stream.frame[:800], stream.labels[:800])
    model.search_space().save(FOLDER / "figure1.png")


def draw_partial_drift() -> None:
    """The rule is "small and red, or large and green". From row 1,000, "large and circle" replaces its second term."""
    frame, model = datasets.classic(500).frame, Stagger()
    size, color, shape = map(pl.col, ("size", "color", "shape"))
    second = pl.when(pl.int_range(pl.len()) < 1000).then(color == "green").otherwise(shape == "circle")
    truth = frame.select(((size == "small") & (color == "red")) | ((size == "large") & second)).to_series().to_numpy()
    model.test_then_train(frame, truth ^ (np.random.default_rng(0).random(len(frame)) < 0.03))
    model.search_space().save(FOLDER / "search-space.png")


if __name__ == "__main__":
    draw_figure1()
    draw_partial_drift()
