import os
import re

import pytest
import requests

from nbcloze.web.app import ROUTES
from nbcloze.web.handlers import Handler


@pytest.fixture
def server(small, serve):
    return serve(small)


@pytest.fixture
def stranger():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def test_every_route_but_signing_in_needs_a_sign_in(server, stranger):
    public = {pattern for pattern, handler in ROUTES if not issubclass(handler, Handler)}
    assert public == {"/sign-in", "/oauth_callback"}
    for pattern in {pattern for pattern, _ in ROUTES} - public | {"/nowhere"}:
        for method in ("GET", "POST"):
            answer = stranger.request(method, server.url + re.sub(r"\(.*?\)", "hw", pattern))
            assert answer.status_code == 401, pattern
            assert "hw" not in answer.text


def test_a_link_signs_in_and_leaves_the_address_bar(server, stranger):
    assert stranger.get(server.link + "x").status_code == 401
    answer = stranger.get(server.link)
    assert (answer.status_code, answer.url) == (200, server.url + "/")
    assert "HttpOnly" in answer.history[0].headers["Set-Cookie"]


def test_a_revoked_link_ends_at_once_and_a_ta_gives_out_none(server, stranger):
    owner = server.client()
    page = owner.post("/staff", data={"name": "Ada <b>"}).text
    link = re.search(r'value="(http[^"]+)"', page)[1]
    assert "Ada &lt;b&gt;" in stranger.get(link).text
    assert stranger.get(server.url + "/staff").status_code == 403
    assert "has a link already" in owner.post("/staff", data={"name": "ada <b>"}).text
    owner.post("/staff", data={"revoke": "Ada <b>"})
    assert stranger.get(server.url).status_code == stranger.get(link).status_code == 401


def test_forged_requests_are_refused(server):
    owner, other = server.client(), server.client("Ada")
    for headers in (
        {"X-Form-Token": None},
        {"X-Form-Token": other.headers["X-Form-Token"]},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert owner.post("/staff", data={"name": "Eve"}, headers=headers).status_code == 403
    assert "Eve" not in owner.get("/staff").text


@pytest.mark.parametrize("host", ["example.org", "localhost.example.org", "127.0.0.1x"])
def test_a_foreign_host_header_is_refused(server, stranger, host):
    for url in (server.link, server.url + "/static/site.css"):
        assert stranger.get(url, headers={"Host": host}).status_code == 421


def test_a_restart_replaces_the_printed_link_and_signs_nobody_out(small, serve, server, stranger):
    owner = server.client()
    server.stop()
    again = serve(small)
    owner.url = again.url
    assert owner.get("/staff").status_code == 200
    assert stranger.get(server.link.replace(server.url, again.url)).status_code == 401


def test_signing_out_ends_the_cookie_on_the_server_too(server, stranger):
    owner = server.client()
    stranger.cookies.update(owner.cookies)
    assert stranger.get(server.url).status_code == 200
    owner.post("/sign-out")
    assert stranger.get(server.url).status_code == 401


def test_the_gradebook_holds_no_secret(small, server):
    secrets = [server.link.partition("=")[2], *server.client().cookies.values()]
    stored = (small.root / "gradebook.db").read_bytes()
    assert not any(secret.encode() in stored for secret in secrets)


def test_only_staff_are_told_what_is_wrong_with_the_settings(small, server, stranger):
    owner = server.client()
    small.configure("c.Sandbox.memory = 1")
    os.utime(small.root / "nbgrader_config.py", (1, 1))
    assert "has no setting" in owner.get("/").text
    assert stranger.get(server.url).status_code == 401
