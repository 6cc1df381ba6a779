"""The look that the paper's figures share."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.ticker import PercentFormatter

SEEDS = range(100)
CONCEPTS = "red and squarish", "small or circular", "blue or green"
# From Okabe and Ito's colour-blind-safe palette.
BLUE, SKY, GREEN, ORANGE, VERMILION = "#0072b2", "#56b4e9", "#009e73", "#e69f00", "#d55e00"
SMOOTHING = 10

plt.switch_backend("agg")
plt.rcParams.update(
    {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlelocation": "left",
        "axes.titlesize": 11,
        "figure.constrained_layout.use": True,
        "legend.frameon": False,
    }
)


def plot_accuracy(axes, right, **style):
    """`right` has a row for each seed. Draws their mean over the latest few instances."""
    mean = right.reshape(len(right), -1).mean(axis=0)
    axes.plot([mean[max(0, row + 1 - SMOOTHING) : row + 1].mean() for row in range(len(mean))], **style)
    axes.set(xlabel="instances processed", ylabel="predicted rightly", xlim=(0, len(mean)), ylim=(0.3, 1.1))
    axes.set_yticks(np.arange(0.4, 1.01, 0.2))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def mark_phases(axes, starts, stop, captions):
    for start, end, caption in zip(starts, [*starts[1:], stop], captions, strict=True):
        if start:
            axes.axvline(start, color="grey", linestyle="--", linewidth=1)
        axes.text((start + end) / 2, 1.05, caption, ha="center", va="center", fontsize=9)


def save(figure, title, name):
    figure.suptitle(f"{title} (PaperStagger, {len(SEEDS)} seeds)", fontweight="bold")
    figure.savefig(Path(__file__).with_name(name), dpi=110)
