"""Ready-made pieces of a definition, which the editor writes for the user."""

import json

from livectx.definition.template import blanked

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
PAGING_VARIABLES = {"Cursor": "cursor", "Page number": "page", "Offset": "offset"}


def date_expression(date_format: str, zone: str, days_ago: int = 0) -> str:
    """A `compute` expression for today in a time zone, or for a number of days before it."""
    earlier = f" - {days_ago} * 86400000" if days_ago else ""
    if date_format in _MOMENTS:
        return _MOMENTS[date_format].format(f"(now{earlier})" if days_ago else "now")
    # The Swedish locale writes dates as ISO 8601 does.
    day = f'now.toLocaleDateString("sv-SE", {{timeZone: {json.dumps(zone)}}})'
    if days_ago:  # counted on the calendar, so that daylight saving cannot shift it
        day = f"new Date(Date.parse({day}){earlier}).toISOString().slice(0, 10)"
    return day + _FROM_ISO_DATE[date_format]


def paging(kind: str, items: str, variable: str = "") -> dict[str, str]:
    """A `[pages]` table to start from, for a list that `items` finds."""
    variable = variable or PAGING_VARIABLES.get(kind, "")
    count = f"({items} ?? []).length"
    following = {
        "Cursor": "data.next_cursor",
        "Page number": f"{count} && Number(placeholders.{variable} ?? 1) + 1",
        "Offset": f"{count} && Number(placeholders.{variable} ?? 0) + {count}",
        "Next link": "data.next",
        "Link header": '/<([^>]+)>; *rel="?next/.exec(response.headers.link ?? "")?.[1]',
    }
    table = {"items": items, "next": following[kind]}
    if variable:
        table["variable"] = variable
    return table


def with_parameter(url: str, variable: str) -> str:
    """The URL with an optional query parameter for this variable."""
    address = blanked(url).partition("#")[0]
    separator = "&" if "?" in address else "?"
    end = len(address)
    return f"{url[:end]}{separator}{variable}={{{variable}?}}{url[end:]}"
