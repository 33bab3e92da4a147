"""What the import rules cannot see: module names in strings, and the plain sentences."""

import ast
import pkgutil
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import nbcloze
from nbcloze import results
from nbcloze.execution import cluster_versions
from nbcloze.render import wording

PACKAGE = Path(nbcloze.__file__).parent
SOURCES = sorted(PACKAGE.rglob("*.py"))


def test_every_module_and_public_class_says_what_it_is():
    silent = []
    for path in SOURCES:
        tree = ast.parse(path.read_text())
        classes = [n for n in tree.body if isinstance(n, ast.ClassDef) and n.name[0] != "_"]
        nodes = [node for node in (tree, *classes) if not ast.get_docstring(node)]
        silent += [f"{path.relative_to(PACKAGE)} {getattr(node, 'name', '')}" for node in nodes]
    assert silent == []


def test_every_name_of_ours_in_a_string_exists():
    texts = (path.read_text() for path in SOURCES)
    names = {name for text in texts for name in re.findall(r'["`](nbcloze(?:\.\w+)+)["`]', text)}
    assert len(names) > 5
    for name in names:
        pkgutil.resolve_name(name)


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    listed = [*project["dependencies"], *extras["course"], *extras["cluster"]]
    declared = {canonicalize_name(Requirement(each).name) for each in listed}
    graph = grimp.build_graph("nbcloze", include_external_packages=True, cache_dir=None)
    imported = {name.partition(".")[0] for name in graph.modules} - sys.stdlib_module_names
    owners = packages_distributions()
    used = {canonicalize_name(owners[name][0]) for name in imported - {"nbcloze"}}
    assert used - declared == set()


def test_all_code_that_runs_on_a_worker_is_in_its_digest():
    graph = grimp.build_graph("nbcloze", cache_dir=None)
    starts = "execution.cluster_worker", "kernel.fork_server", "kernel.start"
    modules = set().union(*(graph.find_upstream_modules(f"nbcloze.{each}") for each in starts))
    digested = {p for each in cluster_versions._RUNS_ON_WORKERS for p in PACKAGE.glob(each)}
    files = (PACKAGE.parent.joinpath(*name.split(".")).with_suffix(".py") for name in modules)
    assert {file for file in files if file.exists()} <= digested


@pytest.mark.parametrize(
    ("kinds", "text"),
    [
        (results.HoldKind, lambda *fields: wording.hold_headline(results.Hold(*fields), 2)),
        (results.HoldKind, lambda kind, _: wording.REMEDIES[results.Hold(kind).cause]),
        (results.RepairKind, lambda *fields: wording.repair_text(results.Repair(*fields))),
        (results.NoteKind, lambda *fields: wording.note_text(results.Note(*fields))),
        (results.Missed, lambda missed, _: wording.miss_label(results.Miss(missed))),
    ],
)
def test_every_cause_has_a_sentence(kinds, text):
    assert all(text(kind, ("one", "two")) for kind in kinds)
