"""Which quoted strings of an inner language, such as JQL, OData or SQL, a variable stands in.

The language is not known, so this goes by what they share. In prose, an apostrophe follows a letter
or is followed by one, and so neither opens nor closes a string.
"""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from urllib.parse import unquote, unquote_plus

from livectx.definition import address
from livectx.definition.body_kind import BodyKind
from livectx.definition.template import MARK, Quote, Slot, Template, parse

JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"', re.DOTALL)

# A hole's number, and the strings around it, innermost first.
_Place = tuple[int, tuple[Quote, ...]]

_OPENING = r"""
    (?: (?<![\w\x01]) '                 # not after a letter or a variable,
      | ' (?=[%*\x00])                  # or straight before a variable or a wildcard,
      | (?<!\w) (?i:n|e|i?like|eq|ne) ' # or after a word that needs no space, as in N'Oak'
    )
"""
_CLOSING = r"""
    (?: ' (?![\w\x00])                  # not before a letter or a variable,
      | (?<=[%\x01]) '                  # or straight after a variable or a wildcard,
      | ' (?=(?i:and|or)\b)             # or before a word that needs no space
    )
"""
# Doubled, possessive, or within a word.
_APOSTROPHE = r"'' | '(?=s\b) | (?<=\w)'(?=[\w\x00])(?!(?i:and|or)\b)"
_OTHER_STRINGS = r'''
      """ (?P<block>.*?) """
    | (?: (?<![0-9])" | "(?=\x00) ) (?P<double>(?:[^"\\]|\\.)*+) "   # 5" is a length
    | (?<!`)` (?P<backtick>[^`]++) `(?!`)
'''
# A lone backslash is a whole string in standard SQL, as in ESCAPE '\'.
_LONE_BACKSLASH = r"\\(?='(?:[\s),]|$))"
_SINGLE = rf"{_OPENING} (?P<single>{_LONE_BACKSLASH} | (?:[^'\\]|\\.|{_APOSTROPHE})*+) {_CLOSING}"
_ODATA = rf"{_OPENING} (?P<odata>(?:[^']|{_APOSTROPHE})*+) {_CLOSING}"
_STRING = re.compile(f"{_OTHER_STRINGS} | {_SINGLE}", re.VERBOSE | re.DOTALL)
_ODATA_STRING = re.compile(f"{_OTHER_STRINGS} | {_ODATA}", re.VERBOSE | re.DOTALL)

_BACKSLASH_ESCAPE = re.compile(r"\\(?:u(?P<code>00[2-7][0-9a-fA-F])|(?P<character>[^\x00]))")
_JSON_START = re.compile(r'(?:[^=]*=)?\s*[\[{][\s\[{]*"')
_ODATA_KEY = re.compile(r"\w\((?:\w+=)?[^()']*'")
_XML_PART = re.compile(
    r"<!\[CDATA\[(?P<cdata>.*?)\]\]>|<!--.*?-->|(?P<tag><[^<>]*>)|(?P<text>[^<]+)", re.DOTALL
)
_XML_ATTRIBUTE = re.compile(r""""[^"]*"|'[^']*'""")


@lru_cache(maxsize=4096)
def in_url(url: str) -> address.Address:
    """The URL's pieces, with each variable's `quotes`."""
    pieces = address.split(url)
    path = unquote(pieces.path)
    path_strings = _ODATA_STRING if _ODATA_KEY.search(path) else _STRING
    places = [*_places(path, path_strings), *_in_pairs(pieces.query or "")]
    return replace(pieces, template=_with_quotes(pieces.template, places))


@lru_cache(maxsize=4096)
def in_text(text: str, kind: BodyKind = "text") -> Template:
    """The template of a body or a header, with each variable's `quotes`."""
    template = parse(text)
    find = {"json": _in_json, "form": _in_pairs, "xml": _in_xml, "text": _places}[kind]
    return _with_quotes(template, find(template.skeleton))


def unescaped(text: str) -> str:
    """The inside of a string without its backslashes, as far as finding quotes needs."""

    def plain(found: re.Match[str]) -> str:
        if found["code"]:
            return chr(int(found["code"], 16))
        return " " if found["character"] in "nrt" else found["character"]

    return _BACKSLASH_ESCAPE.sub(plain, text)


def _with_quotes(template: Template, places: Iterable[_Place]) -> Template:
    quotes = dict(places)
    holes = [
        replace(hole, quotes=quotes.get(number, ())) if isinstance(hole, Slot) else hole
        for number, hole in enumerate(template.holes)
    ]
    return Template(template.skeleton, tuple(holes))


def _places(text: str, strings: re.Pattern[str] = _STRING) -> Iterator[_Place]:
    """Each hole that is in a string. A string may hold code with strings of its own."""
    if "\x00" not in text:
        return
    is_json = _JSON_START.match(text)
    for found in strings.finditer(text):
        quote = Quote(found.lastgroup)
        inside = found[quote.value]
        if quote in (Quote.DOUBLE, Quote.SINGLE):
            inside = unescaped(inside)
        if quote is Quote.DOUBLE and is_json:
            quote = Quote.JSON
        deeper = dict(_places(inside))
        for number in map(int, MARK.findall(inside)):
            yield number, (*deeper.get(number, ()), quote)


def _in_pairs(text: str) -> Iterator[_Place]:
    for pair in map(unquote_plus, text.split("&")):
        # OData's options start with $, and its parameter aliases with @.
        is_odata = pair.lstrip().startswith(("$", "@"))
        yield from _places(pair, _ODATA_STRING if is_odata else _STRING)


def _in_json(text: str) -> Iterator[_Place]:
    for string in JSON_STRING.findall(text):
        yield from _places(unescaped(string[1:-1]))


def _in_xml(text: str) -> Iterator[_Place]:
    for part in _XML_PART.finditer(text):
        yield from _places(part["cdata"] or html.unescape(part["text"] or ""))
        for attribute in _XML_ATTRIBUTE.findall(part["tag"] or ""):
            yield from _places(html.unescape(attribute[1:-1]))
