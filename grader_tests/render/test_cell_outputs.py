import pytest

from grader_tests.render.samples import GIF, PNG, SVG, display, stream, words
from nbcloze.render.cell_outputs import render_outputs


def shown(*outputs):
    return "".join(output.html for output in render_outputs(outputs))


@pytest.mark.parametrize(
    ("mime", "value", "expected"),
    [
        ("image/png", PNG + "\n", f'src="data:image/png;base64,{PNG}"'),
        ("image/gif", GIF, "data:image/gif;base64,"),
        ("image/jpeg", "/9j/4AAQ", "data:image/jpeg;base64,"),
        ("image/svg+xml", SVG, '<img src="data:image/svg+xml;base64,'),
        ("text/html", ["<table><tr>", "<td>1"], "<td>1</td>"),
        ("text/markdown", "**a**", "<strong>a</strong>"),
        ("text/latex", r"$\displaystyle x^2$", "<msup>"),
        ("text/latex", "x^2", "<msup>"),
        ("text/latex", "<b> if $a<b$", "&lt;b&gt; if <math"),
    ],
)
def test_a_rich_output_is_preferred_to_its_text(mime, value, expected):
    assert expected in shown(display({mime: value, "text/plain": "fallback"}))


@pytest.mark.parametrize(
    "bundle",
    [
        {"text/html": '<div id="plot"> </div><script>draw()</script>'},
        {"text/html": '<img src="plot.png">'},
        {"text/html": '<div class="sk-top-container">Please rerun this cell</div>'},
        {"text/html": "<div>" * 10_000},
        {"application/vnd.jupyter.widget-view+json": {"model_id": "1"}},
        {"application/javascript": "draw()"},
        {"image/png": "not base64 é"},
        {"image/png": "AAAA"},
        {"image/png": 3, "text/html": {}, "text/latex": None, "text/markdown": [1]},
    ],
)
def test_an_output_that_cannot_be_shown_falls_back_to_its_text(bundle):
    assert words(shown(display(bundle | {"text/plain": "<Thing>"}))) == "<Thing>"


def test_malformed_outputs_do_not_hide_the_rest():
    broken = [None, {}, display([]), stream(3), {"output_type": "error", "traceback": 3}]
    assert words(shown(*broken, stream("fine"))).endswith("fine")


def test_a_progress_bar_shows_only_its_last_state():
    assert words(shown(stream("10%\r"), stream("\x1b[K100%\r\n"), stream("done"))) == "100% done"


def test_warnings_are_kept_apart_from_printed_text():
    outputs = render_outputs([stream("a"), stream("b", "stderr")])
    assert [output.style for output in outputs] == ["text", "stderr"]


@pytest.mark.parametrize(
    ("codes", "classes"),
    [
        ("0;31", "ansi-red"),
        ("1;94", "ansi-blue ansi-bold"),
        ("38;5;28", "ansi-green"),
        ("38;2;200;0;200;43", "ansi-magenta ansi-marked"),
    ],
)
def test_a_traceback_keeps_its_colours(codes, classes):
    error = {"output_type": "error", "traceback": [f"\x1b[{codes}m<module>\x1b[0m", "KeyError"]}
    assert f'<span class="{classes}">&lt;module&gt;</span>\nKeyError' in shown(error)


def test_an_error_without_a_traceback_is_still_named():
    error = {"output_type": "error", "ename": "KeyError", "evalue": "'a'", "traceback": []}
    assert words(shown(error)) == "KeyError: 'a'"


def test_a_traceback_does_not_show_where_the_graders_libraries_are():
    frame = "File \x1b[32m/home/ta/.venv/lib/python3.11/site-packages/torch/nn.py:12\x1b[39m"
    (shown,) = render_outputs([{"output_type": "error", "traceback": [frame]}])
    assert ">torch/nn.py:12<" in shown.html


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("/srv/env/lib/python3.12/site-packages/a/b.py:3: Warning", "a/b.py:3: Warning"),
        ("File '/opt/py/lib/python3.12/os.py'", "File 'os.py'"),
        ("/var/tmp/nbcloze-ab_12345/tmpx1/work/a.csv", "./a.csv"),
        ("/tmp/nbcloze-ab_12345/tmpx1/tmp/ipykernel_7/123.py:4: Warning", "Line 4: Warning"),
        ("/content/a.csv https://a.invalid/site-packages/b", None),
    ],
)
def test_only_the_grading_machines_folders_are_left_out(printed, expected):
    assert words(shown(stream(printed, "stderr"))) == (expected or printed)


def test_a_plotly_figure_is_said_to_be_missing_once():
    text = words(shown(display({"text/html": "<script>load()</script>"}), display({})))
    assert text.count("such as a plotly figure, is not shown") == 1
