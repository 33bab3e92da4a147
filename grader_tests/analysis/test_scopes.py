"""The scope analysis, against what running the code really does."""

import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nbcloze.analysis.imports import find_imports
from nbcloze.analysis.names import bound_names, cell_names, free_names, needed_names, read_names
from nbcloze.analysis.scopes import names_in

NAMES = ("a", "b", "c", "top")
# Every part of each of these runs, so the analysis has no excuse for a name too many.
STATEMENTS = (
    "{0} = {1}",
    "{0} += {1}",
    "{0} = {0} + {1}",
    "{0}: int = {1}",
    "{0}, [{1}] = {2}, [1]",
    "({0} := {1})",
    "{0} = len([{1} for {1} in [{2}]])",
    "{0} = len({{{1}: {2} for {1} in [1]}})",
    "{0} = len({{{1} for _ in [1]}})",
    "[({0} := 1) for _ in [{1}]]",
    "{0} = (lambda {1}: {1} + {2})(1)",
    "{0} = len(f'{{{1}}}')",
    "for {0} in [{1}]:\n    {2} = {2} + {0}",
    "if [{0}]:\n    {1} = 1\n    {1} += {2}",
    "with nullcontext({0}) as {1}:\n    {2} = {1}",
    "try:\n    {0} = {1}\nfinally:\n    {2} += 1",
    "match [{0}]:\n    case [{1}] if [{1}]:\n        {2} = {1}",
    "def f({0}):\n    {1} = {0}\n    return {1} + {2}\nf(1)",
    "class K:\n    attribute = {0}",
    "from math import pi as {0}",
)
statement = st.builds(str.format, st.sampled_from(STATEMENTS), *[st.sampled_from(NAMES)] * 3)


class Namespace(dict):
    """Globals that note which names are asked for before they are set."""

    def __init__(self):
        super().__init__()
        self.missing = set()

    def __missing__(self, name):
        if name not in NAMES:
            raise KeyError(name)
        self.missing.add(name)
        return 1


@settings(max_examples=400)
@given(st.lists(statement, min_size=1, max_size=4))
def test_bound_and_free_names_are_those_of_a_real_run(statements):
    source = "\n".join(["from contextlib import nullcontext", *statements])
    namespace, builtins = Namespace(), Namespace()
    builtins.update(__builtins__)
    namespace["__builtins__"] = builtins  # a class body looks there, and not in `__missing__`
    exec(source, namespace)
    assert bound_names(source) == namespace.keys() - {
        "__builtins__",
        "__annotations__",
        "__conditional_annotations__",
        "__annotate__",
    }
    assert needed_names(source) == namespace.missing | builtins.missing
    assert free_names(source) <= read_names(source)


@pytest.mark.parametrize(
    ("source", "bound", "needed"),
    [
        ("def f(n):\n    return f(n - 1) + k", {"f"}, {"k"}),
        ("def top(a):\n    return a", {"top"}, set()),
        ("def f():\n    global n\n    n += 1", {"f"}, {"n"}),
        ("try:\n    f()\nexcept E as e:\n    print(e)", {"e"}, {"f", "E"}),
        ("x = await f([a async for a in b])", {"x"}, {"f", "b"}),
        ("async with a as b:\n    c = b", {"b", "c"}, {"a"}),
        ("from math import *", {"*"}, set()),
        ("del x", {"x"}, set()),
        ("x = (", set(), set()),
    ],
)
def test_names_of_code_that_does_not_simply_run_through(source, bound, needed):
    assert (bound_names(source), needed_names(source)) == (bound, needed)


@pytest.mark.parametrize(
    "source",
    ["def f(a, a): pass", "def f():\n    x = 1\n    global x", "f = " + " + ".join("1" * 900)],
    ids=["repeated parameter", "late global", "deeply nested"],
)
def test_a_statement_without_a_symbol_table_still_binds_its_name(source):
    assert bound_names(f"{source}\ny = z") == {"f", "y"}


def test_variables_are_told_from_other_names():
    names = cell_names(
        "import os\nx = 1\ndef f(p):\n    q = p\n    try: pass\n    except E as e: pass\n"
        "class K:\n    attribute = 1"
    )
    assert (names.variables, names.definitions) == ({"x"}, {"f", "K"})
    assert names.declared >= {"os", "f", "p", "e", "K", "attribute"}
    assert names.declared.isdisjoint({"x", "q"})
    assert names.local >= {"p", "q"}


def test_only_the_lines_above_can_be_asked_about():
    body = ast.parse("a = 1\nfor b in c:\n    d = 1\n    e = 1").body
    assert names_in(body, above_line=4).variables == {"a", "b", "d"}


def test_imports_are_found_with_what_they_stand_for():
    source = "%time import os.path\nimport a.b as c\ndef f():\n    from d.e import g as h"
    assert [(each.name, each.module, each.target) for each in find_imports(source)] == [
        ("os", "os.path", "os"),
        ("c", "a.b", "a.b"),
        ("h", "d.e", "d.e.g"),
    ]
