"""Tests that speak through their last value, or through stderr."""

from grader_tests.idioms.corpus import Idiom, answer, check, given, slip

LAST_VALUES = [
    Idiom(
        "whole_points",
        answer("quiz = 'abc'", "quiz = 'abd'"),
        check(hidden="sum(a == b for a, b in zip(quiz, 'abc'))", points=3),
        stock=(3, 2),
    ),
    Idiom(
        "tallied_tenths",
        slip("def square(n): return n * n", "n * n", "n + n"),
        check("""
            tenths = 0
            for n in range(10):
                if square(n) == n**2:
                    tenths += 0.1
            tenths
        """),
        stock=(1, 0.2),
    ),
    Idiom(
        "thirds_that_fall_short",
        answer("flags = [True, True, True]", "flags = [True, False, False]"),
        check("round(0.33 * sum(flags), 2)"),
        stock=(0.99, 0.33),
    ),
    Idiom(
        "tally_around_try",
        slip("def invert(n): return 1 / n if n else 0", " if n else 0", ""),
        check(
            hidden="""
            earned = 0
            for n, inverse in (2, 0.5), (0, 0):
                try:
                    assert invert(n) == inverse
                    earned += 1
                except Exception as error:
                    print("Missed", n, error)
            earned
            """,
            points=2,
        ),
        stock=(2, 1),
    ),
    Idiom(
        "hidden_tally_with_a_visible_last_line",
        answer("port = 443", "port = 80"),
        check("""
            credit = 0
            ### BEGIN HIDDEN TESTS
            credit += 1 if port == 443 else 0.25
            ### END HIDDEN TESTS
            credit
        """),
        stock=(1, 0.25),
    ),
    Idiom(
        "helper_returns_the_points",
        given("def award(passed, points): return points if passed else 0"),
        answer("boiling = 100", "boiling = 212"),
        check("award(boiling == 100, 2.5)", points=2.5),
    ),
    Idiom(
        "score_with_bonus_headroom",
        answer("solved = 3", "solved = 1"),
        check("min(solved, 4)", points=4),
        stock=(3, 1),
    ),
    Idiom(
        "number_hidden_by_a_semicolon",
        answer("pages = 300", "pages = 0"),
        check("assert pages\npages;"),
    ),
    Idiom(
        "number_printed_or_displayed",
        answer("lines = 40", "lines = 0"),
        check("assert lines\nprint(lines)\ndisplay(lines)"),
    ),
    Idiom(
        "text_that_looks_like_a_number",
        answer("code = '0'", "code = 0"),
        check("assert isinstance(code, str)\ncode"),
    ),
    Idiom(
        "fraction_shown",
        given("from fractions import Fraction"),
        answer("odds = Fraction(1, 6)", "odds = Fraction(1, 5)"),
        check("assert odds * 6 == 1\nodds"),
    ),
    Idiom(
        "enum_shown",
        given("from http import HTTPStatus"),
        answer("status = HTTPStatus(404)", "status = HTTPStatus(500)"),
        check("assert status == 404\nstatus"),
    ),
    Idiom(
        "negative_value_shown",
        answer("slope = -2.0", "slope = 2.0"),
        check("assert slope == -2\nslope"),
    ),
    Idiom(
        "true_after_asserts",
        answer("hours = 24", "hours = 12"),
        check("assert hours == 24\nTrue", points=2),
    ),
    Idiom(
        "false_shown_after_asserts",
        slip("def is_even(n): return n % 2 == 0", "== 0", "== 1"),
        check("assert is_even(2)\nis_even(3)"),
    ),
    Idiom(
        "comparison_with_no_assert",
        answer("days = 7", "days = 5"),
        check("days == 7", points=2),
        stock=(2, 2),
        deserved=(2, 0),
        why="The wrong work ends in False.",
    ),
    Idiom(
        "penalties_go_below_zero",
        answer("mistakes = 0", "mistakes = 3"),
        check("2 - mistakes", points=2),
        stock=(2, 2),
        deserved=(2, 0),
        why="A score below zero is not full marks.",
    ),
    Idiom(
        "verdict_that_is_only_printed",
        answer("months = 12", "months = 10"),
        check("print('Right' if months == 12 else 'Not yet')"),
        stock=(1, 1),
    ),
]

