"""Signing in with a link or through JupyterHub, and signing out."""

from http import HTTPStatus
from urllib.parse import unquote

from nbcloze.gradebook.sign_ins import Role, sign_in, sign_out
from nbcloze.web.handlers import Handler, PublicHandler, Refusal, in_thread


class SignIn(PublicHandler):
    """Trades a link's secret for a cookie, and takes it out of the address bar."""

    async def get(self) -> None:
        secret = await in_thread(self._sign_in, self.get_query_argument("link", ""))
        if secret is None:
            raise Refusal(
                HTTPStatus.UNAUTHORIZED,
                "This link has been revoked or replaced. Ask for a new one, or use the one that "
                "`nbcloze serve` printed last.",
            )
        self.keep_cookie("sign-in", secret)
        self.redirect(self.url())

    def _sign_in(self, link: str) -> str | None:
        with self.site.gradebook.transaction() as session:
            return sign_in(session, link)


class HubCallback(PublicHandler):
    """Where JupyterHub sends a browser back to, with a code for its token."""

    async def get(self) -> None:
        state, _, wanted = self.cookie("hub-state").partition(":")
        is_ours = state and state == self.get_query_argument("state", "")
        hub, code = self.site.hub, self.get_query_argument("code", "")
        token = await hub.token_for(code) if hub and is_ours else None
        if not (hub and token and await hub.person(token)):
            raise Refusal(HTTPStatus.UNAUTHORIZED, "JupyterHub did not sign you in. Try again.")
        self.keep_cookie("sign-in", token)
        self.keep_cookie("hub-state", "")
        wanted = unquote(wanted)
        self.redirect(wanted if wanted.startswith(self.url()) else self.url())


class SignOut(Handler):
    """Ends this browser's sign-in."""

    roles = frozenset(Role)

    async def post(self) -> None:
        await in_thread(self._sign_out)
        self.keep_cookie("sign-in", "")
        hub = "Sign out of JupyterHub too, or the next visit signs you in again."
        message = hub if self.site.hub else "Your link signs you in again."
        self.show("error", person=None, status=HTTPStatus.OK, message=message)

    def _sign_out(self) -> None:
        with self.site.gradebook.transaction() as session:
            sign_out(session, self.cookie("sign-in"))


ROUTES = [("/sign-in", SignIn), ("/oauth_callback", HubCallback), ("/sign-out", SignOut)]
