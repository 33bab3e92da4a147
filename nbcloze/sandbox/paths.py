"""The files that every confined kernel may read."""

import os
import site
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from nbcloze.sandbox import landlock

_SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /proc /sys/devices/system /sys/fs/cgroup /sys/kernel/mm
    /dev/random /dev/urandom /var/cache/fontconfig
    /etc/alternatives /etc/fonts /etc/group /etc/host.conf /etc/hosts /etc/ld.so.cache
    /etc/localtime /etc/matplotlibrc /etc/mime.types /etc/nsswitch.conf /etc/os-release /etc/passwd
    /etc/pki/ca-trust /etc/pki/tls/certs /etc/R /etc/resolv.conf /etc/ssl/certs /etc/ssl/openssl.cnf
    /etc/timezone
"""
_MACOS = """
    /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Fonts
    /Library/Developer/CommandLineTools /opt/homebrew/Cellar /opt/homebrew/lib /opt/homebrew/opt
    /var/db/dyld /var/db/timezone /var/select /etc/apache2/mime.types /etc/ssl/cert.pem
"""
_SINKS = ("/dev/null", "/dev/zero", "/dev/full")
_PACKAGE = Path(__file__).resolve().parents[1]


def named(readable: tuple[str, ...]) -> list[Path]:
    """All that may be read, by the names under which programs look for it."""
    system = _SYSTEM + _MACOS if sys.platform == "darwin" else _SYSTEM
    return [Path(path) for path in (*system.split(), *_installation(), *readable)]


def secrets(hidden: tuple[str, ...]) -> set[Path]:
    """All that must not be read, with links resolved."""
    # An editable install keeps its masters apart from its code.
    packages = [_PACKAGE, *(Path(folder, "nbcloze") for folder in _installation())]
    masters = [package / "masters" for package in packages if os.access(package, os.F_OK)]
    return {Path(path).resolve() for path in hidden} | {path.resolve() for path in masters}


@cache
def shared_rights(readable: tuple[str, ...], hidden: tuple[str, ...]) -> dict[Path, int]:
    """What may be done with each path and all below it. Every way enforces this one table."""
    secret = secrets(hidden)
    rights = dict.fromkeys(map(Path, _SINKS), landlock.WRITE)
    for path in named(readable):
        rights.update(_around(path.resolve(), secret))
    return rights


def _installation() -> list[str]:
    # Not sys.path: an editable install puts a whole checkout there, masters and all.
    folders = [sys.prefix, sys.base_prefix, *site.getsitepackages(), str(_PACKAGE)]
    return folders + [entry for entry in sys.path if entry == site.USER_SITE]


def _around(path: Path, secret: set[Path]) -> Iterator[tuple[Path, int]]:
    """Rights to read `path` but no secret inside it. Landlock has no rule that denies."""
    if path in secret:
        return
    inside = {other for other in secret if other.is_relative_to(path)}
    if not inside:
        yield path, landlock.READ
        return
    yield path, landlock.LIST  # importing needs it
    with suppress(OSError):  # what the grader cannot list stays out of bounds
        for child in path.iterdir():
            if not child.is_symlink():  # a rule would land on the link's target
                yield from _around(child, inside)
