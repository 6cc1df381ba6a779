"""What a model of many classes hands out: a rule for each, and how their chances become one prediction."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from stagger_sym._logic.atoms import Value
from stagger_sym._logic.markup import block, percentage, table
from stagger_sym._logic.python import to_python_cases
from stagger_sym._logic.wording import value_in_words
from stagger_sym._results.concept import Concept
from stagger_sym._results.explanation import Explanation


@dataclass(frozen=True, repr=False)
class ClassRules(Mapping[Value, Concept]):
    """Each class's rule against the rest. `default` is the commonest class of the recent rows that no case matches."""

    rules: dict[Value, Concept]
    default: Value | None

    def __getitem__(self, label: Value) -> Concept:
        return self.rules[label]

    def __iter__(self) -> Iterator[Value]:
        return iter(self.rules)

    def __len__(self) -> int:
        return len(self.rules)

    @property
    def cases(self) -> list[tuple[Value, Concept]]:
        """The rules that are right more often than not, the surest first. An export tries them in this order."""
        sure = [(label, rule) for label, rule in self.rules.items() if rule.found and rule.precision > 1 / 2]
        return sorted(sure, key=lambda case: -case[1].precision)

    def to_sql(self, dialect: str | None = None) -> str:
        """A CASE expression that gives a row's class as text."""
        from stagger_sym._logic.sql import text_literal  # sqlglot is slow to import

        default = "NULL" if self.default is None else text_literal(str(self.default), dialect)
        cases = [
            f"  WHEN {rule.to_sql(dialect)} THEN {text_literal(str(label), dialect)}" for label, rule in self.cases
        ]
        return "\n".join(["CASE", *cases, f"  ELSE {default}", "END"]) if cases else default

    def to_python(self) -> str:
        """The source of a function `predict(row)` that needs only the standard library."""
        return to_python_cases([(label, rule.to_python()) for label, rule in self.cases], self.default)

    def __str__(self) -> str:
        lines = (f"{value_in_words(label)}: {rule}" for label, rule in self.rules.items() if rule.found)
        return "\n".join(lines) or "no rule found"

    def __repr__(self) -> str:
        return f"<ClassRules: {sum(rule.found for rule in self.values())} found for {len(self)} classes>"

    def _repr_html_(self) -> str:
        lines = [
            {"class": value_in_words(label), "rule": str(rule), "precision": percentage(rule.precision) * rule.found}
            for label, rule in self.rules.items()
        ]
        return block(table(lines))


@dataclass(frozen=True)
class ClassExplanation:
    """Each class's chance against the rest, the likeliest first. Divided by their `total`, they are the prediction."""

    by_class: dict[Value, Explanation]

    @property
    def total(self) -> float:
        return sum(own.probability for own in self.by_class.values())

    @property
    def probabilities(self) -> dict[Value, float]:
        total = self.total
        return {label: own.probability / total for label, own in self.by_class.items()}

    def __str__(self) -> str:
        lines = [
            f"{value_in_words(label)}: {self.by_class[label].probability:.3g} / {self.total:.3g} = {probability:.3g}"
            for label, probability in self.probabilities.items()
        ]
        likeliest = [f"{value_in_words(label)} against the rest:\n{own}" for label, own in self.by_class.items()][:1]
        return "\n".join([*lines, *likeliest])

    def _repr_html_(self) -> str:
        lines = [
            {
                "class": value_in_words(label),
                "against the rest": percentage(self.by_class[label].probability),
                "probability": percentage(probability),
            }
            for label, probability in self.probabilities.items()
        ]
        return block(table(lines)) + "".join(own._repr_html_() for own in list(self.by_class.values())[:1])
