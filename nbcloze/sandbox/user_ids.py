"""A user id for each kernel, which root can give where there is no Landlock."""

import os
import shlex
import stat
from pathlib import Path

from nbcloze.sandbox import libc, paths
from nbcloze.sandbox.policy import Policy

_FIRST_ID = 0x7000_0000  # above the ids that systemd and container engines give out
_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock")


def become_own_user(scratch: Path) -> None:
    """Take an id that no other process has, and give it the scratch folder."""
    own = _FIRST_ID + os.getpid()
    for path in scratch.rglob("*"):
        os.chown(path, own, own, follow_symlinks=False)
    os.chown(scratch, 0, own)  # it stays root's, so that the kernel cannot open it to others
    scratch.chmod(0o770)
    os.setgroups([])
    os.setgid(own)
    os.setuid(own)
    libc.call("prctl", libc.PR_SET_DUMPABLE, 1, 0, 0, 0)  # or its own /proc would be root's
    os.environ["LOGNAME"] = "student"  # `getpass.getuser` fails for an id with no account


def rely_on_modes(policy: Policy, scratch: Path) -> None:
    """With no root of its own, a kernel can do what any user can. Refuse if that is too much."""
    scratch.parent.chmod(0o711)
    secrets = paths.secrets(policy.hidden) - {scratch.parent}
    exposed = {path for path in secrets if _others_may(path, stat.S_IROTH | stat.S_IXOTH)}
    outermost = {path for path in exposed if exposed.isdisjoint(path.parents)}
    shared = {*map(Path, _SHARED_FOLDERS), *map(Path, policy.readable)}
    writable = {path for path in shared if _others_may(path, stat.S_IWOTH)}
    commands = [
        f"`{shlex.join(['chmod', change, *map(str, sorted(places))])}`"
        for change, places in (("o-rwx", outermost), ("o-w", writable))
        if places
    ]
    if commands:
        advice = f"If root is this machine's only user, run {' and '.join(commands)}"
        raise PermissionError(f"some files are open to every user. {advice}")


def _others_may(path: Path, bits: int) -> bool:
    if not path.exists():
        return False
    is_reachable = all(folder.stat().st_mode & stat.S_IXOTH for folder in path.parents)
    return is_reachable and bool(path.stat().st_mode & bits)
