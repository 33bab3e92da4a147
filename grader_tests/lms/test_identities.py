import pytest

from grader_tests.courses import small_master
from grader_tests.lms.downloads import (
    CANVAS,
    collect_zip,
    files_under,
    in_moodle,
    worksheet,
)
from nbcloze.errors import NbclozeError
from nbcloze.gradebook.students import Student, write_students

ADA = "Ada Okafor"


@pytest.fixture
def course(small):
    small.write_master(small_master(), "hw2")
    return small


def add_student(course, student, **details):
    with course.assignment().course.gradebook.transaction() as session:
        write_students(session, [Student(student, **details)])


def submitted(course):
    return files_under(course.root / "submitted")


def test_a_roster_that_comes_later_adds_details_and_keeps_the_id(course):
    collect_zip(course, {"okaforada_48213_1_hw.ipynb": "one"})
    result = collect_zip(course, {"lindqvistada_48213_2_hw.ipynb": "two"}, CANVAS, "hw2")
    assert list(result.changes) == ["okaforada-48213"]
    assert course.statuses()["okaforada-48213"].student.name == ADA
    assert "aokafor" not in course.statuses()


def test_a_roster_is_needed_only_once(course):
    collect_zip(course, {"okaforada_48213_1_hw.ipynb": "one"}, CANVAS)
    result = collect_zip(course, {"lindqvistbo_48377_2_hw.ipynb": "two"}, name="hw2")
    assert list(result.changes) == ["blindqvist"]


@pytest.mark.parametrize(
    ("student", "details", "path", "roster"),
    [
        ("s1", {"lms_user_id": "48213"}, "okaforada_48213_1_hw.ipynb", CANVAS),
        ("48213", {}, "okaforada_48213_1_hw.ipynb", None),
        ("AOkafor", {"lms_user_id": "from-lti"}, "okaforada_48213_1_hw.ipynb", CANVAS),
        ("S001", {}, "okaforada_48213_1_hw.ipynb", CANVAS),
        ("s1", {"first_name": "Ada", "last_name": "Okafor"}, "okaforada_48213_1_hw.ipynb", None),
        ("s1", {"email": "ADA@x.edu"}, in_moodle(ADA, 7), worksheet((7, ADA, "ada@x.edu"))),
        ("s1", {"email": "ada@x.edu"}, "ada@x.edu/hw.ipynb", None),
    ],
    ids=["lms id", "id", "login", "number", "name", "email", "folder"],
)
def test_students_already_in_the_gradebook_are_found(course, student, details, path, roster):
    add_student(course, student, **details)
    assert list(collect_zip(course, {path: "work"}, roster).changes) == [student]


@pytest.mark.parametrize(
    "path", ["demoann_40211_99_hw.ipynb", "40211-88310 - Ann Demo - Mar 4, 2024 926 PM/hw.ipynb"]
)
@pytest.mark.parametrize(
    "roster",
    ["username,student id,name\nann,40300,Ann Demo\nbob,40211,Bob Demo\n", "id\n40211\n"],
    ids=["number", "id"],
)
def test_an_lms_id_is_not_a_student_number(course, path, roster):
    (student,) = collect_zip(course, {path: "work"}, roster).changes
    assert student == "ann" if "ann" in roster else student.endswith("-40211")


def test_a_few_lms_ids_may_equal_students_ids_by_chance(course):
    add_student(course, "40211")
    files = {f"demo{name}_{user}_9_hw.ipynb": name for name, user in (("a", 40211), ("b", 40212))}
    assert list(collect_zip(course, files).changes) == ["demoa-40211", "demob-40212"]


def test_canvass_ids_are_not_brightspaces(course):
    collect_zip(course, {"40211-88310 - Bob Demo - Mar 4, 2024 926 PM/hw.ipynb": "bob's"})
    assert collect_zip(course, {"demoann_40211_99_hw.ipynb": "ann's"}).changes == {
        "demoann-40211": "new"
    }


@pytest.mark.parametrize(
    ("name", "student"), [("Ann B. Smith", "asmith"), ("Al Smith", "asmith-2")]
)
@pytest.mark.parametrize("columns", [("username", "email"), ("email", "username")])
def test_half_an_email_is_a_login_only_if_the_names_agree(course, columns, name, student):
    ids = {"username": "asmith", "email": "asmith@example.edu"}
    first, second = (f"{column},name\n{ids[column]}," for column in columns)
    collect_zip(course, {"bo/hw.ipynb": "work"}, f"{first}Ann Smith\n")
    assert collect_zip(course, {"bo/hw.ipynb": "work"}, f"{second}{name}\n").absent == [student]


