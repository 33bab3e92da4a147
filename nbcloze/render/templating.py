"""The Jinja environment that students' pages and the class report share."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nbcloze.files import encodable
from nbcloze.render.model import Outcome


def _number(value: float) -> str:
    return f"{round(value, 2):z,.10g}"


def _counted(count: float, noun: str) -> str:
    number = _number(count)
    return f"{number} {noun}" if number == "1" else f"{number} {noun}s"


ENVIRONMENT = Environment(
    loader=PackageLoader("nbcloze.render"),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
ENVIRONMENT.filters.update(number=_number, counted=_counted)
ENVIRONMENT.globals.update(Outcome=Outcome)


def render(name: str, /, **context: object) -> str:
    """Fill `<name>.html.j2`, with `base.css` and `<name>.css` inside it."""
    css, digest = _stylesheet(name)
    template = ENVIRONMENT.get_template(f"{name}.html.j2")
    return encodable(template.render(context, css=css, css_digest=digest))


@cache
def _stylesheet(name: str) -> tuple[Markup, str]:
    """The styles, and the digest by which the security policy allows them and no others."""
    folder = files("nbcloze.render") / "templates"
    css = "".join((folder / f"{sheet}.css").read_text("utf-8") for sheet in ("base", name))
    return Markup(css), b64encode(sha256(css.encode()).digest()).decode()
