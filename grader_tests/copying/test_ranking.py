from random import Random

from nbcloze.copying.clues import Kind, Passage
from nbcloze.copying.ranking import rank


def essay(seed, length=60):
    return " ".join(f"w{word}" for word in Random(seed).choices(range(500), k=length))


def pairs(texts, foreseen=()):
    works = {str(at): [Passage(Kind.PROSE, "", text)] for at, text in enumerate(texts)}
    ranking = rank(works, [Passage(Kind.PROSE, "", text) for text in foreseen])
    return [pair.students for pair in ranking.pairs]


def test_a_ring_is_found_but_not_what_many_have_or_the_master_gives():
    honest = [essay(seed) for seed in range(40)]
    assert pairs([essay("ring")] * 3 + honest) == [("0", "1"), ("0", "2"), ("1", "2")]
    assert pairs([essay("lecture")] * 12 + honest) == []
    assert pairs([essay("prompt")] * 2 + honest, foreseen=[essay("prompt")]) == []


def test_the_smallest_classes_are_ranked():
    assert pairs([]) == pairs([essay(1)]) == pairs([essay(1), essay(2)]) == []
    assert pairs([essay(1)] * 2) == [("0", "1")]


def test_in_a_class_where_all_share_much_only_those_who_share_more_are_listed():
    chain = [f"{essay(at, 30)} {essay(at + 1, 30)}" for at in range(30)]
    assert pairs([essay("copy", 90)] * 2 + chain) == [("0", "1")]
