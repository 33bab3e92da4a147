"""Times in the course's zone, and what lateness costs. Inside, all times are UTC with no zone."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property
from typing import Any, cast
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import dateutil.parser
import dateutil.tz
from nbgrader.preprocessors import AssignLatePenalties
from traitlets.config import Config

from nbcloze.errors import NbclozeError
from nbcloze.records.settings import CONFIG_FILE, Deadlines, read_settings

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Penalty:
    by_notebook: Mapping[str, float] = field(default_factory=dict)
    reason: str = ""

    @property
    def total(self) -> float:
        return sum(self.by_notebook.values())


class Calendar:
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
        """The text of a `timestamp.txt`. With no zone of its own, it is in the course's."""
        day = datetime.fromisoformat(timestamp[:10])  # in 03/04/2027, which is the month?

        def zone_of(name: str | None, offset: int | None) -> tzinfo | int | None:
            if offset is not None or name is None:
                return offset
            if self.zone and name == self.zone.tzname(day):
                return self.zone
            if zone := dateutil.tz.gettz(name):
                return cast(tzinfo, zone)
            raise ValueError(f"{name} is not a time zone")

        # Not nbgrader's parser, which takes -0500 for seconds and PM for a zone.
        return self.to_utc(dateutil.parser.parse(timestamp, tzinfos=zone_of))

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
        if self._rules.percent_per_day or self._rules.cutoff_days is not None:
            # A deadline of 23:59 includes that minute.
            percent, rule = self._percent(handed_in.replace(second=0, microsecond=0) - due)
            costs = {name: round(points * percent / 100, 2) for name, points in earned.items()}
            costs, reason = dict(earned) if percent == 100 else costs, f"{reason} {rule}"
        else:
            seconds = (handed_in - due).total_seconds()
            ask = self._plugin.late_submission_penalty
            costs = {name: ask(student, points, seconds) or 0 for name, points in earned.items()}
        costs = {name: min(cost, earned[name]) for name, cost in costs.items()}
        costs = {name: cost for name, cost in costs.items() if cost > 0}
        return Penalty(costs, reason) if costs else Penalty()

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
