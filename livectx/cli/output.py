"""What the commands print. Text from an API or a model carries no escapes to a terminal."""

import re
import sys
import unicodedata
from collections.abc import Sequence
from typing import Any, TextIO

from livectx.shrink import jsontext
from livectx.shrink.tokens import well_formed

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """`text` with its control characters made visible."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def say(text: str, *, end: str = "\n") -> None:
    """To standard output; a pipe or a file gets the text unchanged."""
    _write(sys.stdout, text + end)


def warn(text: str) -> None:
    _write(sys.stderr, text + "\n")


def print_json(value: Any) -> None:
    say(harmless(jsontext.dumps(value)))  # the escapes that `harmless` writes are JSON's own


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    cells = [[harmless(" ".join(cell.split())) for cell in row] for row in (header, *rows)]
    widths = [max(_width(row[column]) for row in cells) for column in range(len(header))]
    for row in cells:
        say(
            "  ".join(
                cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
            ).rstrip()
        )


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def _write(stream: TextIO, text: str) -> None:
    stream.write(well_formed(harmless(text) if stream.isatty() else text))
    stream.flush()
