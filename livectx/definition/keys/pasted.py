"""Finding keys that stand in a definition as plain text, and putting secrets in their place."""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote_plus, unquote_plus

from msgspec.structs import replace

from livectx.definition.address import URL
from livectx.definition.auth import CREDENTIALS, login_request, rewritten
from livectx.definition.body_kind import body_kind
from livectx.definition.keys.names import free_name, suggested_name
from livectx.definition.keys.rule import is_credential, is_issued, user_is_key
from livectx.definition.model import Context
from livectx.definition.template import blanked, escape
from livectx.definition.variables import secret_names

_SCHEME = re.compile(
    r"\s*(?:(?:bearer|basic|token|bot|apikey|api-key|key|oauth|ssws|kakaoak|client-id)(?:\s+|$))?",
    re.IGNORECASE,
)
_PAIR = re.compile(r"(?:^|&)(?P<field>[^&=]*+)=(?P<value>[^&\r\n]*)")
_MEMBER = re.compile(r'"(?P<field>(?:[^"\\]|\\.)*+)"(?:\s*:\s*"(?P<value>(?:[^"\\]|\\.)*+)")?')
_ELEMENT = re.compile(r"<(?:\w+:)?(?P<field>[\w.-]++)[^<>]*+>\s*(?P<value>[^<]*[^<\s])")


@dataclass(frozen=True)
class Pasted:
    """A key that was found."""

    secret: str
    """The name that now stands for it."""
    field: str
    """The header, parameter or field that it was in."""


@dataclass(frozen=True)
class _Span:
    field: str
    start: int
    end: int
    decode: Callable[[str], str] = str


def lift_keys(context: Context, taken_names: Iterable[str] = ()) -> tuple[Context, list[Pasted]]:
    """The context with a `${NAME}` for each pasted key, and the keys in its `pasted`."""
    values = dict(context.pasted)
    found = []
    taken = {*secret_names(context), *taken_names}
    site = context.url if "//" in context.url else context.connection or context.url
    exempt = {field.lower() for field in context.not_secrets}

    def lift(text: str, find: Callable[[str], Iterator[_Span]]) -> str:
        pieces = []
        done = 0
        literal = blanked(text)
        for span in find(literal):
            raw = literal[span.start : span.end]
            if not raw or "\x00" in raw or span.field.lower() in exempt:
                continue
            name = free_name(suggested_name(site, span.field), taken.__contains__)
            taken.add(name)
            values[name] = span.decode(raw.replace("\\{", "{"))
            found.append(Pasted(name, span.field))
            pieces += [text[done : span.start], f"${{{name}}}"]
            done = span.end
        return "".join(pieces) + text[done:]

    def lift_headers(headers: dict[str, str]) -> dict[str, str]:
        return {name: lift(text, partial(_in_header, name)) for name, text in headers.items()}

    url = lift(context.url, _in_url)
    headers = lift_headers(context.headers)
    body = lift(context.body, _IN_BODY[body_kind(context)])
    auth = context.auth
    if auth:
        whole = ["user", *CREDENTIALS] if user_is_key(auth.user, auth.password) else CREDENTIALS
        auth = replace(
            auth,
            **{key: lift(getattr(auth, key), partial(_whole, key)) for key in whole},
            token_url=lift(auth.token_url, _in_url),
            url=lift(auth.url, _in_url),
            body=lift(auth.body, _IN_BODY[body_kind(login_request(auth))]),
            headers=lift_headers(auth.headers),
            form=lift_headers(auth.form),
            send=lift_headers(auth.send),
        )
    follow = context.follow and replace(context.follow, url=lift(context.follow.url, _in_url))
    lifted = replace(context, url=url, headers=headers, body=body, auth=auth, follow=follow)
    return replace(lifted, pasted=values), found


def pasted_keys(context: Context) -> dict[str, str]:
    """The pasted keys that the context still uses, by name."""
    return {name: key for name, key in context.pasted.items() if name in secret_names(context)}


def rename_secrets(context: Context, names: Mapping[str, str]) -> Context:
    """The context with `${OLD}` written as `${NEW}` throughout."""

    def renamed(hole: re.Match[str]) -> str:
        return f"${{{names.get(hole[1], hole[1])}}}"

    rewritten = _rewritten(context, partial(re.sub, r"\$\{(\w+)\}", renamed))
    pasted = {names.get(name, name): value for name, value in context.pasted.items()}
    return replace(rewritten, pasted=pasted)


def moved_keys(draft: Context, saved: Context) -> list[str]:
    """The names under which saving put a draft's pasted keys in the secret store."""
    pairs = zip(secret_names(draft), secret_names(saved), strict=False)
    return [stored for name, stored in pairs if name in draft.pasted]


def restore_key(context: Context, name: str, value: str) -> Context:
    """The context with `value` back in place of `${name}`, and its field in `not_secrets`."""
    hole = f"${{{name}}}"
    in_body = {
        "json": json.dumps(value, ensure_ascii=False)[1:-1],
        "form": quote_plus(value),
        "xml": html.escape(value),
    }
    body = context.body.replace(hole, escape(in_body.get(body_kind(context), value)))
    context = replace(context, body=body)
    context = _rewritten(context, lambda text: text.replace(hole, escape(value)))
    _, keys = lift_keys(context)
    return replace(context, not_secrets=context.not_secrets + [key.field for key in keys])


def _rewritten(context: Context, change: Callable[[str], str]) -> Context:
    return replace(
        context,
        url=change(context.url),
        body=change(context.body),
        headers={name: change(text) for name, text in context.headers.items()},
        auth=context.auth and rewritten(context.auth, change),
        follow=context.follow and replace(context.follow, url=change(context.follow.url)),
    )


def _whole(field: str, text: str) -> Iterator[_Span]:
    yield _Span(field, 0, len(text))


def _in_header(name: str, text: str) -> Iterator[_Span]:
    scheme = _SCHEME.match(text)
    start = scheme.end() if scheme else 0
    if is_credential(name, text[start:]) or text.lower().startswith("bearer "):
        yield _Span(name, start, len(text))


def _in_url(text: str) -> Iterator[_Span]:
    url = URL.match(text)
    assert url is not None  # every group may be empty
    if url["user"]:
        user, _, password = url["user"].partition(":")
        start, end = url.span("user")
        if user_is_key(user, password):
            yield _Span("user", start, start + len(user))
        yield _Span("password", end - len(password), end)
    for segment in re.compile(r"[^/]+").finditer(text, *url.span("path")):
        if is_issued(segment[0]):
            yield _Span("path", *segment.span())
    if url["query"]:
        yield from _fields(_PAIR, str, url["query"], offset=url.start("query"))


def _fields(
    pattern: re.Pattern[str], decode: Callable[[str], str], text: str, offset: int = 0
) -> Iterator[_Span]:
    for found in pattern.finditer(text):
        field = unquote_plus(found["field"]).strip()
        if found["value"] and is_credential(field, found["value"]):
            yield _Span(field, offset + found.start("value"), offset + found.end("value"), decode)


def _json_string(text: str) -> str:
    try:
        return str(json.loads(f'"{text}"', strict=False))
    except ValueError:
        return text


_IN_BODY: dict[str, Callable[[str], Iterator[_Span]]] = {
    "json": partial(_fields, _MEMBER, _json_string),
    "form": partial(_fields, _PAIR, unquote_plus),
    "xml": partial(_fields, _ELEMENT, html.unescape),
    "text": partial(_fields, _PAIR, str),
}
