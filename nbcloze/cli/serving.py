"""The command that serves the course's pages."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from nbcloze.cli.common import open_course
from nbcloze.cli.terminal import terminal


def serve(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="8765 by default, or else a free one.")
    ] = None,
    ip: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Listen here, and not on loopback.")
    ] = None,
    url: Annotated[
        str | None, typer.Option(help="The address that browsers use, if it is behind a proxy.")
    ] = None,
    hub_group: Annotated[
        str | None,
        typer.Option(
            metavar="GROUP", help="Under JupyterHub, the staff. formgrade-COURSE by default."
        ),
    ] = None,
) -> None:
    """Collect, grade, mark and export in a browser. Prints the link that signs you in."""
    import asyncio

    from nbcloze.web.server import serve

    def announce(link: str) -> None:
        terminal.say(
            f"Serving {course.name}. Ctrl-C stops it. This link signs you in:\n\n  {link}\n"
        )

    course = open_course()
    with suppress(KeyboardInterrupt):
        asyncio.run(serve(Path.cwd(), announce, ip=ip, port=port, url=url, hub_group=hub_group))
