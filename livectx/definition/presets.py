"""Ready-made pieces of a definition, which the editor writes for the user."""

import json

HEADERS = {"Bearer token": ("Authorization", "Bearer ${%s}"), "API key": ("X-API-Key", "${%s}")}

_FROM_ISO_DATE = {
    "YYYY-MM-DD": "",
    "YYYYMMDD": '.replaceAll("-", "")',
    "DD.MM.YYYY": '.split("-").reverse().join(".")',
    "DD/MM/YYYY": '.split("-").reverse().join("/")',
    "MM/DD/YYYY": '.replace(/(.+)-(.+)-(.+)/, "$2/$3/$1")',
}
_MOMENTS = {
    "ISO 8601 time (UTC)": "new Date({}).toISOString()",
    "Unix seconds": "Math.floor({} / 1000)",
}
DATE_FORMATS = [*_FROM_ISO_DATE, *_MOMENTS]

USER_MESSAGE = "message"

PAGING = ("Cursor", "Page number", "Offset", "Next link", "Link header")


def date_expression(date_format: str, zone: str, days_ago: int = 0) -> str:
    """A `compute` expression for today in a time zone, or for a number of days before it."""
    earlier = f" - {days_ago} * 86400000" if days_ago else ""
    if date_format in _MOMENTS:
        return _MOMENTS[date_format].format(f"(now{earlier})" if days_ago else "now")
    day = f'now.toLocaleDateString("sv-SE", {{timeZone: {json.dumps(zone)}}})'  # Sweden writes ISO dates
    if days_ago:  # counted on the calendar, so that daylight saving cannot shift it
        day = f"new Date(Date.parse({day}){earlier}).toISOString().slice(0, 10)"
    return day + _FROM_ISO_DATE[date_format]


def paging(kind: str, items: str) -> dict[str, str]:
    """A `[pages]` table to start from, for a list that `items` finds."""
    more = f"({items} ?? []).length"
    following, variable = {
        "Cursor": ("data.next_cursor", "cursor"),
        "Page number": (f"{more} && Number(placeholders.page ?? 1) + 1", "page"),
        "Offset": (f"{more} && Number(placeholders.offset ?? 0) + {more}", "offset"),
        "Next link": ("data.next", ""),
        "Link header": ('/<([^>]+)>; *rel="?next/.exec(response.headers.link ?? "")?.[1]', ""),
    }[kind]
    return {"items": items, "next": following} | ({"variable": variable} if variable else {})


def with_parameter(url: str, variable: str) -> str:
    """The URL with an optional query parameter for this variable."""
    return f"{url}{'&' if '?' in url.replace('?}', '').replace('?:', '') else '?'}{variable}={{{variable}?}}"
