"""Removing secrets from text, in the forms in which APIs echo them."""

import base64
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from html.entities import html5
from typing import Self
from urllib.parse import unquote

from livectx.definition import Context
from livectx.definition.keys import SHORTEST, is_recognisable, user_is_key, user_names
from livectx.shrink import jsontext

_SHORTEST_IN_ERRORS = 4
_SHORT_CODE = re.compile(r"(?=.*[A-Za-z])(?=.*[^A-Za-z])\S{6,}")
_WORD_OR_NUMBER = re.compile(r"[A-Za-z]{1,15}|[0-9]+")

_MARKER = re.compile(r"\*\*\*([A-Z0-9_]+)\*\*\*")
# A marker in place of a JSON number needs quotes. Strings are matched so as to be passed over.
_BARE_MARKER = re.compile(
    r'"(?:[^"\\]|\\.)*+"?|(?<![\w.+-])([\d.-]*+\*\*\*[A-Z0-9_]+\*\*\*[\d.eE+-]*)'
)
# A letter or digit that is escaped though it need not be. Such text has no anchors to look for.
_ESCAPED_LETTER = re.compile(rb"\\u00(?:3\d|[46][1-9a-f]|[57][\da])")
_PERCENT_LETTER = re.compile(rb"%(?:3\d|[46][1-9a-f]|[57][\da])")
_SHORT_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f"}
_OTHER_SPELLINGS = {" ": [r"\+"], "+": [" ", "%20"], '"': ['""']}
_LINE_BREAK = r"(?:(?:[\r\n]|\\{1,3}[rn]|%0[ad]|&#(?:1[03]|x[ad]);){1,2}[ \t]{0,16})?"
_WORD_START = r"(?:(?<![a-z0-9])|(?<=%[0-9a-f]{2})|(?<=\\[nrt])|(?<=\\u[0-9a-f]{4}))"
_WORD_END = r"(?![a-z0-9])"
_NOT_IN_MARKER = r"(?!\w*\*\*\*)"
_URL_SAFE = str.maketrans("+/", "-_")
_SCHEME = re.compile(r"(?i)^(bearer|basic|token) +|^[a-z][\w-]* +(?=\S*\d|\S{16})")
_COOKIES = re.compile(r"[\w-]+=[^;]+(;\s*[\w.-]+=[^;]*)*;?")


class Mask:
    """Calling it gives text with `***NAME***` in place of each secret."""

    def __init__(self, secrets: Mapping[str, str], user_names: Collection[str] = ()) -> None:
        """The secrets named in `user_names` are masked in errors only."""
        self._user_names = user_names
        self._secrets: list[tuple[str, str]] = []
        for name, value in secrets.items():
            self.add(name, value)

    @classmethod
    def for_call(cls, context: Context, secrets: Mapping[str, str]) -> Self:
        """For what an API answers when it is sent these secrets."""
        return cls(secrets, user_names(context, secrets))

    @classmethod
    def for_writing(cls, secrets: Mapping[str, str]) -> Self:
        """For what a person wrote, where a word that equals a secret is a coincidence."""
        return cls({name: key for name, key in secrets.items() if is_recognisable(name, key)})

    def add(self, name: str, value: str) -> None:
        if (name, value) not in self._secrets:
            self._secrets.append((name, value))

    def __call__(self, text: str) -> str:
        """Mask data. A user name, or a short word or number, is taken for ordinary data."""
        secrets = [
            (name, value)
            for name, value in self._secrets
            if name not in self._user_names
            if len(value) >= SHORTEST or _SHORT_CODE.fullmatch(value)
        ]
        return _masked(text, secrets)

    def error(self, text: str) -> str:
        """Mask an error, which is likelier to quote a credential than to hold it by chance."""
        secrets = [secret for secret in self._secrets if len(secret[1]) >= _SHORTEST_IN_ERRORS]
        return _masked(text, secrets)


def unmask(text: str, secrets: Mapping[str, str]) -> str:
    """Put these secrets back: a next link or a cursor may hold the key that the API was given."""
    return _MARKER.sub(lambda marker: secrets.get(marker[1], marker[0]), text)


