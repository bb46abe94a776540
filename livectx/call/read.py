"""From a response's text to the `data` that the function sees."""

import json
import re
from dataclasses import dataclass

from livectx.call.decode import excerpt, is_web_page, media_type
from livectx.definition.model import Format
from livectx.errors import CallError
from livectx.shrink import jsontext
from livectx.store.records import Response

MAX_DEPTH = 200
TOO_DEEP = f"The response nests more than {MAX_DEPTH} levels deep, which is over the limit."

_JSON_LINES_TYPE = re.compile(r"ndjson|jsonl|json-lines|json-seq|stream\+json")
# Text such as `[INFO] started` or `[12:00] started` opens with a bracket too.
_CLEARLY_JSON = re.compile(r'\s*[\[{][\s\[{]*("|-?[\d.]+\s*,|\Z)')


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
    text, kind = response.text, media_type(response.headers)
    if response.pages or response.is_read:
        return Data(text, is_json=True)
    is_lines = read_as == "auto" and bool(_JSON_LINES_TYPE.search(kind))
    if not text or text.isspace():
        return Data("[]", is_json=True) if read_as == "csv" or is_lines else Data(text, False)
    if read_as == "text":
        return Data(text, is_json=False)
    if read_as == "html":
        from livectx.call.read_markup import read_html

        return Data(read_html(text), is_json=False)
    if read_as == "xml":
        from livectx.call.read_markup import read_xml

        if is_web_page(text) and "xml" not in kind:
            raise CallError(f"The response is a web page, not XML. It says: {excerpt(text)}")
        return Data(jsontext.dumps(read_xml(text, MAX_DEPTH)), is_json=True)
    if read_as == "csv":
        from livectx.call.read_csv import read_csv

        rows, caveats = read_csv(text, is_declared=_is_csv_type(kind))
        return Data(jsontext.dumps(rows), is_json=True, caveats=tuple(caveats))
    if is_lines:
        return _read_lines(text)
    if jsontext.starts_as_json(text) or "json" in kind:
        return _read_json(text)
    return Data(text, is_json=False)


def _parsed(text: str) -> Data:
    """JSON, forgiving NaN, Infinity and raw control characters. Raises JSONDecodeError."""
    constants: list[str] = []
    is_strict = True
    try:
        try:
            minified = jsontext.minify(text)
        except ValueError:
            is_strict = False
            minified = jsontext.dumps(jsontext.loads_leniently(text, constants.append))
    except RecursionError:
        raise CallError(TOO_DEEP) from None
    if jsontext.deeper_than(minified, MAX_DEPTH):
        raise CallError(TOO_DEEP)
    caveats = (f"The API sent {name}, which stands here as null." for name in sorted({*constants}))
    return Data(minified, is_json=True, caveats=tuple(caveats), minified=is_strict)


def _read_json(text: str) -> Data:
    try:
        return _parsed(text)
    except json.JSONDecodeError as error:
        # Several whole values, one after another, are not broken: a function can split them.
        if error.msg == "Extra data" or not _CLEARLY_JSON.match(text):
            return Data(text, is_json=False)
        near = excerpt(text[max(error.pos - 100, 0) : error.pos + 100])
        raise CallError(
            f"The response is JSON that is cut off or broken, on line {error.lineno}, near: {near}"
            '\nTo take it as it is, set read_as to "text".'
        ) from None


def _read_lines(text: str) -> Data:
    """JSON Lines as a list, however many lines there are."""
    text = text.replace("\x1e", "")  # RFC 7464 starts each record with it
    lines = [text] if jsontext.is_json(text) else text.split("\n")  # one record may be indented
    records, skipped = [], []
    for line in filter(str.strip, lines):
        try:
            records.append(_parsed(line))
        except json.JSONDecodeError:
            skipped.append(line)
    if len(skipped) > len(records):
        raise CallError(f"The response is not JSON Lines. It says: {excerpt(text)}")
    caveats = sorted({caveat for record in records for caveat in record.caveats})
    if skipped:
        caveats.append(
            f"Skipped {len(skipped):,} of {len(skipped) + len(records):,} lines, "
            "which are cut off or not JSON."
        )
    joined = ",".join(record.text for record in records)
    return Data(f"[{joined}]", is_json=True, caveats=tuple(caveats))


def _is_csv_type(kind: str) -> bool:
    return kind.endswith(("csv", "tab-separated-values"))


def detail_format(response: Response, read_as: Format) -> Format:
    """How to read what an item leads to: a feed in XML may link to web pages, or to JSON."""
    if read_as == "text":
        return read_as
    if is_web_page(response.text):
        return "html"
    return "auto" if "json" in media_type(response.headers) else read_as


def suggest_format(response: Response) -> Format:
    """The `read_as` that suits a response."""
    kind, start = media_type(response.headers), response.text[:4096].lstrip().lower()
    if response.pages or response.is_read or jsontext.starts_as_json(start):
        return "auto"
    if start.startswith("<"):
        is_fragment = kind == "text/html" and not start.startswith(("<?xml", "<rss", "<feed"))
        return "html" if is_web_page(start) or is_fragment else "xml"
    lines = start.splitlines()[:-1][:10]
    for delimiter in ",;\t":
        counts = {line.count(delimiter) for line in lines}
        if len(lines) > 1 and len(counts) == 1 and 0 not in counts:
            return "csv"
    return "csv" if _is_csv_type(kind) else "auto"
