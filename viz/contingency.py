"""The contingency law: systematic variation is learned, random variation is not. Run `python viz/contingency.py`."""

import numpy as np
from charts import BLUE, GREEN, ORANGE, SEEDS, SKY, VERMILION, plt, save
from experiments import SCHEDULES, condition

TRIALS, STRIDE = 200, 10

figure, axes = plt.subplots(figsize=(9, 5))
for (name, schedule), color in zip(SCHEDULES.items(), (BLUE, SKY, GREEN, ORANGE, VERMILION), strict=True):
    ratios, learned = zip(*(condition(schedule, seed, TRIALS, STRIDE) for seed in SEEDS), strict=True)
    label = f"{name} ({schedule[0]:g}, {schedule[1]:g}): the tone is the rule in {np.mean(learned):.0%}"
    print(label)
    trials = np.arange(STRIDE, TRIALS + 1, STRIDE)
    low, median, high = np.percentile(ratios, [25, 50, 75], axis=0)
    axes.plot(trials, median, color=color, label=label, linestyle="-" if name.startswith("systematic") else "--")
    axes.fill_between(trials, low, high, color=color, alpha=0.15, linewidth=0)
axes.axhline(1, color="grey", linewidth=1)
axes.set(yscale="log", xlim=(0, TRIALS), xlabel="trials, with a tone, a light and a buzzer each on in half")
axes.set_ylabel("odds of a shock, tone / no tone\n(median and quartiles)")
figure.legend(loc="outside lower left", title="Schedule (p(shock | tone), p(shock | no tone))", alignment="left")
save(figure, "The contingency law", "contingency.png")
