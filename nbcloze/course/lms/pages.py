"""A zip of feedback pages, named so that the LMS hands each to its student."""

import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from nbcloze.course.lms.receipts import Receipt
from nbcloze.course.lms.totals import Exported, why_unfinished
from nbcloze.records.standing import Standing, State


def name_pages(
    class_: Sequence[Standing], receipts: Mapping[str, Receipt], report: Exported
) -> Iterator[tuple[str, Path]]:
    """Each page with its name in the zip. With no receipts, it has a folder for each student."""
    lms = next((receipt.lms for receipt in receipts.values() if receipt.address), None)
    for each in class_:
        student, notebooks = each.student.id, each.structure.notebooks
        folder = each.assignment.folder("feedback", student)
        address = receipts.get(student, Receipt()).address
        if each.state is State.ABSENT:
            report.absent.append(student)
        elif not each.is_current:
            cause = why_unfinished(each) if each.hand_in else "the submitted files are gone"
            report.unfinished.append(f"{student}: has no page: {cause}")
        elif lms and not address:
            report.unfinished.append(f"{student}: has no upload in {lms}. Send {folder} by hand")
        else:
            report.written += 1
            if each.state is not State.GRADED:
                report.unfinished.append(f"{student}: the page says {why_unfinished(each)}")
            for notebook in notebooks:
                own = f"{notebook}-feedback" if len(notebooks) > 1 else "feedback"
                name = address + own if lms else f"{student}/{each.assignment.name}/{notebook}"
                yield f"{name}.html", folder / f"{notebook}.html"


def write_zip(to: Path, pages: Mapping[str, Path]) -> None:
    with zipfile.ZipFile(to, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, path in pages.items():
            archive.write(path, name)
