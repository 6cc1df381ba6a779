"""The learners that peers.py compares. Each library is imported only by the process that measures it."""

from __future__ import annotations

from typing import Any, NamedTuple


class Entry(NamedTuple):
    """`run` is "module.function" in this package. It takes a stream and one setting, and returns an `Outcome`."""

    title: str
    run: str
    settings: tuple[dict[str, Any], ...] = ({},)
    needs: str = "stagger_sym"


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

LEARNERS = {
    "stagger": Entry("Stagger", "ours.default"),
    "paper": Entry("Paper", "ours.paper"),
    "tree": Entry("HT", "from_river.hoeffding_tree", _TREES, "river"),
    "adaptive-tree": Entry("HAT", "from_river.adaptive_tree", _TREES, "river"),
    "forest": Entry("ARF", "from_river.adaptive_forest", ({}, {"share": 0.6, "grace_period": 20}), "river"),
    "logistic": Entry("Logistic", "from_river.logistic", _RATES, "river"),
    "vw": Entry("VW", "wabbit.linear", _WABBITS, "vowpalwabbit"),
    "vw-pairs": Entry("VW pairs", "wabbit.pairs", _WABBITS, "vowpalwabbit"),
    "moa": Entry("MOA ARF", "from_moa.adaptive_forest", ({"max_features": 0.6}, {"max_features": "sqrt"}), "capymoa"),
    "majority": Entry("Majority", "baselines.majority"),
    "last-label": Entry("Last label", "baselines.last_label"),
}
