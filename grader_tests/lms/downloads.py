"""Downloads and rosters as each LMS makes them, for made-up students."""

import csv
import io
import json
import zipfile

from nbcloze.commands.collect import collect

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


def team_worksheet(teams, title="Group"):
    """`teams` has each login's group. Participant ids count from 1, as groups' ids do."""
    header = MOODLE_HEADER.replace("Status,", f"Status,{title},")
    rows = [
        f"Participant {number},Demo {login},{login}@example.edu,Submitted,{team},,10.00,Yes,"
        '"Monday, March 4, 2024, 9:00 PM",-,'
        for number, (login, team) in enumerate(teams.items(), 1)
    ]
    return "\n".join([header, *rows])


def gradescope_export(*submissions):
    """Each is a number, which is also its day, the submitters' logins, and the work."""
    files, metadata = {}, ["---"]
    for number, logins, work in submissions:
        files[f"assignment_44_export/submission_{number}/hw.ipynb"] = work
        metadata += [f"submission_{number}:", "  :submitters:"]
        for login in logins:
            metadata += [f"  - :name: Demo {login}", f"    :email: {login}@example.edu"]
            metadata += [f"    :sid: 00{sum(login.encode())}"]
        metadata += [f"  :created_at: 2024-03-{number:02} 10:00:00.000000000 -08:00"]
        metadata += ["  :results: !ruby/hash:ActiveSupport::HashWithIndifferentAccess {}"]
    return files | {"assignment_44_export/submission_metadata.yml": "\n".join(metadata)}


def zipped(files):
    return write_zip(io.BytesIO(), files).getvalue()


def works(space, name="hw"):
    """By student, the notebook that counts for them."""
    handed_in = ((student, each.submission) for student, each in space.statuses(name).items())
    return {student: own and own.paths["hw.ipynb"].read_text() for student, own in handed_in}
