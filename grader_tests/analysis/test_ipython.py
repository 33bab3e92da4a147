"""IPython's syntax becomes Python without moving a line."""

import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core.inputtransformer2 import TransformerManager

from nbcloze.analysis.ipython import as_python, as_runnable, command_of

LINES = ("", "# note", "a = 1", "!ls \\\n  -l", "b = !ls", "%time c = 1", "a?", "if a:\n    %pwd")


@settings(max_examples=100)
@given(st.lists(st.sampled_from(LINES), max_size=5))
def test_lines_stay_in_place_and_a_test_runs_as_ipython_would_run_it(lines):
    source = "\n".join([*lines, "last = 1"])
    for read in (as_python, as_runnable):
        assert ast.parse(read(source)).body[-1].lineno == source.count("\n") + 1
    ipythons = TransformerManager().transform_cell(source)
    assert ast.dump(ast.parse(as_runnable(source))) == ast.dump(ast.parse(ipythons))


def test_a_cell_magic_stays_a_real_call_on_the_first_line():
    call = "get_ipython().run_cell_magic('time', '', 'x = 1\\n')\n"
    assert as_runnable("\n%%time\nx = 1") == call


@pytest.mark.parametrize(
    "line", ["!pip install a", "  % pip install a", "%pip install\\\na", "pip install a"]
)
def test_a_command_is_read_however_it_is_given(line):
    assert command_of(line) == "pip install a"


def test_a_call_in_plain_python_is_no_command():
    assert command_of("os.system('pip install a')") == "os.system('pip install a')"
