"""Learning many keys on Dask.

The input is learned in rounds. A task gets saved models and their rows, and returns new saved models, which the
client keeps only when the whole round is back. So a task that runs twice, because a worker died, does no harm.
"""

from __future__ import annotations

import copy
import importlib
import logging
import re
import traceback
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import polars as pl

from stagger_sym._errors import Argument, StaggerError, StaggerWarning
from stagger_sym._files.batch import Batch, joined
from stagger_sym._files.cells import missing_extra
from stagger_sym._files.formats import parts_of, read_part
from stagger_sym._files.selection import Selection
from stagger_sym._files.table import Reading, Table
from stagger_sym._jobs.signals import StopSignals
from stagger_sym._jobs.training import JOINED_CELLS, RunCounts, RunStep, Trainer, in_row_order, keys_in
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
        from distributed import Client, LocalCluster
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
        yield client


@contextmanager
def _failures_in_one_line() -> Iterator[None]:
    """Dask raises here whatever went wrong on a worker or on the scheduler."""
    from distributed import KilledWorker

    try:
        yield
    except StaggerError:
        raise
    except KilledWorker:
        raise StaggerError("Dask's workers died again and again on the same keys; they may lack memory") from None
    except Exception as error:
        # The scheduler passes its own error on as text.
        if lacked := re.search(r"No module named ('[^']+')", "".join(traceback.format_exception(error))):
            advice = "install the same stagger-sym on the scheduler and on every worker"
            raise StaggerError(f"the Dask cluster lacks the module {lacked[1]}; {advice}") from error
        cause = ": ".join([type(error).__name__, *str(error).strip().splitlines()[:1]])
        raise StaggerError(f"the Dask cluster failed with {cause}") from error


@dataclass
class _Part:
    """A file of a folder, as a worker read it."""

    batch: Batch | None  # its rows count from the start of the part
    rows: int
    cells: int
    reading: Reading  # as it stands after the part
    error: StaggerError | None
    warnings: list[Warning]


class ClusterTrainer:
    """Does on the workers what `trainer` would do here, and leaves the results in it."""

    def __init__(self, client: Client, trainer: Trainer, signals: StopSignals) -> None:
        self._client = client
        self._signals = signals
        self._models = cast(KeyedModels, trainer.models)
        self._counts = trainer.counts
        self._tried: set[str] = set()

    def learn(self, batch: Batch) -> RunStep:
        groups = self._key_groups(batch.about)
        return self._round(batch.about, groups, [_rows_of(batch, keys) for keys in groups], batch.progress)

    def learn_folder(self, table: Table, skip: int) -> Iterator[RunStep]:
        """The workers read the parts themselves, and only the rows' labels, keys and times come here."""
        table.close()
        held: list[tuple[Any, _Part, int]] = []
        for progress, task, part, first_row in self._read_in_order(table, skip):
            if part.batch is not None:
                held.append((task, part, first_row))
            if held and (part.error or progress == 1 or sum(part.cells for _, part, _ in held) >= JOINED_CELLS):
                about = joined([_placed(part, first_row) for _, part, first_row in held]).about
                groups = self._key_groups(about)
                rows = [
                    self._submit(joined, [self._submit(_rows_of_part, task, first, keys) for task, _, first in held])
                    for keys in groups
                ]
                yield self._round(about, groups, rows, progress)
                held = []
            if part.error:
                raise part.error

    def _read_in_order(self, table: Table, skip: int) -> Iterator[tuple[float, Any, _Part, int]]:
        """Parts are read side by side. If one settles something, like a column's type, later ones are read again."""
        folder = table.path.resolve()
        paths = [folder / path.relative_to(table.path) for path in parts_of(table.path)]
        done = 0
        while done < len(paths):
            wave = paths[done : done + (1 if table.rows_read < skip else self._threads())]
            decisions = table.reading.decisions
            tasks = [
                self._submit(_read_part, path, folder, table.reading, max(0, skip - table.rows_read)) for path in wave
            ]
            for task, outline in [(task, self._submit(_without_attributes, task)) for task in tasks]:
                (part,) = self._results([outline])
                _repeat(part.warnings)
                table.reading.catch_up(part.reading)
                done += 1
                yield done / len(paths), task, part, table.rows_read
                table.rows_read += part.rows
                if part.reading.decisions != decisions:
                    break

    def _key_groups(self, about: pl.DataFrame) -> list[list[str]]:
        """The keys, dealt out from the one with most rows down."""
        keys = about["key"].value_counts().sort("count", "key", descending=True)["key"].to_list()
        self._models._expect(keys)
        count = min(len(keys), TASKS_PER_THREAD * self._threads())
        return [keys[first::count] for first in range(count)]

    def _round(self, about: pl.DataFrame, groups: list[list[str]], rows: list[Any], progress: float | None) -> RunStep:
        """`rows` has a batch for each group of keys, or the future of one."""
        tasks = [
            self._submit(_learn_keys, self._trainer_of(keys), batch) for keys, batch in zip(groups, rows, strict=True)
        ]
        results = self._results(tasks)
        parts = []
        for keys, (saved, counts, predicted, caught) in zip(groups, results, strict=True):
            self._models._models |= saved
            self._counts |= counts
            parts.append((np.flatnonzero(about["key"].is_in(keys).to_numpy()), predicted))
            _repeat(caught)
        return RunStep(about, in_row_order(parts), progress, keys_in(about))

    def _trainer_of(self, keys: list[str]) -> Trainer:
        models = copy.copy(self._models)
        models._models = {key: self._models._saved(key) for key in keys if key in self._models._models}
        return Trainer(models, {key: self._counts[key] for key in keys if key in self._counts})

    def _threads(self) -> int:
        """A new worker is tried first. Given a task that it cannot import, it would die without a word."""
        with _failures_in_one_line(), self._signals.waiting():
            if not (threads := self._client.nthreads()):
                warnings.warn(
                    "the Dask cluster has no workers left, or none yet; waiting", StaggerWarning, stacklevel=2
                )
                self._client.wait_for_workers(1)
                threads = self._client.nthreads()
            if new := sorted(threads.keys() - self._tried):
                # A lambda travels by value, so a worker needs no package to unpack it.
                self._client.run(lambda name: importlib.import_module(name).__name__, __name__, workers=new)
                self._tried.update(new)
            return max(1, sum(threads.values()))

    def _results(self, tasks: list[Any]) -> list[Any]:
        while pending := [task for task in tasks if not task.done()]:
            with _failures_in_one_line(), self._signals.waiting(), suppress(TimeoutError):
                pending[0].exception(timeout=CONNECT_SECONDS)
            if not pending[0].done():
                self._threads()  # to tell if the workers have gone
        with _failures_in_one_line(), self._signals.waiting():
            return list(self._client.gather(tasks))

    def _submit(self, task: Any, *arguments: Any) -> Any:
        # The warning is Dask's advice on large arguments.
        with _failures_in_one_line(), warnings.catch_warnings(action="ignore", category=UserWarning):
            return self._client.submit(task, *arguments, pure=False)


