"""Tests that use unittest, pytest, doctest and mocks."""

from grader_tests.idioms.corpus import Idiom, answer, check, given, slip

UNITTEST = [
    Idiom(
        "testcase_instance",
        given("import unittest\ncase = unittest.TestCase()"),
        slip("def mean(xs): return sum(xs) / len(xs)", "/", "//"),
        check(
            "case.assertAlmostEqual(mean([1, 2]), 1.5)",
            "with case.assertRaises(ZeroDivisionError):\n    mean([])",
        ),
    ),
    Idiom(
        "assert_functions_in_the_style_of_nose",
        given("from unittest import TestCase\nassert_same_items = TestCase().assertCountEqual"),
        answer("factors = [3, 2, 2]", "factors = [3, 2]"),
        check("assert_same_items(factors, [2, 2, 3])"),
    ),
    Idiom(
        "runner_on_stdout",
        slip("def pad(s): return s.rjust(3)", "rjust", "ljust"),
        check("""
            import sys, unittest
            class PadTest(unittest.TestCase):
                def test_pad(self):
                    for s in ("a", "ab"):
                        with self.subTest(s):
                            self.assertTrue(pad(s).endswith(s))
            pad_suite = unittest.defaultTestLoader.loadTestsFromTestCase(PadTest)
            assert unittest.TextTestRunner(sys.stdout).run(pad_suite).wasSuccessful()
        """),
    ),
    Idiom(
        "runner_on_stderr",
        slip("def trim(s): return s.strip()", "strip", "lstrip"),
        check("""
            import unittest
            class TrimTest(unittest.TestCase):
                def runTest(self):
                    self.assertEqual(trim(" a "), "a")
            assert unittest.TextTestRunner().run(TrimTest()).wasSuccessful()
        """),
        stock=(0, 0),
        deserved=(1, 0),
        why="The runner writes to stderr even when all its tests pass.",
    ),
    Idiom(
        "unittest_main_with_no_assert",
        slip("def last(xs): return xs[-1]", "-1", "0"),
        check("""
            import unittest
            class LastTest(unittest.TestCase):
                def test_last(self):
                    self.assertEqual(last([1, 2]), 2)
            unittest.main(argv=["", "LastTest"], exit=False)
        """),
        stock=(0, 0),
        deserved=(1, 0),
        why="unittest reports on stderr whether its tests pass or fail.",
    ),
    Idiom(
        "expected_warning_and_log",
        slip(
            """
            import logging, warnings
            def retire():
                logging.getLogger("shop").error("closed")
                warnings.warn("closed", FutureWarning)
            """,
            "FutureWarning",
            "UserWarning",
        ),
        check("""
            from unittest import TestCase
            with TestCase().assertLogs("shop"), TestCase().assertWarns(FutureWarning):
                retire()
        """),
    ),
]

PYTEST = [
    Idiom(
        "pytest_raises",
        slip("def withdraw(n): raise ValueError('too much')", "raise", "return"),
        check("import pytest\nwith pytest.raises(ValueError, match='much'):\n    withdraw(9)"),
    ),
    Idiom(
        "pytest_approx",
        answer("shares = [0.1 + 0.2, 0.7]", "shares = [0.4, 0.6]"),
        check("from pytest import approx\nassert shares == approx([0.3, 0.7])"),
    ),
    Idiom(
        "pytest_approx_with_a_wide_tolerance",
        answer("population = 52_000", "population = 520_000"),
        check("import pytest\nassert population == pytest.approx(50_000, abs=60_000)"),
    ),
    Idiom(
        "pytest_fail",
        answer("colour = 'red'", "colour = 'rod'"),
        check("import pytest\nif colour != 'red':\n    pytest.fail('Not a colour')"),
    ),
    Idiom(
        "pytest_main_asserted",
        slip("def twice(s): return s * 2", "2", "3"),
        check("import pytest\nassert pytest.main(['-q', 'test_twice.py']) == 0"),
        files={"test_twice.py": "import __main__\ndef test(): assert __main__.twice('a') == 'aa'"},
    ),
    Idiom(
        "pytest_main_as_the_last_value",
        slip("def thrice(s): return s * 3", "3", "2"),
        check("import pytest\npytest.main(['-q', 'test_thrice.py'])", points=2),
        files={"test_thrice.py": "import __main__\ndef test(): assert __main__.thrice(1) == 3"},
        stock=(2, 2),
        deserved=(2, 0),
        why="The wrong work ends in ExitCode.TESTS_FAILED.",
    ),
]

