"""The learners that are compared. Each library is imported only by the process that measures it."""

from __future__ import annotations

from importlib import import_module
from typing import Any, NamedTuple

from learners.outcome import Outcome
from stagger_sym.datasets import Stream


class Learner(NamedTuple):
    title: str
    function: str  # "module.function" in this package
    settings: tuple[dict[str, Any], ...] = ({},)
    is_slow: bool = False  # it gets fewer seeds of the longer streams

    def run(self, stream: Stream, setting: dict[str, Any]) -> Outcome:
        module, function = self.function.split(".")
        return getattr(import_module(f"learners.{module}"), function)(stream, **setting)


_TREES = (
    {},
    {"grace_period": 50, "delta": 0.01},
    {"grace_period": 20, "delta": 0.2, "tau": 0.1},
)
_RATES = tuple({"rate": rate} for rate in (0.01, 0.05, 0.2, 0.5, 2.0, 5.0))
_WABBITS = tuple(
    {"options": options}
    for options in (
        *(f"-l {rate}" for rate in (0.5, 2, 8, 32)),
        # A steady rate follows drift better than the default, which decays.
        *(f"--normalized --invariant --power_t 0 -l {rate}" for rate in (0.2, 0.5, 2, 8, 32)),
        *(f"--sgd --power_t 0 -l {rate}" for rate in (0.01, 0.03, 0.1, 0.3, 1)),
    )
)
_PATCHES = (
    {},
    # Quicker to drop a tree, and each tree sees more of a rule's attributes.
    {
        "ensemble_size": 30,
        "max_features": 0.85,
        "drift_detection_method": "ADWINChangeDetector -a 1.0E-3",
        "warning_detection_method": "ADWINChangeDetector -a 1.0E-2",
    },
)
# Small leaves and light penalties, since the early fits and the short windows have few rows.
_WINDOWS = tuple(
    {"parts": 100, "window": window, "min_data_in_leaf": 3, "lambda_l2": 1, "cat_smooth": 1, "min_data_per_group": 3}
    for window in (100, 20, 7, 4)
)

LEARNERS = {
    "stagger": Learner("Stagger", "ours.default"),
    "paper": Learner("Paper", "ours.paper"),
    "tree": Learner("HT", "from_river.hoeffding_tree", _TREES),
    "adaptive-tree": Learner("HAT", "from_river.adaptive_tree", _TREES),
    "forest": Learner("ARF", "from_river.adaptive_forest", ({}, {"share": 0.6, "grace_period": 20})),
    "logistic": Learner("Logistic", "from_river.logistic", _RATES),
    "vw": Learner("VW", "wabbit.linear", _WABBITS),
    "vw-pairs": Learner("VW pairs", "wabbit.pairs", _WABBITS),
    "moa": Learner("MOA ARF", "from_moa.adaptive_forest", ({"max_features": 0.6}, {"max_features": "sqrt"})),
    "srp": Learner("SRP", "from_moa.random_patches", _PATCHES, is_slow=True),
    "sgbt": Learner("SGBT", "from_moa.boosted_trees", ({"rate": 0.0125}, {"rate": 0.1}), is_slow=True),
    "lightgbm": Learner("LightGBM", "from_lightgbm.retrained", _WINDOWS, is_slow=True),
    "majority": Learner("Majority", "baselines.majority"),
    "last-label": Learner("Last label", "baselines.last_label"),
}
