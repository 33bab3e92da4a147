"""Converting a result of format 1, which lay partly in the gradebook and partly in `autograded/`.

Its holds, repairs and misses were sentences, and stay so until the work is graded again.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from nbcloze.course.graded_folder import TRANSCRIPTS, encode_transcripts
from nbcloze.files import digest, write_whole
from nbcloze.gradebook.migration import Format1Result
from nbcloze.master.model import Node
from nbcloze.results import (
    Hold,
    HoldKind,
    Miss,
    Missed,
    MissKind,
    Note,
    NotebookResult,
    NoteKind,
    Repair,
    RepairKind,
    SubmissionResult,
    Transcript,
    TranscriptCell,
    TranscriptGroup,
    Verdict,
)
from nbcloze.submission.files import EXCHANGE_FILES, Submission


def convert_result(
    stored: Format1Result, submission: Submission, autograded: Path
) -> SubmissionResult:
    """It also adds the transcripts to `autograded`. Format 1 pays no heed to that file."""
    names = list(dict.fromkeys(cell.place[0] for cell in stored.cells))
    names += [path.stem for path in sorted(autograded.glob("*.ipynb")) if path.stem not in names]
    notebooks = {name: _as_graded(autograded / f"{name}.ipynb") for name in names}
    whole = {name: notebook for name, notebook in notebooks.items() if notebook}
    if whole and whole.keys() == notebooks.keys():  # or the work is graded again
        transcripts = {name: _transcript(notebook) for name, notebook in whole.items()}
        write_whole(autograded / TRANSCRIPTS, encode_transcripts(transcripts))
    return SubmissionResult(
        {name: _notebook_result(stored, name, notebooks[name], submission) for name in names}
    )


def _as_graded(path: Path) -> Node | None:
    """Format 1 wrote it on one line. On several, it has been saved from Jupyter since."""
    content = path.read_bytes().strip() if path.is_file() else b""
    try:
        return None if b"\n" in content else json.loads(content)
    except ValueError:
        return None


def _notebook_result(
    stored: Format1Result, name: str, notebook: Node | None, submission: Submission
) -> NotebookResult:
    nodes = notebook["cells"] if notebook else ()
    judged = {_grade_id(node): _ours(node).get("verdict", {}) for node in nodes}
    summary = _ours(notebook) if notebook else {}
    unread = _unread_digest(submission)
    cells = {cell.place[1]: cell for cell in stored.cells if cell.place[0] == name}
    verdicts = {
        grade_id: Verdict(
            score=cell.score,
            misses=[_miss(miss) for miss in judged.get(grade_id, {}).get("misses", ())],
            attempted=cell.attempted,
            alone=judged.get(grade_id, {}).get("alone", False),
            holds=_holds(cell.held, stored),
            work=submission.content[:16] if cell.work == unread else cell.work,
        )
        for grade_id, cell in cells.items()
    }
    return NotebookResult(
        verdicts,
        repairs=[Repair(RepairKind.FORMAT_1, (text,)) for text in summary.get("repairs", ())],
        holds=_holds(summary.get("held", ""), stored),
        blanks={key: text for key, text in stored.typed.items() if key.startswith(f"{name}/")},
        was_read=not any(cell.work == unread for cell in cells.values()),
    )


def _unread_digest(submission: Submission) -> str:
    """What format 1 stored as the work of each cell, where it found no notebook in these files."""
    work = {name: each for name, each in submission.digests.items() if name not in EXCHANGE_FILES}
    return digest(json.dumps([work, submission.problem]).encode())[:16]


def _holds(sentence: str, stored: Format1Result) -> tuple[Hold, ...]:
    kind = HoldKind.FORMAT_1_PASSING if stored.retry else HoldKind.FORMAT_1
    return (Hold(kind, (sentence,)),) if sentence else ()


def _miss(miss: Mapping[str, str]) -> Miss:
    produced = (miss["produced"],)
    return Miss(Missed.CHECK, MissKind.TEXT, produced, label=miss["label"], hint=miss["hint"])


def _transcript(notebook: Node) -> Transcript:
    cells = [
        TranscriptCell(
            id=node["id"],
            kind=node["cell_type"],
            source=ours.get("shown", node["source"]),
            by_student=ours["by_student"],
            grade_id=_grade_id(node),
            outputs=node.get("outputs", ()),
            attachments=node.get("attachments", {}),
            notes=[Note(NoteKind.FORMAT_1, (text,)) for text in ours.get("notes", ())],
        )
        for node in notebook["cells"]
        if (ours := _ours(node))
    ]
    parts = _ours(notebook)["parts"]
    return Transcript(cells, [TranscriptGroup(p["name"], p["start"], p["cells"]) for p in parts])


def _ours(node: Node) -> Node:
    metadata: Node = node["metadata"].get("nbcloze", {})
    return metadata


def _grade_id(node: Node) -> str:
    return str(node["metadata"].get("nbgrader", {}).get("grade_id", ""))
