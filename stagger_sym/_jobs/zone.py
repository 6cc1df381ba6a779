"""The zone in which a run tells its times."""

from __future__ import annotations

from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from stagger_sym._data.times import AS_WRITTEN
from stagger_sym._errors import StaggerError
from stagger_sym._files.times import TimeFormat
from stagger_sym._logic.binding import nearest
from stagger_sym._models.keyed import KeyedModels, source_of
from stagger_sym._models.model import Model


def settle_zone(models: Model | KeyedModels, times: TimeFormat, zone: str | None) -> None:
    """The one that is named, or else that of the models. The models and the reader of the times are told it."""
    own = source_of(models)
    sources = [own, *map(source_of, models.values())] if isinstance(models, KeyedModels) else [own]
    if (times.has_offsets or zone == "UTC") and any(source.offsets_dropped for source in sources):
        # A calendar that was learned in UTC must stay so, or its hours would seem to drift.
        for source in sources:
            source.take_for_utc("UTC" if own.calendar else AS_WRITTEN)
    learned = next((source.scale for source in sources if source.scale), None)
    if zone is not None and zone != own.zone:
        _check_name(zone)
        if learned and learned.zone is None:
            raise StaggerError(f"the model's times are {learned}, so --zone needs a new model")
        if learned and own.calendar:
            raise StaggerError("the model has learned its --calendar on another clock, so --zone needs a new model")
        for source in sources:
            source.tell_in(zone)
    times.zone = None if own.zone == AS_WRITTEN else own.zone


def _check_name(zone: str) -> None:
    try:
        ZoneInfo(zone)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        advice = nearest(zone, available_timezones())
        raise StaggerError(f"--zone takes a name such as America/New_York, not {zone!r}{advice}") from None
