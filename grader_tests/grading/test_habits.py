"""Work runs as the student ran it, and one slip costs one question."""

from textwrap import indent

import pytest

from grader_tests.batches import Batch, change, new, put
from grader_tests.courses import Workspace, answer, block, check, given, hidden, text

SLIP = "var = sum((x - 5) ** 2 for x in DATA) / 7"
SETUP = "import os\nDATA = [2, 4, 4, 4, 5, 5, 7, 9]"
WITH_MATH = {"sd": "sd = math.sqrt(var)", "se": "se = sd / math.sqrt(len(DATA))"}


def part(name):
    return text(f"<!-- nbcloze: part -->\n## {name}")


def expects(source):
    return hidden(f"from nbcloze import expect\n{source}")


def graded(tmp_path_factory, cells, make_class, files=()):
    workspace = Workspace(tmp_path_factory.mktemp("habits") / "course", "c.Execute.timeout = 20")
    source = workspace.write_master(cells).parent
    for name, content in dict(files).items():
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).write_text(content)
    return Batch.grade(
        workspace, {name: make(workspace.work) for name, (make, _) in make_class.items()}
    )


def assert_deserved(batch, cases, student):
    assert (batch.statuses[student].held, batch.statuses[student].score) == (
        [],
        cases[student][1],
    )


# The tests are worth 1, 2 and 4 points, so a score says which of them passed.
SPREAD = {
    "import_on_top": (lambda w: put(w(var=SLIP, **WITH_MATH), "setup", "import math", offset=0), 6),
    "import_in_the_slip": (lambda w: w(var=f"import math\n{SLIP}", **WITH_MATH), 6),
    "import_above_a_typo": (lambda w: w(var="import math\nvar = sum(x for", **WITH_MATH), 6),
    "import_further_down": (
        lambda w: w(sd=WITH_MATH["sd"], se=f"import math\n{WITH_MATH['se']}"),
        7,
    ),
    "import_in_read_only": (lambda w: w(**WITH_MATH, setup=f"import math\n{SETUP}"), 7),
    "own_name": (lambda w: w(var=f"n = len(DATA)\n{SLIP}", se="se = sd / n**0.5"), 6),
    "own_name_from_the_slip": (lambda w: w(var=f"{SLIP}\nv = var", sd="sd = v**0.5"), 6),
    "own_name_in_a_loop": (
        lambda w: w(
            var="n = 0\nvar = 0\nfor x in DATA:\n    n += 1\n    var += x", se="se = sd / n**0.5"
        ),
        6,
    ),
    "own_function": (
        lambda w: w(var=f"def root(x): return x**0.5\n{SLIP}", sd="sd = root(var)"),
        6,
    ),
    "name_that_the_solution_uses": (
        lambda w: w(var=f"x = len(DATA) ** 0.5\n{SLIP}", se="se = sd / x"),
        6,
    ),
    "read_only_changed_and_added_to": (
        lambda w: w(
            se="se = sd / len(DATA) ** 0.5 * top", setup="DATA = [1]\nDATA.sort()\ntop = 1"
        ),
        7,
    ),
    "slip_in_place": (lambda w: w(var=f"DATA.pop()\n{SLIP}"), 6),
    "slip_inside_a_part": (lambda w: w(sd="sd = var / 3"), 5),
    "two_slips": (lambda w: w(var=SLIP, se="se = sd"), 2),
    "scratch_changes_data": (lambda w: put(w(), "var_test", "DATA.clear()\nvar = 0"), 7),
    "scratch_hides_a_builtin": (lambda w: put(w(), "var_test", "len = 3"), 7),
    "read_only_changed": (lambda w: w(var="var = DATA[0]", setup="DATA = [4]"), 6),
}


@pytest.fixture(scope="module")
def spread(tmp_path_factory):
    cells = [
        given("setup", SETUP),
        part("Variance"),
        answer("var", block("var = sum((x - 5) ** 2 for x in DATA) / 8")),
        check("var_test", "assert var == 4", 1),
        part("Deviation"),
        answer("sd", block("sd = var**0.5")),
        check("sd_test", "assert sd == 2", 2),
        text("And the standard error?"),
        answer("se", block("se = sd / len(DATA) ** 0.5")),
        check("se_test", "assert abs(se - 0.7071) < 1e-3", 4),
    ]

    def editing(make):
        def with_setup(work):
            return make(lambda setup=SETUP, **own: change(work(**own), "setup", source=setup))

        return with_setup

    return graded(tmp_path_factory, cells, {n: (editing(m), s) for n, (m, s) in SPREAD.items()})