def test_a_name_does_not_outweigh_another_lms_id(course):
    add_student(course, "s1", first_name="Ada", last_name="Okafor", lms_user_id="1")
    files = {"okaforada_48213_1_hw.ipynb": "one", "okaforada_48214_2_hw.ipynb": "two"}
    assert list(collect_zip(course, files).changes) == ["okaforada-48213", "okaforada-48214"]


def test_moodle_students_are_followed_by_name_until_a_worksheet_comes(course):
    collect_zip(course, {in_moodle(ADA, 7): "one"})
    result = collect_zip(course, {in_moodle(ADA, 90): "two"}, name="hw2")
    assert result.notes == ["Ada Okafor (90) was matched to ada-okafor by name alone."]
    collect_zip(course, {in_moodle(ADA, 90): "two"}, worksheet((90, ADA, "ada@x.edu")), "hw2")
    assert [each.student.email for each in course.statuses().values()] == ["ada@x.edu"]


def test_namesakes_in_moodle_wait_until_emails_tell_them_apart(course):
    first = {in_moodle(ADA, 7): "a1", in_moodle(ADA, 8): "b1"}
    second = {in_moodle(ADA, 90): "b2", in_moodle(ADA, 91): "a2"}
    collect_zip(course, first)
    result = collect_zip(course, second, name="hw2")
    assert result.needs_attention and not result.changes
    assert "could be ada-okafor-7 or ada-okafor-8. Give a --roster" in result.left[0].reason

    collect_zip(course, first, worksheet((7, ADA, "a@x.edu"), (8, ADA, "b@x.edu")))
    collect_zip(course, second, worksheet((90, ADA, "b@x.edu"), (91, ADA, "a@x.edu")), "hw2")
    assert submitted(course)["ada-okafor-7/hw2/hw.ipynb"] == "a2"
    assert submitted(course)["ada-okafor-8/hw2/hw.ipynb"] == "b2"


def test_the_fix_that_a_doubt_names_works(course):
    add_student(course, "s1", first_name="Ada", last_name="Okafor")
    files = {in_moodle(ADA, 7): "a", in_moodle(ADA, 8): "b"}
    roster = worksheet((7, ADA, "a@x.edu"), (8, ADA, "b@x.edu"))
    result = collect_zip(course, files, roster)
    assert not result.changes
    assert "nbgrader db student add ID --email a@x.edu" in result.left[0].reason
    course.run("nbgrader", "db", "student", "add", "s1", "--email", "a@x.edu")
    assert list(collect_zip(course, files, roster).changes) == ["s1", "b"]


def test_work_given_to_a_namesake_is_taken_back_with_its_marks(course):
    collect_zip(course, {in_moodle(ADA, 90): "a"}, worksheet((90, ADA, "a@x.edu")), "hw2")
    files = {in_moodle(ADA, 8): course.work()}
    collect_zip(course, files)
    course.grade()
    course.mark("a", "why", 4)
    result = collect_zip(course, files, worksheet((7, ADA, "a@x.edu"), (8, ADA, "b@x.edu")))
    assert "The work collected as a's is b's" in result.notes[0]
    course.grade()
    states = {student: each.state for student, each in course.statuses().items()}
    assert states == {"a": "absent", "b": "graded"}
    assert course.statuses()["b"].score == 9
    assert not (course.root / "feedback/a/hw").exists()


def test_blind_work_keeps_its_id_when_names_are_revealed(course):
    collect_zip(course, {in_moodle("Participant", 7): "a", in_moodle("Participant", 8): "b"})
    other = collect_zip(course, {in_moodle("Participant", 90): "c"}, name="hw2")
    assert list(other.changes) == ["anon-90-hw2"]
    result = collect_zip(course, {in_moodle(ADA, 7): "a"}, worksheet((7, ADA, "a@x.edu")))
    assert result.changes == {"anon-7-hw": "unchanged"}


def test_another_assignments_worksheet_is_refused(course):
    with pytest.raises(NbclozeError, match="another assignment's"):
        collect_zip(course, {in_moodle(ADA, 7): "a"}, worksheet((90, ADA, "a@x.edu")))
    assert not course.statuses()


def test_ids_that_would_clash_stay_apart_and_stay_the_same(course):
    files = {f"{name}/hw.ipynb": name for name in ("Ann", "ann", "a*b", "a?b", ".dot")}
    for name in ("hw", "hw2"):
        collect_zip(course, files, name=name)
        own = {p.split("/")[0]: text for p, text in submitted(course).items() if f"/{name}/" in p}
        assert own == {"Ann": "Ann", "ann-2": "ann", "a-b": "a*b", "a-b-2": "a?b", "dot": ".dot"}
