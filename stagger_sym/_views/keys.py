"""The view of many keys: which share a rule, and which changed, and when."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text
from sympy.logic.boolalg import Boolean

from stagger_sym._learners.learner import Learner
from stagger_sym._logic.canonical import equivalent
from stagger_sym._logic.cells import Seen
from stagger_sym._logic.forms import to_form
from stagger_sym._logic.wording import printable
from stagger_sym._results.concept import Concept
from stagger_sym._results.timeline import Stretch
from stagger_sym._views.narrator import Narrator
from stagger_sym._views.phrases import clipped, counted
from stagger_sym._views.terminal import change_line

# The view lists this many of each, to fit a screen, and counts the rest.
LISTED_RULES = 10
LISTED_KEYS = 8
LISTED_CHANGED_KEYS = 15


def shared_rules(learners: Mapping[str, Learner]) -> list[tuple[Concept, list[str]]]:
    """Rules are compared by meaning, on the values that any key has seen. Keys without a rule form one group."""
    seen = _seen_by_any(learners)
    groups: dict[frozenset[str], list[tuple[Concept, list[str]]]] = {}
    placed: dict[Boolean, list[str]] = {}
    for key, learner in learners.items():
        concept = learner.concept()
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


def overview(learners: Mapping[str, Learner], by: str | None, score: Stretch) -> RenderableType:
    rules, narrator = shared_rules(learners), Narrator(max(learners.values(), key=lambda learner: learner.window.rows))
    changed = {key: learner for key, learner in learners.items() if learner.journal.changes}
    keys = f"{counted(len(learners), 'key')} of {printable(by or 'the key column')}"
    accuracies = (Text(f"{share:>6}  {name}") for name, share in narrator.accuracies(score))
    return Group(
        _section(f"Rules for when {narrator.outcome}, over {keys}", *_rule_lines(rules)),
        _section(f"Changes: in {len(changed):,} of {counted(len(learners), 'key')}", *_change_lines(changed)),
        _section(f"Accuracy on {counted(score.rows, 'row')}, each predicted before it was learned", *accuracies),
    )


def _seen_by_any(learners: Mapping[str, Learner]) -> dict[str, Seen | None]:
    used = {name for learner in learners.values() for name in to_form(learner.concept().expr).attributes}
    seen: dict[str, Seen | None] = {}
    for name in used:
        each = [learner.seen_values(name) for learner in learners.values() if name in learner.schema.index]
        seen[name] = None if None in each else list(dict.fromkeys(value for values in each for value in values or ()))
    return seen


def _section(title: str, *lines: RenderableType) -> RenderableType:
    return Group(Text(title, "bold"), Padding(Group(*lines), (0, 0, 1, 2), expand=False))


def _key(key: str) -> str:
    return clipped(printable(key), 40)


def _rule_lines(rules: list[tuple[Concept, list[str]]]) -> Iterator[Text]:
    for concept, keys in rules[:LISTED_RULES]:
        more = f" and {len(keys) - LISTED_KEYS:,} more" * (len(keys) > LISTED_KEYS)
        yield Text(str(concept), "bold green" if concept.found else "")
        yield Text(f"  {counted(len(keys), 'key')}: {', '.join(map(_key, keys[:LISTED_KEYS]))}{more}")
    if rest := rules[LISTED_RULES:]:
        yield Text(
            f"and {counted(len(rest), 'other rule')}, for {counted(sum(len(keys) for _, keys in rest), 'key')}", "dim"
        )


def _change_lines(changed: Mapping[str, Learner]) -> Iterator[Text]:
    """For each key its latest change of rule, or else of noise; changes of rule come first."""
    latest = {
        key: max(learner.journal.changes, key=lambda change: (change.kind != "noise", change.detected))
        for key, learner in changed.items()
    }
    for key in sorted(latest, key=lambda key: latest[key].kind == "noise")[:LISTED_CHANGED_KEYS]:
        others = len(changed[key].journal.changes) - 1
        aside = f"  (and {counted(others, 'other change')})" * bool(others)
        yield Text.assemble((_key(key), "bold"), ": ", change_line(changed[key], latest[key]), (aside, "dim"))
    if len(changed) > LISTED_CHANGED_KEYS:
        yield Text(f"and {counted(len(changed) - LISTED_CHANGED_KEYS, 'more key')}", "dim")
    if changed:
        yield Text("Rows count from 0 within each key.", "dim")
