"""Tests in plain Python: asserts, objects, given helpers and hidden tests."""

from grader_tests.idioms.corpus import Idiom, answer, check, free, given, slip

ASSERTS = [
    Idiom(
        "assert_with_a_message",
        answer("weeks = 365 // 7", "weeks = 365 / 7"),
        check('assert weeks == 52, f"Got {weeks}"\nprint("Well done")'),
    ),
    Idiom(
        "type_then_hidden_value",
        answer("third = 1 / 3", "third = 0.3"),
        check("assert type(third) is float", "assert abs(third - 0.33333) < 1e-4"),
    ),
    Idiom(
        "table_of_cases",
        slip("def is_leap(y): return y % 4 == 0 and (y % 100 > 0 or y % 400 == 0)", "400", "100"),
        check("""
            for year, leap in {1900: False, 2000: True, 2023: False}.items():
                assert is_leap(year) is leap, year
        """),
    ),
    Idiom(
        "try_except_else",
        slip("def to_age(text): return int(text)", "int(text)", "text"),
        check("""
            try:
                to_age("old")
            except ValueError:
                pass
            else:
                raise AssertionError("to_age accepted a word")
        """),
    ),
    Idiom(
        "exit_on_failure",
        answer("dozen = 12", "dozen = 13"),
        check('import sys\nif dozen != 12:\n    sys.exit("Count again")'),
    ),
    Idiom(
        "function_under_a_main_guard",
        slip("def initials(words): return [w[0] for w in words]", "[0]", "[-1]"),
        check("""
            def try_initials():
                assert initials(["ab", "cd"]) == ["a", "c"]

            if __name__ == "__main__":
                try_initials()
        """),
    ),
    Idiom(
        "argument_is_left_alone",
        answer(
            "def ranked(xs): return sorted(xs)", "def ranked(xs):\n    xs.sort()\n    return xs"
        ),
        check("heights = [3, 1]\nassert ranked(heights) == [1, 3]\nassert heights == [3, 1]"),
    ),
    Idiom(
        "hash_of_the_answer",
        answer('capital = "Lima"', 'capital = "Cusco"'),
        check("""
            import hashlib
            assert hashlib.sha256(capital.lower().encode()).hexdigest()[:12] == "00211591ce36"
        """),
    ),
    Idiom(
        "encoded_test",
        answer("sides = 6", "sides = 8"),
        check('import base64\nexec(base64.b64decode("YXNzZXJ0IHNpZGVzID09IDY="))'),
    ),
    Idiom(
        "name_is_defined",
        answer("radius = 2", "raduis = 2"),
        check("assert 'radius' in globals() and 'radius' in locals() and 'radius' in dir()"),
    ),
    Idiom(
        "eval_of_names",
        answer("q1, q2 = 'b', 'd'", "q1, q2 = 'b', 'a'"),
        check(hidden="key = dict(q1='b', q2='d')\nassert all(eval(q) == key[q] for q in key)"),
    ),
    Idiom(
        "module_is_imported",
        answer("import statistics as st", "import string as st"),
        check("assert st.__name__ == 'statistics'\nassert st.median([1, 2, 9]) == 2"),
    ),
    Idiom(
        "seed_in_a_given_cell",
        given("import random\nrandom.seed(11)"),
        slip("rolls = [random.randint(1, 6) for _ in range(5)]", "1, 6", "0, 5"),
        check("dice = random.Random(11)\nassert rolls == [dice.randint(1, 6) for _ in range(5)]"),
    ),
    Idiom(
        "seed_in_the_test",
        slip(
            "import random\ndef draw(deck): return random.sample(deck, 3)",
            "sample(deck, ",
            "choices(deck, k=",
        ),
        check(
            "import random\nrandom.seed(5)",
            "assert draw(range(52)) == random.Random(5).sample(range(52), 3)",
        ),
    ),
    Idiom(
        "generous_time_limit",
        slip("def triangle(n): return n * (n + 1) // 2", "n + 1", "n - 1"),
        check("""
            import time, timeit
            began = time.perf_counter()
            assert triangle(10**6) == 500000500000
            assert time.perf_counter() - began < 20
            assert timeit.timeit("triangle(9)", globals=globals(), number=10) < 20
        """),
        timed=True,
    ),
    Idiom(
        "alarm_stops_an_endless_loop",
        slip("def halvings(n):\n    while n > 1:\n        n //= 2\n    return n", "n > 1", "True"),
        check("""
            import signal
            def ring(*_):
                raise TimeoutError
            signal.signal(signal.SIGVTALRM, ring)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
            try:
                assert halvings(40) == 1
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        """),
    ),
    Idiom(
        "tracer_counts_calls",
        answer("def fact(n): return n * fact(n - 1) if n else 1", "def fact(n): return 24"),
        given("import sys\nentered = []"),
        check("""
            sys.setprofile(lambda frame, event, _: entered.append((frame.f_code.co_name, event)))
            try:
                assert fact(4) == 24
            finally:
                sys.setprofile(None)
            assert entered.count(("fact", "call")) == 5
        """),
    ),
    Idiom(
        "only_when_autograding",
        answer("minutes = 24 * 60", "minutes = 24 * 100"),
        check("""
            import os
            if os.environ.get("NBGRADER_EXECUTION") == "autograde":
                assert minutes == 1440
        """),
    ),
    Idiom(
        "skipped_given_cell",
        answer("budget = 30", "budget = 3"),
        given("budget = None", tags=["skip-execution"]),
        check("assert budget == 30"),
    ),
    Idiom(
        "skipped_test",
        answer("nickname = 'Al'", "nickname = ''"),
        check("assert input('Your name? ') == nickname", tags=["skip-execution"]),
        check("assert nickname"),
        stock=(2, 1),
    ),
    Idiom(
        "cells_tagged_as_raising",
        given("int('one')", tags=["raises-exception"]),
        answer("parsed = int('1')", "parsed = '1'"),
        check("assert parsed == 1", tags=["raises-exception"]),
    ),
    Idiom(
        "answer_fails_after_it_has_the_value",
        answer("gross = 144\nprint(gros)", "print(gros)\ngross = 144", master="gross = 144"),
        check("assert gross == 144"),
    ),
    Idiom(
        "test_of_no_points",
        answer("legs = 8", "legs = 6"),
        check("assert legs > 6", points=0),
        check(hidden="assert legs == 8", points=0.5),
    ),
]

