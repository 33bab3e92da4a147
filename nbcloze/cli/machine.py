"""The command that examines this machine."""

from pathlib import Path

import typer

from nbcloze.cli.common import open_course
from nbcloze.cli.terminal import FAILED, terminal
from nbcloze.errors import NbclozeError


def doctor() -> None:
    """Say what confines student code on this machine, and what the masters need and lack."""
    from nbcloze.commands.doctor import examine
    from nbcloze.course.settings import CONFIG_FILE

    try:
        course = open_course()
    except NbclozeError:
        if any((folder / CONFIG_FILE).is_file() for folder in (Path.cwd(), *Path.cwd().parents)):
            raise
        course = None
    has_problem = False
    for finding in examine(course):
        has_problem |= finding.is_problem
        if finding.is_problem:
            terminal.say(f"Problem: {finding.text}", "red")
        else:
            terminal.say(finding.text, "yellow" if finding.next_step else "")
        if finding.next_step:
            terminal.say(f"  Next: {finding.next_step}")
    if has_problem:
        raise typer.Exit(FAILED)
    terminal.say("This machine can grade.", "green")