STDERR = [
    Idiom(
        "failure_printed_to_stderr",
        answer("bits = 8", "bits = 4"),
        check("import sys\nif bits != 8:\n    print('Not a byte', file=sys.stderr)"),
    ),
    Idiom(
        "hidden_failure_written_to_stderr",
        answer("nibble = 4", "nibble = 8"),
        check(hidden="import sys\nif nibble != 4:\n    sys.stderr.write('Too wide')"),
    ),
    Idiom(
        "failure_as_a_warning",
        answer("angle = 90", "angle = 45"),
        check("import warnings\nif angle != 90:\n    warnings.warn('Not a right angle')"),
    ),
    Idiom(
        "failure_as_a_traceback",
        answer("inches = 12", "inches = 10"),
        check("""
            import traceback
            try:
                assert inches == 12
            except AssertionError:
                traceback.print_exc()
        """),
    ),
    Idiom(
        "failure_shown_by_ipython",
        answer("feet = 3", "feet = 4"),
        check(
            "try:\n    assert feet == 3\nexcept AssertionError:\n    get_ipython().showtraceback()"
        ),
    ),
    Idiom(
        "failure_in_a_thread",
        answer("workers = 2", "workers = 0"),
        check("""
            import threading
            def try_workers():
                assert workers == 2
            tester = threading.Thread(target=try_workers)
            tester.start()
            tester.join()
        """),
    ),
    Idiom(
        "failure_reported_by_a_course_module",
        answer("ounces = 16", "ounces = 12"),
        check("import reporter\nreporter.compare(ounces, 16)"),
        files={
            "reporter.py": """
                import sys
                def compare(got, wanted):
                    print("Got", got, file=sys.stdout if got == wanted else sys.stderr)
            """
        },
    ),
    Idiom(
        "failure_on_stderr_before_a_score",
        answer("pints = 8", "pints = 6"),
        check("import sys\nif pints != 8:\n    print('No', file=sys.stderr)\n1"),
    ),
    Idiom(
        "warning_in_the_answer_cell",
        slip("import warnings\nwarnings.warn('Rounded')\nyards = 1760", "1760", "1000"),
        check("assert yards == 1760"),
    ),
    Idiom(
        "students_function_warns",
        slip(
            "import warnings\ndef cents(x):\n    warnings.warn('Cut')\n    return int(x * 100)",
            "100",
            "10",
            master="def cents(x): return int(x * 100)",
        ),
        check("assert cents(2) == 200"),
        stock=(0, 0),
        deserved=(1, 0),
        why="A warning from the student's code does not make its result wrong.",
    ),
    Idiom(
        "students_function_reports_progress",
        slip(
            "import sys\ndef train():\n    print('Epoch 1', file=sys.stderr)\n    return 0.9",
            "0.9",
            "0.5",
            master="def train(): return 0.9",
        ),
        check(hidden="assert train() > 0.8"),
        stock=(0, 0),
        deserved=(1, 0),
        why="Progress that the student's code writes to stderr is no failure.",
    ),
    Idiom(
        "test_always_writes_to_stderr",
        answer("stones = 14", "stones = 16"),
        check("import sys\nprint('Checking', file=sys.stderr)\nassert stones == 14"),
        stock=(0, 0),
        deserved=(1, 0),
        why="The test writes the same to stderr for the master.",
    ),
    # Last, since it gives the root logger a handler.
    Idiom(
        "failure_as_a_log_message",
        answer("octave = 8", "octave = 7"),
        check("import logging\nif octave != 8:\n    logging.error('A note is missing')"),
    ),
]

NOTEBOOKS = {"scoring": [*LAST_VALUES, *STDERR]}