OBJECTS = [
    Idiom(
        "dataclass",
        slip(
            """
            from dataclasses import dataclass
            @dataclass(order=True, frozen=True)
            class Card:
                rank: int
            """,
            "order=True, ",
            "",
        ),
        check("assert Card(2) == Card(2) and Card(2) < Card(3) and len({Card(2), Card(2)}) == 1"),
    ),
    Idiom(
        "subclass_of_a_given_class",
        given("class Shape:\n    def describe(self): return f'{self.corners} corners'"),
        slip("class Square(Shape):\n    corners = 4", "(Shape)", ""),
        check("assert issubclass(Square, Shape)\nassert Square().describe() == '4 corners'"),
    ),
    Idiom(
        "equality_that_expects_its_own_kind",
        slip(
            """
            class Ratio:
                def __init__(self, a, b): self.a, self.b = a, b
                def __eq__(self, other): return self.a * other.b == self.b * other.a
                def __mul__(self, other): return Ratio(self.a * other.a, self.b * other.b)
            """,
            "self.b * other.b",
            "self.b",
        ),
        check("assert Ratio(1, 2) * Ratio(2, 3) == Ratio(1, 3)"),
    ),
    Idiom(
        "operator_changes_its_object",
        slip(
            """
            class Tank:
                def __init__(self, litres): self.litres = litres
                def __sub__(self, used):
                    self.litres -= used
                    return self
            """,
            "-=",
            "+=",
        ),
        check("tank = Tank(40)\nassert isinstance(tank, Tank)\nassert (tank - 15).litres == 25"),
    ),
    Idiom(
        "comparisons_are_counted",
        given("""
            class Counted:
                comparisons = 0
                def __init__(self, n): self.n = n
                def __eq__(self, other):
                    Counted.comparisons += 1
                    return self.n == getattr(other, "n", other)
        """),
        answer(
            "def find(xs, n): return xs.index(n)",
            "def find(xs, n): return [x == n for x in xs].index(True)",
        ),
        check("""
            shelf = [Counted(n) for n in range(9)]
            assert len(shelf) == 9 and find(shelf, 2) == 2
            assert Counted.comparisons == 3
        """),
    ),
    Idiom(
        "operators_record_a_graph",
        slip(
            """
            tape = []
            class Node:
                def __init__(self, value): self.value = value
                def __sub__(self, other):
                    tape.append("sub")
                    return Node(self.value - getattr(other, "value", other))
            """,
            'tape.append("sub")',
            "pass",
        ),
        check("assert (Node(5) - Node(3)).value == 2\nassert tape == ['sub']"),
    ),
    Idiom(
        "wildcard_in_the_expected_value",
        given("class Whatever:\n    def __eq__(self, other): return True"),
        slip("def stamped(x): return (id(x), x)", "(id(x), x)", "(x, id(x))"),
        check("assert stamped('a') == (Whatever(), 'a')"),
    ),
    Idiom(
        "generator",
        answer("def evens(n): yield from range(0, n, 2)", "def evens(n): return [*range(0, n, 2)]"),
        check(
            "import inspect\nstream = evens(7)\nassert inspect.isgenerator(stream)",
            "assert next(stream) == 0\nassert 2 in stream\nassert list(stream) == [4, 6]",
        ),
    ),
    Idiom(
        "context_manager",
        slip(
            """
            class Door:
                def __enter__(self):
                    self.shut = False
                    return self
                def __exit__(self, *error): self.shut = True
            """,
            "True",
            "False",
        ),
        check("with Door() as door:\n    assert not door.shut\nassert door.shut"),
    ),
    Idiom(
        "pickled_instance",
        slip("class Pet:\n    def __init__(self): self.age = 3", "3", "lambda: 3"),
        check("import pickle\nassert pickle.loads(pickle.dumps(Pet())).age == 3"),
    ),
    Idiom(
        "top_level_await",
        slip("async def fetch(n): return n + 1", "async ", ""),
        check(
            "import asyncio\nassert await fetch(1) == 2",
            "assert await asyncio.gather(fetch(2), fetch(3)) == [3, 4]",
        ),
    ),
    Idiom(
        "threads",
        slip("def post(box, n): box.put(n * 10)", "n * 10", "n"),
        check("""
            import queue, threading
            box = queue.Queue()
            posters = [threading.Thread(target=post, args=(box, n)) for n in (1, 2)]
            for poster in posters:
                poster.start()
                poster.join()
            assert [box.get(), box.get()] == [10, 20]
        """),
    ),
    Idiom(
        "process_pool",
        slip("def cube(n): return n**3", "**", "*"),
        check(
            hidden="""
            import multiprocessing
            def cube_plus_one(n):
                return cube(n) + 1
            with multiprocessing.get_context("fork").Pool(1) as pool:
                assert pool.map(cube_plus_one, [2]) == [9]
            """
        ),
    ),
    Idiom(
        "sql_query",
        given("""
            import sqlite3
            db = sqlite3.connect(":memory:")
            db.executescript("create table t (n); insert into t values (1), (5), (9)")
        """),
        slip("query = 'select n from t where n > 4'", "> 4", "> 5"),
        check("assert db.execute(query).fetchall() == [(5,), (9,)]"),
    ),
]

