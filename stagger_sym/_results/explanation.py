"""How one prediction multiplies out."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

from sympy import true
from sympy.logic.boolalg import Boolean

from stagger_sym._evidence import to_probability
from stagger_sym._logic.markup import block, percentage, table
from stagger_sym._logic.wording import in_words


@dataclass(frozen=True)
class Factor:
    """What one characterization multiplied the odds by. One whose `expr` is true stands for all the smaller ones."""

    expr: Boolean
    matched: bool
    factor: float

    def __str__(self) -> str:
        if self.expr is true:
            return f"x {self.factor:.3g}  all the smaller factors"
        return f"x {self.factor:.3g}  {'matched' if self.matched else 'unmatched'}: {in_words(self.expr)}"


@dataclass(frozen=True)
class Explanation:
    """The prior odds times every factor are the odds of `probability`. The largest effect comes first."""

    prior_odds: float
    factors: tuple[Factor, ...]
    probability: float

    def __str__(self) -> str:
        lines = [f"prior odds {self.prior_odds:.3g}", *map(str, self.factors)]
        return "\n".join([*lines, f"probability {self.probability:.3g}"])

    def _repr_html_(self) -> str:
        steps = [("prior odds", "", self.prior_odds)]
        for one in self.factors:
            is_rest = one.expr is true
            matched = "" if is_rest else "yes" if one.matched else "no"
            steps.append(("all the smaller factors" if is_rest else in_words(one.expr), matched, one.factor))
        lines = []
        log_odds = 0.0
        for words, matched, factor in steps:
            log_odds += math.log(factor) if factor else -math.inf
            figures = {"factor": f"{factor:.3g}", "probability so far": percentage(to_probability(log_odds))}
            lines.append({"characterization": words, "matched": matched, **figures})
        return block(table(lines))


def multiply_out(prior_odds: float, factors: Iterable[Factor], most: int | None = None) -> Explanation:
    """Past the `most` largest factors, the rest are given as one."""
    named = sorted(factors, key=lambda factor: -abs(math.log(factor.factor)))
    log_odds = math.fsum([math.log(prior_odds), *(math.log(factor.factor) for factor in named)])
    if most is not None and len(named) > most + 1:
        named[most:] = [Factor(true, True, math.prod(factor.factor for factor in named[most:]))]
    return Explanation(prior_odds, tuple(named), to_probability(log_odds))
