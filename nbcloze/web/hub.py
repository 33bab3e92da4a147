"""JupyterHub as the judge of who is who, when it runs `nbcloze serve` as one of its services.

It speaks the hub's OAuth 2 and REST API, so the course's environment needs no jupyterhub.
"""

import json
import time
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

from tornado.httpclient import AsyncHTTPClient, HTTPClientError

from nbcloze.errors import NbclozeError
from nbcloze.gradebook.sign_ins import Person, Role
from nbcloze.limits import HUB_TRUST_SECONDS


class HubError(NbclozeError):
    """The hub gives no answer."""


class NotStaffError(NbclozeError):
    """The hub knows the user, but not as staff of this course."""


def is_hub_service(environment: Mapping[str, str]) -> bool:
    """A terminal in a user's own server has most of the same variables, but not this one."""
    return "JUPYTERHUB_SERVICE_NAME" in environment


class Hub:
    """The hub that started us. Staff are the members of `group`, and the hub's admins."""

    def __init__(self, environment: Mapping[str, str], group: str, url: str | None) -> None:
        def variable(name: str) -> str:
            if value := environment.get(f"JUPYTERHUB_{name}"):
                return value
            raise NbclozeError(
                f"JUPYTERHUB_{name} is not set. In jupyterhub_config.py, give the service a `url` "
                "and set c.JupyterHub.public_url."
            )

        self.group = group
        self.listen_at = urlsplit(variable("SERVICE_URL"))
        self.public_url = urljoin(url or variable("PUBLIC_URL"), variable("SERVICE_PREFIX"))
        self._api, self._secret = variable("API_URL").rstrip("/"), variable("API_TOKEN")
        self._pages = environment.get("JUPYTERHUB_HOST", "") + variable("BASE_URL") + "hub"
        self._client = {
            "client_id": variable("CLIENT_ID"),
            "redirect_uri": variable("OAUTH_CALLBACK_URL"),
        }
        self._access_scopes = set(json.loads(variable("OAUTH_ACCESS_SCOPES")))
        self._known: dict[str, tuple[float, Person]] = {}  # by token, with until when

    def sign_in_url(self, state: str) -> str:
        query = urlencode({**self._client, "response_type": "code", "state": state})
        return f"{self._pages}/api/oauth2/authorize?{query}"

    async def token_for(self, code: str) -> str | None:
        form = {"client_secret": self._secret, "grant_type": "authorization_code", "code": code}
        reply = await self._ask("oauth2/token", method="POST", body=urlencode(self._client | form))
        return reply.get("access_token")

    async def person(self, token: str) -> Person | None:
        now = time.monotonic()
        self._known = {key: known for key, known in self._known.items() if known[0] > now}
        if token in self._known:
            return self._known[token][1]
        if not (token.isascii() and token.isalnum()):
            return None
        user = await self._ask("user", headers={"Authorization": f"Bearer {token}"})
        if user.get("kind") != "user" or self._access_scopes.isdisjoint(user.get("scopes", ())):
            return None
        if not (user.get("admin") or self.group in user.get("groups", ())):
            raise NotStaffError(f"{user['name']} is not in JupyterHub's group {self.group}.")
        person = Person(user["name"], Role.OWNER if user.get("admin") else Role.TA)
        self._known[token] = now + HUB_TRUST_SECONDS, person
        return person

    async def _ask(self, path: str, **options: Any) -> dict[str, Any]:
        """Empty if the hub refuses."""
        try:
            reply = await AsyncHTTPClient().fetch(f"{self._api}/{path}", **options)
        except (HTTPClientError, OSError) as error:
            if getattr(error, "code", 500) < HTTPStatus.INTERNAL_SERVER_ERROR:
                return {}
            raise HubError(f"JupyterHub cannot be reached: {error}.") from None
        answer: dict[str, Any] = json.loads(reply.body)
        return answer
