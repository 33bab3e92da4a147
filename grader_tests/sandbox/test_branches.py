"""Under each way of confining, students share a kernel's past and nothing else."""

import pytest

from grader_tests.execution.classes import run_class
from grader_tests.execution.running import text, texts
from grader_tests.sandbox.systems import UNSUPERVISED, on_systems

on_each_way = on_systems("no namespaces", "user ids", "imitated namespaces")
SHARED = "import gc, os, pathlib, signal, subprocess, time, uuid\nprint(uuid.uuid4())"
PLACES = "places = [pathlib.Path(p) for p in ('.', '..', os.environ['HOME'], os.environ['TMPDIR'])]"
# Its parent's id, in a way that the grader does not see in the text.
PARENT = "parent = getattr(os, 'get' + 'ppid')()\n"
SECRET = "'wal' + 'rus'.lower()"  # whole only where it was written or made
LITTER = f"""
for place in places: (place / 'mark').write_text({SECRET})
pathlib.Path('rows').write_text({SECRET})
os.system('echo ' + {SECRET})
subprocess.Popen('while :; do echo walrus > late; sleep 0.01; done', shell=True);
"""
SEARCH = f"""
time.sleep(0.1)
texts = [each.read_bytes().decode() for p in places for each in p.glob('*') if each.is_file()]
for holder in gc.get_objects():
    texts += [each for each in gc.get_referents(holder) if type(each) is str]
print(sum({SECRET} in each for each in texts), open('rows').read())
"""


@on_each_way
def test_no_text_file_or_process_of_one_student_reaches_the_next(system):
    class_ = [[f"# walrus\n{SHARED}", PLACES, LITTER, "0"], [SHARED, PLACES, SEARCH, "0"]]
    with system.engine() as executor:
        first, second = run_class(executor, class_, {"rows": b"given"})
        alone = texts(executor, *class_[0][:2], SEARCH, files={"rows": b"given"})
    assert int(alone[2].split()[0]) > 0, "the search finds a comment that is there"
    assert text(first[0]) == text(second[0]), "they shared a kernel"
    assert text(first[2]) == "walrus"
    assert text(second[2]) == "0 given"


@on_each_way
@pytest.mark.parametrize(
    "harm",
    [
        "os.kill(parent, signal.SIGKILL)",
        "os.kill(parent, signal.SIGCONT)",
        "open(os.path.join('/', 'proc', str(parent), 'mem'), 'r+b')",
    ],
    ids=["kill", "wake", "write"],
)
def test_a_branch_that_turns_on_its_parent_changes_no_result(system, harm):
    class_ = [[SHARED, "x = 1", cell, "x"] for cell in ("x = 2", PARENT + harm, "x = 3")]
    with system.engine() as executor:
        results = run_class(executor, class_)
    assert [text(each[3]) for each in results] == ["2", "1", "3"]
    assert text(results[1][2]).startswith(("PermissionError", "OSError: [Errno 30]"))


@on_each_way
def test_a_link_that_a_branch_leaves_leads_the_grader_nowhere(system, tmp_path):
    (tmp_path / "kept").write_text("the teacher's")
    made = "os.mkdir('data'); open('data/kept', 'w').write('mine');"
    swap = f"os.rename('data', 'old'); os.symlink({str(tmp_path)!r}, 'data')"
    class_ = [[SHARED, made, cell, "0"] for cell in (swap, "open('data/kept').read()")]
    with system.engine() as executor:
        swapper, reader = run_class(executor, class_)
    assert (text(reader[0]), text(reader[2])) == (text(swapper[0]), "'mine'")
    assert (tmp_path / "kept").read_text() == "the teacher's"


def test_where_a_fork_could_do_less_than_a_fresh_kernel_nothing_forks():
    with UNSUPERVISED.engine() as executor:
        results = run_class(executor, [[SHARED, f"{at}", "0"] for at in range(2)])
    assert text(results[0][0]) != text(results[1][0])