@pytest.mark.parametrize("student", SPREAD)
def test_one_slip_costs_one_question(spread, student):
    assert_deserved(spread, SPREAD, student)


def test_the_student_is_told_what_became_of_a_read_only_cell(spread):
    assert "They ran as a cell of their own" in spread.page("import_in_read_only")
    assert "was not run" not in spread.page("import_in_read_only")
    assert "was not run" in spread.page("read_only_changed")


def reading(code):
    return lambda work: work(read=code)


def skipped(source):
    return new(source) | {"metadata": {"tags": ["skip-execution"]}}


def tagged(work, grade_id):
    cell = next(cell for cell in work["cells"] if cell["id"] == grade_id)
    cell["metadata"]["tags"] = ["skip-execution"]
    return work


READ = "words = open('data/words.txt').read()"
AT_HOME = {
    "colab": (reading("words = open('/content/words.txt'.replace('w', 'data/w')).read()"), 1),
    "drive": (reading("words = open('/content/drive/MyDrive/ML/data/words.txt').read()"), 1),
    "flat": (reading("words = open('/content/words.txt').read()"), 1),
    "kaggle": (reading("words = open('../input/homework/words.txt').read()"), 1),
    "windows": (reading(r"words = open(r'C:\Users\Demo\Downloads\words (1).txt').read()"), 1),
    "joined": (
        reading(
            "import os\nat = '/Users/demo'\nwords = open(os.path.join(at, 'words.txt')).read()"
        ),
        1,
    ),
    "pathlib": (
        reading("from pathlib import Path\nwords = (Path.home() / 'ml' / 'words.txt').read_text()"),
        1,
    ),
    "numpy": (reading("import numpy\nwords = str(numpy.loadtxt('/content/words.txt', str))"), 1),
    "changes_folder": (reading(f"import os\nos.chdir('/content/drive/MyDrive/ML')\n{READ}"), 1),
    "saves_elsewhere": (reading(f"open('/content/drive/out.txt', 'w').write('x')\n{READ}"), 1),
    "uploads": (
        reading(
            "from google.colab import files\nup = files.upload()\nwords = up['top.txt'].decode()"
        ),
        1,
    ),
    "uploads_from_a_folder": (
        reading(
            "from google.colab import files\nu = files.upload()\nwords = u['words.txt'].decode()"
        ),
        1,
    ),
    "pattern": (
        reading("import glob\nwords = open(glob.glob('/content/ml/data/*.txt')[0]).read()"),
        1,
    ),
    "help_syntax": (reading(f"from google.colab import drive\nlen?\n%time {READ}"), 1),
    "wrong_file": (reading("words = open('/content/other.txt').read()"), 0),
    "unused_library": (lambda w: put(w(read=f"import not_installed\n{READ}"), "read", "1"), 1),
    "skipped_cell": (lambda w: put(w(), "read", skipped("words = 'an experiment'")), 1),
    "skipped_answer": (lambda w: tagged(w(), "read"), 1),
    "skipped_test": (lambda w: tagged(w(read="words = ''"), "read_test"), 0),
    "restores_with_a_copy": (lambda w: put(w(read=READ), "read", "words = 'tried'", READ), 1),
    **{
        f"stdout_{name}": (reading(f"import io, sys\n{READ}\n{code}"), 1)
        for name, code in {
            "closed": "with open('log.txt', 'w') as f:\n    sys.stdout = f",
            "none": "sys.stdout = sys.stderr = None",
            "binary": "sys.stdout = io.BytesIO()",
            "without_flush": "class Mute:\n    def write(self, text): pass\nsys.stdout = Mute()",
            "closed_and_used": "sys.stdout = open('log.txt', 'w')\nsys.stdout.close()\nprint(1)",
        }.items()
    },
}


@pytest.fixture(scope="module")
def at_home(tmp_path_factory):
    cells = [answer("read", block(READ)), check("read_test", "print(1)\nassert words == 'abc'")]
    files = {"data/words.txt": "abc", "top.txt": "abc", "other.txt": "xyz"}
    return graded(tmp_path_factory, cells, AT_HOME, files)


