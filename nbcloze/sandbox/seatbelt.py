"""Seatbelt, the sandbox of macOS. It has not been tried on a Mac: the self-test decides."""

import ctypes
from collections.abc import Mapping
from pathlib import Path

from nbcloze.sandbox import landlock

# Paths are parameters, so that no name needs quoting.
_BASE = """
(version 1)
(deny default)
(allow process-fork)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow file-read-metadata)
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
    (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.maxfiles")
    (sysctl-name "kern.argmax" "kern.boottime" "kern.hostname" "kern.version" "kern.usrstack64"
        "kern.secure_kernel" "kern.sysv.semmns" "sysctl.proc_translated" "vm.loadavg"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (subpath "/dev/fd"))
(allow file-write-data (subpath "/dev/fd"))
(allow ipc-posix-sem (ipc-posix-name-prefix "/mp-") (ipc-posix-name-prefix "/loky-"))
(allow ipc-posix-shm (ipc-posix-name-prefix "/psm_") (ipc-posix-name-prefix "/torch_"))
(allow system-socket (socket-domain AF_UNIX))
(allow file* process-exec (subpath (param "scratch")))
(allow network-bind network-inbound (local unix-socket (subpath (param "scratch"))))
(allow network-outbound (remote unix-socket (subpath (param "scratch"))))
"""
_NETWORK = """
(allow system-socket)
(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
"""
_RULES = {
    landlock.LIST: '(allow file-read* (literal (param "{}")))',
    landlock.READ: '(allow file-read* file-map-executable process-exec (subpath (param "{}")))',
    landlock.WRITE: '(allow file-read* file-write-data (literal (param "{}")))',
}


def profile(
    rights: Mapping[Path, int], scratch: Path, *, network: bool
) -> tuple[str, dict[str, Path]]:
    """The rules, and the path for each of their parameters."""
    rules = [_BASE, _NETWORK if network else ""]
    parameters = {"scratch": scratch}
    for number, (path, allowed) in enumerate(rights.items()):
        name = f"path{number}"
        parameters[name] = path
        rules.append(_RULES[allowed].format(name))
    return "\n".join(rules), parameters


def restrict(rights: Mapping[Path, int], scratch: Path, *, network: bool) -> None:
    """Keep this process and its descendants to `rights` and `scratch`, for good."""
    rules, parameters = profile(rights, scratch, network=network)
    words = [word for name, path in parameters.items() for word in (name.encode(), bytes(path))]
    array = (ctypes.c_char_p * (len(words) + 1))(*words, None)
    error = ctypes.c_char_p()
    start = ctypes.CDLL("/usr/lib/libSystem.B.dylib").sandbox_init_with_parameters
    if start(rules.encode(), ctypes.c_uint64(0), array, ctypes.byref(error)):
        raise OSError(f"Seatbelt refused the rules: {(error.value or b'').decode()}")
