"""What the fields around a page's list tell: the end of the list, more to come, or an error.

APIs report errors inside a 200 in every shape, so an empty page is compared with the one before.
"""

import re
from typing import Any

from livectx.call.decode import excerpt
from livectx.call.read import Data
from livectx.errors import CallError
from livectx.shrink import jsontext

_ERROR = re.compile(r"(^|[._])(err(ors?|_?(code|msg|message))?|error_?\w+|fault|exception)(\.|$)")
_SUCCESS = re.compile(r"(^|\.)(ok|success)$")
_STATUS = re.compile(r"(status|code|message|msg|detail|reason|warnings?|notes?|notice)$")
_PAGING = re.compile(r"prev|next|first|last|sync|delta|cursor|page|total|(?<!ac)count|more|done")
_HAS_MORE = re.compile(r"(^|\.)has_?(more|next)(_?page)?$")
_NOTHING: tuple[Any, ...] = (None, "", [], {})
_NO_ERROR = re.compile(r"0+|200|false|ok|none|success|no.?errors?")


def check_empty_page(page: Data, previous: Data | None, is_left_out: bool) -> str:
    """Fail if a page without records is an error. Returns what it says that may matter, if any.

    A page that leaves its list out must otherwise look like the one before. One whose list is
    there and empty, or is optional by the definition, fails only on a clear sign of an error.
    """
    fields, before = _fields(page), _fields(previous) if previous else {}
    changed = {
        name: value
        for name, value in fields.items()
        if value not in _NOTHING and (name not in before or before[name] != value)
    }
    if any(_is_error(name, value) for name, value in changed.items()):
        raise CallError("The API reported an error in place of a page.")
    if not previous:
        has_list = [] in fields.values() or not changed
        return "" if has_list else excerpt(page.text)
    unexpected = {
        name: value
        for name, value in changed.items()
        if _STATUS.search(name) or not (name in before or _PAGING.search(name))
    }
    if not unexpected:
        return ""
    if is_left_out or _top_level(fields).isdisjoint(_top_level(before)):
        raise CallError("This is not a page of the list.")
    return excerpt(jsontext.dumps(unexpected))


def reports_error(page: Data) -> bool:
    """Whether the page has a field such as `error` or `ok: false`."""
    return any(_is_error(name, value) for name, value in _fields(page).items())


def promises_more(page: Data) -> bool:
    """Whether the page has a field such as `has_more: true`."""
    if "true" not in page.text:
        return False
    return any(_HAS_MORE.search(name) and value is True for name, value in _fields(page).items())


def _is_error(name: str, value: Any) -> bool:
    if value in _NOTHING:
        return False
    word = str(value).lower()
    if _SUCCESS.search(name):
        return word in ("false", "0")
    if name.endswith("status"):
        return word in ("error", "fail", "failed", "failure")
    return bool(_ERROR.search(name)) and not _NO_ERROR.fullmatch(word)


def _fields(page: Data) -> dict[str, Any]:
    """Every value outside the page's lists, by its dotted path in lower case."""
    fields: dict[str, Any] = {}
    pending = [("", jsontext.loads(page.text))] if page.is_json else []
    for path, value in pending:
        if isinstance(value, dict) and value:
            pending += [(f"{path}.{key.lower()}", inner) for key, inner in value.items()]
        else:
            fields[path.removeprefix(".")] = value
    return fields


def _top_level(fields: dict[str, Any]) -> set[str]:
    return {name.partition(".")[0] for name in fields}
