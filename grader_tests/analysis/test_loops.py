import pytest

from nbcloze.analysis.loops import has_endless_loop


@pytest.mark.parametrize(
    ("source", "endless"),
    [
        ("while i < n:\n    out.append(i)", True),
        ("def f():\n    while True:\n        x = 1", True),
        ("while i < n:\n    out.append(i)\n    i += 1", False),
        ("while len(out) < n:\n    out.append(1)", False),
        ("while queue:\n    serve(queue)", False),
        ("while i < n:\n    step()", False),
        ("while not done():\n    out.append(1)", False),
        ("while True:\n    if x: break", False),
    ],
)
def test_only_a_loop_that_cannot_end_is_endless(source, endless):
    assert has_endless_loop(source) == endless
