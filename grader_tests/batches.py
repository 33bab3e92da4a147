"""A class of hard cases, graded in one batch, and the edits that make them."""

import html
import io
import json
import re
import zipfile
from dataclasses import dataclass

from grader_tests.courses import cell_of


def new(source, kind="code"):
    return {"cell_type": kind, "source": source, "metadata": {}}


def put(work, grade_id, *cells, offset=1):
    """Insert cells below the one with this id; with `offset=0`, above it."""
    at = work["cells"].index(cell_of(work, grade_id)) + offset
    work["cells"][at:at] = [new(cell) if isinstance(cell, str) else cell for cell in cells]
    return work


def change(work, grade_id, **fields):
    cell_of(work, grade_id).update(fields)
    return work


def drop(work, *grade_ids):
    for grade_id in grade_ids:
        work["cells"].remove(cell_of(work, grade_id))
    return work


def twin(work, grade_id, source):
    return cell_of(work, grade_id) | {"id": "twin", "source": source}


def unlabelled(work, *, ids=False):
    cells = [cell | {"metadata": {}} for cell in work["cells"]]
    cells = [{key: cell[key] for key in cell if ids or key != "id"} for cell in cells]
    return work | {"cells": cells, "metadata": {}}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content) if isinstance(content, dict) else content)
    return buffer.getvalue()


class Files(dict):
    """Several files, or one under another name."""


@dataclass
class Batch:
    workspace: object
    statuses: dict
    name: str

    @classmethod
    def grade(cls, workspace, class_, name="hw"):
        for student, work in class_.items():
            files = work if isinstance(work, Files) else {f"{name}.ipynb": work}
            for file, content in files.items():
                workspace.submit(student, content, name, file)
        run = workspace.grade(name)
        return cls(workspace, {each.student.id: each for each in run.statuses}, name)

    def scores(self, student):
        """The automatic points for each cell that has any."""
        cells = self.statuses[student].result.verdicts
        return {grade_id: cell.score for (_, grade_id), cell in cells.items()}

    def html(self, student, notebook=None):
        return self.workspace.page(student, self.name, notebook)

    def page(self, student, notebook=None):
        """The words that the student reads."""
        body = self.html(student, notebook).partition("</head>")[2]
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", body)).split())
