import csv
import io
import zipfile

from requests import Request

from grader_tests.lms.downloads import CANVAS, write_roster, write_zip
from grader_tests.render.samples import words
from grader_tests.waiting import Gate, eventually, gate_settings
from nbcloze import limits

BAIT = "<img src=x onerror=window.ran=1>"


def press(page, name):
    """By the keyboard alone."""
    target = page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first
    target.and_(page.locator(":not(:disabled)")).wait_for()
    for _ in range(60):
        if target.evaluate("element => element === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {name}")


def downloaded(page):
    with page.expect_download() as download:
        press(page, "Download hw-")
    return download.value.path().read_bytes()


def run_step(client, step, **fields):
    """Returns the words of the page once the step has ended."""
    answer = client.post(f"/assignment/hw/step/{step}", data=fields)
    assert answer.ok, answer.text
    eventually(lambda: not client.get(f"/assignment/hw/step/{step}").json()["running"])
    return words(client.get(answer.url.removeprefix(client.url)).text)


def upload(client, kind, name, content):
    return client.post(f"/assignment/hw/upload/{kind}", params={"name": name}, data=content)


def test_a_week_goes_from_the_download_to_the_export(small, serve, browser_page, tmp_path):
    gate = Gate(tmp_path / "gates")
    small.configure(gate_settings(tmp_path / "gates"))
    files = {
        "okaforada_48213_1_hw.ipynb": small.work(solved=False),
        "lindqvistbo_48377_2_hw.ipynb": small.work(total=f"{gate.code}\ntotal = 6"),
        f"{BAIT}.txt": "stray",
    }
    server, page = serve(small), browser_page
    page.set_default_timeout(120_000)
    page.goto(server.link)
    press(page, "Collect hw")
    page.set_input_files("#download", write_zip(tmp_path / "submissions.zip", files))
    page.set_input_files("#roster", write_roster(small, CANVAS.replace("10.00", "20.00")))
    press(page, "Collect")
    page.get_by_text("Collected 2 of the 3 files").wait_for()
    assert page.get_by_text(f"Not collected: {BAIT}.txt").is_visible()
    assert page.evaluate("window.ran") is None

    press(page, "Grade 2 students")
    page.locator("progress").wait_for()
    page.reload()
    page.locator("progress[max='2']").wait_for()
    client = server.client("Ada")
    assert "started, is still running" in client.post("/assignment/hw/step/grade").text
    excuse = client.post("/assignment/hw/student/cnunez", data={"action": "excuse"})
    assert excuse.status_code == 409
    gate.open()
    page.get_by_text("hw: 1 graded, 1 awaiting marks, 1 absent.").wait_for()
    gate.close()  # a new file in a readable folder would outdate the scores

    press(page, "Export")
    page.get_by_text("hw has 10 points, but 20 in the LMS").wait_for()
    small.mark("blindqvist", "why", 1)
    page.select_option("[name=scale]", "yes")
    press(page, "Export")
    rows = list(csv.reader(io.StringIO(downloaded(page).decode())))
    assert [(row[3], row[-1]) for row in rows[2:]] == [("aokafor", "0"), ("blindqvist", "12")]

    press(page, "Pack the pages")
    page.get_by_text("2 students' pages").wait_for()
    assert len(zipfile.ZipFile(io.BytesIO(downloaded(page))).namelist()) == 2
    page.goto(f"{server.url}/assignment/hw?state=graded")
    assert page.get_by_text("Download hw-").count() == 0  # it may be out of date by now
    page.fill("[type=search]", "lindq")
    assert words(page.inner_text("#class tbody")) == "Bo Lindqvist blindqvist Graded 6"
    assert not list(small.root.glob(".nbcloze-tasks/hw/uploads/*"))


def test_grading_waits_for_the_command_line_outlives_the_server_and_can_be_stopped(small, serve):
    small.submit("ada", small.work())
    first = serve(small)
    with small.assignment().course.locked():
        first.client().post("/assignment/hw/step/grade")
        first.stop()
        client = serve(small).client()

        def state():
            return client.get("/assignment/hw/step/grade").json()

        eventually(lambda: "Another command is at work" in state()["text"])
        client.post("/assignment/hw/step/grade/stop")
        eventually(lambda: not state()["running"])
    shown = words(client.get("/assignment/hw").text)
    assert "It stopped before the end" in shown and "1 out of date" in shown


def test_a_mailed_notebook_is_collected_and_undone_and_a_bad_file_is_named(small, serve):
    client = serve(small).client()
    content = small.submit("ada", small.work()).read_bytes()
    ticket = upload(client, "download", "bo.ipynb", content).json()["ticket"]
    assert "Students: 1 new" in run_step(client, "collect", download=ticket)
    assert "Work moved to attempts/: bo" in run_step(client, "collect", undo="yes")
    assert list(small.statuses()) == ["ada"]
    ticket = upload(client, "download", "--undo", b"no zip").json()["ticket"]
    shown = run_step(client, "collect", download=ticket)
    assert "--undo" in shown and "zip" in shown and ".nbcloze-tasks" not in shown
    for fields in ({}, {"download": "../.."}):
        assert client.post("/assignment/hw/step/collect", data=fields).status_code == 400


def test_a_file_past_its_limit_is_refused_before_it_is_sent(
    small, serve, browser_page, monkeypatch
):
    monkeypatch.setattr(limits, "ROSTER_MB", 1)
    server, content = serve(small), bytes(limits.MEGABYTE + 1)
    browser_page.goto(server.link)
    browser_page.goto(f"{server.url}/assignment/hw")
    drop = """(zone, size) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(size)], "class.csv"));
        zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        return zone.querySelector("input").files.length;
    }"""
    zone = browser_page.locator("[for=roster]")
    assert zone.evaluate(drop, 10) == 1
    assert zone.evaluate(drop, len(content)) == 0
    assert browser_page.get_by_text("class.csv is larger than the limit of 1 MB").is_visible()
    announced = {"Content-Length": str(len(content))}
    client = server.client()
    path = "/assignment/hw/upload/roster?name=class.csv"
    request = client.prepare_request(Request("POST", server.url + path))
    request.headers.update(announced)  # with no body, so only an early refusal can answer
    assert client.send(request, timeout=60).status_code == 413
