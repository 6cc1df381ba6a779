"""What `check` and `compare` print, as text or as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from stagger_sym._cli.display import show
from stagger_sym._cli.messages import say
from stagger_sym._evidence import Counts
from stagger_sym._files.atomic import write_atomically
from stagger_sym._files.formats import access_to
from stagger_sym._jobs.questions import Check
from stagger_sym._logic.wording import in_words, printable
from stagger_sym._results.comparison import Comparison, Slice
from stagger_sym._results.terms import TERMS_NOTE
from stagger_sym._views.formatting import counted, percent, weight


def show_check(check: Check, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(_check_json(check), indent=2))
        return
    length = len("2013-07") if check.every == "month" else None
    lines = [{str(check.every): str(start)[:length], **_cells(counts)} for start, counts in check.periods.items()]
    title = Text(f"{check.outcome} when {in_words(check.rule)}", "bold")
    terms = [*_table([term._cells() for term in check.terms]), Text(TERMS_NOTE, "dim")] if len(check.terms) > 1 else []
    show(Group(title, *map(Text, _sentences(check)), *terms, *_table(lines)))


def show_comparison(comparison: Comparison, subject: str, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(_comparison_json(comparison), indent=2))
        return
    parts: list[RenderableType] = []
    for sentences, lines in comparison._sections(subject):
        parts += [Text(), *map(Text, sentences), *_table(lines)]
    show(Group(*parts[1:]))


def write_comparison(comparison: Comparison, subject: str, page: Path, file: Path) -> None:
    from stagger_sym._views.report.waterfall import comparison_page

    write_atomically(page, comparison_page(comparison, subject).encode(), access_to(file))
    say(f"Wrote {page}")


def _sentences(check: Check) -> Iterator[str]:
    counts = check.overall
    figures = _cells(check.overall)
    yield f"The rule matches {counts.matched:,} of {counted(counts.total, 'row')}."
    if counts.matched:
        rest = f", against {figures['rate elsewhere']} of the others" * (counts.matched < counts.total)
        yield f"Of those, {figures['precision']} are positive (precision){rest}."
    if counts.positives:
        yield f"It finds {figures['recall']} of the {counted(counts.positives, 'positive row')} (recall)."
    if 0 < counts.matched < counts.total and counts.positives and counts.negatives:
        yield f"A match multiplies the odds by {weight(counts.ls)} (LS), and a miss by {weight(counts.ln)} (LN)."
    if check.lacking_matched:
        advice = " and ".join(f"{_as_name(name)} is not null" for name in check.lacked)
        yield (
            f"It matches {counted(check.lacking_matched, 'row')} with a missing value: unlike in SQL, not and != hold "
            f"for those. To leave them out, write (your rule) and {advice}."
        )
    undated = counts.total - sum(period.total for period in check.periods.values()) if check.every else 0
    for rows, note in (
        (check.lacking - check.lacking_matched, "Counted as not matching, and missing a value that the rule uses"),
        (undated, "In no period, for lack of a time"),
        (check.unlabelled, "Left out, for lack of a label"),
    ):
        if rows:
            yield f"{note}: {counted(rows, 'row')}."


def _as_name(name: str) -> str:
    return name if name.isidentifier() else '"{}"'.format(printable(name).replace('"', '""'))


def _shares(counts: Counts) -> dict[str, float | None]:
    """None where there are no rows to take a share of."""
    pairs = {
        "precision": (counts.confirming_positive, counts.matched),
        "recall": (counts.confirming_positive, counts.positives),
        "rate_elsewhere": (counts.infirming_positive, counts.total - counts.matched),
    }
    return {name: part / whole if whole else None for name, (part, whole) in pairs.items()}


def _cells(counts: Counts) -> dict[str, str]:
    shares = {name.replace("_", " "): "-" if one is None else percent(one) for name, one in _shares(counts).items()}
    return {"rows": f"{counts.total:,}", "matched": f"{counts.matched:,}", **shares}


def _table(lines: Sequence[Mapping[str, str]]) -> list[RenderableType]:
    """The first column is words, and the rest are figures. No lines give no table."""
    if not lines:
        return []
    first, *others = lines[0]
    columns = Column(first, overflow="fold"), *(Column(name, justify="right", overflow="fold") for name in others)
    table = Table(*columns, box=None, header_style="dim", pad_edge=False)
    for line in lines:
        table.add_row(*map(Text, line.values()))
    return [Padding(table, (0, 0, 0, 2), expand=False)]


def _check_json(check: Check) -> dict[str, Any]:
    def figures(counts: Counts) -> dict[str, Any]:
        return {"rows": counts.total, "positives": counts.positives, "matched": counts.matched, **_shares(counts)}

    periods = {str(start): counts for start, counts in check.periods.items()} if check.every else {None: check.overall}
    return {
        "rule": in_words(check.rule),
        **figures(check.overall),
        "matched_with_missing": check.lacking_matched,
        "ls": check.overall.ls,
        "ln": check.overall.ln,
        "terms": [term._json() for term in check.terms],
        "every": check.every,
        "periods": [{"start": start, **figures(counts)} for start, counts in periods.items()],
    }


def _comparison_json(comparison: Comparison) -> dict[str, Any]:
    def described(one: Slice) -> dict[str, Any]:
        matched = [counts.matched for counts in one.counts]
        figures = {name: getattr(one, name) for name in ("shares", "rates", "rates_elsewhere")}
        return {"where": str(one), "matched": matched, **figures}

    slices = {name: [*map(described, getattr(comparison, name))] for name in ("slices", "inputs", "suspects")}
    parts = [
        described(part) | {"from_share": part.from_share, "from_rate": part.from_rate} for part in comparison.parts
    ]
    few = comparison.few_days
    days = few and {"days": list(map(str, few.days)), "rates_without": few.rates_without}
    return vars(comparison) | slices | {"parts": parts, "few_days": days}
