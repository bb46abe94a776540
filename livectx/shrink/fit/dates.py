"""Dates and times as people write them in questions, and as APIs write them in records."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?(?![\d:])"
_DATE_FORMS = [
    rf"{_YEAR}[-/.] ?(?P<month>[01]?\d)[-/.] ?{_DAY}",
    rf"(?:{_YEAR} ?[년年] ?)?(?P<month>[01]?\d) ?[월月](?: ?{_DAY} ?[일日])?",
    rf"{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?",
    rf"{_MONTH} {_DAY}(?:,? {_YEAR})?",
    rf"{_MONTH},? (?:of )?{_YEAR}",
    rf"(?P<month>0?\d|1[0-2])/{_DAY}/{_YEAR}",
    rf"{_DAY}[/.](?P<month>[01]?\d)[/.]{_YEAR}",
    rf"{_YEAR}[-/](?P<month>[01]\d)(?![\d-])",
    rf"(?<=\bin ){_MONTH}",
    rf"{_YEAR}(?: ?[년年]|(?![a-z-]|[.,]\d))",
]
_CLOCK = re.compile(
    r"(?:(?P<half>오전|오후|午前|午後) ?)?(?<![\d:+-])(?P<hour>[0-2]?\d)"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?|(?= ?[ap]m\b)| ?[시時](?![간間]))"
    r"(?: ?(?P<suffix>[ap]m)\b)?(?:\.\d+)?(?:z\b|[+-]\d\d:?\d\d)?"
)
_AFTERNOON = {"pm", "오후", "午後"}
_DAY_LENGTH = len("2026-01-31")

_ISO = re.compile(r"[12]\d{3}-[01]\d(?:-[0-3]\d(?:[T ]\d\d:\d\d[\d:.+Z-]*)?)?")
_YEAR_FIRST = re.compile(r"([12]\d{3})[/.년年] ?(\d\d?)[/.월月] ?(\d\d?)[.일日]?( \d\d:[\d:]+)?")
_YEAR_LAST = re.compile(r"(\d\d?)[/.](\d\d?)[/.]([12]\d{3})( \d\d:[\d:]+)?")
_DIGITS_ONLY = re.compile(r"((?:19|20)\d\d)([01]\d)([0-3]\d)()")
_MAIL_DATE = re.compile(r"\w{3}, \d\d? \w{3} \d{4} ")


@dataclass(frozen=True)
class DateMention:
    """A date in a question, as the part of an ISO timestamp that starts at `offset`.

    "5 March" is `03-05` at offset 5, and "3 pm" is `15` at offset 11.
    """

    start: int
    end: int
    iso: str
    offset: int = 0
    is_relative: bool = False

    def without_time(self) -> "DateMention":
        return replace(self, iso=self.iso.partition("T")[0])


def find_dates(question: str, today: date | None) -> list[DateMention]:
    """The dates and times in a folded question, in its order."""
    dates = list(_relative_dates(question, today)) if today else []
    clocks = list(_CLOCK.finditer(question))
    for found in _date_matches(question):
        if not any(other.start < found.end() and found.start() < other.end for other in dates):
            dates.append(_mention(found))
    days = [day for day in dates if day.offset + len(day.iso) == _DAY_LENGTH]
    for clock in clocks:
        time = _time_of(clock)
        if not days:
            dates.append(DateMention(clock.start(), clock.end(), time, _DAY_LENGTH + 1))
            continue
        day = min(days, key=lambda day: abs(day.end - clock.start()))
        if day in dates:
            dates.remove(day)
        start = min(day.start, clock.start())
        end = max(day.end, clock.end())
        dates.append(replace(day, start=start, end=end, iso=f"{day.iso}T{time}"))
    return sorted(dates, key=lambda mention: mention.start)


def _relative_dates(question: str, today: date) -> Iterator[DateMention]:
    last_month = today.replace(day=1) - timedelta(days=1)
    meanings = {
        r"\btoday|\btonight|오늘|今日|本日|今夜": today.isoformat(),
        r"\btomorrow|내일|明日": (today + timedelta(days=1)).isoformat(),
        r"\byesterday|어제|昨日": (today - timedelta(days=1)).isoformat(),
        r"\bthis month|이번 ?달|今月": f"{today:%Y-%m}",
        r"\blast month|지난 ?달|先月": f"{last_month:%Y-%m}",
        r"\bthis year|올해|今年": str(today.year),
        r"\blast year|작년|지난해|去年|昨年": str(today.year - 1),
    }
    for words, iso in meanings.items():
        for found in re.finditer(words, question):
            yield DateMention(found.start(), found.end(), iso, is_relative=True)


def _date_matches(question: str) -> Iterator[re.Match[str]]:
    for form in _DATE_FORMS:
        yield from re.finditer(rf"(?<![a-z\d#-])(?<!\d[.,]){form}", question)


def _mention(found: re.Match[str]) -> DateMention:
    year, month, day = (found.groupdict().get(name) for name in ("year", "month", "day"))
    if month and month.isalpha():
        month = str(_MONTHS.index(month[:3]) + 1)
    iso = "-".join(part.zfill(2) for part in (year, month, day) if part)
    return DateMention(found.start(), found.end(), iso, 0 if year else len("2026-"))


def _time_of(clock: re.Match[str]) -> str:
    hour = int(clock["hour"])
    half = clock["half"] or clock["suffix"]
    if half:
        hour %= 12
    if half in _AFTERNOON:
        hour += 12
    return ":".join(filter(None, [f"{hour:02}", clock["minute"], clock["second"]]))


def iso_dates(texts: Sequence[str], named_as_date: bool) -> Sequence[str] | None:
    """Each text as an ISO date, or None unless all of them are plainly dates of one form."""
    first = texts[0]
    if _ISO.fullmatch(first):
        if not all(map(_ISO.fullmatch, set(texts))):
            return None
        return [text.replace(" ", "T") for text in texts] if " " in first else texts
    if _MAIL_DATE.match(first):
        try:
            return [parsedate_to_datetime(text).isoformat() for text in texts]
        except (ValueError, OverflowError):
            return None
    forms = [_YEAR_FIRST, _YEAR_LAST, _DIGITS_ONLY] if named_as_date else [_YEAR_FIRST, _YEAR_LAST]
    for form in forms:
        if all(map(form.fullmatch, texts)):
            return _from_parts([form.findall(text)[0] for text in texts])
    return None


def _from_parts(dates: list[tuple[str, str, str, str]]) -> list[str] | None:
    """With the year last, only a number over 12 tells the day from the month."""
    if len(dates[0][0]) < 4:
        day_first = any(int(parts[0]) > 12 for parts in dates)
        month_first = any(int(parts[1]) > 12 for parts in dates)
        if day_first == month_first:
            return None
        if day_first:
            dates = [(year, month, day, time) for day, month, year, time in dates]
        else:
            dates = [(year, month, day, time) for month, day, year, time in dates]
    return [
        f"{year}-{month:0>2}-{day:0>2}{time.replace(' ', 'T')}" for year, month, day, time in dates
    ]


def in_time_order(dates: Sequence[str]) -> Sequence[datetime] | Sequence[str] | None:
    """Keys that sort ISO dates by time. None if only some of them have a time zone."""
    if min(map(len, dates)) < _DAY_LENGTH or max(map(len, dates)) == _DAY_LENGTH:
        return dates
    try:
        moments = list(map(datetime.fromisoformat, dates))
        min(moments)
    except (ValueError, TypeError):
        return None
    return moments


def is_epoch(number: object) -> bool:
    """Whether this could be a Unix time from 1980 to 2100, in seconds or milliseconds."""
    return isinstance(number, int) and (3e8 < number < 4.1e9 or 3e11 < number < 4.1e12)


def epoch_to_iso(number: int) -> str:
    seconds = number // 1000 if number > 1e11 else number
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")
