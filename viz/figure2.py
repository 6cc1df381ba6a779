"""Figure 2 of the paper: tracking three successive concepts. Run `python viz/figure2.py`."""

import numpy as np
from charts import BLUE, CONCEPTS, SEEDS, mark_phases, plot_accuracy, plt, save
from experiments import track

figure, panels = plt.subplots(3, figsize=(9, 8))
for axes, rows in zip(panels, (400, 100, 40), strict=True):
    right, found = map(np.array, zip(*(track(rows, seed) for seed in SEEDS), strict=True))
    shares, all_three = found.mean(axis=0), found.all(axis=1).mean()
    print(f"{rows} rows a concept: found {shares}, all three {all_three:.0%}, accuracy {right.mean():.1%}")
    plot_accuracy(axes, right, color=BLUE)
    captions = [f"{concept}: found in {share:.0%}" for concept, share in zip(CONCEPTS, shares, strict=True)]
    mark_phases(axes, [0, rows, 2 * rows], 3 * rows, captions)
    axes.set_title(f"{rows} instances a concept")
save(figure, "Figure 2: tracking concept drift", "figure2.png")
