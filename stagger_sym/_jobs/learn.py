"""One run of `learn`: a table through its models, with its outputs and checkpoints kept in step."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, nullcontext
from dataclasses import replace

from stagger_sym._errors import StaggerError, StaggerWarning
from stagger_sym._files.batch import Batch
from stagger_sym._files.formats import access_to
from stagger_sym._jobs.alerts import Alerts
from stagger_sym._jobs.checkpoints import Checkpoints
from stagger_sym._jobs.checks import (
    check_labels,
    positive_looks_misspelt,
    signs_of_a_misleading_score,
    warn_of_ids_that_are_saved,
)
from stagger_sym._jobs.cluster import ClusterTrainer, connected
from stagger_sym._jobs.events import EventLog, logging_events
from stagger_sym._jobs.old_rows import OldRows
from stagger_sym._jobs.options import Options, starting_models
from stagger_sym._jobs.outputs import STANDARD_OUTPUT
from stagger_sym._jobs.own_rule import own_rules
from stagger_sym._jobs.place import Place
from stagger_sym._jobs.predictions import NOTHING_WRITTEN, PredictionWriter, writing_predictions
from stagger_sym._jobs.reading import open_table
from stagger_sym._jobs.saving import check_replaceable
from stagger_sym._jobs.signals import Stopped, StopSignals
from stagger_sym._jobs.training import RunStep, Trainer, gathered
from stagger_sym._jobs.waiting import WaitingTrainer
from stagger_sym._models.keyed import NO_KEY, KeyedModels, known_labels, source_of
from stagger_sym._models.model import Model
from stagger_sym._results.bookmark import Bookmark, Written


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
        source = source_of(self.models)
        self._last = last = source.bookmark
        self.alerts = None if options.alert is None else Alerts(self.models, options.alert, last)
        may_be_empty = bool(options.resume or source.waiting)
        self.table = open_table(options, self.models, may_be_empty=may_be_empty, may_grow=options.skip == "auto")
        self.models._access &= access_to(options.file)
        if options.save and not options.resume:
            check_replaceable(options.save, self.table)
        self._rules = own_rules(options, self.models, self.table)
        roles = self.table.reading.roles
        # A pipe may never end, so it is sorted only when that is asked for.
        sort = options.sort or (source.sort and "time" in roles and not self.table.live)
        kept = bool(options.save or options.resume or options.skip == "auto")
        self.place = Place(self.table, last, options.skip, sort=sort, kept=kept, have_ids="id" in roles)
        self.waiting = None if source.waiting is None else WaitingTrainer(self.trainer, self.table, self.place, options)
        self._old_rows = OldRows(self.models, last) if options.resume and options.skip != 0 else None
        self.saved: Bookmark | None = None
        self.is_saved = False  # with all that has been learned
        self._first_row = 0  # the number that the predictions give the input's first row
        self._signals, self._checkpoints = StopSignals(stop_at_once), Checkpoints(self._checkpoint)
        self._events: EventLog | None = None
        self._predictions: PredictionWriter | None = None
        self._outputs_lag = False

    def steps(self) -> Generator[RunStep]:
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
                self._warn()
                if self.options.report:
                    self._checkpoint()
                    self.trainer.model(NO_KEY).save_report(self.options.report)
            except (StaggerError, Stopped, OSError, GeneratorExit):
                self._checkpoint()
                raise
            self._save(finished=True)

    def mark_alerts_as_told(self) -> None:
        """The last step of all, so that a run which ends in any other way tells them again."""
        assert self.alerts is not None
        self.alerts.mark_as_told()
        if self.saved and self.options.save:
            self.saved.untold = {}
            self.saved.told = self.alerts.told()
            self.models.save(self.options.save, rows=not self.options.no_rows)

    def _open_outputs(self, stack: ExitStack) -> None:
        options = self.options
        access = self.models._access
        if options.events:
            self._events = stack.enter_context(logging_events(options.events, access))
        if options.predictions:
            labels = known_labels(self.models)
            writing = writing_predictions(options.predictions, labels, access, earlier=self._predicted_before)
            self._predictions = stack.enter_context(writing)
            if self._last and self._predictions.written.lines:
                self._first_row = self._first_row_after(self._last)

    @property
    def _predicted_before(self) -> Written:
        last = self._last
        if last is None or self.options.skip == 0:
            return NOTHING_WRITTEN
        if last.parts is None:  # an earlier release saved it
            return Written(last.first_row + last.rows, None)
        return last.predictions or NOTHING_WRITTEN

    def _learn(self) -> Generator[RunStep]:
        options = self.options
        table = self.table
        place = self.place
        live = table.live and not place.is_sorted
        with closing(place.batches()) as read:
            batches: Iterator[Batch] = read
            for rule in self._rules:
                batches = rule.watched(batches)
            batches = self._awaited(batches)
            if self.waiting is not None:
                yield from self.waiting.steps(batches)
                return
            if self._old_rows:
                batches = self._old_rows.unlabelled(batches)
            if not options.is_distributed:
                yield from self.trainer.steps(batches, live=live)
                return
            with connected(options.workers, options.scheduler) as client:
                cluster = ClusterTrainer(client, self.trainer, self._signals)
                if table.path.is_dir() and place.is_plain and not (self._old_rows and self._old_rows.era_starts):
                    yield from cluster.learn_folder(table, place.skipped)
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

    def _written(self, step: RunStep) -> RunStep:
        """If an output fails, the model must not be saved ahead of it, or a run that goes on would leave a gap."""
        self.is_saved = False
        self._outputs_lag = True
        new = self.place.advance(step.about)
        if self._events or self.table.live:
            step = step._replace(events=list(self.trainer.new_events(step)))
        if self._events:
            self._events.write(self.trainer, step.events)
        # Whoever reads standard output may leave, and no later run could give them the rest.
        self._outputs_lag = self.options.predictions != STANDARD_OUTPUT
        if self._predictions and len(new):
            rows = step.about["row"].to_numpy()[new]
            # A part that came late is numbered on from the others.
            later = self.place.known_after(rows) if self._last and self._last.finished else 0
            numbered = step.about[new].with_columns(row=self._first_row + rows + later)
            self._predictions.write(numbered, step.predicted[new])
        self._outputs_lag = False
        return step

    def _checkpoint(self) -> None:
        """Not before something is learned, lest a slip of the user's replace an earlier model."""
        has_news = self.place.learned or (self.waiting is not None and self.place.read)
        if has_news and not (self.is_saved or self._outputs_lag or positive_looks_misspelt(self.table)):
            self._save(finished=False)

    def _save(self, *, finished: bool) -> None:
        bookmark = self._bookmark(finished=finished)
        if self.waiting is not None:
            self.waiting.note_place()
        source = source_of(self.models)
        source.bookmark = bookmark
        source.notation = self.table.reading.notation
        if finished and isinstance(self.models, KeyedModels):
            for model in self.models.values():
                source_of(model).notation = source.notation  # which its exports need
        if self.options.save:
            for output in self._events, self._predictions:
                if output:
                    output.flush_to_disk()
            self.models.save(self.options.save, rows=not self.options.no_rows)
            self.saved = bookmark
            self.is_saved = True

    def _bookmark(self, *, finished: bool) -> Bookmark:
        """What this run has no flag for stays as the last one left it."""
        last = self._last or Bookmark("", 0, True, [])
        writes_a_file = self.options.predictions != STANDARD_OUTPUT
        return replace(
            self.place.bookmark(finished=finished),
            first_row=self._first_row,
            untold=self.alerts.untold(finished=finished) if self.alerts else last.untold,
            told=self.alerts.told() if self.alerts else last.told,
            predictions=self._predictions.written if self._predictions and writes_a_file else last.predictions,
            era_starts=self._old_rows.era_starts if self._old_rows and not finished else None,
        )

    def _first_row_after(self, last: Bookmark) -> int:
        """In a file of predictions that is continued, the rows are numbered on."""
        place = self.place
        if place.skipped and (not last.finished or isinstance(self.options.skip, int)):
            return last.first_row
        return max(last.first_row + last.rows - place.skipped, 0) + place.carried

    def _check_labels(self) -> None:
        table = self.table
        skip = self.options.skip
        if isinstance(skip, int) and table.rows_read < skip:
            raise StaggerError(f"{table.name} has only {table.rows_read:,} rows, so {skip:,} cannot be skipped")
        check_labels(table, may_lack=self.waiting is not None)

    def _warn(self) -> None:
        self.place.warn_of_unended_line()
        if self._old_rows:
            self._old_rows.warn()
        if self.place.late and self.waiting is None:
            message = "labels were learned as they came; if bad news is slower than good, that makes false changes"
            warnings.warn(f"{message}, which --wait prevents", StaggerWarning, stacklevel=2)
        for sign in signs_of_a_misleading_score(self.trainer, self.table.reading):
            warnings.warn(sign, StaggerWarning, stacklevel=2)
        if self.options.save and not self.options.no_rows:
            warn_of_ids_that_are_saved(self.models)
