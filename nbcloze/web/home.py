"""The home page."""

from nbcloze.web.handlers import Handler


class Home(Handler):
    """Lists the assignments."""

    def get(self) -> None:
        self.show("home", names=self.course.assignment_names())


ROUTES = [("/", Home)]
