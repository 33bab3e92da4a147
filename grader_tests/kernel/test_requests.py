"""The requests that a kernel takes, above all to run a compiled piece of a test."""

import ast
import marshal

import pytest

from grader_tests.execution.running import engine, run, text
from nbcloze.execution.interface import Ending, Step
from nbcloze.kernel.protocol import (
    Finish,
    Prepare,
    Reply,
    RunCell,
    RunTest,
    SentValue,
    decode_reply,
)
from nbcloze.kernel.spec import HELPER, TEST_FILE


@pytest.fixture(scope="module")
def warm():
    with engine() as executor:
        yield executor


def piece(source, private=None):
    source = source.replace("runner", HELPER)
    code = compile(source, TEST_FILE, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    return Step(request=RunTest(marshal.dumps(code), private=private))


def replies(executor, *steps, **options):
    return [result.reply for result in run(executor, *steps, **options)]


def test_a_piece_reports_that_it_finished_or_where_it_failed(warm):
    _, passed, awaited, failed, left = replies(
        warm,
        "def f():\n    return 1 / 0",
        piece("assert f"),
        piece("import asyncio; await asyncio.sleep(0)"),
        piece("pass\nf()"),
        piece("raise SystemExit(0)"),
    )
    assert passed == awaited == Reply(finished=True)
    error = failed.error
    assert (error.type, error.message) == ("ZeroDivisionError", "division by zero")
    assert (error.test_line, error.notebook_line) == (2, "return 1 / 0")
    assert not failed.finished and not left.finished


def test_a_piece_that_hangs_or_crashes_has_not_finished(warm):
    steps = [piece("while True: pass"), piece("import os; os._exit(0)"), piece("pass")]
    results = run(warm, *steps, patience=0.5)
    assert [r.ending for r in results] == [Ending.TIMEOUT, Ending.CRASH, Ending.OK]
    assert [r.reply.finished for r in results] == [False, False, True]


def test_each_check_sends_its_value_or_why_it_has_none(warm):
    checks = (
        "for site, f in enumerate([lambda: (1, 2), object, lambda: 1 / 0]): runner.send(site, f)"
    )
    value, unsendable, error = replies(warm, piece(checks))[0].checks
    assert value == SentValue(0, [1, 2])
    assert unsendable == SentValue(1, unsendable="an object of type object")
    assert error.error.type == "ZeroDivisionError"


def test_the_master_records_what_is_wanted(warm):
    [check] = replies(warm, piece("runner.record(7, 0.91, 0.9, within=0.1)"))[0].checks
    assert (check.value, check.wanted.expected, check.site) == (0.91, 0.9, 7)


def test_only_a_number_counts_as_a_last_value(warm):
    steps = [piece(f"runner.last({value})") for value in ("1", "False", "'1'", "float('nan')")]
    lasts = [repr(answer.last) for answer in replies(warm, *steps)]
    assert lasts == ["1.0", "False", "None", "nan"]


def test_tests_call_what_was_pinned_whatever_is_rebound_later(warm):
    calls = "[runner.real(p, None)(-1) for p in ('builtins.abs', 'math.fabs', 'double')]"
    *_, answer = replies(
        warm,
        Step(request=Prepare(imports=("math.fabs", "no.such.thing"))),
        Step("def double(n): return 2 * n", RunCell(pins=("double",))),
        "import math; abs = math.fabs = double = lambda n: 0",
        piece(f"runner.send(0, lambda: {calls})"),
    )
    assert answer.checks[0].value == [1, 1, -2]


def test_an_object_that_equals_everything_is_caught_inside_containers_too(warm):
    values = "[object()]", "Yes()", "{1: [Yes()]}"
    *_, last = replies(
        warm,
        "class Yes:\n    def __eq__(self, other): return True",
        *(piece(f"runner.compared({at}, {value})") for at, value in enumerate(values)),
        Step(request=Finish()),
    )
    assert last.liars == [(0, 1), (0, 2)]


def test_hidden_pieces_share_their_variables_only_with_each_other(warm):
    _, _, between, later = run(
        warm,
        "x = 'mine'",
        piece("x = y = 'hidden'", ["x", "y"]),
        "x, 'y' in globals()",
        piece("assert x == y == 'hidden'", []),
    )
    assert text(between) == "('mine', False)"
    assert later.reply.finished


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
    step = Step(request=Finish(list_modules=True))
    _, result = run(warm, "import colorsys, helper", step, files={"helper.py": b""})
    assert result.ending is Ending.OK
    assert {"colorsys", "helper"} & set(result.reply.modules) == {"colorsys"}


@pytest.mark.parametrize("forged", ['{"finished": "yes"}', '{"checks": [1]}', "[" * 10**5, None])
def test_a_reply_that_does_not_fit_the_protocol_is_dropped(forged):
    assert decode_reply(forged) == Reply()
