"""Segments in words, and their JSON."""

from __future__ import annotations

from typing import Any, NamedTuple

from stagger_sym._results.concept import Segment
from stagger_sym._views.formatting import percent, rounded_percent
from stagger_sym._views.model_text import ModelText


class SegmentText(NamedTuple):
    segment: Segment
    rate: str
    interval: str
    elsewhere: str
    share: str


def segment_texts(model: ModelText) -> list[SegmentText]:
    return [
        SegmentText(
            segment,
            rounded_percent(segment.rate),
            " to ".join(map(rounded_percent, segment.interval)),
            rounded_percent(segment.rate_elsewhere),
            percent(segment.share),
        )
        for segment in model.record.segments
    ]


def segments_note(model: ModelText) -> str:
    """Which rows the segments are of, or that there are none."""
    era = model.eras[-1]
    # A learner may keep only the latest rows of a long era.
    start = max(era.start, model.first_kept) if len(model.record.kept) else era.start
    rows = model.rows(start, era.stop) + ", since the last lasting change" * (0 < start == era.start)
    if not model.record.segments:
        return f"No group was found whose rate stands out in {rows}."
    source = "Counted on" if model.is_whole(range(start, era.stop)) else "Estimated from a sample of"
    return f"{source} {rows}." + " A row may be in several segments." * (len(model.record.segments) > 1)


def segment_json(segment: Segment) -> dict[str, Any]:
    fields = "share", "rate", "interval", "rate_elsewhere"
    return {"where": str(segment), **{name: getattr(segment, name) for name in fields}}
