from html.parser import HTMLParser

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from grader_tests.render.samples import PNG, words
from nbcloze import limits
from nbcloze.render.markdown import render_markdown
from nbcloze.render.markup import inert_html

FRAGMENTS = [
    *(f"<{slash}{tag}>" for slash in ("", "/") for tag in ("div", "li", "table", "td", "p", "b")),
    *("<script>", "</script>", "<style>", "<svg>", "<math>", "<mtext>", "<section>", "</main>"),
    *("<img src=x onerror=f()>", "<a href=javascript:f()>", "<p id=score class=score style=a:b>"),
    *("<img alt='", '<a href="', "<!--", "-->", "<", ">", '"', "'", "\n\n", "`", "$", "$$", "}"),
    *(
        r"\text{",
        r"\href{javascript:f()}",
        r"\style{a:b}",
        "![",
        "[",
        "](javascript:f())",
        "\ud800",
    ),
]
soup = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join)


class Inspector(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = []

    def handle_starttag(self, tag, attrs):
        assert tag not in ("script", "style", "svg", "section", "main")
        for name, value in attrs:
            assert name not in ("id", "style", "onerror")
            assert name != "class" or value == "plain" or value.startswith("py-")
            assert name != "href" or value.startswith(("http", "mailto:"))
            assert name != "src" or value.startswith("data:image/")
        if tag not in ("br", "hr", "img"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag


@pytest.mark.parametrize("render", [inert_html, render_markdown])
@seed(0)
@settings(max_examples=300, deadline=None, database=None)
@given(text=soup)
def test_any_text_comes_out_inert_and_balanced(render, text):
    inspector = Inspector()
    inspector.feed(str(render(text)).encode().decode())
    assert inspector.open == []


@pytest.mark.parametrize(
    "html",
    [
        '<table><tbody><tr><td colspan="2">1</td></tr></tbody></table>',
        f'<img src="data:image/png;base64,{PNG}" alt="A plot" width="300">',
        '<a href="https://docs.invalid/a">docs</a>',
        "<math><msup><mi>x</mi><mn>2</mn></msup></math>",
    ],
)
def test_harmless_html_is_kept(html):
    assert inert_html(html) == html


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<script>f()</script><style>p {}</style>", ""),
        ('<span id="score" class="badge" style="top:0" onclick="f()">A</span>', "<span>A</span>"),
        ("</div></main>A<plaintext>", "A"),
        (
            '<img src="https://images.invalid/a.png">',
            "<em>[image not shown. This page loads nothing from the web.]</em>",
        ),
        ('<math><mspace width="9999em"></mspace></math>', "<math><mspace></mspace></math>"),
    ],
)
def test_what_could_run_fetch_or_forge_is_removed(html, expected):
    assert inert_html(html) == expected


@pytest.mark.parametrize(
    "html",
    [
        "<p>" + "x" * limits.PAGE_HTML,
        "<div>" * (limits.PAGE_TAGS + 1),
        "</div>" * (limits.PAGE_TAGS + 1),
        "".join(f"<b a={n}>" for n in range(limits.PAGE_FORMATS + 1)),
        f'<a href="{"x" * limits.PAGE_LINK}">',
        f"<p{' a' * (limits.PAGE_ATTRIBUTES + 1)}>",
    ],
    ids=["long", "start tags", "end tags", "formats", "link", "attributes"],
)
def test_html_past_a_limit_is_shown_as_text(html):
    assert words(inert_html(html)).startswith(html[:50])
