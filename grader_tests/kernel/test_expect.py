import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader_tests.kernel.strategies import scalars, values
from nbcloze import expect
from nbcloze.kernel.expect import Expectation, expectation
from nbcloze.kernel.values import NotPlainError, to_plain

SERIES = pd.Series([1.0, 2.0], index=[3, 4])
FRAME = pd.DataFrame({"a": [1.0], "b": [2.0]})
numbers = st.floats(-1e6, 1e6)
tags = st.sampled_from(["dict", "set", "series", "frame", "complex"])
forgeries = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(tags, inner), max_leaves=8
)


def accepted(value, expected, **options):
    return Expectation(to_plain(expected), **options).accepts(to_plain(value))


@given(values)
def test_every_value_meets_itself_and_not_a_list_of_itself(value):
    assert expectation(value).accepts(to_plain(value))
    assert not accepted([value], value)


@given(numbers, st.floats(0.001, 100), st.sampled_from([-1, 1]))
def test_within_reaches_equally_far_each_way(expected, within, sign):
    assert accepted(expected + sign * within * 0.99, expected, within=within)
    assert not accepted(expected + sign * within * 1.01, expected, within=within)


@given(st.integers(), st.integers())
def test_whole_numbers_must_be_equal(value, expected):
    assert accepted(value, expected) == (value == expected)
    assert not accepted(expected + 1, expected)


@given(st.floats(), numbers, numbers)
def test_bounds_are_inclusive_and_exclude_nan(value, low, high):
    assert accepted(value, None, at_least=low, at_most=high) == (low <= value <= high)
    assert accepted(low, None, at_least=low)


@given(st.lists(numbers, min_size=1, max_size=5), st.data())
def test_one_wrong_or_missing_element_is_a_miss(expected, data):
    at = data.draw(st.integers(0, len(expected) - 1))
    assert not accepted([*expected[:at], expected[at] + 50, *expected[at + 1 :]], expected)
    assert not accepted(expected[:at] + expected[at + 1 :], expected)


@given(forgeries)
def test_whatever_a_kernel_forges_is_judged_without_an_error(forged):
    for expected in (1234.5, [1234.5], {"a": 1234.5}, {1234.5}, SERIES, FRAME, 1234.5j):
        assert Expectation(to_plain(expected), within=0.01).accepts(forged) is False


@pytest.mark.parametrize(
    ("value", "expected", "options"),
    [
        (0.1 + 0.2, 0.3, {}),
        (np.float32(0.1), 0.1, {}),
        (1e-12, 0, {}),
        (0.92, 0.91, {"within": 0.01}),
        (math.nan, math.nan, {}),
        (SERIES, [1, 2], {}),
        (FRAME, [[1, 2]], {}),
        (SERIES + 0.5, SERIES, {"within": 1}),
        ({2: 1.5, 9.9999999999: 0}, {10: 0, 2.0: 1}, {"within": 1}),
    ],
)
def test_a_value_that_is_as_good_is_accepted(value, expected, options):
    assert accepted(value, expected, **options)


@pytest.mark.parametrize(
    ("value", "expected", "options"),
    [
        ("1", 1, {}),
        (None, 0, {}),
        ([1], 1, {}),
        (10**400, 1.0, {}),
        (math.nan, 1, {"within": math.inf}),
        ("high", None, {"at_least": 0}),
        ({"a": 1, "b": 2}, {"a": 1}, {}),
        ({2: "a"}, {1: "a"}, {"within": 1}),
        (SERIES.set_axis([4, 5]), SERIES, {"within": 1}),
        (FRAME.set_axis([1]), FRAME, {"within": 1}),
        (FRAME.set_axis(["b", "a"], axis=1), FRAME, {}),
    ],
)
def test_a_value_that_only_looks_close_is_not(value, expected, options):
    assert not accepted(value, expected, **options)


def test_in_plain_jupyter_a_miss_raises_with_the_label_and_hint():
    with pytest.raises(AssertionError, match=r"^Accuracy is 0.5, not as expected. Use test rows"):
        expect(0.5, 0.9, within=0.1, label="Accuracy", hint="Use test rows")


def test_an_object_equal_to_everything_is_refused():
    class Anything:
        def __eq__(self, other):
            return True

    with pytest.raises(NotPlainError):
        expect(Anything(), 1)


@pytest.mark.parametrize(
    "options", [{"weight": 0}, {"weight": math.nan}, {"weight": math.inf}, {"within": -1}]
)
def test_a_senseless_option_is_the_authors_error(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        expect(1, 1, **options)


@given(st.permutations(range(5)), st.permutations(["a", "b"]))
def test_a_frame_is_compared_by_label_unless_its_order_counts(rows, columns):
    frame = pd.DataFrame({"a": [3, 1, 4, 1, 5], "b": [*"vwxyz"]})
    shuffled = frame.loc[rows, columns]
    assert accepted(shuffled, frame)
    assert accepted(shuffled, frame, order="exact") == shuffled.equals(frame)
    assert accepted(shuffled.reset_index(drop=True), frame) == (rows == sorted(rows))


@given(st.lists(st.floats(1, 100), min_size=3, max_size=50).filter(lambda xs: np.std(xs) > 20))
def test_the_default_tolerance_suits_float32_and_tells_the_two_deviations_apart(values):
    def scaled(kind, **options):
        array = np.array(values, kind)
        return (array - array.mean()) / array.std(**options)

    assert accepted(scaled(np.float32), scaled(np.float64))
    assert not accepted(scaled(np.float64, ddof=1), scaled(np.float64))


@pytest.mark.parametrize(
    ("value", "expected", "difference"),
    [
        ("1", 1, "type"),
        ([1.0, 2.0], SERIES, "type"),
        ([1, 2, 3], [1, 2], "shape"),
        ([[1], [2]], [1, 2], "shape"),
        (SERIES.head(1), SERIES, "shape"),
        (SERIES.set_axis([0, 1]), SERIES, "labels"),
        ({"b": 1}, {"a": 1}, "labels"),
        ([2, 1], [1, 2], "order"),
        (SERIES * 2, SERIES, "values"),
        ([1e6, 0.6], [1e6, 0.5], "values"),
        (1e-7, 3e-7, "values"),
    ],
)
def test_a_miss_has_a_kind(value, expected, difference):
    assert Expectation(to_plain(expected)).difference(to_plain(value)) == difference


def test_a_test_can_say_that_the_order_counts():
    expect(SERIES[::-1], SERIES)
    with pytest.raises(AssertionError):
        expect(SERIES[::-1], SERIES, ordered=True)


def test_tied_rows_may_swap_in_a_sorted_frame_that_was_renumbered():
    frame = pd.DataFrame({"name": [*"abcd"], "points": [5, 9, 5, 1]})
    ranked = frame.sort_values("points", ascending=False, kind="stable").reset_index(drop=True)
    swapped = frame.sort_values("points", kind="stable")[::-1].reset_index(drop=True)
    assert not swapped.equals(ranked)
    assert accepted(swapped, ranked, order="sorted")
    assert not accepted(frame, ranked, order="sorted")


def test_the_order_of_a_dict_cannot_be_asked_for():
    with pytest.raises(ValueError, match="for series and frames"):
        expect({"a": 1}, ordered=True)
