"""Fill-in-the-blank homework on nbgrader. Masters import `expect` from here."""

from typing import Any

from nbcloze.kernel.expect import expect

__all__ = ["configure", "expect"]


def configure(config: Any) -> None:
    """Plug nbcloze into nbgrader. Call it on the last line of `nbgrader_config.py`."""
    from nbcloze.nbgrader_plugin.config import plug_in  # slow, and tests import this package too

    plug_in(config)
