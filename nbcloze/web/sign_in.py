"""Signing in with a link, and signing out."""

from http import HTTPStatus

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
        with self.course.gradebook.transaction() as session:
            return sign_in(session, link)


class SignOut(Handler):
    """Ends this browser's sign-in."""

    roles = frozenset(Role)

    async def post(self) -> None:
        await in_thread(self._sign_out)
        self.keep_cookie("sign-in", "")
        self.show("error", person=None, status=200, message="Your link signs you in again.")

    def _sign_out(self) -> None:
        with self.course.gradebook.transaction() as session:
            sign_out(session, self.cookie("sign-in"))


ROUTES = [("/sign-in", SignIn), ("/sign-out", SignOut)]
