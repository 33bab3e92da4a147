"""The `nbcloze` command. Each job is imported when it is run, so that `--help` answers at once."""

import errno
import gc
import sys
from typing import Annotated

import typer

from nbcloze.cli import copies, grading, lms, machine, serving, teaching
from nbcloze.cli.terminal import FAILED, terminal
from nbcloze.errors import NbclozeError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for command in (teaching.init, teaching.new, teaching.audit, teaching.release, teaching.simulate):
    app.command(rich_help_panel="For instructors")(command)
for job in (
    serving.serve,
    lms.collect,
    grading.grade,
    grading.status,
    grading.resolve,
    grading.extend,
    grading.excuse,
    grading.report,
    copies.copies,
    lms.publish,
    lms.export,
    machine.doctor,
):
    app.command(rich_help_panel="For TAs")(job)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        terminal.say(f"nbcloze {version('nbcloze')}")
        raise typer.Exit


@app.callback()
def _about(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Release and grade notebook homework. Run these in a course folder."""


def main() -> None:
    # jsonschema would spend over a second building this optional parser, for a format that no
    # notebook uses. This is how Python is told that a module is absent.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    gc.set_threshold(50_000)  # the default spends a tenth of the start-up on finding no garbage
    try:
        app()
    except NbclozeError as error:
        terminal.complain(str(error))
        sys.exit(FAILED)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        advice = " The disk is full. Make room and run this again: nothing is lost." if full else ""
        terminal.complain(f"{error.filename or 'A file'}: {error.strerror or error}.{advice}")
        sys.exit(FAILED)
