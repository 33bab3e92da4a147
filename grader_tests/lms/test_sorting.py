"""Downloads that are packed in unusual ways, or that are no downloads."""

import shutil
import tracemalloc

import pytest

from grader_tests.lms.downloads import (
    collect_zip,
    files_under,
    in_moodle,
    works,
    write_zip,
    zipped,
)
from nbcloze import limits
from nbcloze.commands.collect import collect
from nbcloze.commands.export import export
from nbcloze.errors import NbclozeError

ROSTER = "username,name\nada,Ada Okafor\nbo,Bo Lind\n"
ADA, BO = {"okaforada_11_99_hw.ipynb": "ada's"}, {"lindbo_12_98_hw.ipynb": "bo's"}


@pytest.mark.parametrize(
    "files",
    [
        {"submissions.zip": zipped(ADA | BO), "readme.txt": ""},
        {"week 1/all.zip": zipped({"again.zip": zipped(ADA | BO)})},
        {"sec1.zip": zipped(ADA), "sec2.zip": zipped(BO)},
        {"x.zip": zipped({in_moodle("Ada Okafor", 7): "ada's"}), in_moodle("Bo Lind", 8): "bo's"},
        {"class.zip": zipped({"ada/hw.ipynb": "ada's", "bo.ipynb": "bo's"})},
    ],
    ids=["once", "twice", "sections", "beside", "plain"],
)
def test_a_download_that_was_zipped_again(small, files):
    collect_zip(small, files, ROSTER)
    assert works(small) == {"ada": "ada's", "bo": "bo's"}


def test_a_students_own_zip_stays_whole(small):
    own = zipped({"v1/hw.ipynb": "one", "v2/hw.ipynb": "two"})
    collect_zip(small, {"ada.zip": own, "bo/work.zip": own})
    stored = small.root.glob("submitted/*/hw/*")
    assert {p.parts[-3]: p.read_bytes() for p in stored} == {"ada": own, "bo": own}


def test_an_inner_zip_is_streamed_and_counts_towards_the_limits(small, tmp_path, monkeypatch):
    inner = zipped(ADA | {"okaforada_11_100_data.bin": bytes(40_000_000)})
    path, assignment = write_zip(tmp_path / "x.zip", {"all.zip": inner}), small.assignment()
    with monkeypatch.context() as patch, pytest.raises(NbclozeError, match="limit of"):
        patch.setattr(limits, "DOWNLOAD_FILES", 1)
        collect(assignment, path)
    tracemalloc.start()
    collect(assignment, path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20_000_000 and list(small.statuses()) == ["okaforada-11"]


@pytest.mark.parametrize("unzipped", [False, True])
def test_cloned_repositories_come_without_git_and_environments(
    small, tmp_path, monkeypatch, unzipped
):
    monkeypatch.setattr(limits, "DOWNLOAD_FILES", 10)
    inside = ["src/hw.ipynb", "old/hw.ipynb", "timestamp.txt", "env/pyvenv.cfg", "env/lib/x.py"]
    inside += [f"{folder}/{number}" for folder in (".git", ".venv") for number in range(10)]
    files = {
        f"clones/lab-1-{who}/{name}": "2020-01-01" for who in ("ada", "bo-l") for name in inside
    }
    path = write_zip(tmp_path / "x.zip", files)
    if unzipped:
        shutil.unpack_archive(path, path := tmp_path / "unzipped")
    result = collect(small.assignment(), path)
    assert list(result.changes) == ["ada", "bo-l"] and not result.needs_attention
    stored = files_under(small.root / "submitted/ada/hw")
    assert list(stored) == ["old/hw.ipynb", "src/hw.ipynb", "student-timestamp.txt"]


def test_of_a_students_dated_files_the_last_counts(small):
    collect_zip(small, {f"Ada_Okafor_2027_03_{d}.ipynb": d for d in ("10", "09")}, ROSTER)
    assert works(small) == {"ada": "10", "bo": None}


@pytest.mark.parametrize("name", ["ada/hw.ipynb", "ada_11_99_hw.ipynb", "ada_11_99_hw.zip"])
def test_our_own_feedback_is_refused(small, tmp_path, name):
    collect_zip(small, {name: small.work()})
    small.grade()
    export([small.assignment()], "feedback", tmp_path / "out.zip")
    shutil.unpack_archive(tmp_path / "out.zip", tmp_path / "unzipped")
    write_zip(tmp_path / "again.zip", {"out.zip": (tmp_path / "out.zip").read_bytes()})
    before = files_under(small.root / "submitted")
    for path in ("out.zip", "unzipped", "again.zip"):
        with pytest.raises(NbclozeError, match="feedback that nbcloze wrote"):
            collect(small.assignment(), tmp_path / path)
    for folder in ("feedback", "autograded", "source/hw"):
        with pytest.raises(NbclozeError, match="and not work"):
            collect(small.assignment(), small.root / folder)
    assert files_under(small.root / "submitted") == before
