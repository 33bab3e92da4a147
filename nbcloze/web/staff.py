"""The page on which the owner gives each TA a link, and revokes it."""

from datetime import datetime

from nbcloze.commands.staff import invite, revoke
from nbcloze.gradebook.sign_ins import Person, Role, read_links
from nbcloze.web.handlers import Handler, in_thread

OWNER_ONLY = frozenset({Role.OWNER})


class Staff(Handler):
    """Lists the links. A new one is shown once, since only its digest is kept."""

    roles = OWNER_ONLY

    async def get(self) -> None:
        await self._show()

    async def post(self) -> None:
        if name := self.get_body_argument("revoke", ""):
            await in_thread(revoke, self.course, name)
            self.go_to(self.url("staff"))
        else:
            name = self.get_body_argument("name")
            secret = await in_thread(invite, self.course, name)
            await self._show(name, self.site.address.sign_in_link(secret))

    async def _show(self, invited: str = "", link: str = "") -> None:
        links = await in_thread(self._links)
        self.show("staff", links=links, invited=invited, link=link, when=self.course.calendar.show)

    def _links(self) -> dict[Person, datetime]:
        with self.course.gradebook.transaction() as session:
            return read_links(session)


ROUTES = [("/staff", Staff)]
