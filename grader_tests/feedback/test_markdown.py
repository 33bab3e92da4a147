import pytest

from grader_tests.feedback.samples import GIF, HUGE_PNG, PNG, words
from nbcloze.feedback.images import MAX_IMAGE
from nbcloze.feedback.markdown import MAX_MARKDOWN, render_markdown


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("$a_i * b_j * c$", '<math display="inline">'),
        ("so $$x^2$$ here", '<math display="block">'),
        ("$$\na\n- b\n$$", '<math display="block">'),
        (r"\begin{equation}\label{e} x^2 \end{equation}", "<msup>"),
        ("\\begin{aligned}\na &= b \\\\\nc &= d\n\\end{aligned}", "</mtr><mtr>"),
        (r"$\text{a<b}$", "<mtext>a&lt;b</mtext>"),
        (r"$\alpha$", "<mi>\N{GREEK SMALL LETTER ALPHA}</mi>"),
        ("<div>$x^2$</div>", "<msup>"),
        ("- $x^2$", "<msup>"),
        ("| a |\n|--:|\n| $x$ |", '<td align="right"><math'),
        ("```python\nimport os\n```", '<span class="py-keyword">import</span>'),
    ],
)
def test_maths_tables_and_code_are_rendered(source, expected):
    assert expected in render_markdown(source)


@pytest.mark.parametrize("source", ["$5 and $10", "`$x$`", r"\$x\$", "```\n$$x$$\n```"])
def test_prices_and_code_are_not_maths(source):
    assert "<math" not in render_markdown(source)


@pytest.mark.parametrize(
    "formula",
    [r"$\frac{a$", r"$\nosuch x$", "$x^$", r"$\def\a{xx}\a$", "$" + "{" * 3000 + "$"],
    ids=["unclosed", "unknown", "unfinished", "macro", "deep"],
)
def test_bad_latex_is_shown_as_written(formula):
    assert words(render_markdown(formula)) == formula


def test_the_same_source_shows_each_cells_own_attachment():
    source = "![](attachment:my%20plot)"
    assert PNG in render_markdown(source, {"my plot": {"image/png": PNG}})
    assert GIF in render_markdown(source, {"my plot": {"image/gif": GIF}})


@pytest.mark.parametrize("attachments", [None, [], {"a": 3}, {"a": {"image/png": '"><b>'}}])
def test_a_broken_attachment_is_reported_in_place(attachments):
    assert words(render_markdown("![plot](attachment:a)", attachments)) == "[image not shown: plot]"


def test_a_pasted_image_does_not_count_towards_the_size_limit():
    html = render_markdown(f"**See** ![](data:image/png;base64,{HUGE_PNG})")
    assert "<strong>See</strong>" in html
    assert HUGE_PNG in html


def test_repeating_an_attachment_cannot_swell_the_page():
    html = render_markdown("![](attachment:a)" * 50, {"a": {"image/png": HUGE_PNG}})
    assert len(HUGE_PNG) < len(html) < MAX_IMAGE + 10_000


def test_an_oversized_cell_is_shown_plain():
    assert "**bold**" in render_markdown("**bold** " + "x" * MAX_MARKDOWN)


@pytest.mark.parametrize("opener", ["> ", "- ", "[", "*a ", "<div>"])
def test_deep_nesting_keeps_the_text(opener):
    assert "core" in render_markdown(opener * 3000 + "core")
