"""One run of `learn`: a table through its models, with predictions and checkpoints on the way."""

from __future__ import annotations

import time
import warnings
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing

from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.names import suggestion
from stagger_sym._jobs import doubts, predictions, steps
from stagger_sym._jobs.cluster import Rounds, connected
from stagger_sym._jobs.job import Job, bookmark, open_table, rows_to_skip, starting_models
from stagger_sym._jobs.record import Record, Step, summed
from stagger_sym._jobs.stopping import Stop, Stopped
from stagger_sym._models.keyed import KeyedModels, source_of
from stagger_sym._models.model import Model
from stagger_sym._results.change import Change
from stagger_sym._results.timeline import Stretch

CHECKPOINT_SECONDS = 10.0
# Checkpoints of many models are slow to write, so they come further apart, to take at most this share of the time.
CHECKPOINT_SHARE = 0.1


class Run:
    """A single model is filed under the empty key, which no row can have."""

    def __init__(self, job: Job, models: Model | KeyedModels | None = None) -> None:
        self.job = job
        self.models = starting_models(job) if models is None else models
        self.table = open_table(job, self.models)
        self.skip = rows_to_skip(job, source_of(self.models).bookmark, self.table)
        self.records: dict[str, Record] = {}
        self.position = self.skip  # rows of the input that have been dealt with
        self.unlabelled = 0
        self.saved_position: int | None = None
        self._next_checkpoint = time.monotonic() + CHECKPOINT_SECONDS

    def steps(self) -> Generator[Step]:
        """Learn the whole table. A bad row or a signal ends it early, with the models saved."""
        job, stop, labels = self.job, Stop(), self.table.reading.request.labels
        with ExitStack() as stack:
            stack.enter_context(stop.listening())
            output = job.predictions and stack.enter_context(
                predictions.writing(job.predictions, labels, keep_rows=self.skip)
            )
            try:
                for step in stack.enter_context(closing(self._steps(stop))):
                    self.position = step.about["row"][-1] + 1
                    self.unlabelled += step.about["label"].null_count()
                    if output:
                        output.write(step.about, step.probabilities)
                    if time.monotonic() >= self._next_checkpoint:
                        self._checkpoint()
                    yield step
                    stop.check()
            except (StaggerError, Stopped, OSError, GeneratorExit):
                self._checkpoint()
                raise
            self._check_labels()
            self._save(finished=True)
        for doubt in self._doubts():
            warnings.warn(doubt, StaggerWarning, stacklevel=2)
        if job.report:
            self.model("").save_report(job.report)

    def model(self, key: str) -> Model:
        return self.models[key] if isinstance(self.models, KeyedModels) else self.models

    def score(self) -> Stretch:
        return summed([record.score(self.model(key)) for key, record in self.records.items()])

    def new_changes(self, step: Step) -> Iterator[tuple[str, Change]]:
        for key in step.about["key"].unique(maintain_order=True) if "key" in step.about.columns else [""]:
            yield from ((key, change) for change in self.records[key].new_changes(self.model(key)))

    def _steps(self, stop: Stop) -> Generator[Step]:
        if not isinstance(self.models, KeyedModels):
            self.records[""] = Record.starting(self.models)
            yield from steps.of_one_model(self.models, self.records[""], self.table, self.skip, stop)
        elif self.job.is_distributed:
            with connected(self.job.workers, self.job.scheduler) as client:
                yield from steps.on_cluster(Rounds(client, self.models, self.records, stop), self.table, self.skip)
        else:
            yield from steps.of_keys(self.models, self.records, self.table, self.skip, stop)

    def _checkpoint(self) -> None:
        """Not before something is learned, lest a slip of the user's replace an earlier model."""
        began = time.monotonic()
        if self.position - self.skip > self.unlabelled and not self._positive_looks_misspelt():
            self._save(finished=False)
        ended = time.monotonic()
        self._next_checkpoint = ended + max(CHECKPOINT_SECONDS, (ended - began) / CHECKPOINT_SHARE)

    def _save(self, *, finished: bool) -> None:
        source_of(self.models).bookmark = bookmark(self.table, self.position, finished=finished)
        if self.job.save:
            self.models.save(self.job.save)
            self.saved_position = self.position

    def _positive_looks_misspelt(self) -> bool:
        labels = self.table.reading.target.labels
        return labels.positive_seen is None and labels.negatives_lumped

    def _check_labels(self) -> None:
        target, name, rows = self.table.reading.target, self.table.name, self.table.rows_read
        column = self.table.reading.roles["label"]
        if self.position == self.skip and rows < self.skip:
            raise StaggerError(f"{name} has only {rows:,} rows, so {self.skip:,} cannot be skipped")
        if self._positive_looks_misspelt():
            wanted = str(target.labels.positive)
            hint = suggestion(wanted, target.seen, "its labels are")
            raise StaggerError(f"column {column!r} of {name} never has the positive label {wanted!r}; {hint}")
        if target.labels.positive_seen is None and target.labels.negative_seen is None:
            raise StaggerError(f"column {column!r} of {name} holds no labels, so there is nothing to learn")

    def _doubts(self) -> Iterator[str]:
        yield from doubts.about_labels(self.table.reading.target)
        early = [record.calendar.first_out_of_order for record in self.records.values()]
        if (row := min((row for row in early if row is not None), default=None)) is not None:
            column = self.table.reading.roles["time"]
            yield f"rows are out of order by {column!r}, first at row {row:,} (from 0); they are learned as they come"
        if self.records:
            key = max(sorted(self.records), key=lambda key: self.model(key).rows)
            yield from doubts.about_order(self.records[key].score(self.model(key)))
            yield from doubts.about_columns(self.model(key)._learner)
