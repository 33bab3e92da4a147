"""A pytest plugin that serves a course, as `nbcloze serve` does, on a free port of loopback."""

import asyncio
import re
import threading
from concurrent.futures import Future
from contextlib import ExitStack, suppress

import pytest
import requests

from nbcloze.commands.staff import invite
from nbcloze.course.folder import Course
from nbcloze.web.server import serve as run_server


class Client(requests.Session):
    """Someone who is signed in with no browser. It takes paths, and sends the form token."""

    def __init__(self, url, link):
        super().__init__()
        self.url, self.trust_env = url, False
        home = super().request("GET", link).text
        self.headers["X-Form-Token"] = re.search(r'"form-token" content="(\w+)"', home)[1]

    def request(self, method, path, **options):
        return super().request(method, self.url + path, **options)


class Server:
    """The server in a thread. `link` is the owner's, and `url` has no slash at its end."""

    def __init__(self, root, port=0, **options):
        self.root, started = root, Future()

        async def run():
            self._loop, self._task = asyncio.get_running_loop(), asyncio.current_task()
            try:
                with suppress(asyncio.CancelledError):
                    await run_server(root, started.set_result, port=port, **options)
            except Exception as error:
                started.set_exception(error)

        self._thread = threading.Thread(target=asyncio.run, args=[run()], daemon=True)
        self._thread.start()
        self.link = started.result()
        self.url = self.link.partition("/sign-in")[0]

    def link_for(self, ta):
        return f"{self.url}/sign-in?link={invite(Course.open(self.root), ta)}"

    def client(self, ta=None):
        return Client(self.url, self.link_for(ta) if ta else self.link)

    def stop(self):
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._task.cancel)
            self._thread.join()


@pytest.fixture
def serve():
    """`serve(workspace)` starts a `Server`, which stops with the test."""
    with ExitStack() as stack:

        def start(workspace, **options):
            server = Server(workspace.root, **options)
            stack.callback(server.stop)
            return server

        yield start
