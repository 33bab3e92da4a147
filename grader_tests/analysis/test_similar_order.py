import random
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from nbcloze.analysis.similar_order import similar_order

IDEAS = [
    "information leaks leaking from test into training",
    "overfits overfitting memorises single penguins",
    "slower wastes computer time memory",
    "friend correct harmless agree unchanged",
]
FILLER = ["the", "a", "it", "is", "because", "so", "that", "this", "I", "think", "we", "would"]


def test_answers_with_the_same_idea_come_in_long_rows():
    chance = random.Random(1)
    ideas = chance.choices(IDEAS, k=400)
    texts = [" ".join(chance.sample(each.split(), 3) + chance.sample(FILLER, 6)) for each in ideas]
    changes = sum(ideas[a] != ideas[b] for a, b in pairwise(similar_order(texts)))
    assert changes < 30  # about 300 in any other order


@given(st.lists(st.text("ab 学.1", max_size=6), max_size=5), st.integers(1, 60))
def test_each_text_comes_once(texts, copies):
    assert sorted(similar_order(texts * copies)) == list(range(len(texts) * copies))