# The tasks that workers run. None changes its arguments, since it may be run again.


def _learn_keys(
    given: Trainer, batch: Batch
) -> tuple[dict[str, bytes], dict[str, RunCounts], pl.DataFrame, list[Warning]]:
    trainer = copy.deepcopy(given)
    with _kept_warnings() as caught:
        step = trainer.learn(batch)
    models = cast(KeyedModels, trainer.models)
    return {key: models._saved(key) for key in models}, trainer.counts, step.predicted, caught


def _read_part(path: Path, folder: Path, given: Reading, skip: int) -> _Part:
    reading = copy.deepcopy(given)
    rows = 0
    error = None
    batches: list[Batch] = []
    with _kept_warnings() as caught:
        try:
            for cells in read_part(path, folder, reading.request.expected, reading.request.spelling.encoding):
                for batch in reading.batches(cells, rows, Selection([skip])):
                    batches.append(batch)  # one by one, since the next may be an error
                rows += len(cells)
        except StaggerError as refusal:
            error = refusal
    cells_held = sum(batch.cells for batch in batches)
    return _Part(joined(batches) if batches else None, rows, cells_held, reading, error, caught)


def _without_attributes(part: _Part) -> _Part:
    return replace(part, batch=part.batch and replace(part.batch, attributes=pl.DataFrame(height=len(part.batch))))


def _placed(part: _Part, first_row: int) -> Batch:
    assert part.batch is not None
    return replace(part.batch, about=part.batch.about.with_columns(pl.col("row") + first_row))


def _rows_of_part(part: _Part, first_row: int, keys: list[str]) -> Batch:
    return _rows_of(_placed(part, first_row), keys)


def _rows_of(batch: Batch, keys: list[str]) -> Batch:
    return batch[np.flatnonzero(batch.about["key"].is_in(keys).to_numpy())]


@contextmanager
def _kept_warnings() -> Iterator[list[Warning]]:
    """On a worker, where nobody would see them. Many keys give the same one, so each is kept once."""
    kept: list[Warning] = []
    with warnings.catch_warnings(record=True, action="always", category=StaggerWarning) as caught:
        yield kept
    kept += {
        item.message.args: item.message for item in caught or [] if isinstance(item.message, StaggerWarning)
    }.values()


def _repeat(caught: list[Warning]) -> None:
    for warning in caught:
        warnings.warn(warning, stacklevel=2)
