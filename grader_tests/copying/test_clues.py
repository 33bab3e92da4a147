from hypothesis import given
from hypothesis import strategies as st

from nbcloze.copying.clues import Kind, Passage

CODE = "for n in xs:\n    total = np.add(total, n, out=None)  # keep a running sum here"


def keys(text, kind=Kind.CODE, of=Kind.CODE):
    return {clue.key for clue in Passage(kind, "", text).clues() if clue.kind is of}


def test_names_spacing_and_comments_hide_no_code_but_other_calls_are_other_code():
    assert keys(CODE) == keys("for item in v:\n  s=numpy.add(s,item,\n out=None)") != set()
    assert not keys(CODE) & keys(CODE.replace("add", "multiply"))


def test_prose_is_found_in_a_comment_in_any_letter_case():
    assert keys(CODE, of=Kind.COMMENTS) == keys("Keep a RUNNING sum, here.", Kind.PROSE, Kind.PROSE)


@given(st.text(st.sampled_from("ab1 \n\r\t\\#'\"(.=)é字"), max_size=200) | st.text())
def test_every_clue_lies_within_any_text(text):
    for kind in (Kind.CODE, Kind.PROSE):
        assert all(0 <= c.start < c.end <= len(text) for c in Passage(kind, "", text).clues())
