"""Whether a step lies in a slice or is everyone's."""

from __future__ import annotations

from sympy import true

from stagger_sym._changes import slices
from stagger_sym._changes.findings import Step
from stagger_sym._changes.remainder import Remainder
from stagger_sym._changes.slices import Named
from stagger_sym._changes.steps import LIKELY, NEEDED, PRICE, Candidate

# A slice is named if the other rows moved by less than this share of its own move. If everyone likely moved, it must
# also hold this share of that. For a slice that is named already, both are eased by this factor.
REST_MOVED = 0.4
HOLDS = 0.6
SLACK = 1.4
# A slice that is the present name gets this many nats, or near ties would swap at every test.
HEAD_START = 2.0

EVERYONE = Named(true, 0.0)


def named(left: Remainder, step: Step) -> tuple[Named, Candidate]:
    """The rows in which the move lies, and the step as theirs. `left` is fitted without it."""
    held = Named(step.where, step.cost)
    best = slices.best_name(left.of_slices, left.found, step, left.known)
    weights = {name: left.near(name.where, step) for name in dict.fromkeys([EVERYONE, held, best])}
    nets = {name: own.evidence - PRICE * name.cost for name, own in weights.items()}
    if step.tested and held != EVERYONE:
        nets[held] += HEAD_START
    everyone = left.vouched(weights[EVERYONE], step)
    # Blocks are too coarse to choose between slices, so the best by its rows wins unless they do not bear it out.
    name = best if nets[best] > min(nets[held] / 2, NEEDED) else held
    if name != EVERYONE:
        span = left.found.shared_span(left.rows, step, name.where)
        move = slices.move_of(left.of_everyone, name.where, span, step.onset)
        slack = SLACK if name == held and step.tested else 1.0
        holds = move.share > HOLDS / slack and move.of_rest_in_odds < REST_MOVED * slack
        # Thinning blurs a slice's evidence more than everyone's, which is no reason to give up its name.
        is_borne_out = name == held and step.tested and move.share > slices.NEARLY_ALL
        is_better = holds and (is_borne_out or nets[name] > nets[EVERYONE])
        if move.of_rest < REST_MOVED * slack and (is_better or everyone.evidence < LIKELY):
            return name, weights[name]
    if held != EVERYONE and everyone.evidence < LIKELY:
        # The rest moved too, but not surely. A new step waits for that to become clear.
        return held, weights[held] if step.tested else weights[held]._replace(evidence=0.0)
    home = slices.home_of_rare_label(left.of_everyone, left.span(step.where, step), step.onset, [held, *left.known])
    if home and (candidate := left.near(home.where, step)).evidence > 0:
        return home, candidate
    return EVERYONE, everyone
