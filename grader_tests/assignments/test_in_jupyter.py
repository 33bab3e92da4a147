"""The masters and their releases in an ordinary kernel, with no grader around them."""

import json
import os
from types import SimpleNamespace

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from grader_tests.assignments.grading import NAMES
from grader_tests.courses import BIN

# An expression, its value, and how far off it may be.
TRUE_VALUES = {
    "penguins": [
        ("penguins['species'].value_counts()", [152, 124, 68], 0),
        ("len(data), len(X_train), len(X_test)", [333, 266, 67], 0),
        ("tree_acc, acc_raw, svm_acc", [0.9104, 0.9403, 0.9701], 1e-4),
        ("scaler.mean_[0]", 44.103, 1e-3),
        ("path", [5 * 0.8**n for n in range(26)], 1e-9),
        ("nn_acc", 0.9552, 1e-4),
        ("len(losses), losses[0], losses[-1]", [150, 1.05, 0.06], 0.01),
        ("matrix", [[30, 1, 0], [0, 12, 1], [0, 1, 22]], 0),
    ],
    "classifiers": [
        ("[s['training'] for s in scoreboard.values()]", [1, 0.84, 1, 1, 0.933, 0.987], 1e-3),
        ("[s['test'] for s in scoreboard.values()]", [0.84, 0.88, 0.8, 0.84, 1, 0.88], 1e-3),
        ("max(test_scores), np.argmax(test_scores) + 1, test_scores[-1]", [0.96, 25, 0.8], 1e-9),
        ("train_scores[0], train_scores[-1]", [1, 0.76], 1e-9),
        ("importances", [0.386, 0.614], 1e-3),
        ("digit_acc, guess_acc", [0.99, 0.1], 0.005),
    ],
    "kmeans": [
        ("X.shape", [1797, 64], 0),
        ("kmeans.inertia_, hand_inertia", [1_165_450, 1_165_450], 350),
        ("len(inertias), inertias[0]", [100, 2_159_057], 0.5),
        ("len(random_runs), (np.diff(inertias) > 0).any()", [4, True], 0),
    ],
    "logistic": [
        ("wine['Q'].value_counts()", [855, 744], 0),
        ("correlations[top_two]", [0.435, -0.321], 1e-3),
        ("line_model.score(train_scaled, y_train)", 0.9775, 1e-9),
        ("line_model.score(test_scaled, y_test)", 0.99, 1e-9),
        ("*line_model.coef_[0], *line_model.intercept_", [2.558, 3.211, -1.355], 1e-3),
        ("straight_model.score(rings_test, ring_y_test)", 0.39, 1e-9),
        ("ring_model.score(add_features(rings_train), ring_y_train)", 0.955, 1e-9),
        ("cm", [[43, 5], [1, 51]], 0),
        ("list(scores(*cm.ravel()).values())", [0.94, 0.911, 0.981, 0.944], 1e-3),
        ("wine_acc", 0.7125, 1e-9),
        ("wine_cm", [[103, 38], [54, 125]], 0),
    ],
    "example": [("mean, count_above(temperatures, 20)", [148 / 7, 4], 1e-9)],
}
REPORT = """
import json, sys, numpy
values = [numpy.asarray(value, dtype=float).tolist() for value in [{}]]
print(json.dumps({{"values": values, "nbcloze": "nbcloze" in sys.modules}}))
"""


@pytest.fixture(scope="module", params=NAMES)
def run(request, shipped):
    """The filled-in release and then the master, in one kernel: starting it is half the cost."""
    name = request.param
    (master,), folder = shipped[name].masters, shipped[name].folder("source")
    solved = {slot.id: slot.solved for slot in master.answers}
    released = (cell for cell in master.release["cells"] if cell["cell_type"] == "code")
    release = [new_code_cell(solved.get(cell["id"], cell["source"])) for cell in released]
    report = new_code_cell(REPORT.format(", ".join(f"({e})" for e, *_ in TRUE_VALUES[name])))
    source = nbformat.read(folder / f"{name}.ipynb", as_version=nbformat.NO_CONVERT)
    own = [new_code_cell(cell.source) for cell in source.cells if cell.cell_type == "code"]
    cells = [*release, report, new_code_cell("%reset -f"), *own]
    notebook = new_notebook(cells=cells, metadata=source.metadata)
    client = NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": folder}})
    path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    done = client.execute(env=os.environ | {"PATH": path, "OMP_NUM_THREADS": "1"}).cells
    return SimpleNamespace(
        name=name,
        source=source,
        release=done[: len(release)],
        report=done[len(release)].outputs[0],
        master=done[-len(own) :],
    )


def outputs(cells):
    return [output for cell in cells for output in cell.outputs]


def complaints(cells):
    return [o for o in outputs(cells) if o.output_type == "error" or o.get("name") == "stderr"]


def test_the_master_runs_without_an_error_or_a_warning(run):
    assert complaints(run.master) == []


def test_the_filled_in_release_does_too_and_needs_nothing_of_ours(run):
    assert complaints(run.release) == []
    assert json.loads(run.report.text)["nbcloze"] is False


def test_every_visible_check_is_content_with_the_right_answers(run):
    printed = "".join(output.get("text", "") for output in outputs(run.release))
    assert not [word for word in ("Not yet", "Not finished", "Look again") if word in printed]
    assert "?" not in "".join(
        o.text for c in run.release if "# Check" in c.source for o in c.outputs
    )
    assert run.release[-1].outputs[0].text.startswith("No blank is empty")


def test_each_figure_is_drawn(run):
    for cell in run.release:
        if "\nplt.show()" in cell.source:
            assert any("image/png" in output.get("data", {}) for output in cell.outputs), cell


def test_the_results_are_the_true_ones(run):
    values = json.loads(run.report.text)["values"]
    for (expression, wanted, within), value in zip(TRUE_VALUES[run.name], values, strict=True):
        np.testing.assert_allclose(value, wanted, rtol=0, atol=within, err_msg=expression)


def test_the_file_is_clean(run):
    nbformat.validate(run.source)
    assert (run.source.nbformat, run.source.nbformat_minor) == (4, 5)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in run.source.cells)
