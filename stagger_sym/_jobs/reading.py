"""The options that say how a file is read, which every command that learns from one shares."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from stagger_sym._data.times import NUMBERS
from stagger_sym._errors import StaggerError
from stagger_sym._files.columns import Column
from stagger_sym._files.label_condition import words_of
from stagger_sym._files.table import Request, Spelling, Table
from stagger_sym._jobs.checks import known_columns, warn_of_absent_columns
from stagger_sym._jobs.zone import settle_zone
from stagger_sym._models.keyed import KeyedModels, declare_nominal, each_model, erase_columns, known_labels, source_of
from stagger_sym._models.model import Model


@dataclass(frozen=True)
class Input:
    file: Path
    target: str | None = None
    positive: str | None = None
    label: str | None = None
    time: str | None = None
    zone: str | None = None
    by: str | None = None
    use: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    nominal: tuple[str, ...] = ()
    sort: bool = False
    calendar: bool = False
    spelling: Spelling = field(default_factory=Spelling)
    weight: str | None = None
    out_of: str | None = None


def open_table(
    given: Input, models: Model | KeyedModels, *, may_be_empty: bool = False, may_grow: bool = False
) -> Table:
    """Resumed models lend their columns' roles. The models are told the roles as the file spells them."""
    source = source_of(models)
    waiting = source.waiting
    members = models.values() if isinstance(models, KeyedModels) else [models]
    target = given.target
    label = given.label
    if target is None and label is None:
        target, label = (None, source.target) if source.target_is_condition else (source.target, None)
    if target is None and label is None:
        raise StaggerError("name the column of labels with --target, or make the label with --label")
    declared = {name: Column("nominal") for name in source.nominal}
    ignored = {name: Column("ignored") for name in source.ignored}
    calendar = given.calendar or source.calendar
    has_label_file = waiting is not None and waiting.has_label_file
    request = Request(
        target=None if has_label_file else target,
        label=None if has_label_file else label,
        carried=tuple(filter(None, [target, *words_of(label)])) if has_label_file else (),
        id=waiting.id_column if waiting else None,
        weight=given.weight or source.weight_column,
        out_of=given.out_of or source.out_of_column,
        may_be_empty=may_be_empty,
        holds_unended=may_grow,
        time=given.time or (source.time_column if calendar or given.sort or given.zone or waiting else None),
        by=given.by or (models._by if isinstance(models, KeyedModels) else None),
        use=given.use,
        ignore=given.ignore,
        nominal=given.nominal,
        calendar=calendar,
        sort=given.sort or source.sort,
        spelling=given.spelling,
        labels=known_labels(models),
        known={**declared, **known_columns(models), **ignored},
        notation=source.notation,
        usual_time=source.time_column,
        has_plain_times=any(source_of(model).scale == NUMBERS for model in members),
        usual_use=() if given.use else tuple(source.used),
    )
    for flag, is_given in ("--sort", given.sort), ("--calendar", calendar), ("--zone", given.zone), ("--wait", waiting):
        if is_given and request.time is None:
            raise StaggerError(f"{flag} needs a column of times; name it with --time")
    _check_weights(request, models)
    table = Table(given.file, request)
    reading = table.reading
    settle_zone(models, reading.times, given.zone)
    read = [name for name, column in reading.columns.items() if column.kind != "ignored"]
    warn_of_absent_columns(models, set(read).difference(reading.label_columns), table.name)
    source.target = label or reading.roles.get("label") or reading.roles.get("hits", target)
    source.target_is_condition = label is not None
    source.time_column = reading.roles.get("time", source.time_column)
    source.weight_column = reading.roles["weight"] if request.weight else None
    source.out_of_column = reading.roles["weight"] if request.out_of else None
    source.ignored = sorted({*source.ignored, *reading.ignored})
    source.nominal = sorted({*source.nominal, *reading.nominal})
    declare_nominal(models, [name for name in source.nominal if name in read])
    erase_columns(models, {*source.ignored, *reading.columns}.difference(read))
    source.used = sorted(set(reading.used)) or source.used
    source.calendar = calendar
    source.sort = request.sort
    if isinstance(models, KeyedModels):
        models._by = reading.roles["key"]
    return table


def _check_weights(request: Request, models: Model | KeyedModels) -> None:
    if request.weight is None and request.out_of is None:
        return
    if request.weight and request.out_of:
        raise StaggerError("--out-of says how many rows each stands for, so it cannot go with --weight")
    if request.out_of and (request.label or request.labels.named is not None or request.labels.classes is not None):
        raise StaggerError(
            "with --out-of, --target counts the positives, so leave out --label, --positive and --multiclass"
        )
    if source_of(models).waiting:
        raise StaggerError("rows that --wait for their labels count once each, so leave out --weight and --out-of")
    if not each_model(models)[0]._learner.takes_weights:
        raise StaggerError("--weight and --out-of are for the default learner, so they cannot go with --paper")
