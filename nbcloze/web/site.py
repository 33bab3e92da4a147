"""What all requests share: the course, and the address at which people reach it."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit

from nbcloze.commands.follow_marks import MarkFollower
from nbcloze.course.desk import Desk
from nbcloze.course.folder import Course
from nbcloze.course.settings import CONFIG_FILE
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.database import Gradebook
from nbcloze.gradebook.sign_ins import STAFF, Role
from nbcloze.web.hub import Hub

LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")


@dataclass(frozen=True)
class Link:
    """An entry in the navigation. A path with `{assignment}` shows on an assignment's pages."""

    label: str
    path: str
    roles: frozenset[Role] = STAFF


class Address:
    """The URL of the home page, as a browser sees it."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise NbclozeError(f"{url!r} is not an address like https://example.edu/marking/.")
        self.origin = f"{parts.scheme}://{parts.netloc}"
        self.prefix = parts.path.rstrip("/")
        self.is_secure = parts.scheme == "https"
        own = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
        self.host_names = {own, *LOOPBACK_NAMES}

    def path(self, *segments: str, **query: object) -> str:
        """Of a page of ours. Each segment is quoted, and a query of None is left out."""
        path = "/".join(quote(segment, safe="", errors="surrogateescape") for segment in segments)
        given = {name: value for name, value in query.items() if value is not None}
        text = urlencode(given, errors="surrogateescape")
        return f"{self.prefix}/{path}{'?' if text else ''}{text}"

    def sign_in_link(self, secret: str) -> str:
        return self.origin + self.path("sign-in", link=secret)


class Site:
    """One course, served at one address."""

    def __init__(self, folder: Path, address: Address, hub: Hub | None = None) -> None:
        self.address, self.hub = address, hub
        self.folder = folder.resolve()
        self._lock = threading.Lock()
        self._opened: tuple[list[int], Course] | None = None
        self.name = self.course.name
        self.desks: dict[str, Desk] = {}  # by assignment
        self.follower = MarkFollower()

    @property
    def course(self) -> Course:
        """It is opened again when its settings have been edited."""
        files = (folder / CONFIG_FILE for folder in (self.folder, *self.folder.parents))
        edited = [file.stat().st_mtime_ns for file in files if file.is_file()]
        with self._lock:
            if not self._opened or self._opened[0] != edited:
                self._opened = edited, Course.open(self.folder)
            return self._opened[1]

    @property
    def gradebook(self) -> Gradebook:
        """For signing in. What is wrong with edited settings is no business of a stranger's."""
        with suppress(NbclozeError):
            return self.course.gradebook
        assert self._opened
        return self._opened[1].gradebook
