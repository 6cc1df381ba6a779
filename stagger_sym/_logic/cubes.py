"""Two-level logic on cubes.

A cube is a conjunction packed into one integer, with a field of bits for each attribute: the cells that
it allows. Above each field sits a spare bit, so that one addition tells whether any field is empty.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence


class TooComplexError(Exception):
    """The expression cannot be written, plain or negated, within the cap on terms."""


class CubeAlgebra:
    def __init__(self, widths: Sequence[int]) -> None:
        self.shifts = [sum(widths[:index]) + index for index in range(len(widths))]
        self.fields = [((1 << width) - 1) << shift for width, shift in zip(widths, self.shifts, strict=True)]
        self.everything = sum(self.fields)
        self._spare_bits = sum(1 << width + shift for width, shift in zip(widths, self.shifts, strict=True))

    def is_satisfiable(self, cube: int) -> bool:
        return (cube + self.everything) & self._spare_bits == self._spare_bits

    def union(self, cubes: Iterable[int], limit: int) -> list[int]:
        """The satisfiable cubes that no other contains."""
        kept: list[int] = []
        for cube in sorted(filter(self.is_satisfiable, set(cubes)), key=int.bit_count, reverse=True):
            if all(cube & ~larger for larger in kept):
                kept.append(cube)
                if len(kept) > limit:
                    raise TooComplexError(f"more than {limit} terms")
        return kept

    def merged(self, cubes: Iterable[int]) -> list[int]:
        """The same union, with cubes that differ in one field alone made one. It spares a long list the consensus."""
        kept = list(cubes)
        for field in self.fields:
            by_rest: dict[int, int] = {}
            for cube in kept:
                by_rest[cube & ~field] = by_rest.get(cube & ~field, 0) | cube
            kept = list(by_rest.values())
        return kept

    def intersection(self, disjunctions: Iterable[list[int]], limit: int) -> list[int]:
        product = [self.everything]
        for cubes in disjunctions:
            product = self.union((left & right for left in product for right in cubes), limit)
        return product

    def complement(self, cubes: Iterable[int], limit: int) -> list[int]:
        return self.intersection(
            ([self.everything ^ (cube & field) for field in self.fields if field & ~cube] for cube in cubes), limit
        )

    def primes(self, cubes: list[int], limit: int) -> list[int]:
        """Every largest cube inside the union, by Tison's method: consensus on one attribute at a time."""
        for field in self.fields:
            while wider := self._consensus(cubes, field):
                cubes = self.union(cubes + wider, limit)
        return cubes

    def _consensus(self, cubes: list[int], field: int) -> list[int]:
        narrow = [cube for cube in cubes if field & ~cube]
        merged = {
            left & right | (left | right) & field
            for index, left in enumerate(narrow)
            for right in narrow[:index]
            if left & ~right & field and right & ~left & field
        }
        return [cube for cube in merged if self.is_satisfiable(cube) and all(cube & ~old for old in cubes)]

    def covers(self, cubes: Iterable[int], target: int) -> bool:
        """Whether the union of the cubes contains the target."""
        touching = [cube for cube in cubes if self.is_satisfiable(cube & target)]
        if not touching:
            return False
        if any(not target & ~cube for cube in touching):
            return True
        # Cells that no cube singles out are the hardest to cover, so they alone need checking.
        for field in self.fields:
            wanted = unclaimed = target & field
            for cube in touching:
                if wanted & ~cube:
                    unclaimed &= ~cube
            if 0 < unclaimed < wanted:
                return self.covers(touching, target & ~field | unclaimed)
        field = next(field for field in self.fields if target & field & ~touching[0])
        halves = target & (touching[0] | ~field), target & ~(touching[0] & field)
        return all(self.covers(touching, half) for half in halves)

    def needs_more_than(self, primes: list[int], conditions: int) -> bool:
        """Whether the primes that no cover can do without have more conditions than this among them."""
        for at, prime in enumerate(primes):
            if not self.covers(primes[:at] + primes[at + 1 :], prime):
                conditions -= sum(bool(field & ~prime) for field in self.fields)
                if conditions < 0:
                    return True
        return False

    def irredundant(self, cubes: Iterable[int]) -> list[int]:
        """A subset with the same union and nothing spare. Earlier cubes are preferred."""
        chosen: list[int] = []
        for cube in cubes:
            if not self.covers(chosen, cube):
                chosen.append(cube)
        for cube in chosen[::-1]:
            others = [other for other in chosen if other != cube]
            if self.covers(others, cube):
                chosen = others
        return chosen
