from datetime import datetime
from io import BytesIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcloze.lms.downloads.file_names import read_names
from nbcloze.lms.downloads.labels import Context
from nbcloze.lms.people import Lms, Person, safe_id

CONTEXT = Context("hw", notebooks=["hw"], other_assignments=["hw2"])
ADA_IN_CANVAS = Person(user="48213", lms=Lms.CANVAS, run_together="okaforada")
ADA_IN_MOODLE = Person("Ada Okafor", participant="731904")
ADA_IN_BRIGHTSPACE = Person("Ada Okafor", user="40211", lms=Lms.BRIGHTSPACE)


def read(path, context=CONTEXT):
    lms, labels = read_names([path], context)
    return lms, labels.get(path)


@pytest.mark.parametrize("wrapper", ["", "submissions/", "Downloads/week 1/"])
@pytest.mark.parametrize(
    ("lms", "path", "sender"),
    [
        (Lms.CANVAS, "okaforada_48213_9917345_hw1.ipynb", ADA_IN_CANVAS),
        (Lms.CANVAS, "okaforada_late_48213_9917345_hw1.ipynb", ADA_IN_CANVAS),
        (Lms.CANVAS, "anon_x7Kp2_9918010_hw1.ipynb", Person(participant="x7Kp2", anonymous=True)),
        (Lms.MOODLE, "Ada Okafor_731904_assignsubmission_file/hw1.ipynb", ADA_IN_MOODLE),
        (Lms.MOODLE, "Ada Okafor_731904_assignsubmission_file_/hw1.ipynb", ADA_IN_MOODLE),
        (Lms.MOODLE, "Ada Okafor_731904_assignsubmission_file_hw1.ipynb", ADA_IN_MOODLE),
        (
            Lms.MOODLE,
            "Participante_731904_assignsubmission_file/hw1.ipynb",
            Person(participant="731904", anonymous=True),
        ),
        (
            Lms.BLACKBOARD,
            "Home_work 1_aokafor_attempt_2024-03-04-20-30-10_hw1.ipynb",
            Person(login="aokafor"),
        ),
        (
            Lms.BRIGHTSPACE,
            "40211-88310 - Ada Okafor - Mar 4, 2024 926 PM/hw1.ipynb",
            ADA_IN_BRIGHTSPACE,
        ),
        (
            Lms.BRIGHTSPACE,
            "40211-88310 - Ada Okafor - 4 March 2024 2126 - hw1.ipynb",
            ADA_IN_BRIGHTSPACE,
        ),
    ],
)
def test_each_lms_is_recognised_inside_any_folders(wrapper, lms, path, sender):
    found, label = read(wrapper + path)
    assert (found, label.sender, label.file) == (lms, sender, "hw1.ipynb")


@pytest.mark.parametrize("name", ["Ada Okafor", "May Lee", "Ada May", "Mary-Jane Ng - Sample"])
@pytest.mark.parametrize("number", ["", "1234567"])
@pytest.mark.parametrize("dash", [" - ", "- "])
def test_brightspaces_other_forms(name, number, dash):
    head = " - ".join(filter(None, ["40211-88310", number, name]))
    _, label = read(f"{head}{dash}Mar 4, 2024 926 PM - hw - May 2024 101 - v2.ipynb")
    assert (label.sender.name, label.sender.number, label.sender.user) == (name, number, "40211")
    assert (label.time, label.file) == (
        datetime(2024, 3, 4, 21, 26),
        "hw - May 2024 101 - v2.ipynb",
    )


@pytest.mark.parametrize(
    "date",
    ["2027_03_04", "2027_11_14", "2027_11_14_15_30", "14_11_2027", "20271114_1530", "2027-11-14"],
)
@pytest.mark.parametrize("name", ["ada_{}", "ada_{}_hw", "hw_ada_{}", "ada_hw_{}"])
def test_a_date_in_a_name_is_no_id(name, date):
    lms, label = read(f"{name.format(date)}.ipynb")
    assert (lms, label.sender, label.file) == (Lms.PLAIN, Person(folder="ada"), "hw.ipynb")


