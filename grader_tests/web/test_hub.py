"""Signing in through a stand-in for JupyterHub, which answers as version 6.1 does."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
import requests
from tornado.testing import bind_unused_port

from nbcloze.errors import NbclozeError
from nbcloze.web import hub

ACCESS = "access:services!service=marking"


class FakeHub(BaseHTTPRequestHandler):
    def do_GET(self):
        query = dict(parse_qsl(urlsplit(self.path).query))
        if self.path.startswith("/hub/api/oauth2/authorize"):
            self.send_response(302)
            back = urlencode({"code": "code1", "state": query["state"]})
            self.send_header("Location", f"{self.server.public}{query['redirect_uri']}?{back}")
            self.end_headers()
        else:
            self.reply(self.headers["Authorization"] == "Bearer token1" and self.server.user)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        is_right = (form["client_secret"], form["code"]) == ("secret", "code1")
        self.reply(is_right and {"access_token": "token1"})

    def reply(self, data):
        self.send_response(200 if data else 403)
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def fake(monkeypatch):
    listening, port = bind_unused_port()
    listening.close()
    with ThreadingHTTPServer(("127.0.0.1", 0), FakeHub) as server:
        own, server.public = (f"http://127.0.0.1:{each}" for each in (server.server_port, port))
        server.user = {
            "kind": "user",
            "name": "ada",
            "groups": ["formgrade-course"],
            "scopes": [ACCESS],
        }
        for name, value in {
            "SERVICE_NAME": "marking",
            "SERVICE_URL": server.public,
            "SERVICE_PREFIX": "/services/marking/",
            "PUBLIC_URL": f"{server.public}/services/marking/",
            "HOST": own,
            "BASE_URL": "/",
            "API_URL": f"{own}/hub/api",
            "API_TOKEN": "secret",
            "CLIENT_ID": "service-marking",
            "OAUTH_CALLBACK_URL": "/services/marking/oauth_callback",
            "OAUTH_ACCESS_SCOPES": json.dumps([ACCESS, "access:services"]),
        }.items():
            monkeypatch.setenv(f"JUPYTERHUB_{name}", value)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def browser():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def test_staff_land_on_the_page_that_they_asked_for(small, fake, serve, browser, monkeypatch):
    monkeypatch.setattr(hub, "HUB_TRUST_SECONDS", 0)
    home = serve(small).link
    assert home == f"{fake.public}/services/marking/"
    page = browser.get(f"{home}mark/hw?a=b")
    assert (page.status_code, page.url) == (200, f"{home}mark/hw?a=b")
    assert ">ada<" in page.text
    links = re.findall(r'(?:href|src|action)="(/[^"]*)"', page.text)
    assert links and all(link.startswith("/services/marking/") for link in links)
    assert browser.get(f"{home}staff").status_code == 403
    fake.user["admin"] = True
    assert browser.get(f"{home}staff").status_code == 200
    fake.user |= {"admin": False, "groups": []}
    assert browser.get(home).status_code == 403


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"groups": ["nbgrader-course"]}, 403, "group formgrade-course"),
        ({"scopes": ["access:services!service=other"]}, 401, "did not sign you in"),
        ({"kind": "service"}, 401, "did not sign you in"),
    ],
)
def test_others_whom_the_hub_knows_stay_out(small, fake, serve, browser, change, status, words):
    fake.user |= change
    page = browser.get(serve(small).link)
    assert (page.status_code, words in page.text) == (status, True)


def test_a_callback_that_this_browser_did_not_ask_for_is_refused(small, fake, serve, browser):
    callback = f"{serve(small).link}oauth_callback?code=code1"
    for state in ("", "&state=guess"):
        assert browser.get(callback + state).status_code == 401


def test_a_missing_setting_is_named(small, fake, serve, monkeypatch):
    monkeypatch.setenv("JUPYTERHUB_PUBLIC_URL", "")
    with pytest.raises(NbclozeError, match="public_url"):
        serve(small)
