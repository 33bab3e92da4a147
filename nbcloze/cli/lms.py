"""The TA's commands that face the LMS."""

from collections import Counter, defaultdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nbcloze.cli.common import AnyName, Name, chosen, open_course
from nbcloze.cli.terminal import FAILED, HELD, terminal

if TYPE_CHECKING:
    from nbcloze.commands.collect import Collection
    from nbcloze.commands.undo_collect import Undone
    from nbcloze.lms.exports.totals import Exported

_EXAMPLES = 10  # of the files that were skipped for one harmless reason

Roster = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        exists=True,
        dir_okay=False,
        help="The LMS's gradebook, Moodle's grading worksheet, or a CSV file of the class.",
    ),
]


class Format(StrEnum):
    """What `nbcloze export` can write."""

    CSV = "csv"
    CANVAS = "canvas"
    MOODLE = "moodle"
    BLACKBOARD = "blackboard"
    BRIGHTSPACE = "brightspace"
    FEEDBACK = "feedback"


def collect(
    name: Name,
    download: Annotated[
        Path | None, typer.Argument(metavar="ZIP_OR_DIR", exists=True, show_default=False)
    ] = None,
    roster: Roster = None,
    undo: Annotated[
        bool, typer.Option("--undo", help="Put back what this assignment's last collect changed.")
    ] = False,
) -> None:
    """Put an LMS download into submitted/. Exits with 3 if work may have been left out."""
    if undo and (download or roster):
        raise typer.BadParameter("--undo takes no download and no --roster.")
    if not (undo or download):
        raise typer.BadParameter("Name the download, a zip or a folder, after the assignment.")
    from nbcloze.commands.collect import collect
    from nbcloze.commands.undo_collect import undo_collect

    (assignment,) = chosen(open_course(), name)
    if not download:
        undone = undo_collect(assignment, terminal)
        _show_undone(undone, assignment.name)
        raise typer.Exit(HELD if undone.doubts else 0)
    result = collect(assignment, download, roster, terminal)
    _show_collection(result)
    terminal.advise(f"Next, run `nbcloze grade {assignment.name}`.")
    raise typer.Exit(HELD if result.needs_attention else 0)


def export(
    to: Annotated[Path, typer.Option(metavar="FILE", help="A .csv file, or a .zip for feedback.")],
    name: AnyName = None,
    format_: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.CSV,
    roster: Roster = None,
    column: Annotated[
        str | None, typer.Option(metavar="TITLE", help="The assignment's column in the LMS.")
    ] = None,
    scale: Annotated[
        bool | None, typer.Option(help="Whether to convert scores to the LMS's maximum.")
    ] = None,
) -> None:
    """Write grades or feedback for the LMS. A score that is not final is left out."""
    if column and format_ not in (Format.CANVAS, Format.BLACKBOARD, Format.BRIGHTSPACE):
        raise typer.BadParameter("--column is for --format canvas, blackboard or brightspace.")
    if scale is not None and format_ in (Format.CSV, Format.FEEDBACK):
        raise typer.BadParameter("--scale is for an LMS's format, such as --format canvas.")
    from nbcloze.commands.export import export

    if not (assignments := chosen(open_course(), name, submitted=True)):
        raise typer.Exit(FAILED)
    report = export(
        assignments,
        format_.value,
        to,
        roster_file=roster,
        column=column,
        scale=scale,
        progress=terminal,
    )
    _show_export(report, to, "students' pages" if format_ is Format.FEEDBACK else "final scores")


def publish(name: Name) -> None:
    """Bring the pages up to date, and release them through nbgrader's exchange."""
    from nbcloze.commands.publish import publish

    (assignment,) = chosen(open_course(), name)
    published = publish(assignment, terminal)
    for line in published.unfinished:
        terminal.say(f"{line}.", "yellow")
    terminal.say(f"Released {published.released} students' pages through the exchange.", "bold")
    if published.elsewhere:
        terminal.say(
            f"The work of {published.elsewhere} more came another way. Their pages are up to date "
            "in feedback/, and the feedback export packs them for an LMS."
        )


def _show_collection(result: "Collection") -> None:
    from nbcloze.lms.storage.storing import Change

    for note in result.notes:
        terminal.say(note)
    for student, change in result.changes.items():
        if change is Change.REPLACED:
            terminal.say(f"{student}: {change}. The earlier attempt is in attempts/.")
        elif change is Change.OLDER:
            terminal.say(
                f"{student}: this is {change}, so it is only kept in attempts/. If it should "
                "count, move their folder out of submitted/ and collect again.",
                "yellow",
            )
    ignored = defaultdict(list)
    for each in result.left:
        if each.harmless:
            ignored[each.reason].append(each.path)
        else:
            terminal.say(f"Not collected: {each.path}: {each.reason}.", "yellow")
    for reason, paths in ignored.items():
        more = f", and {len(paths) - _EXAMPLES:,} more" if len(paths) > _EXAMPLES else ""
        terminal.say(f"Skipped, since {reason}: {', '.join(paths[:_EXAMPLES])}{more}", "dim")
    members = defaultdict(list)
    for member, holder in result.holders.items():
        members[holder].append(member)
    for holder, others in members.items():
        terminal.say(f"{holder} holds the work of a group with {', '.join(others)}.")
    for doubt in result.doubts:
        terminal.say(f"In the roster, {doubt}.", "yellow")
    if result.absent:
        terminal.say(f"Absent: {', '.join(result.absent)}")
    changes = Counter(result.changes.values())
    counts = [f"{changes[change]} {change}" for change in Change if changes[change]]
    if result.absent:
        counts.append(f"{len(result.absent)} absent")
    terminal.say(
        f"Collected {result.files - len(result.left)} of the {result.files} files in this "
        f"{result.lms} download. Students: {', '.join(counts) or 'none'}.",
        "bold",
    )


def _show_undone(undone: "Undone", assignment: str) -> None:
    for doubt in undone.doubts:
        terminal.say(f"{doubt}.", "yellow")
    changes = {
        "Work moved to attempts/": undone.taken_out,
        "Earlier work put back": undone.restored,
        "No longer in the gradebook": undone.removed,
    }
    for change, students in changes.items():
        if students:
            terminal.say(f"{change}: {', '.join(sorted(students))}")
    terminal.say(f"The last collect of {assignment} is undone.", "bold")
    if undone.restored:
        terminal.advise(f"Next, run `nbcloze grade {assignment}`.")


def _show_export(report: "Exported", to: Path, things: str) -> None:
    for note in dict.fromkeys(report.notes):
        terminal.say(note)
    for line in report.unfinished:
        terminal.say(f"{line}.", "yellow")
    if report.absent:
        terminal.say(f"Absent: {', '.join(report.absent)}")
    if report.excused:
        terminal.say(f"Excused: {', '.join(report.excused)}")
    rest = {"unfinished": report.unfinished, "absent": report.absent, "excused": report.excused}
    counts = "".join(f"; {len(who)} {state}" for state, who in rest.items() if who)
    terminal.say(f"Wrote {terminal.path(to)}: {report.written} {things}{counts}.", "bold")
    for step in report.steps:
        terminal.say(step, "cyan")