@pytest.mark.parametrize(
    ("paths", "senders"),
    [
        (["sec1/ada.ipynb", "Section B/bo/hw.ipynb", "cy.ipynb"], ["ada", "bo", "cy"]),
        (["mon/ada/hw.ipynb", "mon/bo/hw.ipynb", "tue/cy/hw.ipynb"], ["ada", "bo", "cy"]),
        (["mon/known.ipynb", "labib/final.ipynb"], ["known", "labib"]),
        (["ada/v1/hw.ipynb", "ada/v2/hw.ipynb", "bo/hw.ipynb"], ["ada", "ada", "bo"]),
        (["ada/draft.ipynb", "ada/final.ipynb", "bo/Untitled.ipynb"], ["ada", "ada", "bo"]),
        (["known/v1/hw.ipynb", "known/v2/hw.ipynb"], ["known", "known"]),
        (["ada/hw.ipynb", "ada/x/a_1_2_b.png", "ada/x/a_1_3_b.png"], ["ada", "ada", "ada"]),
        (["hw.ipynb", "data/table.csv"], [None, None]),
        (["sec1/ada/hw.ipynb", "sec2/ada/hw.ipynb", "sec2/bo/hw.ipynb"], [None, None, "bo"]),
    ],
)
def test_folders_around_students_are_no_students(paths, senders):
    _, labels = read_names(paths, Context("hw", ["hw"], ids={"known"}))
    assert [labels[path].sender.folder if path in labels else None for path in paths] == senders


def test_each_section_of_a_download_is_read():
    paths = ["a/okaforada_48213_99_hw.ipynb", "b/late/lindbo_48377_98_hw.ipynb", "notes.txt"]
    lms, labels = read_names(paths, CONTEXT)
    assert (lms, [each.sender.user for each in labels.values()]) == (Lms.CANVAS, ["48213", "48377"])


@pytest.mark.parametrize(("clock", "hour"), [("926 PM", 21), ("1226 AM", 0), ("1226 PM", 12)])
def test_brightspace_times_have_no_colon(clock, hour):
    _, label = read(f"40211-88310 - Ada Okafor - Mar 4, 2024 {clock}/hw.ipynb")
    assert label.time == datetime(2024, 3, 4, hour, 26)


@pytest.mark.parametrize(
    ("path", "file"),
    [
        ("ada/hw.ipynb", "hw.ipynb"),
        ("ada/Untitled.ipynb", "Untitled.ipynb"),
        ("ada/hw/hw.ipynb", "hw.ipynb"),
        ("submitted/ada/hw/hw.ipynb", "hw.ipynb"),
        ("ada.ipynb", "hw.ipynb"),
        ("ada.zip", "hw.zip"),
        ("ada_hw.ipynb", "hw.ipynb"),
        ("HW - ada.ipynb", "hw.ipynb"),
        ("hw/ada.ipynb", "hw.ipynb"),
    ],
)
def test_plain_work_is_named_by_student(path, file):
    lms, label = read(path)
    assert (lms, label.sender.folder, label.file) == (Lms.PLAIN, "ada", file)


@pytest.mark.parametrize("path", ["hw.ipynb", "hw (1).ipynb", "notes.txt"])
def test_a_name_without_a_student_has_no_label(path):
    assert read(path) == (Lms.PLAIN, None)


def test_a_file_in_a_students_folder_does_not_make_a_canvas_download():
    lms, labels = read_names(["ada/run_2024_03_final.ipynb", "bo/hw.ipynb"], CONTEXT)
    assert (lms, [label.sender.folder for label in labels.values()]) == (Lms.PLAIN, ["ada", "bo"])


