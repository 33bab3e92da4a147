"""Runs that are killed, interrupted, doubled or out of disk."""

import errno
import signal
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

from grader_tests.waiting import Gate, eventually, gate_settings
from nbcloze import files
from nbcloze.cli.app import main
from nbcloze.commands import grade
from nbcloze.course import feedback
from nbcloze.course.status import State
from nbcloze.execution.client import Client, StartError

CLASS = 8


@pytest.fixture
def gates(small, tmp_path):
    """Three open gates: for s0 and s1, for s2 to s4, and for the rest."""
    gates = [Gate(tmp_path / "gates", name) for name in ("first", "second", "third")]
    for gate in gates:
        gate.open()
    small.configure(gate_settings(tmp_path / "gates"))
    return gates


@pytest.fixture
def class_(small, gates):
    first, second, third = gates
    for number, gate in enumerate([first] * 2 + [second] * 3 + [third] * (CLASS - 5)):
        total = f"{gate.code}; total = {5 + number % 2}  # {number}"
        small.submit(f"s{number}", small.work(total=total))
    return small


def outcome(workspace):
    """All that a run leaves, but for the gradebook's own row ids."""
    statuses = workspace.statuses()
    paths = (p for step in ("autograded", "feedback") for p in (workspace.root / step).rglob("*"))
    stored = {p: p.read_bytes() if p.suffix else None for p in paths}
    return {name: (each.state, each.score) for name, each in statuses.items()}, stored


def start_again(workspace):
    for step in ("autograded", "feedback"):
        files.remove_tree(workspace.root / step)
    (workspace.root / "gradebook.db").unlink()


def are_gone(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def test_a_run_that_is_killed_again_and_again_ends_as_an_undisturbed_one(class_, gates):
    class_.grade()
    undisturbed = outcome(class_)
    start_again(class_)
    for gate in gates:
        gate.close()
    # Each run gets as far as its trace, and cannot get past the next gate.
    for trace, gate in zip(("gradebook.db", "autograded/*", "feedback/s4/*"), gates, strict=True):
        with class_.start("nbcloze", "grade") as run:
            eventually(lambda trace=trace: list(class_.root.glob(trace)))
            family = psutil.Process(run.pid).children(recursive=True)
            run.kill()
        assert run.returncode == -signal.SIGKILL
        eventually(lambda family=family: are_gone(family))
        gate.open()
    assert State.OUT_OF_DATE in {each.state for each in class_.statuses().values()}
    class_.grade()
    assert outcome(class_) == undisturbed


class Death(BaseException):
    pass


@pytest.mark.parametrize(
    ("module", "step"),
    [(grade, "copy_into"), (grade, "write_result"), (feedback, "write_whole")],
)
def test_death_between_any_two_writes_of_a_regrade_is_made_good(small, monkeypatch, module, step):
    small.submit("student", small.work(total="total = 5"))
    small.grade()
    small.mark("student", "why", 4)
    small.submit("student", small.work())
    real = getattr(module, step)

    def die_after(*arguments, **options):
        real(*arguments, **options)
        raise Death

    with monkeypatch.context() as patch, pytest.raises(Death):
        patch.setattr(module, step, die_after)
        small.grade()
    small.grade()
    status = small.statuses()["student"]
    assert (status.state, status.score) == (State.GRADED, 9)
    assert "<strong>9</strong> / 10" in small.page("student")
    assert len(list(small.root.glob("attempts/student/hw/*"))) == 1


def test_ctrl_c_stops_an_endless_cell_and_leaves_no_process_and_no_score(small):
    small.configure("c.Execute.timeout = 100_000")
    small.submit("endless", small.work(total="import os; os.system('sleep 100000')"))
    default = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with small.start("nbcloze", "grade", **default) as run:

        def family_with_sleeper():
            with suppress(psutil.NoSuchProcess):
                family = psutil.Process(run.pid).children(recursive=True)
                return any(each.name() == "sleep" for each in family) and family

        family = eventually(family_with_sleeper)
        run.send_signal(signal.SIGINT)
        printed, _ = run.communicate(timeout=100)
    assert run.returncode == 130
    assert "Traceback" not in printed
    assert are_gone(family)
    assert small.statuses()["endless"].score is None


def test_a_second_run_waits_and_then_finds_the_work_done(class_):
    with class_.assignment().course.locked():
        second = class_.start("nbcloze", "grade")
        assert "Waiting for it to finish" in second.stdout.readline()
        assert not (class_.root / "autograded").exists()
    with class_.start("nbcloze", "grade") as third:
        printed = second.communicate()[0] + third.communicate()[0]
    assert (second.returncode, third.returncode) == (0, 0)
    assert f"Graded {CLASS} now" in printed
    assert "Graded 0 now" in printed


def test_a_full_disk_gives_a_clear_error_and_keeps_the_last_result(small, monkeypatch, capsys):
    small.submit("student", small.work(total="total = 5"))
    small.grade()
    before = outcome(small)[1]
    small.submit("student", small.work())

    def full(folder, _):
        raise OSError(errno.ENOSPC, "No space left on device", str(folder))

    monkeypatch.chdir(small.root)
    monkeypatch.setattr("sys.argv", ["nbcloze", "grade"])
    monkeypatch.setattr(grade, "copy_into", full)
    with pytest.raises(SystemExit, match="1"):
        main()
    assert "The disk is full" in capsys.readouterr().err
    assert outcome(small) == ({"student": (State.OUT_OF_DATE, 3)}, before)


def test_no_student_is_blamed_when_the_temporary_folder_is_full(small, monkeypatch):
    small.submit("student", small.work())
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(OSError, match="No space left"):
        small.grade()
    assert small.statuses()["student"].score is None


def test_one_kernel_that_fails_to_start_stops_nothing(small, monkeypatch):
    small.submit("student", small.work())

    def fail_once(*_):
        monkeypatch.undo()
        raise StartError("A kernel did not start.")

    monkeypatch.setattr(Client, "wait_for_start", fail_once)
    small.grade()
    assert small.statuses()["student"].score == 5
