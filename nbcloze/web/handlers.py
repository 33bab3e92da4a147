"""What every page is built on: sign-in, the refusal of forged requests, templates and errors."""

import asyncio
import hmac
import logging
import secrets
from collections.abc import Callable
from http import HTTPStatus
from types import TracebackType
from typing import Any, ClassVar, ParamSpec, TypeVar
from urllib.parse import quote, urlsplit

from markupsafe import Markup
from tornado.web import Finish, HTTPError, RequestHandler

from nbcloze.commands.mark import InvalidEntryError, UnseenChangeError
from nbcloze.course.assignment import Assignment
from nbcloze.course.folder import Course
from nbcloze.errors import NbclozeError
from nbcloze.files import digest, encodable
from nbcloze.gradebook.sign_ins import STAFF, Person, Role, read_person
from nbcloze.limits import SIGN_IN_DAYS
from nbcloze.web.hub import HubError, NotStaffError
from nbcloze.web.site import Link, Site
from nbcloze.web.templating import fill

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_STANDALONE_POLICY = (
    "sandbox allow-popups allow-popups-to-escape-sandbox; default-src 'none'; "
    "style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)

# A page's script tells by these whether trying again can help.
_STATUSES: dict[type[NbclozeError], HTTPStatus] = {
    UnseenChangeError: HTTPStatus.CONFLICT,
    InvalidEntryError: HTTPStatus.UNPROCESSABLE_ENTITY,
    NotStaffError: HTTPStatus.FORBIDDEN,
    HubError: HTTPStatus.BAD_GATEWAY,
}


class Refusal(HTTPError):
    """An answer other than 200, with a sentence for the person who asked."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(status)
        self.message = message


async def in_thread(
    job: Callable[_Arguments, _Result], *arguments: _Arguments.args, **options: _Arguments.kwargs
) -> _Result:
    """Whatever reads the course goes through here, so that one slow page holds up nobody else."""
    return await asyncio.to_thread(job, *arguments, **options)


class PublicHandler(RequestHandler):
    """A page that needs no sign-in, and so shows nothing of the course."""

    person: Person | None = None

    @property
    def site(self) -> Site:
        site: Site = self.settings["site"]
        return site

    @property
    def course(self) -> Course:
        return self.site.course

    def url(self, *segments: str, **query: object) -> str:
        return self.site.address.path(*segments, **query)

    def set_default_headers(self) -> None:
        self.clear_header("Server")
        self.set_header("Content-Security-Policy", _POLICY)
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("X-DNS-Prefetch-Control", "off")
        self.set_header("Referrer-Policy", "same-origin")
        self.set_header("Cross-Origin-Opener-Policy", "same-origin")
        self.set_header("Cache-Control", "no-store")

    def decode_argument(self, value: bytes, name: str | None = None) -> str:
        return value.decode(errors="surrogateescape")  # a student's id is a folder's name

    def cookie(self, purpose: str) -> str:
        return self.get_cookie(self._cookie_name(purpose)) or ""

    def keep_cookie(self, purpose: str, value: str) -> None:
        """An empty value removes it."""
        self.set_cookie(
            self._cookie_name(purpose),
            value,
            path=self.url(),
            expires_days=SIGN_IN_DAYS if value else -1,
            httponly=True,
            samesite="Lax",
            secure=self.site.address.is_secure,
        )

    def _cookie_name(self, purpose: str) -> str:
        # A browser sends a host's cookies to all of its ports, where other courses may be.
        return f"nbcloze-{purpose}-{digest(bytes(self.site.folder))[:12]}"

    def fill(self, template: str, /, **context: object) -> str:
        """`templates/<template>.html.j2`, which may be a part of a page."""
        return fill(template, **{**self.common_context(), **context})

    def show(self, template: str, /, **context: object) -> None:
        self.finish(self.fill(template, **context))

    def common_context(self) -> dict[str, object]:
        return {"url": self.url, "person": None}

    def write_error(self, status_code: int, **details: Any) -> None:
        _, error, _ = details.get("exc_info", (None, None, None))
        if isinstance(error, Refusal):
            message = error.message
        elif isinstance(error, NbclozeError):
            self.set_status(_STATUSES.get(type(error), HTTPStatus.BAD_REQUEST))
            message = str(error)
        elif isinstance(error, OSError):
            message = f"{error.filename or 'A file'}: {error.strerror or error}."
        elif status_code == HTTPStatus.INTERNAL_SERVER_ERROR:
            message = "This is a fault in nbcloze. The server's terminal has the details."
        else:
            message = f"{HTTPStatus(status_code).description}."
        if "application/json" in self.request.headers.get("Accept", ""):
            self.finish({"error": encodable(message)})
        else:
            self.show("error", message=message, status=self.get_status())

    def log_exception(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        # Tornado's own message has the query, where a link's secret is.
        if not isinstance(error, HTTPError | NbclozeError):
            logging.getLogger(__name__).error("%s failed", self.request.path, exc_info=error)


class Handler(PublicHandler):
    """A page for those who are signed in with one of `roles`. Only a POST may change anything."""

    roles: ClassVar[frozenset[Role]] = STAFF
    person: Person
    assignment_name: str | None = None

    async def prepare(self) -> None:
        person = await self._identify()
        if person is None and self.site.hub and self.request.method == "GET":
            state = secrets.token_urlsafe()
            self.keep_cookie("hub-state", f"{state}:{quote(self.request.uri or '', safe='')}")
            self.redirect(self.site.hub.sign_in_url(state))
            raise Finish
        if person is None and self.site.hub:
            raise Refusal(HTTPStatus.UNAUTHORIZED, "Your sign-in has ended. Reload the page.")
        if person is None:
            raise Refusal(
                HTTPStatus.UNAUTHORIZED,
                "You are not signed in. Open your own link, or the one that `nbcloze serve` "
                "printed.",
            )
        self.person = person
        if person.role not in self.roles:
            raise Refusal(HTTPStatus.FORBIDDEN, "This page is not open to you.")
        if self.request.method not in ("GET", "HEAD") and not self._is_from_our_page():
            raise Refusal(
                HTTPStatus.FORBIDDEN,
                "This did not come from a present page. Reload, and try again.",
            )

    async def _identify(self) -> Person | None:
        person = await in_thread(self._read_person)
        if person is None and self.site.hub:
            return await self.site.hub.person(self.cookie("sign-in"))
        return person

    def _read_person(self) -> Person | None:
        with self.site.gradebook.transaction() as session:
            return read_person(session, self.cookie("sign-in"))

    @property
    def form_token(self) -> str:
        """It follows from the sign-in, so a neighbour that can set cookies cannot choose it."""
        return hmac.new(self.cookie("sign-in").encode(), b"form", "sha256").hexdigest()

    def _is_from_our_page(self) -> bool:
        headers = self.request.headers
        origin = headers.get("Origin", self.site.address.origin)
        if origin != self.site.address.origin and urlsplit(origin).netloc != self.request.host:
            return False
        given = headers.get("X-Form-Token") or self.get_body_argument("form_token", "")
        return hmac.compare_digest(given.encode(errors="replace"), self.form_token.encode())

    def assignment(self, name: str) -> Assignment:
        """As it is on disk now. The navigation then shows this assignment's links."""
        if name not in self.course.assignment_names():
            raise Refusal(HTTPStatus.NOT_FOUND, f"There is no assignment {name!r}.")
        self.assignment_name = name
        return Assignment(self.course, name)

    def common_context(self) -> dict[str, object]:
        if not self.person:
            return super().common_context()
        field = Markup('<input type="hidden" name="form_token" value="{}">')
        return {
            "url": self.url,
            "person": self.person,
            "course_name": self.site.name,
            "assignment_name": self.assignment_name,
            "navigation": self._navigation(),
            "form_token": self.form_token,
            "form_field": field.format(self.form_token),
        }

    def _navigation(self) -> list[tuple[str, str, bool]]:
        """Each link's label and URL, and whether this page is under it."""
        links: list[Link] = self.settings["navigation"]
        urls = {
            link.label: self.url(
                *(part.format(assignment=self.assignment_name) for part in link.path.split("/"))
            )
            for link in links
            if self.person.role in link.roles
            and (self.assignment_name or "{assignment}" not in link.path)
        }
        above = [url for url in urls.values() if self.request.path.startswith(url)]
        current = max(above, key=len, default=None)
        return [(label, url, url == current) for label, url in urls.items()]

    def go_to(self, url: str) -> None:
        """After a form has been taken in."""
        self.redirect(url, status=HTTPStatus.SEE_OTHER)

    def show_standalone(self, html: str) -> None:
        """A page of `render`'s with its styles inside, cut off from this site's cookies."""
        self.set_header("Content-Security-Policy", _STANDALONE_POLICY)
        self.clear_header("Cross-Origin-Opener-Policy")  # a browser refuses the two together
        self.finish(html)

    def offer_download(self, name: str) -> None:
        """What is written after this is saved as a file, and never shown."""
        self.set_header("Content-Type", "application/octet-stream")
        encoded = quote(name, safe="", errors="replace")
        self.set_header("Content-Disposition", f"attachment; filename*=UTF-8''{encoded}")