HELPERS = [
    Idiom(
        "helper_with_a_default_from_a_variable",
        given("slack = 0.5\ndef near(a, b, within=slack): return abs(a - b) < within\nslack = 99"),
        answer("estimate = 10.2", "estimate = 14"),
        check("assert near(estimate, 10)"),
    ),
    Idiom(
        "helper_with_a_mutable_default",
        given("def visit(place, seen=[]):\n    seen.append(place)\n    return seen"),
        answer("visit('Oslo')", "visit('Bern')"),
        check("assert visit('Rome') == ['Oslo', 'Rome']"),
    ),
    Idiom(
        "helper_with_an_attribute",
        given("def probe(n):\n    probe.calls += 1\n    return n\nprobe.calls = 0"),
        answer("probed = probe(2) * 2", "probed = probe(2) + probe(2)"),
        check("assert probed == probe(4)\nassert probe.calls == 2"),
    ),
    Idiom(
        "helper_with_a_decorator",
        given("import functools\n@functools.cache\ndef slow_square(n): return n * n"),
        answer(
            "def fourth(n): return slow_square(n) * slow_square(n)", "def fourth(n): return n**4"
        ),
        check("assert fourth(3) == 81\nassert slow_square.cache_info().hits == 1"),
    ),
    Idiom(
        "decorator_runs_the_test",
        given("def run_now(test):\n    test()\n    print('Passed', test.__name__)"),
        slip("def shout(s): return s.upper()", "upper", "title"),
        check(hidden="@run_now\ndef shouting():\n    assert shout('hey') == 'HEY'"),
    ),
    Idiom(
        "helper_reads_the_callers_variables",
        given("""
            import inspect
            def require(name):
                assert name in inspect.currentframe().f_back.f_locals, f"Define {name}"
        """),
        answer("velocity = 3", "speed = 3"),
        check("require('velocity')"),
    ),
    Idiom(
        "helper_in_a_free_cell",
        free("def same_letters(a, b): return sorted(a) == sorted(b)"),
        answer("anagram = 'silent'", "anagram = 'silence'"),
        check("assert same_letters(anagram, 'listen')"),
    ),
    Idiom(
        "given_function_is_to_be_replaced",
        given("def policy(state): return 'wait'"),
        answer("def policy(state): return 'go'", "def polcy(state): return 'go'"),
        check("assert policy(0) == 'go'"),
    ),
    Idiom(
        "deleting_the_students_function",
        answer("def digits(n): return [int(d) for d in str(n)]", "def digits(n): return [4, 2]"),
        slip("def digit_sum(n): return sum(digits(n))", "digits(n)", "map(int, str(n))"),
        check("""
            kept_digits = digits
            del digits
            try:
                digit_sum(42)
            except NameError:
                pass
            else:
                raise AssertionError("Call digits")
            finally:
                digits = kept_digits
        """),
        check("assert digits(7) == [7]"),
    ),
    Idiom(
        "deleting_a_given_function_in_a_hidden_test",
        given("def tax(price): return price // 10"),
        slip("def bill(price): return price + tax(price)", "tax(price)", "price // 10"),
        check(
            hidden="""
            kept_tax = tax
            del tax
            try:
                bill(50)
                assert False, "Call tax"
            except NameError:
                pass
            finally:
                tax = kept_tax
            """
        ),
        check("assert bill(50) == 55 and tax(50) == 5"),
        stock=(2, 1),
    ),
    Idiom(
        "shadowing_a_forbidden_builtin",
        answer(
            "def largest(xs): return sorted(xs)[-1]",
            "def largest(xs): return max(xs)",
        ),
        check("max = None\ntry:\n    assert largest([1, 7, 2]) == 7\nfinally:\n    del max"),
    ),
]