def _masked(text: str, secrets: list[tuple[str, str]]) -> str:
    if not secrets:
        return text
    lower = text.encode(errors="replace").lower()  # quicker than str.lower
    has_escaped_letters = _ESCAPED_LETTER.search(lower) or _PERCENT_LETTER.search(lower)
    names = {form: name for name, value in secrets for form in _forms(value)}
    # A secret's own name comes before that of another which holds it, as Basic auth does.
    names |= {_forms(value)[0]: name for name, value in secrets}
    masked = text
    masked_number = False
    # The longest goes first, as one secret may be the start of another.
    for form in sorted(names, key=lambda form: len(form.text), reverse=True):
        if has_escaped_letters or any(anchor in lower for anchor in form.anchors):
            masked, count = _pattern(form.text).subn(f"***{names[form]}***", masked)
            if count and form.text.isdecimal():
                masked_number = True
    if masked_number and jsontext.starts_as_json(text):
        return _BARE_MARKER.sub(lambda part: f'"{part[1]}"' if part[1] else part[0], masked)
    return masked


@dataclass(frozen=True)
class _Form:
    """A text that would give a secret away."""

    text: str
    anchors: tuple[bytes, ...]
    """Text that holds the form holds one of these, however it is escaped or wrapped."""


@lru_cache(maxsize=512)
def _forms(value: str) -> list[_Form]:
    """The value itself comes first."""
    plain = [text for text in _plain_forms(value) if len(text) >= SHORTEST]
    encoded = [form for text in plain for form in _in_base64(text)]
    url_safe = [text.translate(_URL_SAFE) for text in plain + encoded]
    texts = dict.fromkeys([value, *plain, *encoded, *url_safe])
    return [_Form(text, _anchors(text)) for text in texts]


def _anchors(form: str) -> tuple[bytes, ...]:
    """Two pieces of its longest run of letters and digits. A line break can split only one."""
    run = max(re.findall(r"[A-Za-z0-9]+", form), key=len, default="").lower().encode()
    if _is_ambiguous(form):
        return (run,)
    size = min(len(run) // 2, 8)
    return (run[:size], run[size : 2 * size])


def _plain_forms(value: str) -> Iterator[str]:
    yield value
    yield unquote(value)
    yield value.encode().decode("latin-1")  # a header, as many servers read it
    token = _SCHEME.sub("", value)
    yield token
    yield from re.findall(r'=\s*"([^"]{16,})"', value)
    yield unquote(token).rstrip("=")
    if _COOKIES.fullmatch(value):
        cookies = [cookie.partition("=")[2] for cookie in value.split(";")]
        yield from [cookie for cookie in cookies if len(cookie) >= 16]
    try:
        pair = base64.b64decode(token, validate=True).decode()
    except ValueError:
        return
    user, colon, password = pair.partition(":")
    if colon:
        yield pair
        yield password
        if user_is_key(user, password):
            yield user


def _in_base64(text: str) -> Iterator[str]:
    """The characters that depend on `text` alone, at each offset that it can have in Base64."""
    data = text.encode()
    for offset, skipped in enumerate((0, 2, 3)):
        encoded = base64.b64encode(bytes(offset) + data).decode()
        yield encoded[skipped : (offset + len(data)) * 4 // 3]


def _is_ambiguous(form: str) -> bool:
    """Whether it could be part of an ordinary word or number."""
    is_base64 = not (form.islower() or form.isupper() or form.istitle() or form.isdecimal())
    return len(form) < SHORTEST or (bool(_WORD_OR_NUMBER.fullmatch(form)) and not is_base64)


@lru_cache(maxsize=512)
def _pattern(form: str) -> re.Pattern[str]:
    characters = [_spellings(character) for character in form]
    if _is_ambiguous(form):
        pattern = _WORD_START + "".join(characters) + _WORD_END + _NOT_IN_MARKER
    else:
        pattern = _LINE_BREAK.join(characters)
    return re.compile(pattern, re.IGNORECASE)


def _spellings(character: str) -> str:
    """One character: plain, or escaped for JSON, a URL or XML, once or twice over."""
    code = ord(character)
    units = re.findall("....", character.encode("utf-16-be").hex())
    literal = re.escape(character)
    spellings = [
        "".join(rf"\\{{1,4}}u{unit}" for unit in units),
        "".join(f"%(?:25)?{byte:02x}" for byte in character.encode()),
    ]
    if not (character.isascii() and character.isalnum()):
        names = [name for name, text in html5.items() if text == character and name[-1] == ";"]
        entities = "|".join([f"#0*{code};", f"#x0*{code:x};", *names])
        spellings.append(rf"(?:&|\\u0026)(?:amp;)?(?:{entities})")
        spellings.append(r"\\{1,3}" + _SHORT_ESCAPES.get(character, literal))
        spellings += _OTHER_SPELLINGS.get(character, [])
    return f"(?:{'|'.join([*spellings, literal])})"
