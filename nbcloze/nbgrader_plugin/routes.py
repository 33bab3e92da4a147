"""The requests of formgrader's pages that nbcloze answers, with subclasses of its handlers."""

from jupyter_server.utils import url_path_join
from nbgrader.server_extensions.formgrader import apihandlers
from tornado import web

from nbcloze.nbgrader_plugin.autograde_button import AutogradeButton


class ReadsAfresh(apihandlers.BaseApiHandler):  # type: ignore[misc]
    """Forgets the rows that formgrader has cached: another process may have changed them."""

    async def prepare(self) -> None:
        await super().prepare()
        if gradebook := self.settings.get("nbgrader_gradebook"):
            gradebook.db.expire_all()


def add_routes(server: web.Application) -> None:
    """Formgrader reads the settings before it adds its own routes, and the first route wins."""
    if server.settings.get("nbcloze_routes"):
        return
    server.settings["nbcloze_routes"] = True
    ours: dict[type, type] = {apihandlers.AutogradeHandler: AutogradeButton}
    for handler in (
        apihandlers.GradeHandler,
        apihandlers.GradeCollectionHandler,
        apihandlers.CommentHandler,
        apihandlers.CommentCollectionHandler,
    ):
        ours[handler] = type(handler.__name__, (ReadsAfresh, handler), {})
    routes = [
        (url_path_join(server.settings["base_url"], pattern), ours[handler])
        for pattern, handler in apihandlers.default_handlers
        if handler in ours
    ]
    server.add_handlers(".*$", routes)
