"""What is too large, or comes from a stranger, is refused before any of it has been sent."""

from contextlib import closing
from http.client import HTTPConnection

import pytest

from nbcloze.limits import MEGABYTE
from nbcloze.web import app
from nbcloze.web.uploads import UploadHandler


class Upload(UploadHandler):
    def limit_mb(self):
        return 2

    def post(self):
        self.finish({"name": self.upload.name, "size": self.upload.stat().st_size})


@pytest.fixture
def client(small, serve, monkeypatch):
    monkeypatch.setattr(app, "ROUTES", [("/trial", Upload), *app.ROUTES])
    return serve(small).client()


def status_without_the_body(client, path, size):
    cookies = "; ".join(map("=".join, client.cookies.items()))
    headers = {**client.headers, "Cookie": cookies, "Content-Length": size}
    with closing(HTTPConnection(client.url.removeprefix("http://"), timeout=60)) as connection:
        connection.request("POST", path, headers=headers)
        return connection.getresponse().status


def test_a_file_at_the_limit_is_taken(client):
    answer = client.post("/trial?name=a b.zip", data=bytes(2 * MEGABYTE))
    assert answer.json() == {"name": "a b.zip", "size": 2 * MEGABYTE}


def test_the_refusal_does_not_wait_for_the_body(client):
    assert status_without_the_body(client, "/trial?name=a.zip", 2 * MEGABYTE + 1) == 413
    assert status_without_the_body(client, "/trial?name=../a.zip", 1) == 400
    assert status_without_the_body(client, "/staff", MEGABYTE + 1) == 400
    client.cookies.clear()
    assert status_without_the_body(client, "/trial?name=a.zip", 1) == 401
