"""Views for the terminal. Users' text goes in as `Text`, which Rich never reads as markup."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text
from sympy import true

from stagger_sym._evidence import to_probability
from stagger_sym._logic.wording import in_words, value_in_words
from stagger_sym._results.change import Change
from stagger_sym._results.classes import ClassExplanation
from stagger_sym._results.concept import Characterization
from stagger_sym._results.explanation import Explanation
from stagger_sym._results.history import Event
from stagger_sym._results.record import Record
from stagger_sym._results.source import Source
from stagger_sym._results.terms import TERMS_NOTE
from stagger_sym._results.timeline import Stretch
from stagger_sym._views import classes
from stagger_sym._views.change_list import ChangeList
from stagger_sym._views.changes import ChangeText, correction, text_of
from stagger_sym._views.formatting import STATUS_WORDS, WEIGHTS_NOTE, counted, percent, weight
from stagger_sym._views.given import difference_from_given
from stagger_sym._views.model_text import ModelText, accuracies
from stagger_sym._views.rates import LIKE_ROWS_NOTE, RateText
from stagger_sym._views.search_text import SearchText
from stagger_sym._views.segments import segment_texts, segments_note

# Each view lists this many rows of a table, to fit a screen, and counts the rest.
SUMMARY_CHARACTERIZATIONS = 5
SUMMARY_CLASSES = 12
SUMMARY_CHANGES = 5
EXPLAINED_CLASSES = 8
INSPECTED_CHARACTERIZATIONS = 25
EXPLAINED_FACTORS = 15
# A factor that changes the log-odds by less than this reads as 1, so it is counted with the rest.
LEAST_EXPLAINED = 0.01
# Rules longer than this together get a line each.
MAX_ONE_LINE = 90

_KIND_STYLES = {"drift": "bold red", "recurrence": "bold blue", "noise": "bold yellow"}


def summary(record: Record, score: Stretch | None = None) -> RenderableType:
    """What `learn` found. `score` is that of one run; without it, the model's whole life is scored."""
    if record.has_classes:
        return _of_classes(record, score or record.timeline.total, in_detail=False)
    model = ModelText(record)
    strongest = _characterizations(model, record.frontier[:SUMMARY_CHARACTERIZATIONS])
    return Group(
        _rule(model),
        *_segments(model),
        section("Strongest characterizations", strongest),
        _changes(model, in_detail=False),
        accuracy(score or record.timeline.total, record.source),
    )


def inspection(record: Record) -> RenderableType:
    if record.has_classes:
        return _of_classes(record, record.timeline.total, in_detail=True)
    model = ModelText(record)
    frontier = record.frontier
    shown = frontier[:INSPECTED_CHARACTERIZATIONS]
    return Group(
        _rule(model),
        *_segments(model),
        _changes(model, in_detail=True),
        section(f"Frontier: the strongest {len(shown):,} of {len(frontier):,}", _characterizations(model, shown)),
        section("Story of the rule", *_derivation(model)),
        accuracy(record.timeline.total, record.source),
    )


def change_line(record: Record, change: Change) -> Text:
    if change.classes:
        return Text(classes.sentence_of(ModelText(record), change))
    return _change_line(text_of(ModelText(record), change))


def alert_line(record: Record, change: Change) -> Text:
    text = None if change.classes else text_of(ModelText(record), change)
    return Text(text.sentence) if isinstance(text, RateText) else change_line(record, change)


def event_line(record: Record, event: Event) -> Text | None:
    """None for a revision too small to tell."""
    if event.kind == "reported":
        return change_line(record, event.change)
    if event.change.classes:
        return Text(f"{event.kind}: {change_line(record, event.change)}", "dim")
    corrected = correction(ModelText(record), event)
    return Text(corrected, "dim") if corrected else None


def explanation(record: Record, explained: Explanation, threshold: float = 0.5) -> RenderableType:
    model = ModelText(record)
    verdict = f"Prediction: {model.target} is {model.label(explained.probability > threshold)}"
    probability = Text(f"The probability that {model.outcome} is {percent(explained.probability)}.")
    return section(verdict, probability, _factors(explained))


