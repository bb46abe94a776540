"""Setting up paging in a form, from its request and from a response in hand."""

import re
from collections.abc import Iterator
from typing import Any

from livectx.definition import presets
from livectx.definition.keys import free_name
from livectx.drafts.form import Form
from livectx.shrink import jsontext

# What APIs call the parameter of each kind of paging.
_PARAMETERS = {
    "Page number": r"p|page(?:_?(?:no|num|number|index))?",
    "Offset": r"offset|skip|start(?:_?(?:at|index))?",
    "Cursor": r"cursor|after|starting_after|(?:page|next)_?token",
}
# What they call the field that leads to the next page.
_NEXT_FIELDS = {
    "Cursor": re.compile(r"(next|end)_?(page_?)?(cursor|token)|cursor|after", re.IGNORECASE),
    "Next link": re.compile(r"(@odata\.)?next(_?page)?(_?(url|link))?", re.IGNORECASE),
}
_OWN_VARIABLE = "pages.variable"  # in `set_aside`: the user wrote it, so no preset removes it
_LONGEST_PATH = 100


def start_paging(form: Form, kind: str, data: Any = None) -> None:
    """Replace the form's paging by one of `presets.PAGING`. `data` is one page, if there is one."""
    items = find_list(data) or form.get("pages.items") or "data.items"
    most = form.get("pages.max")
    stop_paging(form)
    variable = _make_variable(form, kind) if kind in _PARAMETERS else ""
    table = presets.paging(kind, items, variable)
    if kind in _NEXT_FIELDS:
        table["next"] = _find_field(data, _NEXT_FIELDS[kind]) or table["next"]
    form.put("pages", table)
    form.put("pages.max", most)


def stop_paging(form: Form) -> None:
    """Remove the paging, and its variable, which would otherwise be offered to the model."""
    name = form.get("pages.variable")
    form.put("pages", None)
    was_own = form.set_aside.pop(_OWN_VARIABLE, None) == name
    if not name or was_own:
        return
    slot = rf"\{{{re.escape(name)}\??(?::[^{{}}]*)?\}}"
    first = form.get(f"variables.{name}.default")
    url, body = form.get("url"), form.get("body")
    if first is None:
        url = re.sub(rf"&[^?&=]+={slot}(?=&|#|$)", "", url)
        url = re.sub(rf"(?<=\?)[^?&=]+={slot}&|\?[^?&=]+={slot}(?=#|$)", "", url)
    else:
        url = re.sub(slot, lambda _: str(first), url)
        body = re.sub(f'"{slot}"', lambda _: jsontext.dumps(first), body)
    form.set("url", url)
    form.set("body", body)
    form.set_aside.pop(f"variables.{name}", None)


def find_list(data: Any) -> str | None:
    """An expression for the list of records in a response: the longest, objects before values."""
    lists = {path: value for path, _, value in _walk(data) if isinstance(value, list)}

    def rank(path: str) -> tuple[bool, int]:
        values = lists[path]
        return any(isinstance(value, dict | list) for value in values), len(values)

    return max(lists, key=rank, default=None)


def _make_variable(form: Form, kind: str) -> str:
    """Turn the request's paging parameter into a variable, or add one. Returns its name."""
    url, body = form.get("url"), form.get("body")
    parameter = _PARAMETERS[kind]
    own = re.search(rf'(?:[?&"](?:{parameter}))(?:=|"\s*:\s*"?)\{{(\w+)', f"{url}\n{body}", re.I)
    if own:
        form.set_aside[_OWN_VARIABLE] = own[1]
        return own[1]
    name = free_name(presets.PAGING_VARIABLES[kind], form.slots.__contains__)
    in_url = re.search(rf"[?&](?:{parameter})=([\w.-]*)(?=&|#|$)", url, re.IGNORECASE)
    in_body = re.search(rf'"(?:{parameter})"\s*:\s*(\d+|"[\w.-]*")', body, re.IGNORECASE)
    first = ""
    if in_url:
        form.set("url", _replaced(in_url, f"{{{name}?}}"))
        first = in_url[1]
    elif in_body:
        form.set("body", _replaced(in_body, f'"{{{name}?}}"'))
        first = in_body[1]
    else:
        form.set("url", presets.with_parameter(url, name))
    if re.fullmatch(r"0|[1-9][0-9]*", first):
        form.put(f"variables.{name}", {"type": "integer", "default": int(first)})
    else:
        form.put(f"variables.{name}.default", first.strip('"'))
    return name


def _replaced(found: re.Match[str], text: str) -> str:
    return found.string[: found.start(1)] + text + found.string[found.end(1) :]


def _find_field(data: Any, names: re.Pattern[str]) -> str | None:
    for path, key, value in _walk(data):
        if names.fullmatch(key) and not isinstance(value, dict | list):
            return path
    return None


def _walk(value: Any, path: str = "data", key: str = "") -> Iterator[tuple[str, str, Any]]:
    """The value and all that its objects hold, each with its expression and its key."""
    yield path, key, value
    if isinstance(value, dict) and len(path) < _LONGEST_PATH:
        for name, member in value.items():
            step = f".{name}" if name.isidentifier() else f"[{jsontext.dumps(name)}]"
            yield from _walk(member, path + step, name)
