import json

import nbformat
import pytest
from bs4 import BeautifulSoup

from grader_tests.courses import answer, block, check, hidden, text, written
from grader_tests.nbgrader_plugin.lab import jupyter_lab
from nbcloze.lms.exports.latex import latex_of
from nbcloze.lms.exports.page_notebook import page_notebook
from nbcloze.render.maths import render_formula

CODE = """\
total = 5

# `tick` costs $1 or $2 \\n *not* <b>bold</b>
from IPython.display import HTML, SVG
display(HTML("<script>document.title = 'ran'</script><img src='http://example.invalid/x'>"))
SVG('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle r="9"/></svg>')"""


def test_the_notebook_opens_in_jupyterlab_and_shows_only_the_page(
    workspace, browser_page, tmp_path
):
    workspace.write_master(
        [
            text(r"# Sums of $\frac{a}{b}$"),
            answer("total", block("total = 6  # SECRET")),
            check("total_test", hidden("assert total == 6  # SECRET")),
            written("why", "SECRET"),
        ]
    )
    workspace.submit("ada", workspace.work(total=CODE))
    workspace.grade()
    workspace.mark("ada", "why", 1, "Well **put**.")
    workspace.grade()
    content = page_notebook([workspace.page("ada")])
    nbformat.validate(notebook := json.loads(content))
    assert {cell["cell_type"] for cell in notebook["cells"]} == {"markdown"}
    assert "SECRET" not in content
    assert "<script" not in content and 'src=\\"http' not in content

    (tmp_path / "home").mkdir()
    (tmp_path / "home/hw.ipynb").write_text(content)
    with jupyter_lab(tmp_path / "home", tmp_path) as lab:
        lab.sign_in(browser_page)
        browser_page.set_viewport_size({"width": 1200, "height": 2000})
        browser_page.goto(f"{lab.address}/doc/tree/hw.ipynb")
        shown = browser_page.locator(".jp-Notebook")
        for part in ("text=Well put.", "mjx-mfrac", "img[src^='data:image/svg']"):
            shown.locator(f".jp-RenderedMarkdown >> {part}").first.wait_for(timeout=90_000)
        assert CODE in shown.inner_text()
        assert "1 / 2" in shown.inner_text()


@pytest.mark.parametrize(
    ("written_as", "shown_as"),
    [
        (r"\frac{1}{n} x_i^2", r"\frac{1}{n} {x}_{i}^{2}"),
        (r"\sqrt{\bar x}", r"\sqrt{\bar{x}}"),
        (r"\log \{ y \}", r"\operatorname{log} \{ y \}"),
        (r"\begin{matrix}1 & 2\\3 & 4\end{matrix}", r"\begin{matrix}1 & 2 \\ 3 & 4\end{matrix}"),
    ],
)
def test_formulas_keep_their_meaning(written_as, shown_as):
    assert (
        latex_of(BeautifulSoup(render_formula(f"${written_as}$"), "html.parser").math) == shown_as
    )