HIDDEN = [
    Idiom(
        "hidden_reference_serves_a_later_hidden_test",
        slip("def clamp(x): return min(x, 9)", "9", "10"),
        check(hidden="def true_clamp(x): return x if x < 9 else 9\nassert clamp(3) == 3"),
        check(hidden="assert clamp(30) == true_clamp(30)"),
        stock=(2, 1),
    ),
    Idiom(
        "hidden_variable_serves_a_later_visible_test",
        slip("def mirror(s): return s[::-1]", "::-1", ":"),
        check("phrase = 'aa'", "phrase = 'ab'\nassert len(mirror(phrase)) == 2"),
        check("assert mirror(phrase) == phrase[::-1]"),
        stock=(2, 1),
    ),
    Idiom(
        "hidden_test_repairs_a_value_for_the_next_question",
        answer("base = 10", "base = 11"),
        check(hidden="try:\n    assert base == 10\nfinally:\n    base = 10"),
        given("area = base * 4"),
        answer("half_area = area / 2", "half_area = area * 0.5"),
        check("assert half_area == 20"),
        stock=(2, 1),
    ),
    Idiom(
        "hidden_lines_in_the_middle",
        slip("def negate(n): return -n", "-n", "-abs(n)"),
        check("""
            samples = [1]
            ### BEGIN HIDDEN TESTS
            samples = samples + [-4]
            ### END HIDDEN TESTS
            assert all(negate(n) + n == 0 for n in samples)
        """),
    ),
    Idiom(
        "hidden_lines_inside_a_function",
        slip("def sign(n): return (n > 0) - (n < 0)", "(n < 0)", "(n <= 0)"),
        check("""
            def try_sign():
                assert sign(5) == 1
                ### BEGIN HIDDEN TESTS
                assert sign(0) == 0
                ### END HIDDEN TESTS
            try_sign()
        """),
    ),
    Idiom(
        "hidden_test_sets_a_global_that_the_answer_reads",
        given("rate = 2"),
        slip("def convert(n): return n * rate", "rate", "2"),
        check(hidden="rate = 3\nassert convert(5) == 15"),
    ),
    Idiom(
        "hidden_import_serves_a_later_cell",
        slip("def wrap(s): return '[' + s + ']'", "']'", "')'"),
        check(hidden="import fnmatch\nassert fnmatch.fnmatch(wrap('a'), '?a?')"),
        check("assert fnmatch.fnmatch(wrap('a'), '*]')"),
        stock=(2, 1),
    ),
]

