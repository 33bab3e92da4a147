"""Times in the course's zone, and what lateness costs. Inside, all times are UTC with no zone."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache, cached_property
from typing import Any, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

import dateutil.parser
import dateutil.tz
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties
from traitlets.config import Config

from nbcloze.course.settings import CONFIG_FILE, Deadlines, read_settings
from nbcloze.errors import NbclozeError

_DAY = timedelta(days=1)
# nbgrader's exchange ends a time in a name such as PST; older versions, in America/Los_Angeles.
_NAMED_ZONE = re.compile(r"(?P<time>.+) (?P<zone>[A-Za-z]{3,}|[A-Za-z]+/[\w/+-]+)")


@dataclass(frozen=True)
class Penalty:
    """The points that late work loses, and the reason that the student is given."""

    by_notebook: Mapping[str, float] = field(default_factory=dict)
    reason: str = ""

    @classmethod
    def capped(cls, costs: Mapping[str, float], earned: Mapping[str, float], reason: str) -> Self:
        """No notebook loses more than it earned."""
        costs = {name: min(cost, earned.get(name, 0)) for name, cost in costs.items()}
        costs = {name: cost for name, cost in costs.items() if cost > 0}
        return cls(costs, reason) if costs else cls()

    @property
    def total(self) -> float:
        return sum(self.by_notebook.values())


class Calendar:
    """A course's time zone, deadlines and rule for late work."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._rules = rules = read_settings(Deadlines, config)
        try:
            self.zone = ZoneInfo(rules.timezone) if rules.timezone else None
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise NbclozeError(
                f"{CONFIG_FILE}: {rules.timezone!r} is not a time zone such as 'Europe/Paris'."
            ) from None
        self.due = {name: self.deadline(text) for name, text in rules.due.items()}

    def deadline(self, text: str) -> datetime:
        """A time that staff typed. A day alone means its end."""
        try:
            time = datetime.fromisoformat(text.strip())
        except ValueError:
            raise NbclozeError(f"Write the time {text!r} like 2027-03-04 17:00.") from None
        if len(text.strip()) <= len("2027-03-04"):
            time = time.replace(hour=23, minute=59)
        if not (time.tzinfo or self.zone):
            raise NbclozeError(f"Set c.Deadlines.timezone in {CONFIG_FILE}: {text} has no zone.")
        return self.to_utc(time)

    def handed_in(self, timestamp: str) -> datetime:
        """The time in a `timestamp.txt`. If its zone is in doubt, the earliest that it can be."""
        return min(self.readings(timestamp))

    def readings(self, timestamp: str) -> set[datetime]:
        """Each time that it can mean. With no zone of its own, it is in the course's."""
        datetime.fromisoformat(timestamp[:10])  # in 03/04/2027, which is the month?
        named = _NAMED_ZONE.fullmatch(timestamp)
        # Not nbgrader's parser, which takes -0500 for seconds, PM for a zone and PST for UTC.
        time = dateutil.parser.parse(named["time"] if named else timestamp)
        if time.tzinfo or not named:
            return {self.to_utc(time)}
        name = named["zone"]
        exchange = dateutil.tz.gettz(self._config.Exchange.get("timezone", "UTC"))
        if times := _abbreviated(time, name, [zone for zone in (exchange, self.zone) if zone]):
            return {self.to_utc(times[0])}
        if zone := dateutil.tz.gettz(name):
            return {self.to_utc(time.replace(tzinfo=zone))}
        if times := _abbreviated(time, name, _all_zones()):
            return set(map(self.to_utc, times))
        raise ValueError(f"{name} is not a time zone")

    def to_utc(self, time: datetime) -> datetime:
        zoned = time.replace(tzinfo=time.tzinfo or self.zone or UTC)
        return zoned.astimezone(UTC).replace(tzinfo=None)

    def local(self, time: datetime) -> datetime:
        return time.replace(tzinfo=UTC).astimezone(self.zone or UTC)

    def show(self, time: datetime) -> str:
        return f"{self.local(time):%Y-%m-%d %H:%M %Z}"

    def penalty(
        self, student: str, earned: Mapping[str, float], handed_in: datetime, due: datetime
    ) -> Penalty:
        """`earned` holds each notebook's points."""
        if handed_in <= due:
            return Penalty()
        reason = f"Handed in {self.show(handed_in)}; due {self.show(due)}."
        if self._has_own_rule:
            # A deadline of 23:59 includes that minute.
            percent, rule = self._percent(handed_in.replace(second=0, microsecond=0) - due)
            costs = {name: round(points * percent / 100, 2) for name, points in earned.items()}
            costs, reason = dict(earned) if percent == 100 else costs, f"{reason} {rule}"
        else:
            seconds = (handed_in - due).total_seconds()
            ask = self._plugin.late_submission_penalty
            costs = {name: ask(student, points, seconds) or 0 for name, points in earned.items()}
        return Penalty.capped(costs, earned, reason)

    @property
    def has_late_rule(self) -> bool:
        """Whether the settings say what lateness costs, in our way or in nbgrader's."""
        is_stock = type(self._plugin) is LateSubmissionPlugin
        return self._has_own_rule or not is_stock or self._plugin.penalty_method != "none"

    @property
    def _has_own_rule(self) -> bool:
        return bool(self._rules.percent_per_day) or self._rules.cutoff_days is not None

    def _percent(self, late: timedelta) -> tuple[float, str]:
        rules = self._rules
        late -= timedelta(minutes=rules.grace_minutes)
        if rules.cutoff_days is not None and late > rules.cutoff_days * _DAY:
            return 100, "That is after the cut-off for late work."
        days = max(math.ceil(late / _DAY), 0)
        percent = min(days * rules.percent_per_day, rules.max_percent)
        return percent, (
            f"Each day begun costs {rules.percent_per_day:g}% of the points earned, "
            f"here {percent:g}% in all."
        )

    @cached_property
    def _plugin(self) -> Any:
        step = AssignLatePenalties(config=self._config)
        step.init_plugin()
        return step.plugin_inst


def _abbreviated(time: datetime, abbreviation: str, zones: Iterable[tzinfo]) -> list[datetime]:
    """The time in each zone that then has this name. An hour repeats when the clocks go back."""
    times = (time.replace(tzinfo=zone, fold=fold) for zone in zones for fold in (0, 1))
    return [each for each in times if each.tzname() == abbreviation]


@cache
def _all_zones() -> list[ZoneInfo]:
    return [ZoneInfo(name) for name in available_timezones()]