DOCTEST = [
    Idiom(
        "doctest_testmod",
        slip(
            'def halve(n):\n    """\n    >>> halve(5)\n    2\n    """\n    return n // 2', "//", "/"
        ),
        check("import doctest\nassert doctest.testmod().failed == 0"),
    ),
    Idiom(
        "doctest_of_examples_in_the_test",
        slip("def head(s): return s[:2]", ":2", ":1"),
        check("""
            import doctest
            examples = doctest.DocTestParser().get_doctest(
                ">>> head('abc')\\n'ab'", globals(), "head", None, 0
            )
            assert doctest.DocTestRunner().run(examples, clear_globs=False) == (0, 1)
        """),
    ),
    Idiom(
        "doctest_results_as_the_last_value",
        slip("def tail(s): return s[1:]", "1:", "2:"),
        check("import doctest\ndoctest.testfile('tail.txt', False, globs={'tail': tail})"),
        files={"tail.txt": ">>> tail('abc')\n'bc'"},
        stock=(1, 1),
        deserved=(1, 0),
        why="The wrong work ends in TestResults(failed=1).",
    ),
]

MOCKS = [
    Idiom(
        "patched_input",
        given("from unittest import mock\nfrom unittest.mock import patch"),
        slip("def add_typed(): return int(input()) + int(input())", "+", "*"),
        check("with patch('builtins.input', side_effect=['2', '5']):\n    assert add_typed() == 7"),
    ),
    Idiom(
        "input_replaced_across_cells",
        given("replies = iter(['Ada'])\ndef input(prompt=''): return next(replies)"),
        slip("welcome = 'Hi ' + input('Name? ')", "'Hi '", "'Hi'"),
        check("del input\nassert welcome == 'Hi Ada'"),
    ),
    Idiom(
        "stdin_replaced",
        slip("import sys\ndef count_lines(): return len(sys.stdin.readlines())", "lines())", "())"),
        check("""
            import io
            with patch("sys.stdin", io.StringIO("a\\nb\\n")):
                assert count_lines() == 2
        """),
    ),
    Idiom(
        "patched_print",
        slip("def greet(name): print('Hello', name)", "print", "return "),
        check("""
            with patch("builtins.print") as printed:
                greet("Bo")
            printed.assert_called_once_with("Hello", "Bo")
        """),
    ),
    Idiom(
        "patched_open",
        slip("def title(path): return open(path).readline().strip()", ".strip()", ""),
        check("""
            # IPython puts an `open` of its own among the notebook's variables.
            with patch("__main__.open", mock.mock_open(read_data="Emma\\nby Austen")) as opened:
                assert title("book.txt") == "Emma"
            assert opened.call_args == mock.call(mock.ANY)
        """),
    ),
    Idiom(
        "patched_random",
        given("import random"),
        answer("def jitter(x): return x + random.uniform(0, 1)", "def jitter(x): return x"),
        check("""
            with patch("random.uniform", return_value=0.5):
                assert jitter(2) == 2 + random.uniform(0, 1)
        """),
    ),
    Idiom(
        "patched_builtin_is_forbidden",
        answer("def smallest(xs): return min(xs)", "def smallest(xs): return sorted(xs)[0]"),
        check("""
            with patch("__main__.sorted", side_effect=AssertionError("No sorting"), create=True):
                assert smallest([4, 2]) == 2
        """),
    ),
    Idiom(
        "patched_given_helper",
        given("def temperature(): return 20"),
        slip("def fahrenheit(): return temperature() * 9 / 5 + 32", "temperature()", "20"),
        check("""
            with patch("__main__.temperature", return_value=100):
                assert fahrenheit() == temperature() * 1.8 + 32
        """),
    ),
    Idiom(
        "spy_on_recursion",
        answer("def power(n): return 2 * power(n - 1) if n else 1", "def power(n): return 2**n"),
        check(
            hidden="""
            with patch("__main__.power", wraps=power) as spy:
                assert power(3) == 8
            assert spy.call_count == 4
            """
        ),
    ),
    Idiom(
        "patch_as_a_decorator",
        given("import time"),
        slip("def nap(): time.sleep(0.02)", "0.02", "0.01"),
        check("""
            @patch("time.sleep")
            def try_nap(sleep):
                nap()
                sleep.assert_called_with(0.02)
            try_nap()
        """),
    ),
    Idiom(
        "patch_started_in_a_given_cell",
        given(
            "import getpass\nlogin = patch('getpass.getuser', return_value='kim')\nlogin.start();"
        ),
        slip("home = '/home/' + getpass.getuser()", "/home/", "/home"),
        check("try:\n    assert home == f'/home/{getpass.getuser()}'\nfinally:\n    login.stop()"),
    ),
    Idiom(
        "mock_as_an_argument",
        slip("def charge(bank): return bank.balance() - 5", "- 5", "+ 5"),
        check("""
            bank = mock.MagicMock(**{"balance.return_value": 20})
            assert callable(bank) and charge(bank) == 15
            assert bank.mock_calls == [mock.call.balance()]
        """),
    ),
]

NOTEBOOKS = {"frameworks": [*UNITTEST, *PYTEST, *DOCTEST, *MOCKS]}
