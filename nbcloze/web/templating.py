"""The Jinja environment of the pages. It has the filters and templates of `render` too."""

from jinja2 import ChoiceLoader, PackageLoader

from nbcloze.files import encodable
from nbcloze.render import templating

_ENVIRONMENT = templating.ENVIRONMENT.overlay(
    loader=ChoiceLoader([PackageLoader("nbcloze.web"), PackageLoader("nbcloze.render")])
)


def fill(name: str, /, **context: object) -> str:
    return encodable(_ENVIRONMENT.get_template(f"{name}.html.j2").render(context))
