"""Figure 3 of the paper: 25% systematic noise. Run `python viz/figure3.py`."""

import numpy as np
from charts import BLUE, CONCEPTS, ORANGE, SEEDS, mark_phases, plot_accuracy, plt, save
from experiments import CLEAN_ROWS, NOISY_ROWS, endure_noise

against_truth, against_labels, models = zip(*map(endure_noise, SEEDS), strict=True)
under_noise = np.array(against_truth)[:, CLEAN_ROWS:].mean(axis=1)
print(f"against the true concept: mean {under_noise.mean():.2%}, worst seed {under_noise.min():.2%}")
print(f"drifts reported: {sum(len(model.changes) for model in models)}")

figure, axes = plt.subplots(figsize=(9, 3.6))
plot_accuracy(axes, np.array(against_truth), color=BLUE, label="against the true concept", zorder=3)
plot_accuracy(axes, np.array(against_labels), color=ORANGE, label="against the noisy labels")
captions = CONCEPTS[0], "the same, with a quarter of the positives labelled at random"
mark_phases(axes, [0, CLEAN_ROWS], CLEAN_ROWS + NOISY_ROWS, captions)
axes.legend(loc="lower right")
save(figure, "Figure 3: 25% systematic noise", "figure3.png")
