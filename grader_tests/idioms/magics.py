"""Tests that lean on IPython: captured output, magics, the shell, history and source code."""

from grader_tests.idioms.corpus import Idiom, answer, check, given, slip

OUTPUT = [
    Idiom(
        "redirect_stdout",
        slip("def countdown(): print(3, 2, 1)", "3, 2, 1", "1, 2, 3"),
        check("""
            import contextlib, io
            with contextlib.redirect_stdout(io.StringIO()) as counted:
                countdown()
            assert counted.getvalue() == "3 2 1\\n"
        """),
    ),
    Idiom(
        "capture_in_the_answer",
        slip("%%capture banner\nprint('=' * 4)", "4", "3"),
        check("assert banner.stdout == '====\\n'"),
    ),
    Idiom(
        "capture_around_a_test",
        answer("quiet = 5", "quiet = 6"),
        check("%%capture\nprint(quiet)\nassert quiet == 5"),
    ),
    Idiom(
        "capture_around_a_hidden_test",
        answer("hushed = 5", "hushed = 6"),
        check("%%capture --no-stderr", "assert hushed == 5"),
    ),
    Idiom(
        "capture_output_of_a_display",
        slip(
            "from IPython.display import HTML\ndef bold(s): display(HTML(f'<b>{s}</b>'))", "<b>", ""
        ),
        check(
            hidden="""
            from IPython.utils.capture import capture_output
            with capture_output() as shown:
                bold("x")
            assert shown.outputs[0].data["text/html"] == "<b>x</b>"
            """
        ),
    ),
    Idiom(
        "stdout_swapped_across_cells",
        given("import io, sys\nscreen, sys.stdout = sys.stdout, io.StringIO()"),
        answer("print('tick')", "print('tock')"),
        check("said, sys.stdout = sys.stdout.getvalue(), screen\nassert said == 'tick\\n'"),
    ),
]

MAGICS = [
    Idiom(
        "run_in_the_namespace",
        answer("planets = 8", "planets = 9"),
        check("%run -i check_planets.py"),
        files={"check_planets.py": "assert planets == 8"},
    ),
    Idiom(
        "run_in_a_hidden_test",
        answer("moons = 2", "moons = 1"),
        check(hidden="%run -i check_moons.py\nprint('Checked')"),
        files={"check_moons.py": "assert moons == 2"},
    ),
    Idiom(
        "run_a_script_that_exits",
        answer("rings = 7", "rings = 0"),
        check("%run -i check_rings.py"),
        files={"check_rings.py": "import sys\nsys.exit(rings != 7)"},
    ),
    Idiom(
        "run_the_students_script",
        slip("%%writefile tally.py\nimport sys\ntallied = len(sys.argv) - 1", " - 1", ""),
        check("%run tally.py a b\nassert tallied == 2"),
    ),
    Idiom(
        "run_defines_the_checker",
        given("%run checkers.py"),
        answer("odd = 7", "odd = 8"),
        check("check_odd(odd)"),
        files={"checkers.py": "def check_odd(n): assert n % 2"},
    ),
    Idiom(
        "writefile_then_import",
        given("%load_ext autoreload"),
        slip("%%writefile geometry.py\ndef perimeter(side): return 4 * side", "4 *", "side *"),
        check("import importlib, geometry\nassert importlib.reload(geometry).perimeter(3) == 12"),
    ),
    Idiom(
        "time_a_cell",
        slip("%%time\nbig_total = sum(range(100))", "100", "101"),
        check("%%time", "assert big_total == 4950"),
    ),
    Idiom(
        "time_a_line",
        slip("def ends(s): return s[0] + s[-1]", "-1", "1"),
        check("%time outer = ends('abc')\nassert outer == 'ac'"),
    ),
    Idiom(
        "timed_cell_ends_in_a_score",
        answer("marks = [1, 1]", "marks = [1, 0]"),
        check("%%time\nsum(marks)", points=2),
        stock=(2, 1),
    ),
    Idiom(
        "timeit_result",
        slip("def lookup(table): return table['k']", "'k'", "0"),
        check("timing = %timeit -o -q -n 2 -r 2 lookup({'k': 1})\nassert timing.best < 20"),
    ),
    Idiom(
        "who_lists_the_variable",
        answer("ledger = {}", "ledger = []"),
        check("dicts = %who_ls dict\nassert 'ledger' in dicts"),
    ),
    Idiom(
        "tracebacks_made_short",
        given("%xmode Minimal"),
        answer("brief = True", "brief = False"),
        check("assert brief"),
    ),
]

