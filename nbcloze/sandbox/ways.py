"""The ways to enforce a policy, and the order in which a machine tries them."""

import os
import sys
from dataclasses import dataclass
from enum import StrEnum

from nbcloze.sandbox import landlock


class Method(StrEnum):
    """What keeps a kernel from the files that are not its own."""

    LANDLOCK = "Landlock"
    USER_ID = "a user id for each kernel, in a root of its own"
    NAMESPACES = "namespaces"
    FILE_MODES = "a user id for each kernel, and the modes of files"
    SEATBELT = "Seatbelt"


@dataclass(frozen=True)
class Gaps:
    """What a way does not judge well on Linux, and leaves to seccomp and the supervisor."""

    signals: bool
    sockets: bool
    truncation: bool
    modes: bool
    moves: bool  # refused even between the kernel's own folders


@dataclass(frozen=True)
class Way:
    """One way to confine a kernel. `abi` is the version of Landlock, if that is used."""

    method: Method
    abi: int = 0

    def __str__(self) -> str:
        return f"{self.method} (ABI {self.abi})" if self.abi else str(self.method)

    @property
    def has_own_user(self) -> bool:
        return self.method in (Method.USER_ID, Method.FILE_MODES)

    @property
    def gaps(self) -> Gaps:
        return Gaps(
            signals=not self.has_own_user and self.abi < landlock.SCOPES_SIGNALS,
            sockets=self.abi < landlock.GUARDS_SOCKET_FILES,
            truncation=self.method == Method.LANDLOCK and self.abi < landlock.GUARDS_TRUNCATION,
            modes=not self.has_own_user,
            moves=self.method == Method.LANDLOCK and self.abi < landlock.ALLOWS_MOVES,
        )


def candidates() -> list[Way]:
    """The ways that may work here, best first. Only the self-test shows which of them does."""
    if sys.platform == "darwin":
        return [Way(Method.SEATBELT)]
    ways = [Way(Method.NAMESPACES)]
    if os.geteuid() == 0:
        ways = [Way(Method.USER_ID), *ways, Way(Method.FILE_MODES)]
    if abi := landlock.usable_version():
        ways.insert(0, Way(Method.LANDLOCK, abi))
    return ways
