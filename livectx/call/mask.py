"""Removing secrets from text, in the forms in which APIs echo them."""

import base64
import binascii
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from html.entities import html5
from urllib.parse import unquote

SHORTEST = 8
"""A shorter value would match ordinary data."""

_MARKER = re.compile(r"\*\*\*([A-Z0-9_]+)\*\*\*")
# A marker in place of a JSON number needs quotes. Strings are matched so as to be passed over.
_BARE_MARKER = re.compile(
    r'"(?:[^"\\]|\\.)*+"?|(?<![\w.+-])([\d.-]*+\*\*\*[A-Z0-9_]+\*\*\*[\d.eE+-]*)'
)
# A letter or digit, needlessly escaped. Only text that holds one can hide a secret's plain run of them.
_ESCAPED_LETTER = re.compile(r"(?i)\\u00(?:3\d|[46][1-9a-f]|[57][\da])")
_PERCENT_LETTER = re.compile(r"(?i)%(?:3\d|[46][1-9a-f]|[57][\da])")
_SHORT_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f"}


class Mask:
    """The secrets of one call. Calling it gives text with `***NAME***` in place of each."""

    def __init__(self, secrets: Mapping[str, str]) -> None:
        self._secrets: list[tuple[str, str]] = []
        for name, value in secrets.items():
            self.add(name, value)

    def add(self, name: str, value: str) -> None:
        if (name, value) not in self._secrets:
            self._secrets.append((name, value))
            self._secrets.sort(
                key=lambda secret: -len(secret[1])
            )  # one secret may be the start of another

    def __call__(self, text: str) -> str:
        if not self._secrets:
            return text
        disguised = ("\\" in text and _ESCAPED_LETTER.search(text)) or (
            "%" in text and _PERCENT_LETTER.search(text)
        )
        for name, value in self._secrets:
            for form, anchor in _forms(value):
                if disguised or anchor in text:
                    text, found = _pattern(form).subn(f"***{name}***", text)
                    if found and form.isdecimal() and text[:200].lstrip().startswith(("{", "[")):
                        text = _BARE_MARKER.sub(
                            lambda part: f'"{part[1]}"' if part[1] else part[0], text
                        )
        return text


def unmask(text: str, secrets: Mapping[str, str]) -> str:
    """Put these secrets back: a next link or a cursor may hold the key that the API was given."""
    return _MARKER.sub(lambda found: secrets.get(found[1], found[0]), text)


@lru_cache(maxsize=512)
def _forms(value: str) -> list[tuple[str, str]]:
    """Each text that would give the secret away, with the longest part of it that no usual escaping changes."""
    plain = [form for form in dict.fromkeys(_plain_forms(value)) if len(form) >= SHORTEST]
    forms = plain + [form for text in plain for form in _in_base64(text)]
    return [(form, max(re.findall(r"[A-Za-z0-9]+", form), key=len, default="")) for form in forms]


def _plain_forms(value: str) -> Iterator[str]:
    yield value
    yield unquote(value)
    yield value.encode().decode("latin-1")  # a header, as many servers read it
    token = re.sub(
        r"(?i)^(bearer|basic|token) +|^[a-z][\w-]* +(?=\S*\d|\S{16})", "", value
    )  # without its scheme
    yield token
    yield from re.findall(r'=\s*"([^"]{16,})"', value)
    yield unquote(token).rstrip("=")
    if re.fullmatch(r"[0-9A-Fa-f-]+", token):
        yield from (token.lower(), token.upper())
    if re.fullmatch(r"[\w-]+=[^;]+(;\s*[\w.-]+=[^;]*)*;?", value):  # cookies
        yield from (
            cookie.partition("=")[2]
            for cookie in value.split(";")
            if len(cookie.partition("=")[2]) >= 16
        )
    try:
        pair = base64.b64decode(token, validate=True).decode()
    except (binascii.Error, ValueError):
        return
    if ":" in pair:
        yield pair
        yield pair.partition(":")[2]


def _in_base64(text: str) -> Iterator[str]:
    """The characters that depend on `text` alone, at each offset that it can have within longer Base64."""
    data = text.encode()
    for offset, skipped in enumerate((0, 2, 3)):
        encoded = base64.b64encode(bytes(offset) + data).decode()
        yield encoded[skipped : (offset + len(data)) * 4 // 3]


@lru_cache(maxsize=512)
def _pattern(form: str) -> re.Pattern[str]:
    return re.compile("".join(map(_spellings, form)))


def _spellings(character: str) -> str:
    """One character: plain, or escaped for JSON, a URL or XML, once or twice over."""
    code = ord(character)
    units = character.encode("utf-16-be").hex()
    escapes = [
        "".join(rf"\\{{1,4}}u{units[i : i + 4]}" for i in range(0, len(units), 4)),
        "".join(f"%(?:25)?{byte:02x}" for byte in character.encode()),
    ]
    literal = re.escape(character)
    if not (character.isascii() and character.isalnum()):
        entity = (
            "|".join(
                name[:-1] for name, text in html5.items() if text == character and name[-1] == ";"
            )
            or "#x?"
        )
        escapes.append(rf"(?:&|\\u0026)(?:amp;)?(?:#0*{code}|#x0*{code:x}|{entity});")
        escapes.append(r"\\{1,3}" + _SHORT_ESCAPES.get(character, literal))
        escapes += {" ": [r"\+"], "+": [" ", "%20"], '"': ['""']}.get(character, [])
    return f"(?:(?i:{'|'.join(escapes)})|{literal})"
