"""CSV as a list of rows, each an object of strings keyed by the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest

from livectx.call.decode import excerpt
from livectx.call.transport import MAX_BYTES, MAX_GROWTH
from livectx.definition.keys import free_name
from livectx.errors import CallError

csv.field_size_limit(MAX_BYTES)

Row = list[str]
Records = list[dict[str, str]]

_FENCED = re.compile(r"\s*```\w*[ \t]*[\r\n]+")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[\r\n]+', re.IGNORECASE)
_NOT_CSV = re.compile(r'\s*(<(?!\w+>[,;\t])|\[?\s*\{\s*")')
_NUMBER = re.compile(r"[-+]?[\d.,\uff0e\s]*\d\s*")
_MISSING = re.compile(r"n/?a|nan|null|none|-?inf(inity)?|[-.?]+|#[\w/]+[!?]?", re.IGNORECASE)
_TOTAL = re.compile(r"((grand )?totals?|sum|합계|총계|合計):?\s*", re.IGNORECASE)
# Of two that split the rows equally well, the first is less likely to be part of a value.
_DELIMITERS = "\t;,|"


class _BadLine(CallError):
    pass


def read_csv(text: str, *, is_declared: bool) -> tuple[Records, list[str]]:
    """The rows, and caveats about them. `is_declared`: the API says that this is CSV."""
    fence = _FENCED.match(text)
    text = text[fence.end() if fence else 0 :].rstrip("\x1a")
    if fence or text.rstrip().endswith("\n```"):
        text = text.rstrip().removesuffix("```")
    if _NOT_CSV.match(text) or _is_message(text, is_declared):
        raise CallError(f"The response is not CSV. It says: {excerpt(text)}")
    separator = _SEPARATOR_LINE.match(text)
    if separator:
        text = text[separator.end() :]
    delimiter = separator[1] if separator else _delimiter(text)
    try:
        return _table(text, delimiter, quote='"')
    except _BadLine:
        if delimiter != "\t":
            raise
        return _table(text, delimiter, quote=None)  # in plain TSV, a quote is only a character


def _is_message(text: str, is_declared: bool) -> bool:
    """Whether this is a sentence or two, such as "Rate limit exceeded", in place of a table."""
    lines = text[:2000].strip().splitlines()
    if not lines or len(lines) > 3:
        return False
    is_sentence = " " in lines[-1] and lines[-1].endswith((".", "!"))
    is_one_column = not re.search(r"[\t;|]|,(?! )", lines[0])
    if len(lines) > 1:
        return is_sentence and is_one_column and not is_declared
    return is_one_column and (is_sentence or not is_declared or len(lines[0].split()) > 2)


def _delimiter(text: str) -> str:
    """The one that gives the largest share of the first rows one width."""
    is_under_one_word = re.match(r"\w+\r?\n[^\r\n]", text)
    shares = {}
    for delimiter in _DELIMITERS:
        rows = list(_filled(_start(text, delimiter)))
        if is_under_one_word and delimiter in ";|" and not _starts_with_header(rows[1:]):
            continue  # these separate a list within a single column
        agreeing, _ = _table_shape(rows)
        if agreeing:
            shares[delimiter] = agreeing / len(rows)
    return max(shares, key=shares.__getitem__, default=",")


def _table(text: str, delimiter: str, quote: str | None) -> tuple[Records, list[str]]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        quotechar=quote,
        skipinitialspace=True,
        strict=True,
    )
    records: Records = []
    too_long = []
    try:
        above = list(_filled(islice(reader, _rows_above_header(_start(text, delimiter)))))
        header = row = next(_filled(reader), [])
        names = _names(header)
        record_size = sum(len(name) + len('"":"",') for name in names)
        for row in _filled(reader):
            if _used(row) > len(names):
                too_long.append(reader.line_num)
                continue
            records.append(dict(zip_longest(names, row[: len(names)], fillvalue="")))
            if len(records) * record_size > MAX_GROWTH:
                raise CallError(
                    f"As a list of rows, this CSV is over {MAX_GROWTH // 10**6} MB. "
                    "Read it as text."
                )
    except csv.Error as error:
        raise _BadLine(
            f"Line {reader.line_num} of the CSV cannot be read: {error}. "
            "Check its quotes and separators."
        ) from None
    if too_long and len(too_long) >= len(records):
        raise _BadLine(f"Line {too_long[0]} of the CSV has more values than the header has names.")
    for name, cell in zip(names, header, strict=True):
        if not cell.strip() and not any(record[name] for record in records):
            for record in records:
                del record[name]

    caveats = []
    if above:
        caveats.append(f"Skipped {len(above):,} of the CSV's lines, which stand above its header.")
    if too_long:
        caveats.append(
            f"Skipped {len(too_long):,} of {len(too_long) + len(records):,} rows, which have more "
            f"values than the header has names. The first is on line {too_long[0]}."
        )
    if records and _may_be_header(records, header):
        caveats.append("The first row may be units or a second header, and not a record.")
    if records and _TOTAL.fullmatch(records[-1].get(names[0], "")):
        caveats.append("The last row may be a total, and not a record.")
    if len(row) < _used(header) and not text.endswith(("\n", "\r")):
        caveats.append("The last row lacks values, so the CSV may be cut off.")
    return records, caveats


def _may_be_header(records: Records, header: Row) -> bool:
    """Whether the first record names the header's gaps, or has words above columns of numbers."""
    first = list(records[0].values())
    named = list(filter(str.strip, header))
    if header[0].strip() and len(named) < len(first) and all(first) and not _has_number(first):
        return True
    cells = []
    for name, cell in records[0].items():
        below = [record[name] for record in records[1:50] if record[name]]
        numbers = list(filter(_NUMBER.fullmatch, below))
        if len(numbers) * 2 > len(below) and not _MISSING.fullmatch(cell):
            cells.append(cell)
    return any(cells) and not _has_number(cells)


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row)))


