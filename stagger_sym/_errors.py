"""The errors and warnings that users see."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Argument:
    """An argument that a message advises. The library spells it as a keyword, and the command line as a flag."""

    name: str
    column: str | None = None  # for an argument that lists columns, the one to list
    in_library: str | None = None  # if it is no keyword there

    def __str__(self) -> str:
        if self.in_library:
            return self.in_library
        return f"{self.name}=" if self.column is None else f"{self.name}=[{self.column!r}]"


MULTICLASS = Argument("multiclass", in_library="MulticlassStagger")


class StaggerError(ValueError):
    """Input that cannot be used. The message names the cause in one line."""

    _parts: tuple[str | Argument, ...] = ()

    @classmethod
    def _of(cls, *parts: str | Argument | StaggerError) -> Self:
        """An error that keeps the arguments in its message as data, also those of an error that it repeats.

        >>> StaggerError._of("line 2: ", StaggerError._of("name it with ", Argument("positive")))
        StaggerError('line 2: name it with positive=')
        """
        error = cls("".join(map(str, parts)))
        error._parts = tuple(
            piece for part in parts for piece in (parts_of(part) if isinstance(part, StaggerError) else [part])
        )
        return error


class StaggerWarning(UserWarning):
    """Something was set aside or dropped, and learning went on."""


def parts_of(error: StaggerError) -> tuple[str | Argument, ...]:
    """The message, as plain text and the arguments between."""
    return error._parts or (str(error),)
