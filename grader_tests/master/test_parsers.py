"""Markers, blanks and typed answers, as properties where that says more than examples."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbcloze.analysis.names import bound_names, needed_names
from nbcloze.analysis.statements import statements
from nbcloze.analysis.tokens import without_comments, without_strings_or_comments
from nbcloze.errors import UnreadableError
from nbcloze.master.blanks import parse_cloze
from nbcloze.master.delimiters import Delimiters, LineError
from nbcloze.master.unfilled_blanks import disarm, unfilled_lines
from nbcloze.submission.blank_answers import known_mistakes, typed_answers
from nbcloze.submission.colab import without_colab
from nbcloze.submission.parsing import parse_notebook

MARKERS = Delimiters()
BEGIN, END = "### BEGIN SOLUTION", "### END SOLUTION"
quick = settings(max_examples=60)

scraps = st.lists(
    st.sampled_from(
        [*"\n\n'\"#\\()=:; \txé\r\f\0", "___", '"""', "%pip install x", "if x:", "drive."]
    )
).map("".join)
expressions = st.sampled_from(
    ["7", "0.25", "rows[1:]", "f(a, b)", "-n", "'a # b'", "x if y else z"]
)
any_json = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "code", "x = 1", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                ["source", "cell_type", "metadata", "nbgrader", "grade_id", "id", "attachments"]
            ),
            inner,
        )
    ),
    max_leaves=8,
)


def cloze_of(*lines):
    return parse_cloze("\n".join(lines), MARKERS.solution, is_code=True)


@quick
@given(st.sampled_from(list(MARKERS)), st.data())
def test_any_one_slip_in_both_markers_is_refused(region, data):
    at = data.draw(st.integers(1, len(region.end) - 4))
    slip = data.draw(st.sampled_from(["", "Q", "_"]))
    begin, end = (
        each[:-at] + slip + each[len(each) - at + 1 :] for each in (region.begin, region.end)
    )
    with pytest.raises(LineError, match="line 2"):
        MARKERS.check(f"x = 1\n### {begin}\nsecret\n### {end}")


@quick
@given(
    st.lists(
        st.sampled_from(
            [BEGIN, END, "shown = 1", "x = 77  # BLANK: 77", "# WRONG: 77", "# | 77", ""]
        )
    )
)
def test_a_cell_is_refused_or_released_without_its_answers(lines):
    with suppress(LineError):
        released = cloze_of(*lines).release("pass")
        assert "77" not in released
        assert "SOLUTION" not in released


@quick
@given(expressions, expressions, st.sampled_from(["", "  # my note"]))
def test_what_is_typed_into_blanks_is_read_back(first, second, comment):
    cloze = cloze_of(BEGIN, "fit(rows, depth=3)  # BLANK: 3", "size = 0.2  # BLANK: 0.2", END)
    answers = dict(zip(cloze.gaps, (first, second), strict=True))
    source = cloze.fill(answers).replace("depth=", "depth = ") + comment
    assert typed_answers(cloze, source) == answers


def test_a_block_with_blanks_leaves_a_stub_for_its_other_code():
    cloze = cloze_of(
        "def f():", f"    {BEGIN}", "    a = 1  # BLANK: 1", "    return a", f"    {END}"
    )
    assert cloze.release("pass") == "def f():\n    a = ___\n    pass"
    assert cloze.fill() == "def f():\n    a = 1\n    return a"


def test_a_known_mistake_is_recognised_however_it_is_spaced():
    lines = [
        "x = a - b  # BLANK: a - b",
        "# WRONG: b - a",
        "# WRONG: a + b",
        "# HINT: Mind",
        "# HINT: the sign.",
    ]
    cloze = cloze_of(BEGIN, *lines, "# RIGHT: -b + a", END)
    assert [known.hint for known in known_mistakes(cloze, "x=b-a")] == ["Mind the sign."]
    assert known_mistakes(cloze, "x = -b + a") == []