def _start(text: str, delimiter: str) -> list[Row]:
    lines = io.StringIO(text[:200_000], newline="")
    return list(islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 200))


def _table_shape(rows: list[Row]) -> tuple[int, int]:
    """How many of the rows agree on a width of two or more, and that width."""
    widths = Counter(map(len, _filled(rows)))
    shapes = [(count, width) for width, count in widths.items() if width > 1]
    agreeing, width = max(shapes, default=(0, 1))
    return (agreeing, width) if agreeing * 2 >= min(widths.total(), 10) else (0, 1)


def _rows_above_header(rows: list[Row]) -> int:
    _, width = _table_shape(rows)
    if width > 1:
        for number, row in enumerate(rows):
            if _used(row) and not _is_above_header(row, rows[number + 1 :], width):
                return number
    return 0


def _is_above_header(row: Row, following: list[Row], width: int) -> bool:
    """Whether the row is a comment, a title, or a fact such as `Updated,2024` that is set apart."""
    below = list(_filled(following))
    if row[0].startswith("#"):
        return len(row) != width or (row[0].startswith("# ") and _starts_with_header(below))
    if _used(row) == 1:
        if len(row) != width or not below:
            return True
        # A spreadsheet pads a title with empty cells, but `Name,,` may be a header too.
        is_set_apart = not _used(following[0]) or _used(below[0]) == 1
        is_phrase = len(row[0].split()) > 2
        return is_set_apart or is_phrase or _starts_with_header(below)
    for number, other in enumerate(following):
        if _used(other) > _used(row):
            is_set_apart = not all(map(_used, following[:number]))
            return is_set_apart and len(row) < width == len(other)
    return False


def _used(row: Row) -> int:
    """The row's width without empty cells at its end."""
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width


def _has_number(row: Row) -> bool:
    return any(map(_NUMBER.fullmatch, row))


def _starts_with_header(rows: list[Row]) -> bool:
    return len(rows) > 1 and not _has_number(rows[0]) and _has_number(rows[1])


def _names(header: Row) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = cell.strip() or f"column_{number}"
        if name in names:
            name = free_name(f"{name}_{number}", names.__contains__)
        names[name] = None
    return list(names)
