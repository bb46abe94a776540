"""XML as objects, and HTML as Markdown."""

import itertools
import re
from html.entities import html5
from typing import Any
from xml.parsers import expat

from livectx.call.decode import excerpt
from livectx.call.transport import MAX_GROWTH
from livectx.errors import CallError

# Feeds use HTML's entities, and a bare & in links, though XML allows neither.
_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\w+);)(\w+;)?", re.DOTALL
)
# XML allows no control characters either, raw or by number, but people paste them into titles.
_CONTROL = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#0*(?:[0-8]|1[124-9]|2\d|3[01]);|&#x0*(?:[0-8BCEFbcef]|1[\dA-Fa-f]);"
)


def read_xml(text: str, max_depth: int) -> Any:
    """Every value stays a string. Attributes are `@name`, and text beside them is `#text`."""
    import xmltodict

    text = _AMPERSAND.sub(_character, _CONTROL.sub(" ", text).lstrip())
    numbers = itertools.count()

    def with_whole_text(_path: object, key: str, value: Any) -> tuple[str, Any]:
        is_element = key[0] not in "@#"
        whole = mixed.get(next(numbers)) if is_element else None
        if whole:
            value["#text"] = whole
        return key, value

    try:
        mixed = _inspect(text, max_depth)
        return xmltodict.parse(
            text, disable_entities=True, postprocessor=with_whole_text if mixed else None
        )
    except expat.ExpatError as error:
        raise CallError(
            f"The response is not well-formed XML ({error}). It says: {excerpt(text)}"
        ) from None


def _character(found: re.Match[str]) -> str:
    if found[0].startswith("<"):
        return found[0]
    characters = html5.get(found[1] or "")
    if characters:
        return "".join(f"&#{ord(character)};" for character in characters)
    return f"&amp;{found[1] or ''}"


def _inspect(text: str, max_depth: int) -> dict[int, str]:
    """Refuse entity declarations and deep nesting before anything is built.

    Returns the whole text of each element that mixes text and elements, as in
    `CO<sub>2</sub> uptake`, by the order in which the elements close.
    """
    pieces: list[str] = []
    # For each open element, how many pieces and closed elements came before it.
    starts: list[tuple[int, int]] = []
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
            size += len(mixed[closed])
            if size > MAX_GROWTH:
                raise CallError(
                    f"As objects, this XML is over {MAX_GROWTH // 10**6} MB. Read it as text."
                )
        closed += 1

    def refuse(*_: object) -> None:
        raise CallError(
            "The XML declares entities of its own. They can name files, so none is expanded."
        )

    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    parser.StartElementHandler = enter
    parser.EndElementHandler = leave
    parser.CharacterDataHandler = characters
    parser.EntityDeclHandler = refuse
    parser.Parse(text.encode(), True)
    return mixed


def read_html(text: str) -> str:
    """The page's text, headings, links and tables; no scripts, styles or images."""
    import html_to_markdown

    # Preprocessing drops forms and headers, which may hold the whole page.
    whole = html_to_markdown.PreprocessingOptions(enabled=False)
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
