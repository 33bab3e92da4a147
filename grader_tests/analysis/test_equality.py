"""Which differences between two pieces of code count."""

import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbcloze.analysis.equality import code_key, is_same_cell, is_same_code
from nbcloze.analysis.prose import text_key

SAME = [
    ("x=f( 1,2 )  # note", "x = f(1, 2)"),
    ("x = 'a'", 'x = """a"""'),
    ("x = f'{d[\"a\"]} b'", "x = f\"{d['a']} b\""),
    ("if a:\n\tb\n\n\tc", "if a:\n  b\n  c"),
    ("  x = 1\n  y = 2", "x = 1\ny = 2"),
    ("x = [1,\n  2]", "x = \\\n[1, 2]"),
    ("x\xa0=\xa01\r\ny = 2", "x = 1\ny = 2"),
    ("1e-3", ".001"),
    ("((a * b) + f(c,))", "a * b + f(c)"),
    ("if a: b\nelse: (c)", "if a:\n  b\nelse:\n  c"),
]
DIFFERENT = [
    ("x = 'a b'", "x = 'ab'"),
    ("x = f'{a} b'", "x = f'{a}b'"),
    ("x = 'a # b'", "x = 'a # c'"),
    ("x = '''a\n\n b'''", "x = '''a\n b'''"),
    ("x = 'a'", "x = b'a'"),
    ("if a:\n  b\n  c", "if a:\n  b\nc"),
    ("if a:\n    b\n  c", "if a:\n    b\n    c"),
    ("not a", "nota"),
    ("a ** b", "a * * b"),
    ("(a + b) * c", "a + b * c"),
    ("%%bash\nls", "%%bash\npwd"),
]
ENDINGS = ["", "\n!ls", "\nx = = 1"]


@pytest.mark.parametrize("ending", ENDINGS)
def test_spelling_does_not_count_and_meaning_does_even_in_broken_code(ending):
    assert [pair for pair in SAME if not is_same_code(*(s + ending for s in pair))] == []
    assert [pair for pair in DIFFERENT if is_same_code(*(s + ending for s in pair))] == []


def test_comments_are_no_code_but_are_part_of_a_cell():
    assert code_key("# note\n\n") == ""
    assert not is_same_cell("x = 1  # mine", "x = 1", "code")
    assert not is_same_cell("'a b'", "'ab'", "code")
    assert is_same_cell("It's\nso", "It's so", "markdown")


def test_the_key_of_prose_stays_as_stored_digests_have_it():
    assert text_key(" a 'b c'\n\td") == 'a"bc"d'


atoms = st.sampled_from(
    ["a", "é", "1", "1.", "1_0.5e+3j", "0xE", "...", "'a b'", "'ab'", "'#'", r"r'\''", "f'{a!r} '"]
)
operators = st.sampled_from(["+", "-", "**", "//", "<=", "!=", ">>", " is not ", " if a else "])
expressions = st.recursive(
    atoms,
    lambda inner: (
        st.builds("({}){}({})".format, inner, operators, inner)
        | st.builds("f({}, # note\n k={}).real".format, inner, inner)
        | st.builds("a[{}:{}]".format, inner, inner)
    ),
    max_leaves=5,
)


@settings(max_examples=300)
@given(expressions)
def test_the_key_of_valid_code_is_the_same_program(expression):
    source = f"def g() -> a:\n\tx //= {expression}\n\treturn (y := x)"
    assert ast.dump(ast.parse(code_key(source))) == ast.dump(ast.parse(source))


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"\n\n'\"#\\()[=:; \tx1.é\r\f\0\ud800%", '"""', "f'"])))
def test_any_text_has_a_key_that_a_comment_above_does_not_change(pieces):
    source = "".join(pieces)
    assert code_key(f"# note\n\n{source}") == code_key(source)