@quick
@given(scraps)
def test_any_text_keeps_its_line_numbers(source):
    for rewrite in (without_comments, without_strings_or_comments, disarm, without_colab):
        assert rewrite(source).count("\n") == source.count("\n")


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("a = 1\nb = ___", (2,)),
        ("f(\n    ___,\n)", (2,)),
        ("if x:\n        a = (\n  b = rows.___()", (3,)),
        ("for ___ in range(3): pass", ()),
        ("a = '___'  # ___\n'''\n___\n'''\n____ = a___", ()),
    ],
)
def test_only_a_blank_in_the_code_is_unfilled(source, lines):
    assert unfilled_lines(source) == lines


def test_only_the_statement_with_a_blank_raises():
    names = {}
    with pytest.raises(NotImplementedError, match="not filled in"):
        exec(disarm("é = 1\nfor n in [2]:\n    é += n; m = max(\n        ___)\nafter = 1"), names)
    assert (names["é"], "after" in names) == (3, False)


@pytest.mark.parametrize(
    "setup",
    [
        "!pip install -q a \\\n  b",
        "%conda install a",
        "!{sys.executable} -m pip install a",
        "import google.colab",
        "from google.colab import drive as d; d.mount('/content/drive')",
        "from google.colab import files\nfiles.upload()",
        "pip install a",
        "try:\n    import google.colab\n    x = 0\nexcept ImportError:\n    pass",
    ],
)
def test_colabs_setup_is_skipped_and_the_rest_runs(setup):
    names = {}
    exec(without_colab(f"x = 1\n{setup}\nx += 1"), names)
    assert names["x"] == 2


def test_a_students_own_names_are_not_taken_for_colabs():
    source = (
        "class Car:\n    def mount(self): return 5\n"
        "drive = Car()\nx = drive.mount()\nnote = '''\n!pip install a\n'''"
    )
    assert without_colab(source) == source


def test_a_cell_needs_what_it_reads_before_it_defines_it():
    source = (
        "import os\nrows = clean(rows)\nn = len(rows)\ndef f(a):\n    b = a\n    return b + k, os"
    )
    assert needed_names(source) == {"clean", "rows", "k"}
    assert bound_names(source) == {"os", "rows", "n", "f"}


@quick
@given(st.lists(any_json, max_size=3), any_json)
def test_any_json_is_read_as_text_or_refused_plainly(cells, metadata):
    with suppress(UnreadableError):
        submission = parse_notebook(json.dumps({"cells": cells, "metadata": metadata}).encode())
        assert all(cell.source.encode().decode() == cell.source for cell in submission.cells)


@quick
@given(st.binary(max_size=30))
def test_other_bytes_are_refused_in_one_line(content):
    with pytest.raises(UnreadableError, match=r"\Ait [^\n]+\Z"):
        parse_notebook(content)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_notebook_is_read_however_windows_saved_it(encoding):
    notebook = {"cells": [{"cell_type": "code", "source": ["é = 1\r\n", "b = 2"]}]}
    content = json.dumps(notebook, ensure_ascii=False).encode(encoding)
    assert parse_notebook(content).cells[0].source == "é = 1\nb = 2"


@pytest.mark.parametrize(
    ("source", "bound", "read"),
    [
        ("%time x = f(y)", {"x"}, {"f", "y"}),
        ("%%time\nx = y", {"x"}, {"y"}),
        ("%%bash\nx=y", set(), set()),
        ("df.head?\nx = y", {"x"}, {"y"}),
        ("x = !ls \\\n  -l\nz = y", {"x", "z"}, {"y"}),
        ("\n  x = y\n  z = x", {"x", "z"}, {"y"}),
        ("x += y", {"x"}, {"x", "y"}),
    ],
)
def test_ipythons_syntax_is_read_as_ipython_reads_it(source, bound, read):
    assert (bound_names(source), needed_names(source) - {"get_ipython"}) == (bound, read)


LINES = (
    "a = 1",
    "b = [a,\n  2]",
    "if a:\n    c = 3\nelse:\n    c = 4",
    "!ls",
    "d = 5; e = 6",
    "# no",
)


@quick
@given(st.lists(st.sampled_from(LINES), max_size=6), st.integers(0, 6))
def test_a_cell_splits_into_its_statements_even_around_a_syntax_error(lines, at):
    whole = [line for line in lines if not line.startswith("#")]
    assert [each.source for each in statements("\n".join(lines))] == whole
    broken = "\n".join([*lines[:at], "x = = 1", *lines[at:]])
    assert [each.source for each in statements(broken)] == whole
