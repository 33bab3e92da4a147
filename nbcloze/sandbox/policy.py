"""What confined code may do, however that is enforced."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Policy:
    """What the sandbox allows beyond the Python installation and system files."""

    readable: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()  # unreadable even inside an allowed folder; the course is first
    network: bool = False