def class_explanation(record: Record, explained: ClassExplanation) -> RenderableType:
    if not explained.by_class:
        return Text("No rows have been learned yet.")
    probabilities = explained.probabilities
    rows = [
        (percent(own.probability), percent(probabilities[label]), "", value_in_words(label))
        for label, own in explained.by_class.items()
    ]
    scaled = f"The classes' own chances add up to {explained.total:.1%}, and each is divided by that."
    rest = len(rows) - EXPLAINED_CLASSES
    likeliest = rows[0][-1]
    return Group(
        section(
            f"Prediction: {ModelText(record).target} is {likeliest}",
            Text(scaled + f" The {rest} least likely are not listed." * (rest > 0)),
            _table(["against the rest", "probability"], "", rows[:EXPLAINED_CLASSES], "class"),
        ),
        section(f"{likeliest} against the rest", _factors(next(iter(explained.by_class.values())))),
    )


def _factors(explained: Explanation) -> RenderableType:
    # A factor whose expression is true stands for many small ones.
    named = [item for item in explained.factors if item.expr is not true]
    pooled = [item for item in explained.factors if item.expr is true]
    telling = sum(abs(math.log(item.factor)) >= LEAST_EXPLAINED for item in named[:EXPLAINED_FACTORS])
    shown = named[:telling]
    rest = named[telling:] + pooled
    steps = [(item.factor, "yes" if item.matched else "no", in_words(item.expr)) for item in shown]
    if rest:
        name = "all the smaller factors together" if pooled else counted(len(rest), "smaller factor")
        steps.append((math.prod(item.factor for item in rest), "", name))
    log_odds = math.log(explained.prior_odds)
    rows = [(weight(explained.prior_odds), percent(to_probability(log_odds)), "", "prior odds")]
    for factor, matched, words in steps:
        # The product of a thousand small factors can underflow.
        log_odds += math.log(factor) if factor else -math.inf
        rows.append((f"x {weight(factor)}", percent(to_probability(log_odds)), matched, words))
    return _table(["odds", "probability"], "matched", rows)


def accuracy(score: Stretch, source: Source) -> RenderableType:
    lines = [Text(f"{share:>6}  {name}") for name, share in accuracies(score, source)]
    if source.waiting:
        lines.append(
            Text("The baselines know every earlier label, and the model only those whose wait was over.", "dim")
        )
    return section(f"Accuracy on {counted(round(score.rows), 'row')}, each predicted before it was learned", *lines)


def section(title: str, *parts: RenderableType) -> RenderableType:
    return Group(Text(title, "bold"), Padding(Group(*parts), (0, 0, 1, 2), expand=False))


def _table(numbers: list[str], note: str, rows: Iterable[Iterable[str]], last: str = "characterization") -> Table:
    """The characterization comes last, so that a long one does not push the numbers out of sight."""
    table = Table(
        *(Column(name, justify="right", no_wrap=True) for name in numbers),
        Column(note, no_wrap=True),
        Column(last, overflow="fold"),
        box=None,
        header_style="dim",
        pad_edge=False,
    )
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def _of_classes(record: Record, score: Stretch, *, in_detail: bool) -> RenderableType:
    model = ModelText(record)
    texts = classes.class_texts(record)
    shown = texts if in_detail else texts[:SUMMARY_CLASSES]
    rules = _table(["of all rows", "where it holds", "elsewhere"], "class", (one.cells for one in shown), "rule")
    episodes = [change for change in record.changes if change.kind == "noise"]
    lines: list[RenderableType] = []
    for changes, noun in (model.lasting, "smaller change"), (episodes, "smaller episode"):
        largest = changes if in_detail else classes.largest(changes, SUMMARY_CHANGES)
        for change in largest:
            lines.append(change_line(record, change))
            if change.kind != "noise":
                lines.append(Padding.indent(Text(classes.compared(model, change), "dim"), 2))
        lines += _the_rest(len(changes) - len(largest), noun)
    return Group(
        section(
            f"Rules: each class of {model.target} against the rest",
            rules,
            *_the_rest(len(texts) - len(shown), "rarer one"),
        ),
        section(f"Changes: {classes.tally(record)}", *lines),
        accuracy(score, record.source),
    )


def _the_rest(count: int, noun: str) -> list[RenderableType]:
    return [Text(f"And {counted(count, noun)}. `inspect` and the report give them all.")] if count else []


def _rule(model: ModelText) -> RenderableType:
    sentences = [*model.quality(), *model.keeping(), *model.duration(), *difference_from_given(model)]
    return section("Rule", Text(model.headline, "bold green"), *map(Text, sentences), *_terms(model))


def _terms(model: ModelText) -> list[RenderableType]:
    if not model.terms:
        return []
    kind, *figures = model.terms[0]._cells()
    rows = ([*cells, "", words] for words, *cells in (term._cells().values() for term in model.terms))
    return [Text(), _table(figures, "", rows, kind), Text(TERMS_NOTE, "dim")]


