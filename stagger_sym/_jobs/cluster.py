"""Learning many keys on Dask.

The input is learned in rounds. A task gets saved models and their rows, and returns new saved models, which the
client keeps only when the whole round is back. So a task that runs twice, because a worker died, does no harm.
"""

from __future__ import annotations

import copy
import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from stagger_sym._data.arrays import Floats
from stagger_sym._errors import Argument, StaggerError, StaggerWarning
from stagger_sym._files.batch import Batch
from stagger_sym._files.cells import missing_extra
from stagger_sym._jobs.record import Record, Step
from stagger_sym._jobs.sharing import learn_keys
from stagger_sym._jobs.stopping import Stop
from stagger_sym._models.keyed import KeyedModels

if TYPE_CHECKING:
    from distributed import Client

# More tasks than threads, so that one slow task does not leave the others idle.
TASKS_PER_THREAD = 2
CONNECT_SECONDS = 15
_LOOPBACK = "127.0.0.1"


@contextmanager
def connected(workers: int | None, scheduler: str | None) -> Iterator[Client]:
    if workers is not None and scheduler is not None:
        raise StaggerError._of("give either ", Argument("workers"), " or ", Argument("scheduler"), ", not both")
    if workers is not None and workers < 1:
        raise StaggerError._of(Argument("workers"), " must be at least 1")
    try:
        from distributed import Client, KilledWorker, LocalCluster
    except ImportError:
        raise missing_extra("learning on several workers", "dask") from None
    with ExitStack() as stack:
        cluster = scheduler or stack.enter_context(
            # Left to its defaults, Dask would listen on every interface.
            LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host=_LOOPBACK,
                protocol="tcp",
                dashboard_address=f"{_LOOPBACK}:0",
                worker_dashboard_address=f"{_LOOPBACK}:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = stack.enter_context(Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError) as error:
            raise StaggerError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
        if not client.nthreads():
            warnings.warn("the scheduler has no workers yet; waiting for one", StaggerWarning, stacklevel=2)
        try:
            yield client
        except KilledWorker:
            raise StaggerError("workers died again and again on the same keys; they may lack memory") from None


@contextmanager
def kept_warnings() -> Iterator[list[str]]:
    """On a worker, where nobody would see them."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True, action="always", category=StaggerWarning) as caught:
        yield messages
    messages += dict.fromkeys(str(warning.message) for warning in caught or [] if warning.category is StaggerWarning)


def repeat_warnings(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, StaggerWarning, stacklevel=2)


@dataclass
class Share:
    """Some of the keys: their models, saved, and their records."""

    models: KeyedModels
    records: dict[str, Record]


@dataclass
class Rounds:
    client: Client
    models: KeyedModels
    records: dict[str, Record]
    stop: Stop

    @property
    def threads(self) -> int:
        return max(1, sum(self.client.nthreads().values()))

    def submit(self, task: Any, *arguments: Any) -> Any:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Dask's advice on large arguments
            return self.client.submit(task, *arguments, pure=False)

    def learn(self, batch: Batch) -> Step:
        groups = self.key_groups(batch.about)
        return self.learn_groups(batch.about, groups, [rows_of(batch, keys) for keys in groups], batch.progress)

    def key_groups(self, about: pl.DataFrame) -> list[list[str]]:
        """The keys, dealt out from the one with most rows down."""
        keys = about["key"].value_counts().sort("count", "key", descending=True)["key"].to_list()
        self.models._check_room(keys)
        count = min(len(keys), TASKS_PER_THREAD * self.threads)
        return [keys[first::count] for first in range(count)]

    def learn_groups(
        self, about: pl.DataFrame, groups: list[list[str]], rows: list[Any], progress: float | None
    ) -> Step:
        """`rows` has a batch for each group of keys, or the future of one."""
        tasks = [self.submit(_learn_share, self._share(keys), batch) for keys, batch in zip(groups, rows, strict=True)]
        with self.stop.waiting():
            results = self.client.gather(tasks)
        probabilities = np.empty(len(about))
        for keys, (share, predicted, messages) in zip(groups, results, strict=True):
            self.models._models |= share.models._models
            self.records |= share.records
            probabilities[about["key"].is_in(keys).to_numpy()] = predicted
            repeat_warnings(messages)
        return Step(about, probabilities, progress)

    def _share(self, keys: list[str]) -> Share:
        models = copy.copy(self.models)
        models._models = {key: self.models._saved(key) for key in keys if key in self.models._models}
        return Share(models, {key: self.records[key] for key in keys if key in self.records})


def rows_of(batch: Batch, keys: list[str]) -> Batch:
    return batch[np.flatnonzero(batch.about["key"].is_in(keys).to_numpy())]


def _learn_share(given: Share, batch: Batch) -> tuple[Share, Floats, list[str]]:
    share = copy.deepcopy(given)
    with kept_warnings() as messages:
        probabilities = learn_keys(share.models, share.records, batch)
    share.models._models = {key: share.models._saved(key) for key in share.models}
    return share, probabilities, messages
