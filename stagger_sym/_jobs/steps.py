"""The ways that a table is learned, each as a series of steps between which every model is whole."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager

from stagger_sym._files.batch import Batch
from stagger_sym._files.table import Table
from stagger_sym._jobs import pacing
from stagger_sym._jobs.cluster import Rounds
from stagger_sym._jobs.parts import steps_over_parts
from stagger_sym._jobs.record import Record, Step
from stagger_sym._jobs.sharing import learn_keys
from stagger_sym._jobs.stopping import Stop
from stagger_sym._models.keyed import KeyedModels
from stagger_sym._models.model import Model

# About how long a step takes, and so how long a signal may wait. Many keys need more rows a step to be efficient.
STEP_SECONDS = 0.5
KEYED_STEP_SECONDS = 15.0
KEYED_FIRST_ROWS = 100_000


def of_one_model(model: Model, record: Record, table: Table, skip: int, stop: Stop) -> Generator[Step]:
    with _batches(table, skip, stop) as batches:
        for batch in pacing.cut(batches, STEP_SECONDS, pacing.FIRST_ROWS):
            yield Step(batch.about, record.learn(model, batch), batch.progress)


def of_keys(models: KeyedModels, records: dict[str, Record], table: Table, skip: int, stop: Stop) -> Generator[Step]:
    with _batches(table, skip, stop) as batches:
        for batch in pacing.cut(
            batches if table.live else pacing.gathered(batches), KEYED_STEP_SECONDS, KEYED_FIRST_ROWS
        ):
            yield Step(batch.about, learn_keys(models, records, batch), batch.progress)


def on_cluster(rounds: Rounds, table: Table, skip: int) -> Generator[Step]:
    if table.path.is_dir():
        yield from steps_over_parts(rounds, table, skip)
        return
    with _batches(table, skip, rounds.stop) as batches:
        yield from map(rounds.learn, batches if table.live else pacing.gathered(batches))


@contextmanager
def _batches(table: Table, skip: int, stop: Stop) -> Iterator[Iterator[Batch]]:
    with closing(table.batches(skip)) as batches:
        yield stop.awaited(batches)
