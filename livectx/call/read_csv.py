"""CSV as a list of rows, each an object of strings keyed by the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from livectx.call.transport import MAX_BYTES, MAX_GROWTH
from livectx.definition.keys import free_name
from livectx.errors import CallError

csv.field_size_limit(MAX_BYTES)

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[\r\n]+', re.IGNORECASE)
_NOT_CSV = re.compile(r'\s*(<(?!\w+>[,;\t])|\[?\{")')
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*\d\s*")
_DELIMITERS = "\t;,|"  # of two that split the rows equally well, the first is less likely to be part of a value


def read_csv(text: str) -> list[dict[str, str]]:
    if _NOT_CSV.match(text):
        raise CallError(f"The response is not CSV. It starts: {' '.join(text[:400].split())[:200]}")
    declared = _SEPARATOR_LINE.match(text)
    text = text[declared.end() if declared else 0 :].rstrip("\x1a")
    # Under one bare word, bars are a list within a single column.
    marks = _DELIMITERS.replace("|", "") if re.match(r"\w+\r?\n[^\r\n]", text) else _DELIMITERS
    delimiter = declared[1] if declared else _delimiter(text, marks)
    try:
        return _table(text, delimiter, quoted=True)
    except CallError:
        if delimiter != "\t":
            raise
        return _table(
            text, delimiter, quoted=False
        )  # in plain TSV, a quote is a character like any other


def _delimiter(text: str, marks: str) -> str:
    """The one that gives the largest share of the first rows one width."""
    starts = {mark: list(_filled(_start(text, mark))) for mark in marks}
    shares = {
        mark: agreeing / len(rows)
        for mark, rows in starts.items()
        if (agreeing := _table_shape(rows)[0])
    }
    return max(shares, key=shares.__getitem__, default=",")


def _table(text: str, delimiter: str, *, quoted: bool) -> list[dict[str, str]]:
    quote = '"' if quoted else None
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        quotechar=quote,
        skipinitialspace=True,
        strict=True,
    )
    try:
        rows = _filled(islice(reader, _rows_above_header(_start(text, delimiter)), None))
        header = next(rows, [])
        names, size = _names(header), sum(map(len, header)) + 6 * len(header)
        unnamed = {name for name, cell in zip(names, header, strict=True) if not cell.strip()}
        table = []
        for row in rows:
            if any(cell.strip() for cell in row[len(names) :]):
                raise csv.Error(f"it has {len(row)} values, but the header has {len(names)}")
            table.append(dict(zip(names, row + [""] * (len(names) - len(row)), strict=False)))
            if len(table) * size > MAX_GROWTH:  # every row repeats the header's names
                raise CallError(
                    f"As a list of rows, this CSV is over {MAX_GROWTH // 10**6} MB. Read it as text."
                )
    except csv.Error as error:
        raise CallError(
            f"Line {reader.line_num} of the CSV cannot be read: {error}. Check its quotes and separators."
        ) from None
    for name in unnamed:
        if not any(record[name] for record in table):
            for record in table:
                del record[name]
    return table


def _filled(rows: Iterable[list[str]]) -> Iterator[list[str]]:
    return (row for row in rows if any(map(str.strip, row)))


def _start(text: str, delimiter: str) -> list[list[str]]:
    rows = csv.reader(
        io.StringIO(text[:200_000], newline=""), delimiter=delimiter, skipinitialspace=True
    )
    return list(islice(rows, 200))


def _table_shape(rows: list[list[str]]) -> tuple[int, int]:
    """How many of the rows agree on a width of two or more, and that width."""
    widths = Counter(map(len, _filled(rows)))
    agreeing, width = max(
        ((count, width) for width, count in widths.items() if width > 1), default=(0, 1)
    )
    return (agreeing, width) if agreeing * 2 >= min(widths.total(), 10) else (0, 1)


def _rows_above_header(rows: list[list[str]]) -> int:
    """Blank lines, titles, comments, and facts such as `Updated,2024` that a blank line sets apart."""
    _, width = _table_shape(rows)
    for number, row in enumerate(rows if width > 1 else []):
        below = list(_filled(rows[number + 1 :]))
        if not _used(row):
            continue
        if row[0].startswith("#"):
            is_above = len(row) != width or (row[0].startswith("# ") and _starts_with_header(below))
        elif _used(row) == 1:  # but `city,` over `Seoul,9` is a header with a name left out
            is_above = not (len(row) == width == 2 and below and _NUMBER.fullmatch(below[0][-1]))
        else:
            wider = next(
                (at for at in range(number, len(rows)) if _used(rows[at]) > _used(row)), number
            )
            is_above = (
                len(row) < width
                and not all(map(_used, rows[number:wider]))
                and len(rows[wider]) == width
            )
        if not is_above:
            return number
    return 0


def _used(row: list[str]) -> int:
    """The row's width without empty cells at its end."""
    return next((number for number in range(len(row), 0, -1) if row[number - 1].strip()), 0)


def _starts_with_header(rows: list[list[str]]) -> bool:
    has_numbers = [any(map(_NUMBER.fullmatch, row)) for row in rows[:2]]
    return has_numbers == [False, True]


def _names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip() or f"column_{number}"
        names[free_name(f"{name}_{number}", names.__contains__) if name in names else name] = None
    return list(names)