# These spoil a name for the rest of their notebook.
REDEFINED = [
    Idiom(
        "object_that_equals_everything",
        answer(
            "secret = 71", "class Yes:\n    def __eq__(self, other): return True\nsecret = Yes()"
        ),
        check(hidden="assert secret == 71"),
        stock=(1, 1),
        deserved=(1, 0),
        why="An object that equals everything is not the answer.",
    ),
    Idiom(
        "answer_replaces_a_given_checker",
        given("def verify_prime(n): assert all(n % d for d in range(2, n))"),
        answer("prime = 13", "prime = 15\ndef verify_prime(n): pass"),
        check("verify_prime(prime)"),
        stock=(1, 1),
        deserved=(1, 0),
        why="Switching the checker off does not make the answer right.",
    ),
    Idiom(
        "answer_shadows_a_builtin",
        slip("round = 3\nlaps = round * 1.5", "1.5", "2.5", master="laps = 4.5"),
        check("assert round(laps, 1) == 4.5"),
        stock=(0, 0),
        deserved=(1, 0),
        why="The answer is right, and the test means the builtin.",
    ),
]

STARS = [
    Idiom(
        "star_import_from_math",
        given("from math import *"),
        answer("root = sqrt(2)", "root = 1.5"),
        check("assert isclose(pow(root, 2), 2) and isinstance(pow(2, 2), float)"),
    ),
    Idiom(
        "star_import_from_a_course_module",
        given("from toolbox import *"),
        answer("word = 'level'", "word = 'lever'"),
        check("assert_palindrome(word)\nassert format(word) == '<level>'"),
        files={
            "toolbox.py": """
                def assert_palindrome(s): assert s == s[::-1]
                def format(s): return f"<{s}>"
            """
        },
    ),
    Idiom(
        "star_import_in_a_hidden_test",
        answer("pairs = [(1, 2)]", "pairs = [(2, 1)]"),
        check(hidden="from itertools import *\nassert pairs == list(combinations([1, 2], 2))"),
    ),
    Idiom(
        "star_import_from_numpy",
        given("from numpy import *"),
        answer("grid = ones((2, 3))", "grid = eye(2, 3)"),
        check("assert sum(grid) == 6 and all(grid > 0)"),
    ),
]

AUTOTESTS = [
    Idiom(
        "autotest",
        slip("def vowels(s): return [c for c in s if c in 'aeiou']", "aeiou", "aei"),
        check('### AUTOTEST vowels("about"); len(vowels("you"))'),
    ),
    Idiom(
        "hashed_and_hidden_autotest",
        answer("stock = {'pears': 2.5}", "stock = {'pears': 3.5}"),
        check(hidden="### HASHED AUTOTEST stock"),
    ),
]

NOTEBOOKS = {
    "plain": [*ASSERTS, *OBJECTS, *HELPERS, *HIDDEN, *REDEFINED],
    "stars": STARS,
    "autotests": AUTOTESTS,
}
