"""Listening for requests until the server is stopped."""

import asyncio
import errno
import os
import socket
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets

from nbcloze.commands.staff import owners_link
from nbcloze.course.folder import Course
from nbcloze.errors import NbclozeError
from nbcloze.limits import FORM_BYTES
from nbcloze.web.app import make_app
from nbcloze.web.hub import Hub, is_hub_service
from nbcloze.web.site import Address, Site

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8765


async def serve(
    folder: Path,
    announce: Callable[[str], None],
    *,
    ip: str | None = None,
    port: int | None = None,
    url: str | None = None,
    hub_group: str | None = None,
) -> None:
    """Serve the course in `folder` until cancelled. `announce` is given the link to open."""
    hub = None
    if is_hub_service(os.environ):
        hub = Hub(os.environ, hub_group or f"formgrade-{Course.open(folder).name}", url)
        ip, port, url = ip or hub.listen_at.hostname, port or hub.listen_at.port, hub.public_url
    sockets = _listen(ip or LOOPBACK, port)
    with ExitStack() as stack:
        for each in sockets:
            stack.enter_context(each)
        site = Site(folder, Address(url or _url_of(sockets[0])), hub)
        # A hub would keep the owner's link in its log.
        link = hub.public_url if hub else site.address.sign_in_link(owners_link(site.course))
        server = HTTPServer(make_app(site), max_body_size=FORM_BYTES)
        server.add_sockets(sockets)
        try:
            announce(link)
            await asyncio.Event().wait()
        finally:
            server.stop()
            await server.close_all_connections()


def _url_of(listening: socket.socket) -> str:
    ip, port = listening.getsockname()[:2]
    ip = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(ip, ip)
    return f"http://[{ip}]:{port}" if ":" in ip else f"http://{ip}:{port}"


def _listen(ip: str, port: int | None) -> list[socket.socket]:
    try:
        return bind_sockets(USUAL_PORT if port is None else port, ip)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return bind_sockets(0, ip)
        place = ip if port is None else f"{ip}, port {port}"
        raise NbclozeError(f"Cannot listen on {place}: {error.strerror}.") from None
