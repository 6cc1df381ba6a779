"""Figure 4 of the paper: overtraining slows recovery. Run `python viz/figure4.py`."""

import numpy as np
from charts import BLUE, CONCEPTS, SEEDS, VERMILION, mark_phases, plot_accuracy, plt, save
from experiments import recovery, track

BRIEF, LONG = 400, 1600

runs = {rows: np.array([track(rows, seed)[0] for seed in SEEDS]) for rows in (BRIEF, LONG)}
figure, panels = plt.subplot_mosaic([["whole", "whole"], [1, 2]], figsize=(9, 6.5))
plot_accuracy(panels["whole"], runs[LONG], color=VERMILION)
mark_phases(panels["whole"], [0, LONG, 2 * LONG], 3 * LONG, CONCEPTS)
panels["whole"].set_title(f"{LONG:,} instances a concept: four times as many as in Figure 2")
for phase in 1, 2:
    axes = panels[phase]
    for rows, color in (BRIEF, BLUE), (LONG, VERMILION):
        median = np.median([recovery(right) for right in runs[rows][:, phase]])
        print(f"change {phase} after {rows:,} rows: median recovery {median:g} rows")
        label = f"after {rows:,}: median recovery {median:.0f}"
        plot_accuracy(axes, runs[rows][:, phase, :BRIEF], color=color, label=label)
    axes.set(title=f"The change to {CONCEPTS[phase]}", xlabel="instances since the change")
    axes.legend(loc="lower right")
save(figure, "Figure 4: tracking drift after overtraining", "figure4.png")
