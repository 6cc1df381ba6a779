"""Whether the label follows a sharp rule or is a risk. This is the one place where that is decided."""

from __future__ import annotations

from typing import Literal, NamedTuple

from stagger_sym._learners.default.sharp.rule import YOUTH, Rule


class Regime(NamedTuple):
    """In "sharp" the rule predicts, and its errors tell of change. In "risk" the settled odds do both, and a summary
    is the concept. In "young" the rule is not sharp, but is given time to become so, and no summary is sought.
    """

    name: Literal["young", "sharp", "risk"]
    trusts_rule: bool  # if not, the rule's failing is no news, and few inquiries are spent on it
    scans: bool


# The search for a sharp rule counts each row once.
WEIGHTED = Regime("risk", trusts_rule=False, scans=True)


def regime_of(rule: Rule, now: int, *, has_shocks: bool, unexplained_until: int) -> Regime:
    """`unexplained_until` is the row up to which the scan must look into something that no rule explained."""
    # Where rows share shocks, even a rule that has proved itself fails by chance.
    trusts_rule = rule.follows_sharp or not has_shocks
    if rule.is_sharp:
        return Regime("sharp", trusts_rule, scans=now < unexplained_until)
    if rule.follows_sharp and now - rule.since < YOUTH:
        return Regime("young", trusts_rule, scans=True)
    return Regime("risk", trusts_rule, scans=True)
