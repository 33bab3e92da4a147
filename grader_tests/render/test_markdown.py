import io
from base64 import b64encode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from grader_tests.render.samples import GIF, HUGE_PNG, PNG, words
from nbcloze import limits
from nbcloze.render.markdown import render_markdown
from nbcloze.render.maths import macros_in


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
        (r"$\arg\max_x f$", ">arg</mo>"),
        (r"$\underset{x}{\arg\min} f$", "<munder>"),
        (r"$\operatorname*{arg\,max}_x$", ">max</mo></mrow><mi>x</mi></msub>"),
        (r"so \\(x^2\\) here", '<math display="inline"><mrow><msup>'),
        (r"\\[x^2\\]", '<math display="block"><mrow><msup>'),
        (r"<div>\(x^2\)</div>", "<msup>"),
        ("| a | b |\n|--|--|\n| $|x|$ | y |", "|</mo></mrow></math></td>\n  <td>y</td>"),
        ("| a | b |\n|--|--|\n| $5 | $10 |", "<td>$5</td>"),
        ("| a | b |\n|--|--|\n| 5$ | 10$ |", "<td>5$</td>"),
        (r"$\def\two#1{#1#1}$ $\two y$", "<mi>y</mi><mi>y</mi>"),
        (r"$\newcommand{\p}[2][3]{#2^#1} \p{y}$", "<mi>y</mi><mn>3</mn></msup>"),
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
    [r"$\frac{a$", r"$\nosuch x$", "$x^$", r"$\def\a{\a\a}\a$", "$" + "{" * 3000 + "$"],
    ids=["unclosed", "unknown", "unfinished", "macro", "deep"],
)
def test_bad_latex_is_shown_as_written(formula):
    assert words(render_markdown(formula)) == formula


@pytest.mark.parametrize(
    "source",
    [
        "It needs a <title>, and a<b or c>d. See me on Monday.",
        "<title> is missing",
        "<script> tags run code",
        "Write <title>My plot</title> first",
        "It prints <class 'int'>, not List<int> or <function f at 0x1>",
        "Wrap it in a <p> or a <div>, and end with </table>",
        "Use <style> or <img>, then <!-- and <?xml too",
        "<!DOCTYPE html> and <name>Ada</name>",
        "0<i and i<n, so x<a or y=1>b",
    ],
)
def test_text_in_angle_brackets_stays_text(source):
    assert words(render_markdown(source)) == source


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a <b>bold</b> <title>, x<sup>2</sup>", "<b>bold</b> &lt;title&gt;, x<sup>2</sup>"),
        ("<title> is **missing**", "<strong>missing</strong>"),
        ("one<br>two<br/>three", "one<br>two<br>three"),
        ("<font color=red>Mind this", "<p>Mind this</p>"),
        ("<ul><li>one<li>two</ul>", "<li>one</li><li>two</li>"),
        ("<details open><summary>Hint</summary>Here</details>", "<summary>Hint</summary>"),
        ('<div class="alert">\n\nNote', "<div>\n<p>Note</p>"),
        ("a<!-- nbcloze: part -->b<style>p {}</style>c", "<p>abc</p>"),
        ("<https://docs.invalid/a>", '<a href="https://docs.invalid/a">'),
        ("`<title>` and \\<b>", "<code>&lt;title&gt;</code> and &lt;b&gt;"),
        ("```\n<title>\n```", "<code>&lt;title&gt;"),
        ("$a<b$ and $c>d$", "<mo>&lt;</mo>"),
    ],
)
def test_html_that_is_meant_still_works(source, expected):
    assert expected in render_markdown(source)


@settings(max_examples=200, deadline=None, database=None, derandomize=True)
@given(st.lists(st.sampled_from([*"<>/ ", "<b", "<title>", "<style>", "<!--", "<script>", "<a "])))
def test_no_brackets_swallow_the_words_after_them(pieces):
    assert words(render_markdown(f"First {''.join(pieces)} last words")).endswith("last words")


def test_a_macro_from_one_cell_serves_the_others():
    macros = macros_in([r"$$\DeclareMathOperator{\sign}{sign}$$", r"`\def\x{y}`"])
    assert [macro.name for macro in macros] == [r"\sign"]
    assert ">sign</mo>" in render_markdown(r"$\sign x$", macros=macros)
    assert "<math" not in render_markdown(r"$\sign x$")


def test_macros_cannot_swell_a_page():
    html = render_markdown(r"$\def\a{" + "x" * 3000 + "}$" + r" $\a$" * 1000)
    assert html.count("<mi>x</mi>") <= limits.PAGE_MACROS


@settings(max_examples=200, deadline=None, database=None, derandomize=True)
@given(st.lists(st.sampled_from([*"{}[]x", r"\a", r"\def\a", r"\newcommand\a[2]", "#1", "#2"])))
def test_no_macro_swallows_the_words_after_it(pieces):
    assert words(render_markdown(f"${''.join(pieces)}$ last words")).endswith("last words")


@pytest.mark.parametrize("kind", ["webp", "bmp"])
def test_other_kinds_of_picture_are_shown(kind):
    file = io.BytesIO()
    Image.new("RGB", (2, 2)).save(file, kind)
    attachments = {"a": {f"image/{kind}": b64encode(file.getvalue()).decode()}}
    assert f'src="data:image/{kind};' in render_markdown("![](attachment:a)", attachments)


def test_the_same_source_shows_each_cells_own_attachment():
    source = "![](attachment:my%20plot)"
    assert PNG in render_markdown(source, {"my plot": {"image/png": PNG}})
    assert GIF in render_markdown(source, {"my plot": {"image/gif": GIF}})


@pytest.mark.parametrize("attachments", [None, [], {"a": 3}, {"a": {"image/png": '"><b>'}}])
def test_a_broken_attachment_is_reported_in_place(attachments):
    assert words(render_markdown("![plot](attachment:a)", attachments)).startswith(
        "[image not shown: plot. Its file is missing"
    )


def test_a_pasted_image_does_not_count_towards_the_size_limit():
    html = render_markdown(f"**See** ![](data:image/png;base64,{HUGE_PNG})")
    assert "<strong>See</strong>" in html
    assert HUGE_PNG in html


def test_repeating_an_attachment_cannot_swell_the_page():
    html = render_markdown("![](attachment:a)" * 50, {"a": {"image/png": HUGE_PNG}})
    assert len(HUGE_PNG) < len(html) < limits.PAGE_IMAGE + 10_000


def test_an_oversized_cell_is_shown_plain():
    assert "**bold**" in render_markdown("**bold** " + "x" * limits.PAGE_MARKDOWN)


@pytest.mark.parametrize("opener", ["> ", "- ", "[", "*a ", "<div>"])
def test_deep_nesting_keeps_the_text(opener):
    assert "core" in render_markdown(opener * 3000 + "core")
