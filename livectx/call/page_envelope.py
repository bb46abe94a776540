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
_IS_LAST = re.compile(r"(^|\.)is_?last(_?page)?$|^last$")
_NEXT = re.compile(r"(^|\.)next_?(page)?_?(token|cursor|url|link)?$")
_TOTAL = re.compile(r"(^|(meta|paging|pagination)\.)total_?(count|results|size|elements|items)?$")
_REFUSAL = re.compile(
    r"rate.?limit(ed|.exceeded|.reached)|over.query.limit|quota.exceeded|too many requests"
    r"|(request|access|permission).denied|unauthori[sz]ed|forbidden|invalid.(api.)?(key|token)"
)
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


def error_beside_records(page: Data) -> str:
    """A page's `error` or `errors`, to quote. A field such as `errorCode` may report success."""
    if '"error' not in page.text:
        return ""
    errors = {
        name: value
        for name, value in _fields(page).items()
        if name.partition(".")[0] in ("error", "errors") and _is_error(name, value)
    }
    return excerpt(jsontext.dumps(errors)) if errors else ""


def promises_more(page: Data, headers: dict[str, str], next_code: str | None) -> bool:
    """Whether it has a field such as `has_more: true`, or a next link that `next_code` misses."""
    links = ["link"] if re.search(r'rel="?next', headers.get("link", "")) else []
    for name, value in _fields(page).items():
        if isinstance(value, bool):
            if (_HAS_MORE if value else _IS_LAST).search(name):
                return True
        elif value and _NEXT.search(name):
            links.append(name.rpartition(".")[2])
    if next_code is None or not links:
        return False
    return set(links).isdisjoint(re.findall(r"\w+", next_code.lower()))


def total(page: Data) -> int:
    """The number of records that the page says the whole list has, or 0."""
    counts = [str(value) for name, value in _fields(page).items() if _TOTAL.search(name)]
    return next((int(count) for count in counts if re.fullmatch(r"[0-9]{1,12}", count)), 0)


def _is_error(name: str, value: Any) -> bool:
    if value in _NOTHING:
        return False
    word = str(value).lower()
    if _SUCCESS.search(name):
        return word in ("false", "0")
    if _STATUS.search(name) and isinstance(value, str) and _REFUSAL.search(word):
        return True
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
