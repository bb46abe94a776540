"""Which calls a question is about: a run of the viewer's days, and filters."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any, NamedTuple, Self

from livectx.errors import UsageError

_MOST_STEPS = 92


class Steps(NamedTuple):
    """A period cut up for a chart. Step `n` lasts from `edges[n]` until `edges[n + 1]`."""

    unit: str
    edges: list[float]
    labels: list[str]


@dataclass(frozen=True)
class Period:
    """Whole days in a time zone, `last` included."""

    first: date
    last: date
    zone: tzinfo | None = UTC
    """None for this machine's."""

    def __post_init__(self) -> None:
        if self.last < self.first:
            raise UsageError(f"The period ends on {self.last}, before it starts on {self.first}.")

    @classmethod
    def latest(cls, days: int, zone: tzinfo | None = UTC) -> Self:
        """That many days, ending with today."""
        today = datetime.now(zone).date()
        return cls(today - timedelta(days - 1), today, zone)

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def span(self) -> tuple[float, float]:
        return self._midnight(self.first), self._midnight(self.last + timedelta(1))

    def span_before(self, now: float) -> tuple[float, float]:
        """As many days just before, cut at the same time of day if the period is running."""
        start, end = self.span
        earlier = self._midnight(self.first - timedelta(self.days))
        if not start <= now < end:
            return earlier, start
        return earlier, (datetime.fromtimestamp(now, self.zone) - timedelta(self.days)).timestamp()

    def steps(self) -> Steps:
        start, end = self.span
        if self.days <= 2:
            edges = [float(at) for at in range(int(start), int(end), 3600)]
            pattern = "%H:%M" if self.days == 1 else "%a %H:%M"
            if (end - start) % 86_400:  # the clocks change, so an hour may come twice
                pattern += " %Z"
            return Steps(
                "hour",
                [*edges, end],
                [datetime.fromtimestamp(at, self.zone).strftime(pattern) for at in edges],
            )
        days = [self.first + timedelta(number) for number in range(self.days)]
        if self.days <= _MOST_STEPS:
            unit, pattern = "day", "{0:%b} {0.day}"
        elif self.days <= 7 * _MOST_STEPS:
            unit, pattern = "week", "{0:%b} {0.day}, {0.year}"
            days = [day for day in days if day == self.first or day.weekday() == 0]
        else:
            unit, pattern = "month", "{0:%b} {0.year}"
            days = [day for day in days if day == self.first or day.day == 1]
        return Steps(unit, [*map(self._midnight, days), end], [pattern.format(day) for day in days])

    def _midnight(self, day: date) -> float:
        return datetime.combine(day, time.min, self.zone).timestamp()


@dataclass(frozen=True)
class Filter:
    """An empty field lets everything through."""

    period: Period
    contexts: tuple[str, ...] = ()
    """Their ids."""
    modes: tuple[str, ...] = ()
    callers: tuple[str, ...] = ()
    outcomes: tuple[str, ...] = ()
    environments: tuple[str, ...] = ()
    clients: tuple[str, ...] = ()
    """The names of serving keys."""

    @property
    def wanted(self) -> dict[str, tuple[str, ...]]:
        """The values that pass, by the log's column."""
        chosen = {
            "context_id": self.contexts,
            "mode": self.modes,
            "caller": self.callers,
            "outcome": self.outcomes,
            "environment": self.environments,
            "client": self.clients,
        }
        return {column: values for column, values in chosen.items() if values}

    def sql(self) -> tuple[str, dict[str, Any]]:
        """The condition that the rows which pass meet, and its parameters."""
        where, parameters = conditions(self.wanted)
        start, stop = self.period.span
        return f"at >= :start AND at < :stop AND {where}", parameters | {
            "start": start,
            "stop": stop,
        }


def conditions(wanted: Mapping[str, tuple[str, ...]]) -> tuple[str, dict[str, Any]]:
    """The SQL for `Filter.wanted`, and its parameters."""
    tests = [f"{column} IN (SELECT value FROM json_each(:{column}))" for column in wanted]
    parameters = {column: json.dumps(values) for column, values in wanted.items()}
    return " AND ".join(tests) or "1", parameters
