"""Models by key: which share a rule, and which changed, and when."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from rich.console import Group, RenderableType
from rich.text import Text
from sympy.logic.boolalg import Boolean

from stagger_sym._logic.canonical import Seen, equivalent
from stagger_sym._logic.forms import to_form
from stagger_sym._logic.wording import printable
from stagger_sym._results.concept import Concept
from stagger_sym._results.record import Record
from stagger_sym._results.timeline import Stretch
from stagger_sym._views.classes import class_texts
from stagger_sym._views.formatting import clipped, counted, rounded_percent
from stagger_sym._views.model_text import ModelText
from stagger_sym._views.terminal import accuracy, change_line, section

# The view lists this many of each, to fit a screen, and counts the rest.
LISTED_RULES = 10
LISTED_KEYS = 8
LISTED_RISKS = 3
LISTED_CHANGED_KEYS = 15


def shared_rules(records: Mapping[str, Record]) -> list[tuple[Concept, list[str]]]:
    """Rules are compared by meaning, on the values that any key has seen. Keys without a rule form one group."""
    seen = _seen_by_any(records)
    groups: dict[frozenset[str], list[tuple[Concept, list[str]]]] = {}
    placed: dict[Boolean, list[str]] = {}
    for key, record in records.items():
        concept = record.concept
        if concept.expr not in placed:
            alike = groups.setdefault(frozenset(to_form(concept.expr).attributes), [])
            same = (
                keys for other, keys in alike if not concept.found or equivalent(concept.expr, other.expr, seen.get)
            )
            placed[concept.expr] = next(same, [])
            if not placed[concept.expr]:
                alike.append((concept, placed[concept.expr]))
        placed[concept.expr].append(key)
    return sorted((group for alike in groups.values() for group in alike), key=lambda group: -len(group[1]))


def overview(records: Mapping[str, Record], by: str | None, score: Stretch) -> RenderableType:
    largest = ModelText(max(records.values(), key=lambda record: record.rows))
    changed = {key: record for key, record in records.items() if record.changes}
    keys = f"{counted(len(records), 'key')} of {printable(by or 'the key column')}"
    if largest.record.has_classes:
        rules = section(f"Rules for the classes of {largest.target}, over {keys}", *_class_lines(records))
    else:
        rules = section(f"Rules for when {largest.outcome}, over {keys}", *_rule_lines(shared_rules(records), records))
    return Group(
        rules,
        section(f"Changes: in {len(changed):,} of {counted(len(records), 'key')}", *_change_lines(changed)),
        accuracy(score, largest.record.source),
    )


def _seen_by_any(records: Mapping[str, Record]) -> dict[str, Seen | None]:
    used = {name for record in records.values() for name in to_form(record.concept.expr).attributes}
    seen: dict[str, Seen | None] = {}
    for name in used:
        each = [record.seen_values(name) for record in records.values() if name in record.schema.index]
        seen[name] = None if None in each else list(dict.fromkeys(value for values in each for value in values or ()))
    return seen


def _key(key: str) -> str:
    return clipped(printable(key), 40)


def _risk(record: Record) -> str:
    model = ModelText(record)
    concept = record.concept
    there, elsewhere = map(rounded_percent, (concept.precision, concept.rate_elsewhere))
    return f"{model.rate_name} is {there} there, and {elsewhere} elsewhere, in {model.counted_on(concept)}"


def _rule_lines(rules: list[tuple[Concept, list[str]]], records: Mapping[str, Record]) -> Iterator[Text]:
    for concept, keys in rules[:LISTED_RULES]:
        more = f" and {len(keys) - LISTED_KEYS:,} more" * (len(keys) > LISTED_KEYS)
        risks = [key for key in keys if records[key].concept.is_risk]
        yield Text(f"{'likelier where ' * bool(risks)}{concept}", "bold green" if concept.found else "")
        yield Text(f"  {counted(len(keys), 'key')}: {', '.join(map(_key, keys[:LISTED_KEYS]))}{more}")
        yield from (Text(f"  {_key(key)}: {_risk(records[key])}", "dim") for key in risks[:LISTED_RISKS])
    if rest := rules[LISTED_RULES:]:
        yield Text(
            f"and {counted(len(rest), 'other rule')}, for {counted(sum(len(keys) for _, keys in rest), 'key')}", "dim"
        )


def _class_lines(records: Mapping[str, Record]) -> Iterator[Text]:
    """The commonest classes of the largest keys."""
    for key in sorted(records, key=lambda key: -records[key].rows)[:LISTED_KEYS]:
        yield Text(_key(key), "bold")
        yield from (Text(f"  {one.name}: {one.record.concept}") for one in class_texts(records[key])[:LISTED_RISKS])
    yield Text("`inspect --key` gives all the classes of any key.", "dim")


def _change_lines(changed: Mapping[str, Record]) -> Iterator[Text]:
    """For each key its latest lasting change, or else its latest noise; lasting changes come first."""
    latest = {
        key: max(record.changes, key=lambda change: (change.kind != "noise", change.onset))
        for key, record in changed.items()
    }
    for key in sorted(latest, key=lambda key: latest[key].kind == "noise")[:LISTED_CHANGED_KEYS]:
        others = len(changed[key].changes) - 1
        aside = f"  (and {counted(others, 'other change')})" * bool(others)
        yield Text.assemble((_key(key), "bold"), ": ", change_line(changed[key], latest[key]), (aside, "dim"))
    if len(changed) > LISTED_CHANGED_KEYS:
        yield Text(f"and {counted(len(changed) - LISTED_CHANGED_KEYS, 'more key')}", "dim")
    if changed:
        yield Text("Rows count from 0 within each key.", "dim")
