"""A zip of feedback, named so that the LMS hands each file to its student."""

import io
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from nbcloze.course.status import State, StudentStatus
from nbcloze.lms.exports.moodle import AFTER_THE_GRADES
from nbcloze.lms.exports.page_notebook import MARK, page_notebook
from nbcloze.lms.exports.totals import Exported, why_unfinished
from nbcloze.lms.people import Lms
from nbcloze.lms.receipts import Receipt

Content = Callable[[], bytes]  # made when it is written, so that one student's is in memory

_PAGE_POLICY = b"content=\"default-src 'none'; img-src data:; style-src 'sha256-"
_ZIPPED_PAGES = "nbcloze-feedback/"


def feedback_files(
    class_: Sequence[StudentStatus],
    receipts: Mapping[str, Receipt],
    report: Exported,
) -> Iterator[tuple[str, Content]]:
    """Each file with its name in the zip. With no receipts, it has a folder for each student."""
    lms = next((receipt.lms for receipt in receipts.values() if receipt.address), None)
    if lms == Lms.MOODLE:
        report.steps.append(AFTER_THE_GRADES)
    for each in class_:
        student = each.student.id
        folder = each.assignment.folder("feedback", student)
        pages = [folder / f"{name}.html" for name in each.structure.notebooks]
        receipt = receipts.get(student, Receipt())
        if each.is_excused:
            report.excused.append(student)
            if not each.is_current:
                continue
        if each.state is State.ABSENT:
            report.absent.append(student)
            continue
        if not each.is_current:
            report.unfinished.append(f"{student}: has no page: {why_unfinished(each)}")
            continue
        if not lms:
            yield from ((f"{student}/{each.assignment.name}/{p.name}", p.read_bytes) for p in pages)
        elif not each.is_holder and receipts.get(each.holder, Receipt()).reaches_group:
            pass  # the LMS hands the holder's file to every member
        elif files := _answer(each, receipt, pages):
            yield from files.items()
        else:
            cause = "no upload that a page can answer" if receipt.address else "no upload"
            report.unfinished.append(f"{student}: has {cause} in {lms}. Send {folder} by hand")
            continue
        report.written += 1
        if each.state not in (State.GRADED, State.EXCUSED):
            report.unfinished.append(f"{student}: the page says {why_unfinished(each)}")


def write_zip(to: Path, files: Mapping[str, Content]) -> None:
    # Figures are most of a page, and packing them harder gains a thirtieth.
    with zipfile.ZipFile(to, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content())


def is_feedback(start: bytes) -> bool:
    """Whether a file that begins like this is one of those in a zip of feedback."""
    is_page = start.startswith(b"<!doctype html>") and _PAGE_POLICY in start
    is_notebook = start.startswith(b"{") and f'"{MARK}": true'.encode() in start
    is_zip = start.startswith(b"PK") and _ZIPPED_PAGES.encode() in start
    return is_page or is_notebook or is_zip


def _answer(status: StudentStatus, receipt: Receipt, pages: Sequence[Path]) -> dict[str, Content]:
    """Canvas gives our file the name of the student's upload, so it must be of that kind."""
    if not receipt.address:
        return {}
    name = f"{receipt.address}feedback"
    kind = _kind_of_upload(status, receipt) if receipt.lms == Lms.CANVAS else ".html"
    if kind == ".ipynb":
        return {f"{name}.ipynb": partial(_as_notebook, pages)}
    if kind == ".zip":
        return {f"{name}.zip": partial(_as_zip, pages)}
    if kind != ".html":
        return {}
    if len(pages) == 1:
        return {f"{name}.html": pages[0].read_bytes}
    return {f"{receipt.address}{page.stem}-feedback.html": page.read_bytes for page in pages}


def _kind_of_upload(status: StudentStatus, receipt: Receipt) -> str:
    stored = status.submission.paths if status.submission else ()
    names = [name.lower() for name in ([receipt.upload] if receipt.upload else stored)]
    kinds = (".ipynb", ".zip", ".html")
    return next((kind for kind in kinds if any(kind in name for name in names)), "")


def _as_notebook(pages: Sequence[Path]) -> bytes:
    return page_notebook(page.read_text("utf-8") for page in pages).encode()


def _as_zip(pages: Sequence[Path]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for page in pages:
            archive.writestr(_ZIPPED_PAGES + page.name, page.read_bytes())
    return content.getvalue()
