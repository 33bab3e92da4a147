import datetime
import json
from collections import Counter, namedtuple
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from grader_tests.kernel.strategies import keys, values
from nbcloze import limits
from nbcloze.kernel.values import NotPlainError, to_plain


@given(values)
def test_a_plain_value_survives_json(value):
    plain = to_plain(value)
    assert repr(json.loads(json.dumps(plain))) == repr(plain)


@given(st.dictionaries(keys, st.integers(), max_size=6))
def test_the_order_of_insertion_does_not_show(mapping):
    backwards = dict(reversed(mapping.items()))
    assert to_plain(mapping) == to_plain(backwards)
    assert to_plain(mapping.keys()) == to_plain(backwards.keys())


@given(st.sets(st.tuples(st.integers(-200, 200)), max_size=6))
def test_equal_numbers_sort_alike_whatever_their_type(rows):
    assert to_plain(rows) == to_plain({(float(number),) for (number,) in rows})


@given(st.lists(st.floats(allow_nan=False), max_size=5))
def test_lists_tuples_and_arrays_are_one_thing(numbers):
    assert to_plain(tuple(numbers)) == to_plain(np.array(numbers)) == numbers


@pytest.mark.parametrize(
    ("value", "plain"),
    [
        (np.bool_(True), True),
        (np.float32(0.5), 0.5),
        (np.array(3), 3),
        (np.str_("a"), "a"),
        (np.timedelta64(2, "D"), "2 days, 0:00:00"),
        (Fraction(1, 4), 0.25),
        (Decimal("0.5"), 0.5),
        (1 + 2j, {"complex": [1.0, 2.0]}),
        pytest.param(2**20_000, hex(2**20_000), id="huge"),
        (datetime.date(2020, 1, 2), "2020-01-02"),
        (range(2), [0, 1]),
        (namedtuple("Point", "x y")(1, 2), [1, 2]),
        (Counter("aba"), {"dict": [["a", 2], ["b", 1]]}),
        (sparse.eye(2, format="csr"), [[1.0, 0.0], [0.0, 1.0]]),
        (pd.Index(["a"]), ["a"]),
        (pd.Series(["x", pd.NA], ["a", "b"], "string"), {"series": [["a", "b"], ["x", None]]}),
        (pd.DataFrame({"n": [1], "s": ["a"]}), {"frame": [[0], ["n", "s"], [[1, "a"]]]}),
    ],
)
def test_library_values_become_builtin_ones(value, plain):
    assert repr(to_plain(value)) == repr(plain)


@pytest.mark.parametrize("value", [object(), len, iter([1]), np.ndarray, np, [1, {"a": object()}]])
def test_an_object_with_no_plain_form_is_refused(value):
    with pytest.raises(NotPlainError, match="an object of type"):
        to_plain(value)


@pytest.mark.parametrize(
    "make",
    [
        lambda: range(limits.VALUE_ELEMENTS + 1),
        lambda: range(10**30),
        lambda: ["x" * 10_000] * 1000,
        lambda: [2**13_000] * 10_000,
        lambda: np.broadcast_to(0, (10**6, 10**6)),
        lambda: np.empty((10**12, 0)),
        lambda: sparse.csr_matrix((10**5, 10**5)),
        lambda: Fraction(10**400),
    ],
)
def test_an_oversized_value_is_refused_before_it_is_spelt_out(make):
    with pytest.raises(NotPlainError, match=r"too large|more than 1,000,000"):
        to_plain(make())


def test_nesting_is_limited_so_a_cycle_is_refused():
    nested = 1
    for _ in range(limits.VALUE_DEPTH):
        nested = [nested]
    assert to_plain(nested) == nested
    nested.append(nested)
    with pytest.raises(NotPlainError, match="levels deep"):
        to_plain(nested)
