"""`make older-linux`: the sandbox's tests and a small class, on Debian 12's Linux 6.1 under QEMU.

The guest has no network, and sees this machine's files read-only. It is booted with Landlock and
without, and works as root and as an ordinary user. Its scores must equal those on this machine.
"""

import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
CHECKOUT = HERE.parents[2]
KERNEL = Path(sys.prefix, "older-linux")
MODULES = ("virtio_pci", "9pnet_virtio", "9p", "overlay")
# Without random addresses, QEMU need not translate Python anew for each process.
OPTIONS = "quiet panic=-1 mitigations=off norandmaps"
BOOT_SECONDS = 1200  # for a busy machine
PASSED = "older-linux: all passed"
# Debian's name for the processor, its QEMU, and what that needs to be told.
ARCHITECTURE, QEMU_PACKAGE, MACHINE, CONSOLE = {
    "x86_64": ("amd64", "qemu-system-x86", ["-cpu", "Nehalem"], "ttyS0"),
    "aarch64": ("arm64", "qemu-system-arm", ["-M", "virt", "-cpu", "cortex-a72"], "ttyAMA0"),
}[platform.machine()]
# The security modules of each boot, and the version of Landlock that it must then have.
BOOTS = {"yama": 0, "landlock,yama": 2}


def run(*command, **options):
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options)
    return done.stdout


def install():
    if platform.freedesktop_os_release().get("VERSION_CODENAME") != "bookworm":
        sys.exit("This needs Debian 12, whose packages hold Linux 6.1.")
    packages = [QEMU_PACKAGE, "busybox-static", "kmod", "cpio"]
    states = subprocess.run(["dpkg-query", "-W", "-f=${Status}\n", *packages], capture_output=True)
    if states.stdout.count(b"ok installed") == len(packages) and KERNEL.exists():
        return
    apt = [*([] if os.geteuid() == 0 else ["sudo"]), "apt-get", "-qq"]
    run(*apt, "update")
    run(*apt, "install", "-y", "--no-install-recommends", *packages)
    needs = run("apt-cache", "depends", f"linux-image-{ARCHITECTURE}").split()
    image = next(word for word in needs if word.startswith("linux-image-6.1."))
    with tempfile.TemporaryDirectory(dir=KERNEL.parent) as folder:
        run("apt-get", "-qq", "-o", "APT::Sandbox::User=root", "download", image, cwd=folder)
        unpacked = Path(folder, "unpacked")
        run("dpkg-deb", "-x", next(Path(folder).glob("*.deb")), unpacked)
        run("/sbin/depmod", "-b", unpacked, image.removeprefix("linux-image-"))
        shutil.rmtree(KERNEL, ignore_errors=True)
        unpacked.rename(KERNEL)


def make_class(folder):
    """An ungraded course, and the scores that this machine gives it."""
    nbcloze, course, graded = Path(sys.prefix, "bin/nbcloze"), folder / "course", folder / "graded"
    run(nbcloze, "init", "--empty", course)
    for step in ("new hw", "release hw", "simulate hw --students 3 --kinds right,wrong,colab"):
        run(nbcloze, *step.split(), cwd=course)
    shutil.copytree(course, graded)
    run(sys.executable, HERE / "grade.py", graded, folder / "expected.csv")
    shutil.rmtree(graded)


def make_initramfs(folder):
    root = folder / "root"
    for name in ("bin", "modules", "class"):
        (root / name).mkdir(parents=True)
    shutil.copy("/bin/busybox", root / "bin")
    shutil.copy(HERE / "init.sh", root / "init")
    (root / "init").chmod(0o755)
    settings = {"CHECKOUT": CHECKOUT, "PYTHON": sys.executable}
    lines = [f"export {name}={shlex.quote(str(value))}\n" for name, value in settings.items()]
    (root / "settings").write_text("".join(lines))

    [version] = (path.name for path in (KERNEL / "lib/modules").iterdir())
    needs = run("/sbin/modprobe", "-d", KERNEL, "-S", version, "--show-depends", "-a", *MODULES)
    files = [line.split()[1] for line in needs.splitlines() if line.startswith("insmod")]
    for order, file in enumerate(dict.fromkeys(files)):
        shutil.copy(file, root / f"modules/{order:02}.ko")

    make_class(root / "class")
    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    run("cpio", "--quiet", "-o", "-H", "newc", "-O", folder / "initramfs", input=names, cwd=root)
    return folder / "initramfs"


def boot(initramfs, security, abi):
    command = [
        "timeout", "--foreground", str(BOOT_SECONDS), f"qemu-system-{platform.machine()}", *MACHINE,
        "-accel", "tcg", "-smp", "2", "-m", "4096", "-nic", "none", "-no-reboot",
        "-display", "none", "-monitor", "none", "-serial", "stdio",
        "-kernel", next((KERNEL / "boot").glob("vmlinuz-*")), "-initrd", initramfs,
        "-append", f"console={CONSOLE} {OPTIONS} lsm={security} ABI={abi}",
        "-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap",
    ]  # fmt: skip
    started, passed = time.monotonic(), False
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, errors="replace") as guest:
        for line in guest.stdout:
            print(line, end="", flush=True)
            passed |= line.strip() == PASSED
    outcome = "passed" if passed else "FAILED"
    print(f"lsm={security}: {outcome} in {time.monotonic() - started:.0f} s", flush=True)
    return passed


def main():
    install()
    # The guest cannot keep what it compiles, and compiles slowly.
    run(sys.executable, "-m", "compileall", "-q", CHECKOUT / "nbcloze")
    with tempfile.TemporaryDirectory() as folder:
        initramfs = make_initramfs(Path(folder))
        sys.exit(not all(boot(initramfs, *each) for each in BOOTS.items()))


main()
