"""Log loss on real tables: python benchmarks/prediction.py DATA [--learners NAME...]

The table is cut into twentieths, and the first is not scored. With late labels, a twentieth is predicted whole
before any of it is learned.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tables
from learners import LEARNERS, Learner
from learners.outcome import log_loss
from page import Figure, Table, new_parser, publish
from streams import parts_of

from stagger_sym import Stagger, StaggerWarning
from stagger_sym.datasets import Stream

PROMPT, LATE = Table("log loss, prompt labels", min), Table("log loss, late labels", min)
NAMES = [name for name in tables.TABLES if name != "elec2"]
PARTS = 20
_BOOSTINGS = (
    {},
    {"window": 3},
    {"num_iterations": 200, "learning_rate": 0.05, "num_leaves": 31, "feature_fraction": 0.5},
    {"num_iterations": 200, "learning_rate": 0.05, "num_leaves": 4},
)
PEERS = {
    "lightgbm": (LATE, Learner("LightGBM", "from_lightgbm.retrained")),
    "tuned-lightgbm": (LATE, Learner("LightGBM, tuned", "from_lightgbm.retrained", _BOOSTINGS)),
    "srp": (PROMPT, LEARNERS["srp"]),
    "sgbt": (PROMPT, LEARNERS["sgbt"]),
}


def of_stagger(stream: Stream) -> tuple[np.ndarray, np.ndarray]:
    """Each row's chance with prompt labels, and with late ones."""
    model, (prompt, late) = Stagger(), np.full((2, len(stream)), 0.5)
    for part in parts_of(len(stream), PARTS):
        if part.start:
            late[part] = model.predict_proba_many(stream.frame[part])
        prompt[part] = model.test_then_train(stream.frame[part], stream.labels[part])
    return prompt, late


def figures(learner: str, name: str, data: Path) -> Iterator[Figure]:
    run = tables.table(data, name)
    stream, scored = Stream(run.frame, run.labels, run.labels, ()), slice(len(run.labels) // PARTS, None)

    def least_loss(*tries: np.ndarray) -> str:
        return f"{min(log_loss(probabilities[scored], run.labels[scored]) for probabilities in tries):.3f}"

    if learner == "stagger":
        for table, probabilities in zip((PROMPT, LATE), of_stagger(stream), strict=True):
            yield Figure(table, name, "Stagger", least_loss(probabilities))
    else:
        table, peer = PEERS[learner]
        tries = (peer.run(stream, setting).probabilities for setting in peer.settings)
        yield Figure(table, name, peer.title, least_loss(*tries))


def main() -> None:
    parser = new_parser(__doc__, data=True)
    parser.add_argument("--learners", nargs="+", choices=["stagger", *PEERS], default=["stagger"])
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", StaggerWarning)
    cases = ((learner, name) for learner in arguments.learners for name in arguments.only)
    publish((figure for case in cases for figure in figures(*case, arguments.data)), arguments.write)


if __name__ == "__main__":
    main()