SHELL = [
    Idiom(
        "bash_test",
        slip("%%bash\necho 3 > count.txt", "3", "4"),
        check("%%bash", '[ "$(cat count.txt)" = 3 ]'),
    ),
    Idiom(
        "bash_output_in_a_variable",
        slip("%%bash --out ordered\nprintf '10\\n9\\n' | sort -n", " -n", ""),
        check("assert ordered.split() == ['9', '10']"),
    ),
    Idiom(
        "shell_output_as_a_list",
        answer("pattern = 'an'", "pattern = 'a'"),
        check("matches = !grep {pattern} fruit.txt\nassert matches == ['mango']"),
        files={"fruit.txt": "mango\npear"},
    ),
    Idiom(
        "shell_exit_code",
        slip("!mkdir -p project/src", "/src", ""),
        check("!test -d project/src\nassert _exit_code == 0"),
    ),
    Idiom(
        "script_made_executable",
        slip("%%writefile hello.sh\n#!/bin/sh\necho hello", "echo hello", "echo bye"),
        check("!chmod +x hello.sh\ngreeting = !./hello.sh\nassert greeting == ['hello']"),
    ),
    Idiom(
        "subprocess_with_input",
        slip("%%writefile echo.py\nprint(input().upper())", "upper", "lower"),
        check("""
            import subprocess, sys
            echoed = subprocess.check_output([sys.executable, "echo.py"], input="Hi", text=True)
            assert echoed == "HI\\n"
        """),
    ),
    Idiom(
        "python_on_the_path",
        slip("%%writefile version.py\nimport nbformat\nprint('ready')", "ready", "steady"),
        check("reply = !python version.py\nassert reply == ['ready']"),
    ),
]

HISTORY = [
    Idiom(
        "source_from_in",
        answer("lengths = [len(w) for w in 'ab']", "lengths = list(map(len, 'ab'))"),
        check("assert lengths == [1, 1] and ' for ' in In[-2]"),
    ),
    Idiom(
        "source_from_underscore_i",
        answer("kilo = 2**10", "kilo = 1024"),
        check("assert kilo == 1024", "assert '**' in _i"),
    ),
    Idiom(
        "source_from_behind_another_test",
        answer("mega = 2**20", "mega = 1048576"),
        check("assert mega == 1048576"),
        check("assert '**' in _ii and '**' in In[-3]"),
        stock=(2, 1),
    ),
    Idiom(
        "comment_from_the_history",
        answer("# Metres per second\nsound = 343", "sound = 343"),
        check("assert '#' in get_ipython().history_manager.input_hist_raw[-2]"),
    ),
    Idiom(
        "answer_that_is_only_a_comment",
        answer("# My choice: C", "# My choice: A"),
        check("assert In[-2].endswith('C')"),
    ),
    Idiom(
        "value_from_underscore",
        answer("6 * 7", "6 + 7"),
        check("assert _ == 42"),
    ),
    Idiom(
        "value_from_out",
        answer("'ab' * 2", "'ab' + '2'"),
        check(hidden="assert Out[len(In) - 2] == 'abab'"),
    ),
]

SOURCE = [
    Idiom(
        "getsource",
        answer("def flip(xs): return xs[::-1]", "def flip(xs): return list(reversed(xs))"),
        check("import inspect\nassert 'reversed' not in inspect.getsource(flip)"),
    ),
    Idiom(
        "syntax_tree",
        answer(
            "def total(xs): return sum(xs)",
            "def total(xs):\n    t = 0\n    for x in xs:\n        t += x\n    return t",
        ),
        check(
            hidden="""
            import ast, inspect
            nodes = ast.walk(ast.parse(inspect.getsource(total)))
            assert not any(isinstance(node, (ast.For, ast.While)) for node in nodes)
            """
        ),
    ),
    Idiom(
        "names_in_the_bytecode",
        answer("def size(xs): return sum(1 for _ in xs)", "def size(xs): return len(xs)"),
        check("assert size('abc') == 3 and 'len' not in size.__code__.co_names"),
    ),
    Idiom(
        "signature_and_docstring",
        slip('def scale(x: float, by=2):\n    """Multiply."""\n    return x * by', "=2", ""),
        check("""
            import inspect
            assert scale.__doc__ and scale.__annotations__ == {"x": float}
            assert inspect.signature(scale).parameters["by"].default == 2
        """),
    ),
    Idiom(
        "getsource_of_a_test_function",
        answer("limit = 3", "limit = 4"),
        check("""
            import inspect
            def try_limit():
                assert limit == 3
            print("Running", inspect.getsource(try_limit))
            try_limit()
        """),
    ),
]

NOTEBOOKS = {"magics": [*OUTPUT, *MAGICS, *SHELL, *HISTORY, *SOURCE]}
