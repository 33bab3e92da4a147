import csv
import io
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader_tests.lms.downloads import CANVAS, worksheet
from nbcloze.errors import UnreadableError
from nbcloze.lms.people import Lms, Person
from nbcloze.lms.rosters import parse_roster, read_roster
from nbcloze.lms.sheets import SEPARATORS, Sheet, new_sheet, parse_sheet

MOODLE = worksheet((7, "Ada Okafor", "ada@example.edu"), (8, "Bo Smith, Jr.", "bo@example.edu"))
PLAIN = "id,first_name,last_name,email\n007,Ada,Okafor,ada@example.edu\nbo,Bo,Lindqvist,\n"
SPANISH = """\
Identificador;Nombre completo;Dirección de correo;Estado;Grupo;Nota;Nota máxima;Se puede cambiar;\
Última modificación (entrega);Última modificación (nota);Comentarios
Participante7;Ada Okafor;ada@example.edu;Enviado;1;10,00;10,00;Sí;4 de marzo de 2024, 21:00;-;
"""


def people(text):
    return list(parse_roster(text).people.values())


def test_canvas_rows_that_are_no_students_are_skipped():
    assert [person.login for person in people(CANVAS)] == ["aokafor", "blindqvist", "cnunez"]
    assert people(CANVAS)[0] == Person(
        "Okafor, Ada", "aokafor", "S001", user="48213", lms=Lms.CANVAS
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_roster_is_read_in_each_encoding_that_excel_saves(tmp_path, encoding):
    (tmp_path / "class.csv").write_text(CANVAS, encoding)
    assert list(read_roster(tmp_path / "class.csv").people.values()) == people(CANVAS)


def test_a_canvas_header_may_be_sorted_in_among_the_students():
    text = CANVAS + "".join(f'"Demo, {n}",{n + 1},,demo{n},ML-01\n' for n in range(40))
    assert set(people("\n".join(sorted(text.splitlines())))) == set(people(text))


@pytest.mark.parametrize(
    ("lms", "text"),
    [
        (Lms.BRIGHTSPACE, "OrgDefinedId,Username,End-of-Line Indicator\n#1,#ada,#\n"),
        (Lms.BLACKBOARD, "Username\tStudent ID\tHW [Total Pts: 15 Score] |409578\nada\t1\t\n"),
    ],
)
def test_other_gradebooks_are_recognised(lms, text):
    assert (parse_roster(text).lms, people(text)) == (lms, [Person(login="ada", number="1")])


def test_a_translated_worksheet_is_read_by_its_layout():
    roster = parse_roster(SPANISH)
    assert roster.lms is Lms.MOODLE
    assert people(SPANISH) == [Person("Ada Okafor", email="ada@example.edu", participant="7")]
    assert [roster.columns[name] for name in ("grade", "maximum", "time")] == [5, 6, 8]


def test_a_translated_worksheet_may_hide_emails():
    text = SPANISH.replace("Dirección de correo;", "").replace("ada@example.edu;", "")
    assert people(text) == [Person("Ada Okafor", participant="7")]


def test_a_row_of_totals_and_ids_saved_as_decimals_change_nothing():
    assert people(MOODLE + "Total,,,,17.5\n") == people(MOODLE)
    assert people(CANVAS.replace("48213", "48213.0")) == people(CANVAS)
    roster = parse_roster("username,student id,group\nada,12.0,1.0\nbo,,NaN\n")
    assert roster.groups == {Person(login="ada", number="12"): "1", Person(login="bo"): ""}


def test_a_blind_worksheet_names_nobody():
    text = "Identifier,Status,Grade,Maximum Grade\nParticipant 7,Submitted,,10.00\n"
    assert people(text) == [Person(participant="7", anonymous=True)]


@pytest.mark.parametrize(
    ("text", "login"),
    [
        (PLAIN, "007"),
        ("Last Name,First Name,Username,Student ID\nOkafor,Ada,aokafor,1\n", "aokafor"),
        ("Student,ID,Section\nAda Okafor,aokafor,1\n", "aokafor"),
        ("id,name,email,year,group,notes\ns001,Ada Okafor,a@example.edu,2,1,\n", "s001"),
        ("id\naokafor\n", "aokafor"),
    ],
)
def test_other_class_lists_give_a_login(text, login):
    assert (parse_roster(text).lms, people(text)[0].login) == (Lms.PLAIN, login)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"PK\x03\x04\x14\x00", "Save the sheet as CSV"),
        (b"", "no header"),
        (b"id,name\n", "no students"),
        (b"id,name\nada,Ada Okafor\nada,Ada Lindqvist\n", "rows 2 and 3 give 'ada'"),
        (CANVAS.replace("48213", "4.82E+04").encode(), "row 4 has the ID '4.82E"),
    ],
)
def test_a_roster_that_cannot_be_used_says_why(tmp_path, content, cause):
    (tmp_path / "class.csv").write_bytes(content)
    with pytest.raises(UnreadableError, match=f"class.csv.*{cause}"):
        read_roster(tmp_path / "class.csv")


@given(
    text=st.sampled_from([CANVAS, MOODLE, PLAIN]),
    separator=st.sampled_from(SEPARATORS),
    newline=st.sampled_from(["\n", "\r\n"]),
    bom=st.booleans(),
    case=st.sampled_from([str, str.upper, str.lower, " {} ".format]),
    above=st.lists(st.sampled_from([[], ["Students"], ["ML, spring", "", ""], ["sep=;"]])),
    gap=st.sampled_from([[], [[]], [["", "", ""]]]),
)
def test_how_a_spreadsheet_saves_it_changes_nothing(
    text, separator, newline, bom, case, above, gap
):
    header, first, *rest = parse_sheet(text, ",").rows
    rows = [*above[:5], [case(title) for title in header], first, *gap, *rest, *gap]
    saved = Sheet(rows, separator, newline, bom).text()
    assert people(saved) == people(text)
    assert parse_roster(saved).sheet.text() == saved


@given(st.lists(st.sampled_from([*',;"\n\r\0 1@x', "id", "Section", "Identifier", "Grade"])))
def test_any_text_is_a_roster_or_is_refused(pieces):
    with suppress(UnreadableError):
        assert people("".join(pieces))


@given(st.lists(st.text() | st.sampled_from(["=1+1", " @x", "-2", "Smith, Jr."]), min_size=2))
def test_cells_stay_text(cells):
    (row,) = csv.reader(io.StringIO(new_sheet([cells]).text(), newline=""))
    assert all(shown in (cell, f"'{cell}") for shown, cell in zip(row, cells, strict=True))
    assert not any(shown.lstrip().startswith(tuple("=+-@")) for shown in row)
