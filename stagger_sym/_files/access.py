"""Keeping outputs no more open than the inputs whose rows they hold."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Access:
    """Who may read, beside the owner."""

    everyone: bool = True
    group: int | None = None  # unless everyone may: the one group that may

    @classmethod
    def of(cls, files: Iterable[str | os.PathLike[str] | int]) -> Access:
        """Those who may read them all. A pipe's mode says nothing of where its rows came from."""
        access = cls()
        for status in map(os.stat, files):
            is_stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
            if is_stored and not status.st_mode & stat.S_IROTH:
                access &= cls(everyone=False, group=status.st_gid if status.st_mode & stat.S_IRGRP else None)
        return access

    def __and__(self, other: Access) -> Access:
        if self.everyone or other.everyone:
            return other if self.everyone else self
        return self if self == other else Access(everyone=False)

    def opener(self, path: str | Path, flags: int) -> int:
        """For `open`. A file that is there already is closed to other readers too, and is never opened wider."""
        descriptor = os.open(path, flags, 0o666 if self.everyone else 0o600 if self.group is None else 0o660)
        try:
            status = os.fstat(descriptor)
            mode = self.narrowed(status.st_mode, status.st_gid)
            if stat.S_ISREG(status.st_mode) and mode != stat.S_IMODE(status.st_mode):
                os.fchmod(descriptor, mode)
        except OSError as error:
            os.close(descriptor)
            raise OSError(error.errno, f"it cannot be made as private as the input ({error.strerror})", path) from None
        return descriptor

    def narrowed(self, mode: int, group: int) -> int:
        """The permissions that a file of this group may keep."""
        closed = 0 if self.everyone else stat.S_IRWXO if group == self.group else stat.S_IRWXO | stat.S_IRWXG
        return stat.S_IMODE(mode) & ~closed


OPEN = Access()
