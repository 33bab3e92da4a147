"""The command that looks for copies."""

from nbcloze import limits
from nbcloze.cli.common import Name, chosen, open_course
from nbcloze.cli.terminal import terminal


def copies(name: Name) -> None:
    """Rank the pairs of graded submissions that share what is rare. It changes no score."""
    from nbcloze.commands.copies import compare

    (assignment,) = chosen(open_course(), name)
    comparison = compare(assignment, terminal)
    ranking = comparison.ranking
    rows = [(*pair.students, f"{pair.points:.0f}", ", ".join(pair.kinds)) for pair in ranking.pairs]
    if rows:
        terminal.table(assignment.name, ("Student", "Student", "Likeness", "They share"), rows)
    remarks = {
        "Not compared, since their work is not graded or cannot be read": comparison.left_out,
        f"Compared in part, since their own text is past {limits.COPIES_TEXT:,} characters": (
            comparison.cut_short
        ),
    }
    for remark, students in remarks.items():
        if students:
            terminal.say(f"{remark}: {', '.join(students)}", "yellow")
    count = "1 pair" if ranking.found == 1 else f"{ranking.found or 'no'} pairs"
    shown = f" The first {len(rows)} are listed." if ranking.found > len(rows) else ""
    terminal.say(f"{assignment.name}: {count} among {ranking.compared} submissions.{shown}", "bold")
    if rows:
        terminal.advise(
            "Read each pair before you judge it: `nbcloze serve` shows them, in Copies."
        )
