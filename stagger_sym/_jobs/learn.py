"""One run of `learn`: a table through its models, with its outputs and checkpoints kept in step."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace

from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.batch import Batch
from stagger_sym._files.formats import access_to
from stagger_sym._jobs.alerts import EventLog, NewChanges, logging_events
from stagger_sym._jobs.checkpoints import Checkpoints
from stagger_sym._jobs.checks import (
    check_labels,
    positive_looks_misspelt,
    signs_of_a_misleading_score,
    warn_of_ids_in_young_keys,
)
from stagger_sym._jobs.cluster import ClusterTrainer, connected
from stagger_sym._jobs.options import Options, starting_models
from stagger_sym._jobs.outputs import STANDARD_OUTPUT
from stagger_sym._jobs.own_rule import own_rule
from stagger_sym._jobs.place import Place
from stagger_sym._jobs.predictions import PredictionWriter, holds_predictions, writing_predictions
from stagger_sym._jobs.reading import open_table
from stagger_sym._jobs.signals import Stopped, StopSignals
from stagger_sym._jobs.training import NO_KEY, Step, Trainer, gathered
from stagger_sym._models.keyed import KeyedModels, source_of
from stagger_sym._models.model import Model
from stagger_sym._results.source import Bookmark


class Run:
    def __init__(
        self,
        options: Options,
        models: Model | KeyedModels | None = None,
        stop_at_once: Callable[[], None] | None = None,
    ) -> None:
        self.options = options
        self.models = starting_models(options) if models is None else models
        self.trainer = Trainer(self.models)
        self.table = open_table(options, self.models)
        self.models._access &= access_to(options.file)
        self._rule = own_rule(options, self.models, self.table)
        source = source_of(self.models)
        # A pipe may never end, so it is sorted only when that is asked for.
        sort = options.sort or (source.sort and "time" in self.table.reading.roles and not self.table.live)
        self.place = Place(self.table, source.bookmark, options.skip, sort=sort)
        untold = source.bookmark.untold if source.bookmark else {}
        self.new_changes = NewChanges(self.models, untold) if options.fail_on_change else None
        self.saved: Bookmark | None = None
        self.is_saved = False  # with all that has been learned
        self._first_row = self._first_row_after(source.bookmark)
        self._signals, self._checkpoints = StopSignals(stop_at_once), Checkpoints(self._checkpoint)
        self._events: EventLog | None = None
        self._predictions: PredictionWriter | None = None
        self._outputs_lag = False

    def steps(self) -> Generator[Step]:
        """Learn the whole table. A bad row or a signal ends it early, with the models saved."""
        with ExitStack() as stack:
            stack.enter_context(self._signals.listening())
            self._open_outputs(stack)
            try:
                for step in stack.enter_context(closing(self._learn())):
                    step = self._written(step)
                    self._checkpoints.save_if_due()
                    yield step
                    self._signals.check()
                self._check_labels()
                for sign in signs_of_a_misleading_score(self.trainer, self.table.reading):
                    warnings.warn(sign, StaggerWarning, stacklevel=2)
                if self.options.save and not self.options.no_rows:
                    warn_of_ids_in_young_keys(self.models)
                if self.options.report:
                    self._checkpoint()
                    self.trainer.model(NO_KEY).save_report(self.options.report)
            except (StaggerError, Stopped, OSError, GeneratorExit):
                self._checkpoint()
                raise
            self._save(finished=True)

    def _open_outputs(self, stack: ExitStack) -> None:
        options, place = self.options, self.place
        if options.events:
            self._events = stack.enter_context(logging_events(options.events, self.models._access))
        if options.predictions:
            labels, goes_on = self.table.reading.request.labels, bool(place.skip or self._first_row)
            writing = writing_predictions(
                options.predictions, labels, self.models._access, goes_on=goes_on, in_order=not place.is_sorted
            )
            self._predictions = stack.enter_context(writing)

    def _learn(self) -> Generator[Step]:
        options, table, place = self.options, self.table, self.place
        live = table.live and not place.is_sorted
        with closing(place.batches()) as read:
            batches = self._awaited(self._rule.watched(read) if self._rule else read)
            if not options.is_distributed:
                yield from self.trainer.steps(batches, live=live)
                return
            with connected(options.workers, options.scheduler) as client:
                cluster = ClusterTrainer(client, self.trainer, self._signals)
                if table.path.is_dir() and not place.is_sorted and not place.waiting.edges:
                    yield from cluster.learn_folder(table, place.skip)
                else:
                    yield from map(cluster.learn, batches if live else gathered(batches))

    def _awaited(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        while True:
            may_go_quiet = self.table.live and self.options.save
            with self._checkpoints.saving_meanwhile() if may_go_quiet else nullcontext(), self._signals.waiting():
                batch = next(batches, None)
            if batch is None:
                return
            yield batch

    def _written(self, step: Step) -> Step:
        """If an output fails, the model must not be saved ahead of it, or a run that goes on would leave a gap."""
        self.is_saved, self._outputs_lag = False, True
        new = self.place.advance(step.about)
        if self._events or self.table.live:
            step = step._replace(events=list(self.trainer.new_events(step)))
        if self._events:
            self._events.write(self.trainer, step.events)
        # Whoever reads standard output may leave, and no later run could give them the rest.
        self._outputs_lag = self.options.predictions != STANDARD_OUTPUT
        if self._predictions and len(new):
            self._predictions.write(new.with_columns(new["row"] + self._first_row), step.probabilities[-len(new) :])
        self._outputs_lag = False
        return step

    def _checkpoint(self) -> None:
        """Not before something is learned, lest a slip of the user's replace an earlier model."""
        if self.place.learned and not (self.is_saved or self._outputs_lag or positive_looks_misspelt(self.table)):
            self._save(finished=False)

    def _save(self, *, finished: bool) -> None:
        untold = self.new_changes.ids() if self.new_changes and not finished else {}
        bookmark = replace(self.place.bookmark(finished=finished), first_row=self._first_row, untold=untold)
        source = source_of(self.models)
        source.bookmark, source.notation = bookmark, self.table.reading.notation
        if finished and isinstance(self.models, KeyedModels):
            for model in self.models.values():
                source_of(model).notation = source.notation  # which its exports need
        if self.options.save:
            for output in self._events, self._predictions:
                if output:
                    output.flush_to_disk()
            self.models.save(self.options.save, rows=not self.options.no_rows)
            self.saved, self.is_saved = bookmark, True

    def _first_row_after(self, last: Bookmark | None) -> int:
        """The number that the predictions give the input's first row. A pipe that takes over continues them."""
        if last is None or self.place.goes_on:
            return last.first_row if last else 0
        takes_over = self.table.live and not last.finished and self.options.skip in (None, "auto")
        return last.first_row + last.rows if takes_over and holds_predictions(self.options.predictions) else 0

    def _check_labels(self) -> None:
        table = self.table
        if table.rows_read < self.place.skip:
            raise StaggerError(
                f"{table.name} has only {table.rows_read:,} rows, so {self.place.skip:,} cannot be skipped"
            )
        check_labels(table)
