"""The whole submission, and the desk's other pages, over HTTP."""

from urllib.parse import quote

import pytest

from grader_tests.marking import ACTIVE, LEAKS, ODD_FILE, ODD_ID, Marking

ODD = f"/submission/hw/{quote(ODD_ID, safe='')}"


@pytest.fixture
def client(class_, serve):
    return serve(class_).client("Ada")


def test_the_graded_run_and_the_saved_outputs_are_told_apart(class_, client):
    assert "Saved!" in client.get(f"{ODD}/saved").text
    assert "Saved!" not in client.get(ODD).text
    Marking(class_).give("kim", LEAKS)
    for view in ("", "/page?notebook=hw"):
        assert LEAKS in client.get(f"/submission/hw/kim{view}").text
    assert "Zipped." in client.get("/submission/hw/kim/saved").text


def test_unread_and_ungraded_work_can_be_looked_at(class_, client):
    assert "cut short" in client.get("/submission/hw/jon/saved").text
    assert "No notebook was read" in client.get("/submission/hw/jon").text
    class_.submit("new", class_.work(why="Just in."))
    assert "not been graded" in client.get("/submission/hw/new").text
    assert "Just in." in client.get("/submission/hw/new/saved").text


def test_a_file_is_only_ever_a_download(client):
    answer = client.get(f"{ODD}/file", params={"name": ODD_FILE})
    assert answer.text == ACTIVE
    assert answer.headers["Content-Type"] == "application/octet-stream"
    assert answer.headers["Content-Disposition"].startswith("attachment; filename*=UTF-8''%3Cimg")


@pytest.mark.parametrize(
    "path",
    [
        "/submission/hw/ann/file?name=../../../gradebook.db",
        "/submission/hw/..%2Fsource/file?name=hw.ipynb",
        "/submission/hw/nobody",
        "/submission/hw/a%00b",
        "/submission/..%2F/ann",
        "/mark/hw/hw/nothing",
    ],
)
def test_nothing_outside_a_submission_is_served(client, path):
    assert client.get(path).status_code == 404


def test_every_kind_of_question_opens_for_every_student(class_, client):
    for grade_id in ("total_test", "why", "style", "tidy"):
        path = f"/mark/hw/hw/{grade_id}"
        assert all(client.get(path + below).ok for below in ("", "/answers", "/rubric"))
        for pile in Marking(class_, grade_id).question.piles():
            reply = client.post(f"{path}/open", json={"answer": pile[0].id}).json()
            assert set(reply["seen"]) == {each.id for each in pile}


@pytest.mark.parametrize("body", ["", "[]", '{"seen": {}}', "[" * 100_000])
def test_a_malformed_request_is_refused(client, body):
    answer = client.post("/mark/hw/hw/why/save", data=body, headers={"Accept": "application/json"})
    assert (answer.status_code, "cannot be read" in answer.json()["error"]) == (400, True)
