"""From a response's text to the `data` that the function sees."""

import re
from dataclasses import dataclass

from livectx.call.decode import media_type
from livectx.definition.model import Format
from livectx.errors import CallError
from livectx.shrink import jsontext
from livectx.store.records import Response

MAX_DEPTH = 200

STRUCTURE = re.compile(r"\s*[{\[]")
TOO_DEEP = f"The response nests more than {MAX_DEPTH} levels deep, which is over the limit."


@dataclass(frozen=True)
class Data:
    text: str
    is_json: bool
    """True: `text` is minified JSON, and `data` its value. False: `data` is `text` itself."""
    caveats: tuple[str, ...] = ()
    """What the model must know of how the response was read, such as that rows were skipped."""
    minified: bool = False
    """`text` is the response's JSON without its spaces, and no more."""


NO_DATA = Data("", is_json=False)


def read(response: Response, read_as: Format) -> Data:
    text = response.text
    if response.pages:
        return Data(text, is_json=True)
    if read_as == "text" or not text or text.isspace():
        return Data("[]", is_json=True) if read_as == "csv" else Data(text, is_json=False)
    if read_as == "html":
        from livectx.call.read_markup import read_html

        return Data(read_html(text), is_json=False)
    if read_as == "xml":
        from livectx.call.read_markup import read_xml

        return Data(jsontext.dumps(read_xml(text, MAX_DEPTH)), is_json=True)
    if read_as == "csv":
        from livectx.call.read_csv import read_csv

        return Data(jsontext.dumps(read_csv(text)), is_json=True)
    if (STRUCTURE.match(text) or "json" in media_type(response.headers)) and (
        minified := as_json(text)
    ):
        return Data(minified, is_json=True, minified=True)
    return Data(text, is_json=False)


def as_json(text: str) -> str | None:
    """The text minified, or None if it is not JSON."""
    try:
        minified = jsontext.minify(text)
    except ValueError:
        return None
    except RecursionError:
        raise CallError(TOO_DEEP) from None
    if jsontext.deeper_than(minified, MAX_DEPTH):
        raise CallError(TOO_DEEP)
    return minified


def suggest_format(response: Response) -> Format:
    """The `read_as` that suits a response."""
    kind, start = media_type(response.headers), response.text[:4096].lstrip().lower()
    if response.pages or STRUCTURE.match(start):
        return "auto"
    if start.startswith("<"):
        is_page = re.search(r"<!doctype html|<html[\s>]", start[:600]) and not re.search(
            r"<(rss|feed)[\s>]", start
        )
        return (
            "html"
            if is_page or (kind == "text/html" and not start.startswith(("<?xml", "<rss")))
            else "xml"
        )
    lines = start.splitlines()[:-1][:10]
    counts = [{line.count(mark) for line in lines} for mark in ",;\t"]
    tabular = len(lines) > 1 and any(len(count) == 1 and 0 not in count for count in counts)
    return "csv" if tabular or kind.endswith(("csv", "tab-separated-values")) else "auto"
