"""The graded notebook in `autograded/`, which staff mark in formgrader. It holds the hidden tests.

Its cells' "nbcloze" metadata has the sentences that formgrader shows beside them, and so has its
own. Nothing is read back from a stored one.
"""

from dataclasses import replace
from typing import Any

from nbcloze.master.model import Master, MasterCell, Node, Role
from nbcloze.render.wording import hold_text, miss_label, miss_text, note_text, repair_text
from nbcloze.results import NotebookResult, Transcript, TranscriptCell


def graded_notebook(
    master: Master, result: NotebookResult, transcript: Transcript
) -> dict[str, Any]:
    slots = {slot.id: slot for slot in master.cells}
    cells = [_node(cell, slots.get(cell.id), result) for cell in transcript.cells]
    remarks = {"repairs": [*map(repair_text, result.repairs)], "held": hold_text(*result.holds)}
    metadata = {**master.release["metadata"], "nbcloze": remarks}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def with_edits(transcript: Transcript, master: Master, notebook: Node) -> Transcript:
    """As a course's own preprocessors left the graded notebook. Secrets stay out."""
    nodes = {node.get("id"): node for node in notebook["cells"]}
    secret = {slot.id for slot in master.cells if _has_secrets(slot)}
    cells = [
        replace(
            cell,
            source=cell.source if cell.id in secret else node["source"],
            outputs=node.get("outputs", ()),
            attachments=node.get("attachments", {}),
        )
        for cell in transcript.cells
        if (node := nodes.get(cell.id))
    ]
    return replace(transcript, cells=cells)


def _node(cell: TranscriptCell, slot: MasterCell | None, result: NotebookResult) -> dict[str, Any]:
    remarks: dict[str, Any] = {"notes": [*map(note_text, cell.notes)]}
    if verdict := result.verdicts.get(cell.grade_id):
        remarks["verdict"] = {
            "held": hold_text(*(hold for hold in verdict.holds if hold not in result.holds)),
            "alone": verdict.alone,
            "misses": [{"label": miss_label(m), "produced": miss_text(m)} for m in verdict.misses],
        }
    node: dict[str, Any] = {
        "id": cell.id,
        "cell_type": cell.kind,
        "source": slot.source if slot and _has_secrets(slot) else cell.source,
        "metadata": {**(slot.node["metadata"] if slot else {}), "nbcloze": remarks},
    }
    if cell.kind == "code":
        node |= {"execution_count": None, "outputs": list(cell.outputs)}
    elif cell.attachments:
        node["attachments"] = dict(cell.attachments)
    return node


def _has_secrets(slot: MasterCell) -> bool:
    return slot.role in (Role.TEST, Role.GIVEN) and slot.source != slot.released
