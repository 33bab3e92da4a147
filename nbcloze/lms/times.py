"""Times as an LMS writes them, in the language of whoever downloaded the file."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from functools import cache

from babel.dates import get_month_names

_LANGUAGES = "en ca cs da de el es fi fr gl he hr id it nb nl pl pt ro ru sk sl sv tr uk"
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?(?:\s*([ap])\.?\s?m\b\.?)?")
_DAY_PERIOD = re.compile("上午|下午|午前|午後|오전|오후")  # AM and PM that are not read


def read_time(text: str) -> datetime | None:
    """None unless it can mean only one time: 03/04/2024 could be in March or in April."""
    if not (clock := _CLOCK.search(lower := text.casefold())) or _DAY_PERIOD.search(text):
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(text.strip())
    hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4] == "p")
    times = set()
    for year, month, day in _dates(f"{lower[: clock.start()]} {lower[clock.end() :]}"):
        with suppress(ValueError):
            times.add(datetime(year, month, day, hour, minute, second))
    return times.pop() if len(times) == 1 else None


def _dates(text: str) -> list[tuple[int, int, int]]:
    """Each year, month and day that it could mean."""
    numbers = re.findall(r"\d+", text)
    years = [int(number) for number in numbers if len(number) == 4]
    small = [int(number) for number in numbers if len(number) <= 2]
    if len(years) != 1 or len(small) != len(numbers) - 1:
        return []
    if len(small) == 2:
        orders = [small] if len(numbers[0]) == 4 else [small, small[::-1]]
        return [(years[0], month, day) for month, day in orders]
    words = re.findall(r"[^\W\d]+", text)
    months = {month for word in words for month in _months().get(word, ())}
    return [(years[0], month, small[0]) for month in months] if len(small) == 1 else []


@cache
def _months() -> dict[str, set[int]]:
    """One word can be two months: listopad is November in Polish and October in Croatian."""
    tables = [get_month_names("abbreviated", locale="en")]
    for language in _LANGUAGES.split():
        tables += [get_month_names("wide", use, language) for use in ("format", "stand-alone")]
    months = defaultdict(set)
    for table in tables:
        for number, name in table.items():
            months[re.findall(r"\w+", name.casefold())[-1]].add(number)  # Catalan: "de març"
    return dict(months)