@pytest.mark.parametrize("student", AT_HOME)
def test_what_ran_on_the_students_machine_runs_here(at_home, student):
    assert_deserved(at_home, AT_HOME, student)


def filling(width="16", rounds="150", extra=""):
    return lambda work: work(sizes=f"sizes = dict(width={width}, rounds={rounds}){extra}")


BLANKS = {
    "junk": (filling(rounds="1"), 1 + 4),
    "second_empty": (filling(rounds="___"), 1 + 4),
    "first_empty": (filling(width="___"), 1 + 4),
    "wrong_beside_empty": (filling(width="3", rounds="___"), 4),
    "both_empty": (filling("___", "___", "\nprint('later')"), 4),
    "answered_below": (filling("___", "___", "\nsizes = dict(width=16, rounds=150)"), 2 + 4),
    "untouched": (lambda work: work(solved=False), 0),
}


@pytest.fixture(scope="module")
def blanks(tmp_path_factory):
    cells = [
        answer("sizes", block("sizes = dict(width=16, rounds=150)  # BLANK: 16  # BLANK: 150")),
        check("sizes_test", expects("expect(sizes['width'])\nexpect(sizes['rounds'])"), 2),
        answer("names", block("names = sorted(sizes)  # BLANK: sorted")),
        check("names_test", expects("expect(names)"), 4),
    ]
    return graded(tmp_path_factory, cells, BLANKS)


@pytest.mark.parametrize("student", BLANKS)
def test_an_empty_blank_costs_no_more_than_junk(blanks, student):
    assert_deserved(blanks, BLANKS, student)


def test_junk_earns_nothing_by_itself(workspace):
    lines = "limit = 18  # BLANK: 18\nreturn age >= limit  # BLANK: age >= limit"
    adult = "def is_adult(age):\n" + indent(block(lines), "    ")
    tests = (
        check("t", "assert is_adult(30) and not is_adult(5)", 4),
        check("u", "assert is_adult(18)"),
    )
    workspace.write_master([answer("a", adult), *tests])
    work = workspace.work(a="def is_adult(age):\n    limit = 21\n    return ___")
    assert Batch.grade(workspace, {"ada": work}).statuses["ada"].score == 0


def test_an_empty_blank_is_named_and_no_junk_is_shown(blanks):
    page = blanks.page("second_empty")
    assert "This blank is not filled in sizes = dict(width=16, rounds=___)" in page
    assert "Check 2" not in page


TABLES = {
    "as_the_master": (lambda w: w(), 3 + 4),
    "by_label": (lambda w: w(counts="counts = df.k.value_counts().sort_index()"), 3 + 4),
    "labels_swapped": (lambda w: w(counts="counts = df.k.value_counts().set_axis([*'abc'])"), 4),
    "ties_otherwise": (lambda w: w(top="top = df.v.sort_values(kind='stable')[::-1]"), 3 + 4),
    "unsorted": (lambda w: w(top="top = df.v"), 3),
}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    frame = "import pandas as pd\ndf = pd.DataFrame({'k': [*'abbccc'], 'v': [1, 5, 5, 2, 9, 5]})"
    cells = [
        given("frame", frame),
        answer("counts", block("counts = df.sort_values('v').k.value_counts()")),
        check("counts_test", expects("expect(counts)"), 3),
        answer("top", block("ranked = df.sort_values('v', ascending=False)\ntop = ranked.v")),
        check("top_test", expects("expect(top)"), 4),
    ]
    return graded(tmp_path_factory, cells, TABLES)


@pytest.mark.parametrize("student", TABLES)
def test_the_order_of_a_table_counts_only_if_the_master_sorts_it(tables, student):
    assert_deserved(tables, TABLES, student)


def test_a_miss_names_the_kind_of_difference(tables):
    assert "It has the right values, in another order." in tables.page("unsorted")


def test_a_failed_test_of_no_points_has_not_passed(workspace):
    workspace.write_master([answer("y", block("y = 4")), check("y_test", "assert y == 4", 0)])
    batch = Batch.grade(workspace, {"right": workspace.work(), "wrong": workspace.work(y="y = 5")})
    assert ("Passed" in batch.page("right"), "Passed" in batch.page("wrong")) == (True, False)
