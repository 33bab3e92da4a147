"""Downloads and rosters as each LMS makes them, for made-up students."""

import csv
import json
import zipfile

from nbcloze.course.collect import collect

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (55119),HW (55120),Current Score,Final Score
,,,,,,Muted,,
    Points Possible,,,,,5.00,10.00,(read only),(read only)
"Okafor, Ada",48213,S001,aokafor,ML-01,4.00,,80,40
"Lindqvist, Bo",48377,S002,blindqvist,ML-01,3.50,,70,35
"Núñez, Cé",48400,S003,cnunez,ML-02,,,,
"Student, Test",49999,,0123456789abcdef0123456789abcdef01234567,ML-01,,,,
"""
MOODLE_HEADER = (
    "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade),Feedback comments"
)


def worksheet(*people, time="Monday, March 4, 2024, 9:00 PM", maximum="10.00"):
    """Each person is a participant id, a name and an email."""
    rows = [
        f'Participant {number},"{name}",{email},Submitted,,{maximum},Yes,"{time}",-,'
        for number, name, email in people
    ]
    return "\ufeff" + "\n".join([MOODLE_HEADER, *rows, ""])


def in_moodle(name, number, file="hw.ipynb"):
    return f"{name}_{number}_assignsubmission_file/{file}"


def write_zip(path, files, day=4):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name, (2024, 3, day, 12, 0, 0))
            archive.writestr(member, json.dumps(content) if isinstance(content, dict) else content)
    return path


def write_roster(space, text):
    path = space.root.parent / "roster.csv"
    path.write_bytes(text.encode())
    return path


def collect_zip(space, files, roster=None, name="hw", day=4):
    download = write_zip(space.root.parent / "download.zip", files, day)
    return collect(space.assignment(name), download, roster and write_roster(space, roster))


def files_under(folder):
    found = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in found}


def rows_of(path, separator=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=separator))
