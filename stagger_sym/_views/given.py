"""How the learned rule differs from a user's own, in words."""

from __future__ import annotations

from sympy.logic.boolalg import Boolean

from stagger_sym._logic.canonical import equivalent
from stagger_sym._logic.forms import Form, to_expr, to_form
from stagger_sym._logic.wording import in_words
from stagger_sym._results.difference import difference
from stagger_sym._views.formatting import percent
from stagger_sym._views.model_text import ModelText

_SCOPES = {
    "narrower": "It is stricter: it matches only rows that yours matches.",
    "wider": "It is looser: it matches every row that yours matches, and more.",
    "opposite": "It is the exact opposite of yours.",
}


def difference_from_given(model: ModelText) -> list[str]:
    """Nothing, unless the model started from a rule."""
    given = model.record.given
    schema = model.record.schema
    if given is None or not set(to_form(given).attributes) <= schema.index.keys():
        return []
    return [f"You started from “{in_words(given)}”.", *difference_from(model, given)]


def difference_from(model: ModelText, yours: Boolean) -> list[str]:
    concept = model.record.concept
    scope = difference(yours, concept.expr, model.seen).scope
    if scope == "same":
        return ["The learned rule means the same as yours."]
    if not concept.found:
        return ["The rows did not bear yours out, nor any other rule.", *_counted(model, yours)]
    edits = [] if scope == "opposite" else edits_between(model, yours, concept.expr)
    summary = f"The learned rule {'; it '.join(edits)}." if edits else "The learned rule is another one."
    return [summary, *([_SCOPES[scope]] if scope in _SCOPES else []), *_counted(model, yours)]


def edits_between(model: ModelText, yours: Boolean, learned: Boolean) -> list[str]:
    """Alternative by alternative. One that is akin to one of yours is told as a change of it."""
    if to_form(yours).negated != to_form(learned).negated:
        found = difference(yours, learned, model.seen)
        verbs = ("drops the condition", found.dropped), ("adds the condition", found.added)
        return [f"{verb} “{in_words(one)}”" for verb, conditions in verbs for one in conditions]
    old, new = ([to_expr(Form((term,))) for term in to_form(rule).terms] for rule in (yours, learned))
    pairs = sorted(
        ((was, now) for was in old for now in new),
        key=lambda pair: (not equivalent(pair[0], pair[1], model.seen), -_shared(*pair)),
    )
    edits = []
    part = "the exception " * to_form(yours).negated
    for was, now in pairs:
        if was in old and now in new and _is_akin(was, now):
            old.remove(was)
            new.remove(now)
            is_same = equivalent(was, now, model.seen)
            edits.append(
                f"{'keeps' if is_same else 'changes'} {part}“{in_words(was)}”"
                + f" to “{in_words(now)}”" * (not is_same)
            )
    return edits + [
        f"{verb} {part}“{in_words(one)}”" for verb, terms in (("drops", old), ("adds", new)) for one in terms
    ]


def _is_akin(first: Boolean, second: Boolean) -> bool:
    """All the attributes of one are in the other, or they have at least half of their conditions in common."""
    one, other = sorted((to_form(first), to_form(second)), key=lambda form: len(form.attributes))
    common = set(one.terms[0]) & set(other.terms[0])
    return set(one.attributes) <= set(other.attributes) or 2 * len(common) >= max(one.size, other.size)


def _shared(first: Boolean, second: Boolean) -> int:
    return len(set(to_form(first).attributes) & set(to_form(second).attributes))


def _counted(model: ModelText, yours: Boolean) -> list[str]:
    record = model.record
    rows = record.concept.counted or range(record.rows - record.concept.counts.total, record.rows)
    kept = record.kept.between(rows.start, rows.stop)
    if not len(kept):
        return []

    def figures(rule: Boolean) -> str:
        counts = kept.tally(record.schema.matches(rule, kept.values))
        if not counts.matched:
            return "matches no row"
        hits = counts.confirming_positive
        return f"has a precision of {percent(hits, counts.matched)} and a recall of {percent(hits, counts.positives)}"

    learned = f", and the learned rule {figures(record.concept.expr)}" * record.concept.found
    where = "On " + "a sample of " * (not model.is_whole(rows)) + model.rows(rows.start, rows.stop)
    return [f"{where}, yours {figures(yours)}{learned}."]
