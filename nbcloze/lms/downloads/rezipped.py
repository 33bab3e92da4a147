"""Telling a download that was zipped again, or a section's zip, from one student's zip."""

from dataclasses import replace
from pathlib import PurePosixPath

from nbcloze import limits
from nbcloze.lms.downloads.file_names import read_names
from nbcloze.lms.downloads.files import Download, Entry
from nbcloze.lms.downloads.labels import Context
from nbcloze.lms.downloads.plain import is_section, is_work
from nbcloze.lms.people import Lms


def unpack_downloads(download: Download, context: Context) -> None:
    """Read each zip that holds students' work, and is not a student's own, as a folder."""
    examined: set[Entry] = set()
    for _ in range(limits.NESTED_ZIPS):
        works = [each for each in download.entries if not each.fault and is_work(each.path)]
        zips = [each for each in works if each.path.lower().endswith(".zip")]
        if not (zips := [each for each in zips if each not in examined]):
            return
        examined.update(zips)
        paths = [each.path for each in download.entries if not each.fault]
        known = replace(context, repositories=download.repositories, archives=download.archives)
        lms, labels = read_names(paths, known)
        with_notebooks = {v.sender for path, v in labels.items() if ".ipynb" in path.lower()}
        for entry in zips:
            label = labels.get(entry.path)
            if lms is Lms.PLAIN and label:
                folder = label.sender.folder
                is_a_students = label.sender in with_notebooks or context.is_student(folder)
            else:
                is_a_students = label is not None
            if not is_a_students and _is_download(download, entry, context, len(works) == 1):
                download.unpack(entry)


def _is_download(download: Download, entry: Entry, context: Context, is_alone: bool) -> bool:
    names = download.names_in(entry)
    if len(names) == 1 and names[0].lower().endswith(".zip") and is_alone:
        inner = PurePosixPath(names[0]).stem
        return inner != context.assignment and inner not in context.notebooks
    lms, labels = read_names(names, context)
    senders = {label.sender for path, label in labels.items() if is_work(path)}
    is_expected = is_alone or is_section(PurePosixPath(entry.path).stem)
    if lms is Lms.CANVAS:  # a student's own file can be named a little like Canvas's
        return is_expected or len(senders) > 1
    if lms is not Lms.PLAIN:
        return True
    known = sum(map(context.is_student, {label.sender.folder for label in labels.values()}))
    return known > 1 or (is_expected and (known > 0 or len(senders) > 1))
