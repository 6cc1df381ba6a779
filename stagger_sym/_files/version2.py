"""Bringing a record of format version 1 or 2 up to date."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime

import numpy as np

from stagger_sym._data.arrays import NEGATIVE, OTHER_LABEL, POSITIVE
from stagger_sym._data.times import AS_WRITTEN, WITHOUT_ZONE, Times, seconds_and_offset
from stagger_sym._files.calendar import calendar_storage
from stagger_sym._results.record import Record
from stagger_sym._results.source import Notation


def upgraded(record: Record) -> Record:
    return _with_offsets(_with_codes_and_strides(record))


def _with_codes_and_strides(record: Record) -> Record:
    """Those versions kept only the side of each label, and all their weights came from thinning."""
    kept = record.kept
    negative = OTHER_LABEL if record.schema.labels.negatives_lumped else NEGATIVE
    codes = np.where(kept.labels == 1, POSITIVE, negative).astype(np.int8)
    return replace(record, kept=replace(kept, label_codes=codes, strides=kept.weights))


def _with_offsets(record: Record) -> Record:
    """Those versions kept no offsets. They told every time in the zone of the first, and a file's in UTC."""
    source = record.source
    kept = record.kept
    source.offsets_dropped = source.scale == WITHOUT_ZONE
    if source.calendar and source.time_column:
        source.notation = replace(source.notation or Notation(), stored=calendar_storage(source.time_column))
    offset = 0.0
    if source.zone and source.zone[0] in "+-":
        _, offset = seconds_and_offset(datetime.strptime(source.zone, "%z"))
        source.zone = AS_WRITTEN
    if kept.times is None:
        return record
    times = Times(kept.times, np.full(len(kept), offset), None).told_on(source.scale or WITHOUT_ZONE)
    return replace(record, kept=replace(kept, utc_offsets=times.offsets))
