"""Writing files so that a crash leaves the old version or the new one, never a mixture."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def write_whole(path: Path, content: str | bytes) -> None:
    with replacing_file(path) as new:
        new.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """A file to write. It takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """An empty folder to fill. It takes the place of `folder` if the block ends well."""
    new, old = (folder.with_name(f".{folder.name}.{age}") for age in ("new", "old"))
    remove_tree(new)
    new.mkdir(parents=True)
    try:
        yield new
        if folder.exists():
            remove_tree(old)
            folder.rename(old)
        new.rename(folder)
        remove_tree(old)
    finally:
        remove_tree(new)


def copy_into(folder: Path, files: dict[str, Path | bytes]) -> None:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        else:
            shutil.copyfile(content, path)


def remove_tree(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:
        pass
    except (OSError, RecursionError):
        if os.name != "posix":
            raise
        # Student code can make folders that are too deep for Python, or closed to their owner.
        subprocess.run(["chmod", "-R", "u+rwX", folder], capture_output=True, check=False)
        subprocess.run(["rm", "-rf", folder], check=True)


def digest(content: Path | bytes) -> str:
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def encodable(text: str) -> str:
    """The text without lone surrogates, which JSON allows and a UTF-8 file does not."""
    return text.encode(errors="replace").decode()