def test_a_number_in_a_canvas_name_is_not_the_user():
    assert read("team_7_48213_9917345_01_hw.ipynb")[1].sender.user == "48213"
    _, label = read("team_700_48213_9917345_hw.ipynb", Context("hw", ids={"48213"}))
    assert (label.sender.user, label.address) == ("48213", "team_48213_9917345_")


def test_a_blackboard_receipt_settles_a_login_with_an_underscore():
    stem = "Homework_a_okafor_attempt_2024-03-04-20-30-10"
    context = Context("hw", open=lambda path: BytesIO(b"Name: Ada Okafor (a_okafor)\n"))
    _, labels = read_names([f"{stem}.txt", f"{stem}_hw.ipynb"], context)
    assert {label.sender for label in labels.values()} == {Person("Ada Okafor", login="a_okafor")}


files = st.from_regex(r"[\w .()-]{1,12}\.ipynb", fullmatch=True)
numbers = st.integers(100, 10**9).map(str)


@given(st.from_regex(r"[a-zé李]{0,12}", fullmatch=True), st.booleans(), numbers, numbers, files)
def test_canvas_names_are_read_back(name, late, user, upload, file):
    _, label = read(f"{name}x{'_LATE' * late}_{user}_{upload}_{file}")
    assert (label.sender.user, label.serial) == (user, int(upload))
    assert (label.late, label.file) == (late, file)


@given(st.from_regex(r"\w+ [\w' .,-]{1,12}", fullmatch=True), numbers, files)
def test_moodle_names_are_read_back(name, number, file):
    path = f"{name}_{number}_assignsubmission_file/{file}"
    _, label = read(path)
    assert label.sender == Person(name, participant=number)
    assert label.address + label.file == path


PIECES = ["_", "/", "1", "48213", " - ", "-", "anon", "LATE", "ada", ".ipynb", ".txt", "hw", "²"]
PIECES += ["_assignsubmission_file", "_attempt_2024-13-04-20-30-10", "Mar 4, 2024 926 PM"]
PIECES += ["submission_1", "sec1", "_2027_03_04", ".zip"]


ODD_NAMES = st.lists(
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=9).map("".join), max_size=4
)
CLASSMATES = {
    Lms.CANVAS: "student_7000{}_9917345_hw.ipynb",
    Lms.MOODLE: "Made Up_7000{}_assignsubmission_file/hw.ipynb",
    Lms.BLACKBOARD: "hw_student{}_attempt_2024-03-04-20-30-10_hw.ipynb",
    Lms.BRIGHTSPACE: "7000{}-8812 - Made Up - Mar 4, 2024 926 PM - hw.ipynb",
}


@pytest.mark.parametrize("lms", CLASSMATES)
@given(odd=ODD_NAMES)
def test_odd_names_change_nothing_for_the_rest_of_a_download(lms, odd):
    usual = [CLASSMATES[lms].format(number) for number in range(5)]
    _, alone = read_names(usual, CONTEXT)
    assert len({label.sender for label in alone.values()}) == 5
    recognised, labels = read_names([*odd, *usual], CONTEXT)
    assert recognised is lms
    assert {path: labels.get(path) for path in usual} == alone
    assert read_names(odd, CONTEXT)[1].keys() <= set(odd), "they can be read by themselves too"


@given(st.text() | st.sampled_from(["..", "con", "NUL.txt", "a" * 300, "李" * 300]))
def test_ids_are_safe_folder_names(text):
    student = safe_id(text)
    assert 0 < len(student.encode()) < 240
    assert not set(student) & set('/\\*?[]{}+,:<>|" \0')
    assert student[0] not in ".-" and student.casefold() not in ("con", "nul.txt")


@pytest.mark.parametrize("name", ["Al Smith, Jr.", "Smith, Jr., Al", "Smith, Al, Jr."])
def test_a_suffix_stays_with_the_surname(name):
    assert Person(name).first_and_last == ("Al", "Smith, Jr.")
