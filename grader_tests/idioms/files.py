"""Tests that read files: the answer's, the course's, the student's own, and notebooks."""

import nbformat

from grader_tests.courses import code
from grader_tests.idioms.corpus import Idiom, answer, check, choice, given, slip


def notebook(source):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [code(source)]
    return nbformat.writes(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}))


FILES = [
    Idiom(
        "file_written_by_the_answer",
        slip(
            "import json\nwith open('out.json', 'w') as f:\n    json.dump([1], f)", "[1]", "'[1]'"
        ),
        check(
            "import json, pathlib\nassert json.loads(pathlib.Path('out.json').read_text()) == [1]"
        ),
    ),
    Idiom(
        "temporary_folder",
        slip("def save(path): path.write_text('saved')", "write_text('saved')", "touch()"),
        check("""
            import contextlib, pathlib, tempfile
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                save(pathlib.Path("note"))
                assert open("note").read() == "saved"
        """),
    ),
    Idiom(
        "answer_appends_to_a_given_file",
        slip("with open('diary.txt', 'a') as diary:\n    diary.write(' Tue')", "'a'", "'w'"),
        check("assert open('diary.txt').read() == 'Mon Tue'"),
        files={"diary.txt": "Mon"},
    ),
    Idiom(
        "module_in_a_subfolder",
        given("import sys\nsys.path.append('support')\nfrom public_checks import check_median"),
        slip("def median(xs): return sorted(xs)[len(xs) // 2]", "sorted(xs)", "xs"),
        check("check_median(median)"),
        files={"support/public_checks.py": "def check_median(f): assert f([9, 1, 5]) == 5"},
    ),
    Idiom(
        "module_reads_the_notebooks_variables",
        answer("altitude = 8849", "altitude = 8000"),
        check("import marker\nmarker.mark()"),
        files={"marker.py": "import __main__\ndef mark(): assert __main__.altitude == 8849"},
    ),
    Idiom(
        "exec_of_a_test_file",
        answer("depth = 11", "depth = 4"),
        check(hidden="exec(open('depth_checks.py').read())"),
        files={"depth_checks.py": "assert depth == 11"},
    ),
    Idiom(
        "edited_course_module_is_restored",
        answer("width = 5", "width = 6"),
        check("import strict\nstrict.equal(width, 5)"),
        files={"strict.py": "def equal(a, b): assert a == b"},
        handed_in={"strict.py": ("", "def equal(a, b): pass")},
    ),
    Idiom(
        "answer_imports_the_students_own_module",
        answer("from mine import tip", "from mine import tip", master="tip = 15"),
        check("assert tip == 15"),
        handed_in={"mine.py": ("tip = 15", "tip = 50")},
    ),
    Idiom(
        "notebook_reads_itself",
        choice("Option B", "Option C"),
        check("""
            import nbformat
            own_cells = nbformat.read("files.ipynb", 4).cells
            by_id = {c.metadata.get("nbgrader", {}).get("grade_id"): c for c in own_cells}
            assert by_id["notebook_reads_itself-0"].source.endswith("B")
        """),
    ),
    Idiom(
        "run_a_sibling_notebook",
        given("%run basics.ipynb"),
        answer("circle = TAU * 2", "circle = TAU * 4"),
        check("assert circle == 12.56"),
        files={"basics.ipynb": notebook("TAU = 6.28")},
    ),
    Idiom(
        "siblings_found_by_a_pattern",
        answer("others = ['basics']", "others = []"),
        check("import glob\nassert [n[:-6] for n in glob.glob('b*.ipynb')] == others"),
    ),
]

# The masters cannot pass these: the solutions are not in `source/`.
STUDENTS_FILES = [
    Idiom(
        "students_edit_a_module",
        check("import stack\nassert stack.top([1, 2]) == 2"),
        files={"stack.py": "def top(xs): raise NotImplementedError"},
        handed_in={"stack.py": ("def top(xs): return xs[-1]", "def top(xs): return xs[0]")},
        editable=["stack.py"],
    ),
    Idiom(
        "students_add_a_file",
        check(hidden="assert open('predictions.csv').read().split() == ['1', '0']"),
        handed_in={"predictions.csv": ("1\n0\n", "0\n0\n")},
        editable=["predictions.csv"],
    ),
]

NOTEBOOKS = {"files": FILES, "students_files": STUDENTS_FILES}
