"""The forms that a result comes in, and where each carries its notice."""

import csv
import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from livectx.shrink import jsontext
from livectx.shrink.compact import compact
from livectx.shrink.fit.finder import starts_with_header

NOTICE_KEY = "_truncated"
_LEAST_LINES = 5


@dataclass(frozen=True)
class Form:
    """`value` is the result's records, if it has any. `write` takes a cut of it, and a notice.

    `as_string` says what the result is, where a query sees one string and not that value.
    """

    value: Any
    write: Callable[[Any, str], str]
    as_string: str = ""
    is_csv: bool = False


def json_form(text: str, compacted: bool) -> Form:
    return Form(jsontext.loads(text), _write_compact if compacted else write_json)


def text_form(text: str) -> Form:
    """CSV and JSON Lines have records. Any other text has none."""
    return _json_lines(text) or _csv(text) or Form(None, write_text, "text")


def write_json(value: Any, notice: str | bool) -> str:
    if notice and isinstance(value, list):
        return jsontext.dumps([*value, {NOTICE_KEY: notice}])
    return jsontext.dumps(_with_notice(value, notice))


def _write_compact(value: Any, notice: str) -> str:
    if notice and isinstance(value, list):
        value = {"items": value}
    return compact(_with_notice(value, notice))


def _with_notice(value: Any, notice: str | bool) -> Any:
    if not notice:
        return value
    key = NOTICE_KEY
    while key in value:
        key = "_" + key
    return {**value, key: notice}


def write_text(text: str, notice: str) -> str:
    return f"{text}\n[{notice}]".lstrip("\n") if notice else text


def _json_lines(text: str) -> Form | None:
    if not text.startswith("{") or text.count("\n") < _LEAST_LINES:
        return None
    try:
        records = [jsontext.loads(line) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError):
        return None
    return Form(records, _write_lines, "JSON Lines")


def _write_lines(records: list[Any], notice: str) -> str:
    return write_text("\n".join(map(jsontext.dumps, records)), notice)


def _csv(text: str) -> Form | None:
    if text.startswith(("|", "#")):
        return None
    for separator in ",\t;|":
        try:
            start = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=separator)
            if not _is_csv(list(islice(filter(None, start), 20))):
                continue
            rows = list(
                filter(None, csv.reader(io.StringIO(text, newline=""), delimiter=separator))
            )
        except csv.Error:
            return None
        if max(map(len, rows)) > len(rows[0]):
            return None  # Its cells cannot be told apart, so no figure would be exact.
        return Form(rows, partial(_write_csv, separator), "CSV", is_csv=True)
    return None


def _is_csv(rows: list[list[str]]) -> bool:
    """Two cells to a line may be a log or prose with a comma, unless there is a header."""
    widths = set(map(len, rows[:-1]))
    if len(rows) < _LEAST_LINES or len(widths) > 1 or widths == {1}:
        return False
    return starts_with_header(rows, is_likely=widths != {2}) or min(widths) > 3


def _write_csv(separator: str, rows: list[list[str]], notice: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return write_text(text.getvalue().removesuffix("\n"), notice)
