from datetime import datetime

import pytest

from nbcloze.lms.times import read_time


@pytest.mark.parametrize(
    "text",
    [
        "Monday, March 4, 2024, 9:00 PM",
        "Monday, 4 March 2024, 9:00\u202fpm",
        "lunes, 4 de marzo de 2024, 21:00",
        "Montag, 4. März 2024, 21:00",
        "lundi 4 mars 2024, 21:00",
        "poniedziałek, 4 marca 2024, 21:00",
        "2024年03月4日 星期一 21:00",
        "2024-03-04 21:00:00",
    ],
)
def test_a_time_is_read_in_any_language(text):
    assert read_time(text) == datetime(2024, 3, 4, 21)


@pytest.mark.parametrize(
    "text", ["-", "03/04/2024 21:00", "4 March 2024", "4 listopad 2024, 21:00", "3/14/24 21:00"]
)
def test_an_unclear_time_is_not_guessed(text):
    assert read_time(text) is None


def test_day_and_month_are_told_apart_when_only_one_order_fits():
    assert read_time("14/03/2024 21:00") == read_time("3/14/2024 9:00 PM") is not None
