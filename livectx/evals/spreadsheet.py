"""Cases as rows of text, as a table or a spreadsheet holds them.

In a cell, `;` or a line break parts the members of a list, and `|` parts alternatives. What cannot
be written so is written as JSON.
"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from livectx.call.read_csv import read_csv
from livectx.definition.files import decode
from livectx.definition.model import name_key
from livectx.definition.values import as_text
from livectx.errors import CallError, DefinitionError
from livectx.evals.suite import Case

Row = dict[str, str]

COLUMNS = (
    *("question", "calls", "arguments", "contains", "excludes"),
    *("facts", "earlier", "judge", "model_written"),
)
NONE = "none"
"""In `calls` or `facts`, the empty list. An empty cell leaves the key out."""

_OTHER_HEADINGS = {
    "question": ("questions", "input", "prompt", "질문"),
    "calls": ("call", "context", "contexts", "tool", "호출"),
    "arguments": ("argument", "values"),
    "contains": ("answer", "expected", "expected_answer", "answer_contains", "정답", "답변"),
    "excludes": ("answer_excludes",),
    "facts": ("fact",),
    "earlier": ("earlier_messages",),
    "judge": ("rubric",),
}
_ZIP = b"PK\x03\x04"


def as_row(case: Case) -> Row:
    """The row that `as_case` reads as this case."""
    table = msgspec.to_builtins(case)
    row = dict.fromkeys(COLUMNS, "")
    row["question"] = case.question
    row["judge"] = case.judge
    row["model_written"] = "yes" if case.model_written else ""
    row["earlier"] = _cell(case.earlier, "\n".join(case.earlier), _messages)
    row["contains"] = _cell(case.contains, _joined(case.contains), _wanted)
    row["excludes"] = _cell(case.excludes, _joined(case.excludes), _wanted)
    if case.facts is not None:
        row["facts"] = _cell(case.facts, _joined(case.facts) or NONE, _facts)
    if case.calls is not None:
        row["calls"], row["arguments"] = _call_cells(table["calls"])
    return row


def as_case(row: Row) -> Case:
    """Raises DefinitionError."""
    cells = {column: row.get(column, "").strip() for column in COLUMNS}
    table = {
        "question": cells["question"],
        "earlier": _messages(cells["earlier"]),
        "contains": _wanted(cells["contains"]),
        "excludes": _wanted(cells["excludes"]),
        "judge": cells["judge"],
        "model_written": cells["model_written"].lower() in ("yes", "true", "1"),
    }
    if cells["facts"]:
        table["facts"] = _facts(cells["facts"])
    if cells["calls"] or cells["arguments"]:
        table["calls"] = _calls(cells["calls"], cells["arguments"])
    return Case.from_table(table)


def is_blank(row: Row) -> bool:
    return not any(cell.strip() for cell in row.values())


def read_rows(source: str | bytes) -> tuple[list[Row], list[str]]:
    """The rows of a CSV file or of pasted cells, and notes on what was left out.

    Raises DefinitionError.
    """
    if isinstance(source, bytes) and source.startswith(_ZIP):
        raise DefinitionError("This is a workbook. Save it as CSV, or paste its cells.")
    text = decode(source) if isinstance(source, bytes) else source
    try:
        records, notes = read_csv(text.removeprefix("\ufeff"), is_declared=True)
    except CallError as error:
        raise DefinitionError(f"This cannot be read as a table. {error}") from None
    if not records:
        raise DefinitionError("There are no cases here: a row of headings and a row for each case.")
    columns = _columns(list(records[0]))
    unused = [heading for heading in records[0] if heading not in columns.values()]
    if unused:
        notes.append(f"These columns were left out: {', '.join(unused)}.")
    rows = []
    for record in records:
        cells = {column: _tidied(record[heading]) for column, heading in columns.items()}
        is_heading = cells["question"] == columns["question"]
        if not is_blank(cells) and not is_heading:
            rows.append(dict.fromkeys(COLUMNS, "") | cells)
    return rows, notes


def _columns(headings: Sequence[str]) -> dict[str, str]:
    """The heading of each column that the sheet has."""
    columns: dict[str, str] = {}
    for heading in headings:
        key = "_".join(re.findall(r"[^\W_]+", name_key(heading)))
        for column in COLUMNS:
            if key not in (column, *_OTHER_HEADINGS.get(column, ())):
                continue
            if column in columns:
                both = f"'{columns[column]}' and '{heading}'"
                raise DefinitionError(f"The columns {both} both mean {column}. Remove one.")
            columns[column] = heading
    if "question" not in columns:
        raise DefinitionError(
            "No column is headed 'question'. The first row must name the columns, such as "
            f"question, calls and contains. It has: {', '.join(headings)[:200]}"
        )
    return columns


def _tidied(cell: str) -> str:
    return "\n".join(cell.splitlines()).replace("\u00a0", " ").strip()


# Writing cells


def _cell(value: Any, text: str, read: Callable[[str], Any]) -> str:
    """`text` if it reads back as `value`, and else JSON."""
    with suppress(DefinitionError):
        if read(text) == value:
            return text
    return json.dumps(value, ensure_ascii=False)


def _joined(items: Iterable[Any]) -> str:
    return "; ".join(map(_alternatives, items))


def _alternatives(item: Any) -> str:
    members = item if isinstance(item, list) else [item]
    return " | ".join("null" if member is None else as_text(member) for member in members)


def _call_cells(calls: Sequence[dict[str, Any]]) -> tuple[str, str]:
    names = "; ".join(call["context"] for call in calls) or NONE
    pairs = calls[0].get("arguments", {}).items() if calls else ()
    arguments = "; ".join(f"{name} = {_alternatives(value)}" for name, value in pairs)
    with suppress(DefinitionError):
        if json.dumps(_calls(names, arguments)) == json.dumps(calls):
            return names, arguments
    return json.dumps(calls, ensure_ascii=False), ""


# Reading cells


def _json_list(cell: str) -> list[Any] | None:
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            return list(json.loads(cell))
    return None


def _members(cell: str, separator: str = r"[;\n]") -> list[str]:
    return [member.strip() for member in re.split(separator, cell) if member.strip()]


def _choice(text: str, read: Callable[[str], Any] = str) -> Any:
    choices = [read(member) for member in _members(text, r"\|")]
    return choices[0] if len(choices) == 1 else choices


def _messages(cell: str) -> list[Any]:
    written = _json_list(cell)
    return _members(cell, r"\n") if written is None else written


def _wanted(cell: str) -> list[Any]:
    written = _json_list(cell)
    return list(map(_choice, _members(cell))) if written is None else written


def _facts(cell: str) -> list[Any]:
    return [] if name_key(cell) == NONE else _wanted(cell)


def _calls(cell: str, arguments: str) -> list[Any]:
    calls = _json_list(cell)
    if calls is None:
        calls = [] if name_key(cell) == NONE else [{"context": name} for name in _members(cell)]
    elif arguments:
        raise DefinitionError("arguments: The calls are written as JSON, so put the values there.")
    if not arguments:
        return calls
    if len(calls) != 1:
        raise DefinitionError("arguments: These need exactly one context in calls.")
    return [calls[0] | {"arguments": _arguments(arguments)}]


def _arguments(cell: str) -> dict[str, Any]:
    if cell.startswith("{"):
        with suppress(ValueError, RecursionError):
            return dict(json.loads(cell))
    arguments = {}
    for pair in _members(cell):
        name, _, value = pair.partition("=")
        if not name.strip() or not _members(value, r"\|"):
            raise DefinitionError(f"arguments: Write '{pair}' as in city = Seoul.")
        arguments[name.strip()] = _choice(value, _value)
    return arguments


def _value(text: str) -> Any:
    """A whole number or a truth value has its type. A run compares any other value as text."""
    return json.loads(text) if re.fullmatch(r"true|false|0|-?[1-9][0-9]{0,14}", text) else text
