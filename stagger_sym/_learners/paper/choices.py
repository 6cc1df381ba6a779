"""What the paper leaves open. These values are ours."""

from __future__ import annotations

import math
from dataclasses import dataclass

from stagger_sym._errors import StaggerError


@dataclass(frozen=True)
class Choices:
    """`PaperStagger` says what each one means."""

    initial_count: int = 1
    establish_threshold: float = 4.0
    asymptote: float = 0.04
    backtrack_tolerance: float = 0.005
    both_operators: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.initial_count, int) or self.initial_count < 1:
            raise StaggerError(f"initial_count must be a whole number from 1 up, not {self.initial_count!r}")
        for name in "establish_threshold", "asymptote", "backtrack_tolerance":
            value = getattr(self, name)
            if not isinstance(value, int | float) or not 0 < value < math.inf:
                raise StaggerError(f"{name} must be a number above 0, not {value!r}")
