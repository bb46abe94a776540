"""XML as objects, and HTML as Markdown."""

import itertools
import re
from html.entities import html5
from typing import Any
from xml.parsers import expat

from livectx.call.transport import MAX_GROWTH
from livectx.errors import CallError

# Feeds use HTML's entities, and a bare & in links, though XML allows neither.
_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\w+);)(\w+;)?", re.DOTALL
)


def read_xml(text: str, max_depth: int) -> Any:
    """Every value stays a string. Attributes are `@name`, and text beside them is `#text`."""
    import xmltodict

    text = _AMPERSAND.sub(_character, text.lstrip())
    numbers = itertools.count()

    def with_whole_text(_path: object, key: str, value: Any) -> tuple[str, Any]:
        if key[0] not in "@#" and (whole := mixed.get(next(numbers))):
            value["#text"] = whole
        return key, value

    try:
        mixed = _inspect(text, max_depth)
        return xmltodict.parse(
            text, disable_entities=True, postprocessor=with_whole_text if mixed else None
        )
    except expat.ExpatError as error:
        raise CallError(f"The response is not well-formed XML ({error}). Check read_as.") from None


def _character(found: re.Match[str]) -> str:
    if found[0].startswith("<"):
        return found[0]
    if characters := html5.get(found[1] or ""):
        return "".join(f"&#{ord(character)};" for character in characters)
    return f"&amp;{found[1] or ''}"


def _inspect(text: str, max_depth: int) -> dict[int, str]:
    """Refuse entity declarations and deep nesting before anything is built.

    Returns the whole text of each element that mixes text and elements (`CO<sub>2</sub> uptake`), by closing order.
    """
    pieces: list[str] = []
    starts: list[
        tuple[int, int]
    ] = []  # for each open element, how many pieces and closed elements came before it
    has_text: list[bool] = []
    mixed: dict[int, str] = {}
    closed = size = 0

    def enter(*_: object) -> None:
        starts.append((len(pieces), closed))
        has_text.append(False)
        if len(starts) > max_depth:
            raise CallError(
                f"The response nests more than {max_depth} levels deep, which is over the limit."
            )

    def characters(piece: str) -> None:
        pieces.append(piece)
        has_text[-1] = has_text[-1] or not piece.isspace()

    def leave(_: str) -> None:
        nonlocal closed, size
        start, closed_before = starts.pop()
        if has_text.pop() and closed > closed_before:
            mixed[closed] = "".join(pieces[start:]).strip()
            if (size := size + len(mixed[closed])) > MAX_GROWTH:
                raise CallError(
                    f"As objects, this XML is over {MAX_GROWTH // 10**6} MB. Read it as text."
                )
        closed += 1

    def refuse(*_: object) -> None:
        raise CallError(
            "The XML declares entities of its own. These are never expanded, as they can name files."
        )

    parser = expat.ParserCreate("utf-8")
    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = (
        enter,
        leave,
        refuse,
    )
    parser.buffer_text, parser.CharacterDataHandler = True, characters
    parser.Parse(text.encode(), True)
    return mixed


def read_html(text: str) -> str:
    """The page's text, headings, links and tables; no scripts, styles or images."""
    import html_to_markdown

    whole = html_to_markdown.PreprocessingOptions(
        enabled=False
    )  # it drops forms and headers, which may hold the page
    options = html_to_markdown.ConversionOptions(
        skip_images=True,
        extract_metadata=False,
        compact_tables=True,
        sup_symbol="^",
        preprocessing=whole,
    )
    try:
        converted = html_to_markdown.convert(text, options)
    except (html_to_markdown.ConversionError, RuntimeError, ValueError) as error:
        raise CallError(
            f"The response could not be read as HTML ({error}). Check read_as."
        ) from None
    for warning in converted.warnings:
        if "depth" in warning.message.lower():
            raise CallError("The page nests too deeply to be read as HTML. Read it as text.")
    return (converted.content or "").strip()
