"""Listening for requests until the server is stopped."""

import asyncio
import errno
import socket
from collections.abc import Callable
from pathlib import Path

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets

from nbcloze.commands.staff import owners_link
from nbcloze.errors import NbclozeError
from nbcloze.limits import FORM_BYTES
from nbcloze.web.app import make_app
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
) -> None:
    """Serve the course in `folder` until cancelled. `announce` is given the owner's link."""
    sockets = _listen(ip or LOOPBACK, port)
    try:
        own_url = f"http://{LOOPBACK}:{sockets[0].getsockname()[1]}"
        site = Site(folder, Address(url or own_url))
        link = site.address.sign_in_link(owners_link(site.course))
    except BaseException:
        for each in sockets:
            each.close()
        raise
    server = HTTPServer(make_app(site), max_body_size=FORM_BYTES)
    server.add_sockets(sockets)
    try:
        announce(link)
        await asyncio.Event().wait()
    finally:
        server.stop()
        await server.close_all_connections()


def _listen(ip: str, port: int | None) -> list[socket.socket]:
    try:
        return bind_sockets(USUAL_PORT if port is None else port, ip)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return bind_sockets(0, ip)
        raise NbclozeError(f"Cannot listen on {ip}, port {port}: {error.strerror}.") from None
