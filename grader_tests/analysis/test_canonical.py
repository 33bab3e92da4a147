"""Which cells may run as one, and which code could tell."""

import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbcloze.analysis.canonical import canonical_text
from nbcloze.analysis.introspection import reads_its_text, unbroken_cells

LINES = ["x = f(1, 'a')", "if x: y = '# no comment'", "z = [\n  1,\n]", 'print(f"{x = }")', "x.y()"]


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.sampled_from(LINES), min_size=1), st.lists(st.text("ab #'\"(;", max_size=6)))
def test_comments_and_empty_lines_leave_no_trace(lines, remarks):
    commented = [f"\n{line}  # {remark}" for line, remark in zip(lines, remarks, strict=False)]
    source = "\n".join(commented + lines[len(commented) :])
    assert canonical_text(source) == canonical_text("\n".join(lines))
    assert ast.dump(ast.parse(canonical_text(source))) == ast.dump(ast.parse(source))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("x.y()", "x.y();"),
        ("s = 'a b'", "s = 'a  b'"),
        ("if a:\n  b = 1\nc = 1", "if a:\n  b = 1\n  c = 1"),
        ("s = f'{x=}'", "s = f'{x = }'"),
        ("x = 1", "x = 1.0"),
    ],
)
def test_code_that_acts_otherwise_stays_apart(one, other):
    assert len({canonical_text(one), canonical_text(other), None}) == 3


@pytest.mark.parametrize(
    "source", ["pwd", "ls -l", "%time 1", "!ls", "x = (", "s = '\\d'", "In [1]: x", " x = 1"]
)
def test_what_ipython_or_the_parser_reads_as_written_has_no_canonical_text(source):
    assert canonical_text(source) is None


@pytest.mark.parametrize(
    "source",
    [
        "In[1]",
        "print(_i)",
        "globals()['In']",
        "%history",
        "e.__traceback__.tb_lineno",
        "[*globals()]",
    ],
)
def test_code_that_can_see_the_text_of_cells_is_known(source):
    assert reads_its_text(source)


@pytest.mark.parametrize(
    "source",
    ["# In short\nprint('In all')", "'x' not in globals()", "if __name__ == '__main__': main()"],
)
def test_everyday_code_is_not_taken_for_it(source):
    assert not reads_its_text(source)


@pytest.mark.parametrize(
    ("cells", "unbroken"),
    [
        (["a", "t = time.time()", "b", "time.time() - t", "c"], {2, 3}),
        (["a", "t = time.time(); b; time.time() - t", "c"], set()),
        (["a", "def lap(): laps.append(time.time())", "lap()", "lap()"], {2, 3}),
        (["a", "pid = os.getpid()", "b", "c"], {2, 3}),
        (["time.sleep(1)  # time()", "b"], set()),
    ],
)
def test_no_fork_comes_where_code_could_notice_it(cells, unbroken):
    assert unbroken_cells(cells) == unbroken
