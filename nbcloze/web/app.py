"""The application: every module of routes, and the navigation."""

import re
from http import HTTPStatus
from pathlib import Path
from typing import Any

from tornado.web import Application, RedirectHandler, RequestHandler, StaticFileHandler

from nbcloze import render
from nbcloze.web import (
    copies,
    desk,
    desk_lists,
    holds,
    home,
    report,
    rubric,
    sign_in,
    staff,
    steps,
    student,
    submission,
    week,
)
from nbcloze.web.handlers import Handler, Refusal
from nbcloze.web.site import Link, Site

ROUTES: list[tuple[str, type[RequestHandler]]] = [
    *desk.ROUTES,
    *desk_lists.ROUTES,
    *copies.ROUTES,
    *holds.ROUTES,
    *home.ROUTES,
    *report.ROUTES,
    *rubric.ROUTES,
    *sign_in.ROUTES,
    *staff.ROUTES,
    *steps.ROUTES,
    *student.ROUTES,
    *submission.ROUTES,
    *week.ROUTES,
]

NAVIGATION = [
    Link("Week", "assignment/{assignment}"),
    Link("Mark", "mark/{assignment}"),
    Link("Holds", "holds/{assignment}"),
    Link("Copies", "copies/{assignment}"),
    Link("Report", "report/{assignment}"),
    Link("Staff", "staff", staff.OWNER_ONLY),
]


class _Static(StaticFileHandler):
    def set_extra_headers(self, path: str) -> None:
        self.set_header("Cache-Control", "no-cache")  # so that an upgrade shows at once
        self.set_header("X-Content-Type-Options", "nosniff")


class _NotFound(Handler):
    async def prepare(self) -> None:
        await super().prepare()
        raise Refusal(HTTPStatus.NOT_FOUND, "There is no such page.")


class _ForeignHost(RequestHandler):
    """Another site can point its own name at this machine, and would then count as us."""

    def prepare(self) -> None:
        self.set_status(HTTPStatus.MISDIRECTED_REQUEST)
        self.set_header("Content-Type", "text/plain")
        self.finish(
            "This server does not answer to that name. See --url in nbcloze serve --help.\n"
        )


def make_app(site: Site) -> Application:
    prefix = re.escape(site.address.prefix)
    own, of_render = Path(__file__).parent / "static", Path(render.__file__).parent / "templates"
    routes: list[Any] = [
        *((prefix + pattern, handler) for pattern, handler in ROUTES),
        (prefix + r"/static/render/([\w-]+\.css)", _Static, {"path": of_render}),
        (prefix + r"/static/([\w.-]+)", _Static, {"path": own}),
        (prefix, RedirectHandler, {"url": site.address.path(), "permanent": False}),
        (".*", _NotFound),
    ]
    app = Application(
        default_handler_class=_ForeignHost,
        site=site,
        navigation=NAVIGATION,
        log_function=lambda handler: None,  # a log of requests would hold the links' secrets
    )
    app.add_handlers(f"(?:{'|'.join(map(re.escape, site.address.host_names))})$", routes)
    return app
