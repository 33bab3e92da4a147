"""The sandbox is chosen by trying it, and student code runs only under one that held."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from grader_tests.execution.running import engine, own_temp, pretending, texts
from grader_tests.sandbox.systems import NO_NAMESPACES, System
from nbcloze.errors import ExecutionError
from nbcloze.execution.self_test import NoSandboxError
from nbcloze.sandbox import confine, landlock, seatbelt, ways
from nbcloze.sandbox.policy import Policy
from nbcloze.sandbox.ways import Method, Way

NO_FILE_RULES = "from nbcloze.sandbox import landlock\nlandlock.restrict = lambda *_: None\n"
NO_FILTER = """
from nbcloze.sandbox import referrals, seccomp
seccomp.load = lambda *_: None
referrals.hand_over = lambda *_: False
"""
WITHOUT_LANDLOCK = Method.USER_ID if os.geteuid() == 0 else Method.NAMESPACES


def test_the_best_way_that_this_machine_has_is_chosen_and_leaves_nothing(tmp_path):
    with own_temp() as temp:
        with engine(policy=Policy(hidden=(str(tmp_path),))) as executor:
            proof = executor.proof
            assert list(temp.glob("*/tmp*")) == list(tmp_path.iterdir()) == []
        assert list(temp.iterdir()) == []
    assert proof.way.method == (Method.LANDLOCK if landlock.version() else WITHOUT_LANDLOCK)
    assert (proof.rejected, proof.lacks) == ({}, [])


@pytest.mark.parametrize(
    ("startup", "escapes"),
    [
        (NO_FILE_RULES, ["read {course}/.nbcloze-canary-", "write in /tmp"]),
        (NO_FILTER, ["signal another process", "connect to the socket '/", "connect by TCP"]),
    ],
    ids=["files", "calls"],
)
def test_an_imitated_sandbox_that_leaks_is_refused(tmp_path, startup, escapes):
    leaking = System(Way(Method.LANDLOCK, 1), startup)
    policy = Policy(hidden=(str(tmp_path),))
    with own_temp() as temp:
        with pytest.raises(NoSandboxError) as refusal, leaking.engine(policy=policy):
            pass
        assert list(temp.iterdir()) == list(tmp_path.iterdir()) == []
    for escape in escapes:
        assert escape.format(course=tmp_path) in str(refusal.value)


@pytest.mark.skipif(not landlock.version(), reason="this Linux has no Landlock")
def test_the_next_way_is_taken_when_an_imitated_landlock_does_not_hold(tmp_path):
    with engine(environment=pretending(tmp_path, NO_FILE_RULES)) as executor:
        assert executor.proof.way.method == WITHOUT_LANDLOCK
        assert [way.method for way in executor.proof.rejected] == [Method.LANDLOCK]
        assert texts(executor, "1") == ["1"]


def test_a_kernel_that_cannot_confine_itself_runs_nothing(tmp_path):
    broken = """
from nbcloze.kernel import start
confine = start.confine
def only_in_the_probe(policy, way, scratch, limits):
    assert not (scratch / "socket").exists()
    confine(policy, way, scratch, limits)
start.confine = only_in_the_probe
"""
    with (
        engine(environment=pretending(tmp_path, broken)) as executor,
        pytest.raises(ExecutionError, match="did not start"),
    ):
        texts(executor, "1")


def test_an_imitated_linux_with_nothing_to_offer_says_what_would_do(tmp_path, monkeypatch):
    monkeypatch.setattr(landlock, "version", lambda: 0)
    with (
        pytest.raises(NoSandboxError, match=r"(?s)With namespaces.*lsm=.*--no-sandbox"),
        engine(environment=pretending(tmp_path, NO_NAMESPACES)),
    ):
        pass


def test_an_imitated_linux_without_libseccomp_names_it(tmp_path):
    missing = "import ctypes.util\nctypes.util.find_library = lambda name: None"
    with (
        pytest.raises(NoSandboxError, match="needs the system library libseccomp"),
        engine(environment=pretending(tmp_path, missing)),
    ):
        pass


@pytest.mark.skipif(landlock.version() < 5, reason="this Linux is older than the one to imitate")
def test_a_version_that_is_claimed_but_rejected_is_not_used(monkeypatch):
    monkeypatch.setattr(landlock, "version", lambda: 6)
    monkeypatch.setattr(landlock, "_SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS", 1 << 40)
    assert ways.candidates()[0] == Way(Method.LANDLOCK, 5)


def test_windows_is_told_of_wsl2(monkeypatch):
    monkeypatch.setattr(confine, "sys", SimpleNamespace(platform="win32"))
    with pytest.raises(NoSandboxError, match="wsl --install"), engine():
        pass
    with engine(policy=None, warm=False) as executor:
        assert texts(executor, "1") == ["1"]


def test_an_imitated_mac_whose_seatbelt_does_not_start_runs_nothing(monkeypatch):
    monkeypatch.setattr(ways, "sys", SimpleNamespace(platform="darwin"))
    with pytest.raises(NoSandboxError, match="With Seatbelt: OSError"), engine():
        pass


def test_seatbelts_rules_name_paths_only_through_parameters():
    odd = Path('/data/") (allow default) ("')
    rights = {odd: landlock.READ, Path("/dev/null"): landlock.WRITE, Path("/srv"): landlock.LIST}
    rules, parameters = seatbelt.profile(rights, Path("/scratch"), network=False)
    assert set(parameters.values()) == {*rights, Path("/scratch")}
    assert all(f'(param "{name}")' in rules for name in parameters)
    assert "(deny default)" in rules and "allow default" not in rules and "remote ip" not in rules