def _segments(model: ModelText) -> list[RenderableType]:
    if not model.record.rows:
        return []
    rows = [(each.share, each.rate, each.elsewhere, each.interval, str(each.segment)) for each in segment_texts(model)]
    table = [_table(["rows", "rate", "elsewhere"], "95% interval", rows, "where")] if rows else []
    return [section(f"Segments: how often {model.outcome}", *table, Text(segments_note(model), "dim"))]


def _characterizations(model: ModelText, items: Iterable[Characterization]) -> RenderableType:
    search = SearchText(model)
    rows = ((*search.weight_cells(item), search.matches(item), STATUS_WORDS[item.status], str(item)) for item in items)
    table = _table(["LS", "LN", "matches"], "status", rows)
    return Group(table, Text(f"Counted on the latest rows. {WEIGHTS_NOTE}", "dim"))


def _changes(model: ModelText, *, in_detail: bool) -> RenderableType:
    changes = ChangeList(model)
    lines: list[RenderableType] = [Text(sentence) for sentence in (changes.absence(), *changes.summary()) if sentence]
    if changes.earlier:
        lines.append(Text(f"{changes.shown_heading()}:", "dim"))
    shown = changes.shown
    if in_detail:
        shown = sorted([*shown, *changes.smaller], key=lambda text: text.change.onset)
    for text in shown:
        lines += _rule_change(text, in_detail) if isinstance(text, ChangeText) else _rate_change(text, in_detail)
    if changes.smaller and not in_detail:
        lines.append(Text(f"And {changes.smaller_heading()}. `inspect` and the report give them all."))
    if plain_moves := changes.plain_moves_in_words():
        lines.append(Text(plain_moves))
    if any(isinstance(text, RateText) and text.is_masked and not text.is_noise for text in shown):
        lines.append(Text(LIKE_ROWS_NOTE, "dim"))
    if changes.episodes:
        lines.append(Text(f"\n{'Episodes' if in_detail else changes.episodes_heading()}:", "bold"))
    for text in changes.episodes if in_detail else changes.strongest_episodes():
        lines += _rate_change(text, in_detail)
    if high_days := changes.high_days():
        lines.append(Text(high_days))
    return section(f"Changes: {changes.tally()}", *lines)


def _rule_change(text: ChangeText, in_detail: bool) -> list[RenderableType]:
    is_long = len(text.outcome) > MAX_ONE_LINE and not text.is_noise
    facts = {"before": str(text.change.before), "after": str(text.change.after)} if is_long else {}
    if in_detail:
        facts |= {verb: "; ".join(subjects) for verb, subjects in text.edits.items()}
        facts |= {"when": text.dating, "effect": text.effect, "why": text.evidence}
        facts |= {"later": text.refined}
    return [_change_title(text) if is_long else _change_line(text), *_labelled([*facts.items()])]


def _rate_change(text: RateText, in_detail: bool) -> list[RenderableType]:
    sentence = Text(text.sentence)
    sentence.stylize(_KIND_STYLES[text.change.kind], 0, len(text.when))
    if not in_detail:
        notes = [] if text.is_noise else [text.example, text.compared]  # an episode's sentence names its rows
        return [sentence, *(Padding.indent(Text(note, "dim"), 2) for note in notes if note)]
    pairs = [*text.comparisons, *text.like_rows]
    counts = "; ".join(f"{each.rows}: {each.before.fraction}, then {each.after.fraction}" for each in pairs)
    facts = {"kind": text.kind, "rows": text.compared, "counts": counts, "when": text.dating, "why": text.evidence}
    return [sentence, *_labelled([*facts.items()])]


def _change_title(text: ChangeText | RateText) -> Text:
    title = Text(text.title)
    title.stylize(_KIND_STYLES[text.change.kind], 0, len(text.kind))
    return title


def _change_line(text: ChangeText | RateText) -> Text:
    return _change_title(text).append(f": {text.outcome}")


def _labelled(facts: list[tuple[str, str]]) -> list[RenderableType]:
    grid = Table.grid(Column(style="dim", width=10), Column(overflow="fold"))
    for label, fact in facts:
        if fact:
            grid.add_row(f"  {label}", Text(fact))
    return [grid] if facts else []


def _derivation(model: ModelText) -> Iterator[RenderableType]:
    for cause, moves in SearchText(model).derivation():
        yield Text(cause)
        for operator, (first, *others), result, status in moves:
            sponsors = [(f"{operator} of", first), *(("", sponsor) for sponsor in others)]
            yield from _labelled([*sponsors, ("gives", f"{result}  (now {status})")])
