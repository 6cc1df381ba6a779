"""Watching the concept's errors, and the rate against the settled odds, between decisions. Both use CUSUMs."""

from __future__ import annotations

import math

import numpy as np

from stagger_sym._compiler import Struct, kernel, light_step

# Each CUSUM watches for a share of right verdicts turning wrong: on matched rows, on unmatched rows, or on both.
_RISES = np.array([0.03, 0.11, 0.24, 0.4])
_RISE_BY_MATCH = np.array([np.concatenate([0 * _RISES, _RISES, _RISES]), np.concatenate([_RISES, 0 * _RISES, _RISES])])
ALARMS = _RISE_BY_MATCH.shape[1]

FIELDS = [
    ("next_search", "<i8"),
    ("next_allowed", "<i8"),
    ("alarm_level", "<f8"),
    ("alarms", "<f8", ALARMS),
    ("alarm_steps", "<f8", (2, 2, ALARMS)),  # by whether the concept matched, and by label
    ("next_look", "<i8"),
    ("look_allowed", "<i8"),
    ("surge_factor", "<f8"),  # of the odds, which is watched for both ways
    ("surges", "<f8", 2),  # the likelihood ratios of a rise and of a fall
]
# A surge rings at this ratio. It is only a hint, so it is well short of what an episode needs.
SURGE_LEVEL = math.exp(7)


@kernel
def arm(
    states: np.ndarray,
    matchers: np.ndarray,
    level: float,
    ceiling: float,
    next_search: int,
    next_allowed: int,
    hazard: float,
) -> None:
    """Watch for a rise from the rates of error of the first matcher. The sums so far are cut to `ceiling`."""
    state = states[0]
    state.alarm_level = level
    state.next_search = next_search
    state.next_allowed = next_allowed
    state.hazard = hazard
    for alarm in range(ALARMS):
        state.alarms[alarm] = min(state.alarms[alarm], ceiling)
        for matched in range(2):
            errors = abs(matched - matchers[0].probability[matched])
            rise = _RISE_BY_MATCH[matched, alarm]
            state.alarm_steps[matched, matched, alarm] = math.log1p(-rise)
            state.alarm_steps[matched, 1 - matched, alarm] = math.log1p(rise * (1 - errors) / errors)


@light_step
def watch(state: Struct, matched: int, label: int) -> bool:
    """Whether a decision is due. Only an error prompts one."""
    erred = matched ^ label
    alarmed = False
    for alarm in range(ALARMS):
        state.alarms[alarm] = max(state.alarms[alarm] + state.alarm_steps[matched, label, alarm], 0.0)
        alarmed |= state.alarms[alarm] > state.alarm_level
    return bool(erred and (state.rows >= state.next_search or (alarmed and state.rows >= state.next_allowed)))


@light_step
def watch_rate(state: Struct, chance: float, label: int) -> bool:
    """Whether a look at the rate is due. `chance` is the row's settled one."""
    for side in range(2):
        factor = 1 / state.surge_factor if side else state.surge_factor
        ratio = (factor if label else 1.0) / (1 + chance * (factor - 1))
        state.surges[side] = min(max(state.surges[side] * ratio, 1.0), SURGE_LEVEL**2)
    rings = max(state.surges[0], state.surges[1]) > SURGE_LEVEL
    return bool(state.rows >= state.next_look or (rings and state.rows >= state.look_allowed))
