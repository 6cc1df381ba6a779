"""Views for the terminal. Users' text goes in as `Text`, which Rich never reads as markup."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from stagger_sym._evidence import to_probability
from stagger_sym._learners.learner import Learner
from stagger_sym._logic.wording import in_words
from stagger_sym._results.change import Change
from stagger_sym._results.concept import Characterization
from stagger_sym._results.explanation import Explanation
from stagger_sym._results.timeline import Stretch
from stagger_sym._views.changes import ChangeAccount
from stagger_sym._views.folding import ChangeLog
from stagger_sym._views.narrator import Narrator
from stagger_sym._views.phrases import STATUS_WORDS, counted, percent, weight
from stagger_sym._views.story import story

# Each view lists this many rows of a table, to fit a screen, and counts the rest.
SUMMARY_CHARACTERIZATIONS = 5
INSPECTED_CHARACTERIZATIONS = 25
EXPLAINED_FACTORS = 15
# A factor that changes the log-odds by less than this reads as 1, so it is counted with the rest.
LEAST_EXPLAINED = 0.01
# Rules longer than this together get a line each.
MAX_ONE_LINE = 90

_KIND_STYLES = {"drift": "bold red", "recurrence": "bold blue", "noise": "bold yellow"}


def summary(learner: Learner, score: Stretch | None = None) -> RenderableType:
    """What `learn` found. `score` is that of one run; without it, the model's whole life is scored."""
    narrator = Narrator(learner)
    strongest = _characterizations(learner.characterizations(SUMMARY_CHARACTERIZATIONS))
    return Group(
        _rule(narrator),
        section("Strongest characterizations", strongest),
        _changes(narrator, in_detail=False),
        accuracy(narrator, score),
    )


def inspection(learner: Learner) -> RenderableType:
    narrator, frontier = Narrator(learner), learner.characterizations()
    shown = frontier[:INSPECTED_CHARACTERIZATIONS]
    return Group(
        _rule(narrator),
        _changes(narrator, in_detail=True),
        section(f"Frontier: the strongest {len(shown):,} of {len(frontier):,}", _characterizations(shown)),
        section("Story of the rule", *_story(narrator)),
        accuracy(narrator, None),
    )


def change_line(learner: Learner, change: Change) -> Text:
    return _change_line(ChangeAccount(Narrator(learner), change))


def explanation(learner: Learner, explained: Explanation, threshold: float = 0.5) -> RenderableType:
    narrator = Narrator(learner)
    telling = sum(abs(math.log(item.factor)) >= LEAST_EXPLAINED for item in explained.factors[:EXPLAINED_FACTORS])
    shown, rest = explained.factors[:telling], explained.factors[telling:]
    steps = [(item.factor, "yes" if item.matched else "no", in_words(item.expr)) for item in shown]
    if rest:
        steps.append((math.prod(item.factor for item in rest), "", counted(len(rest), "smaller factor")))
    log_odds = math.log(explained.prior_odds)
    rows = [(weight(explained.prior_odds), percent(to_probability(log_odds)), "", "prior odds")]
    for factor, matched, words in steps:
        # The product of a thousand small factors can underflow.
        log_odds += math.log(factor) if factor else -math.inf
        rows.append((f"x {weight(factor)}", percent(to_probability(log_odds)), matched, words))
    verdict = f"Prediction: {narrator.target} is {narrator.label(explained.probability > threshold)}"
    return section(
        verdict,
        Text(f"The probability that {narrator.outcome} is {percent(explained.probability)}."),
        _table(["odds", "probability"], "matched", rows),
    )


def section(title: str, *parts: RenderableType) -> RenderableType:
    return Group(Text(title, "bold"), Padding(Group(*parts), (0, 0, 1, 2), expand=False))


def _table(numbers: list[str], note: str, rows: Iterable[Iterable[str]]) -> Table:
    """The characterization comes last, so that a long one does not push the numbers out of sight."""
    table = Table(
        *(Column(name, justify="right", no_wrap=True) for name in numbers),
        Column(note, no_wrap=True),
        Column("characterization", overflow="fold"),
        box=None,
        header_style="dim",
        pad_edge=False,
    )
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def _rule(narrator: Narrator) -> RenderableType:
    sentences = [*narrator.quality(), *narrator.tenure()]
    return section("Rule", Text(narrator.headline, "bold green"), *map(Text, sentences))


def _characterizations(items: list[Characterization]) -> RenderableType:
    rows = ((weight(item.ls), weight(item.ln), STATUS_WORDS[item.status], str(item)) for item in items)
    key = Text("Taken alone, a match multiplies the odds by LS, and a miss by LN.", "dim")
    return Group(_table(["LS", "LN"], "status", rows), key)


def accuracy(narrator: Narrator, score: Stretch | None) -> RenderableType:
    rows = counted(score.rows if score else narrator.rows, "row")
    lines = (Text(f"{share:>6}  {name}") for name, share in narrator.accuracies(score))
    return section(f"Accuracy on {rows}, each predicted before it was learned", *lines)


def _changes(narrator: Narrator, *, in_detail: bool) -> RenderableType:
    log = ChangeLog(narrator)
    lines: list[RenderableType] = [*map(Text, log.summary())]
    if log.is_folded:
        lines.append(Text(f"The latest {len(log.told)}:", "dim"))
    for account in log.told:
        is_long = len(account.outcome) > MAX_ONE_LINE and account.change.kind != "noise"
        facts = {"before": str(account.change.before), "after": str(account.change.after)} if is_long else {}
        if in_detail:
            facts |= {verb: "; ".join(subjects) for verb, subjects in account.edits.items()}
            facts |= {"when": account.dating, "effect": account.effect, "why": account.evidence}
            facts |= {"later": account.refined}
        lines += [_change_title(account) if is_long else _change_line(account), *_labelled([*facts.items()])]
    return section(f"Changes: {log.tally()}", *lines)


def _change_title(account: ChangeAccount) -> Text:
    title = Text(account.title)
    title.stylize(_KIND_STYLES[account.change.kind], 0, len(account.kind))
    return title


def _change_line(account: ChangeAccount) -> Text:
    return _change_title(account).append(f": {account.outcome}")


def _labelled(facts: list[tuple[str, str]]) -> list[RenderableType]:
    grid = Table.grid(Column(style="dim", width=10), Column(overflow="fold"))
    for label, fact in facts:
        if fact:
            grid.add_row(f"  {label}", Text(fact))
    return [grid] if facts else []


def _story(narrator: Narrator) -> Iterator[RenderableType]:
    for opening, joins in story(narrator):
        yield Text(opening)
        for operator, (first, *others), result, status in joins:
            sponsors = [(f"{operator} of", first), *(("", sponsor) for sponsor in others)]
            yield from _labelled([*sponsors, ("gives", f"{result}  (now {status})")])
