"""The orders that a kernel takes, above all to run a compiled piece of a test."""

import ast
import base64
import marshal

import pytest

from grader_tests.execution.running import engine, run, text
from nbcloze.execution.interface import Ending, Step
from nbcloze.kernel.spec import HELPER, TEST_FILE


@pytest.fixture(scope="module")
def warm():
    with engine() as executor:
        yield executor


def piece(source, private=None):
    source = source.replace("runner", HELPER)
    code = compile(source, TEST_FILE, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    return Step(order={"test": base64.b64encode(marshal.dumps(code)).decode(), "private": private})


def answers(executor, *steps, **options):
    return [result.answer for result in run(executor, *steps, **options)]


def test_a_piece_reports_that_it_finished_or_where_it_failed(warm):
    _, passed, awaited, failed, left = answers(
        warm,
        "def f():\n    return 1 / 0",
        piece("assert f"),
        piece("import asyncio; await asyncio.sleep(0)"),
        piece("pass\nf()"),
        piece("raise SystemExit(0)"),
    )
    assert passed == awaited == {"checks": [], "finished": True}
    assert (
        failed["error"].items()
        >= {
            "type": "ZeroDivisionError",
            "message": "division by zero",
            "test_line": 2,
            "notebook_line": "return 1 / 0",
        }.items()
    )
    assert "finished" not in failed and "finished" not in left


def test_a_piece_that_hangs_or_crashes_has_not_finished(warm):
    steps = [piece("while True: pass"), piece("import os; os._exit(0)"), piece("pass")]
    results = run(warm, *steps, patience=0.5)
    assert [r.ending for r in results] == [Ending.TIMEOUT, Ending.CRASH, Ending.OK]
    assert [r.answer.get("finished") for r in results] == [None, None, True]


def test_each_check_sends_its_value_or_why_it_has_none(warm):
    checks = (
        "for site, f in enumerate([lambda: (1, 2), object, lambda: 1 / 0]): runner.send(site, f)"
    )
    value, unsendable, error = answers(warm, piece(checks))[0]["checks"]
    assert value == {"site": 0, "value": [1, 2]}
    assert unsendable == {"site": 1, "unsendable": "an object of type object"}
    assert error["error"]["type"] == "ZeroDivisionError"


def test_the_master_records_what_is_wanted(warm):
    [check] = answers(warm, piece("runner.record(7, 0.91, 0.9, within=0.1)"))[0]["checks"]
    assert (check["value"], check["wanted"]["expected"], check["site"]) == (0.91, 0.9, 7)


def test_only_a_number_counts_as_a_last_value(warm):
    steps = [piece(f"runner.last({value})") for value in ("1", "False", "'1'", "float('nan')")]
    lasts = [repr(answer.get("last")) for answer in answers(warm, *steps)]
    assert lasts == ["1.0", "False", "None", "nan"]


def test_tests_call_what_was_pinned_whatever_is_rebound_later(warm):
    calls = "[runner.real(p, None)(-1) for p in ('builtins.abs', 'math.fabs', 'double')]"
    *_, answer = answers(
        warm,
        Step(order={"imports": ["math.fabs", "no.such.thing"]}),
        Step("def double(n): return 2 * n", {"pins": ["double"]}),
        "import math; abs = math.fabs = double = lambda n: 0",
        piece(f"runner.send(0, lambda: {calls})"),
    )
    assert answer["checks"][0]["value"] == [1, 1, -2]


def test_an_object_that_equals_everything_is_caught_inside_containers_too(warm):
    values = "[object()]", "Yes()", "{1: [Yes()]}"
    *_, last = answers(
        warm,
        "class Yes:\n    def __eq__(self, other): return True",
        *(piece(f"runner.compared({at}, {value})") for at, value in enumerate(values)),
        Step(order={"liars": True}),
    )
    assert last["liars"] == [[0, 1], [0, 2]]


def test_hidden_pieces_share_their_variables_only_with_each_other(warm):
    _, _, between, later = run(
        warm,
        "x = 'mine'",
        piece("x = y = 'hidden'", ["x", "y"]),
        "x, 'y' in globals()",
        piece("assert x == y == 'hidden'", []),
    )
    assert text(between) == "('mine', False)"
    assert later.answer["finished"]


def test_a_piece_is_not_in_the_history_the_line_cache_or_a_file(warm):
    search = """
import linecache, pathlib
files = [p.read_bytes() for p in pathlib.Path('..').rglob('*') if p.is_file()]
print(*('CANARY'.lower() in str(place) for place in (In, linecache.cache, files)))
"""
    source = "assert not 'canary'"
    assert text(run(warm, piece(source, []), search)[-1]) == "False False False"
    control = run(warm, source, search, files={"notebook": source.encode()})
    assert text(control[-1]) == "True True True"


def test_loaded_libraries_are_reported_without_the_assignments_own_modules(warm):
    step = Step("import colorsys, helper", {"modules": True})
    [result] = run(warm, step, files={"helper.py": b""})
    assert result.ending is Ending.OK
    assert {"colorsys", "helper"} & set(result.answer["modules"]) == {"colorsys"}
