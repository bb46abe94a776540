"""Finding keys that were pasted into a definition as plain text, and putting secret names in their place."""

import html
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import quote_plus, unquote_plus

from msgspec.structs import replace

from livectx.definition.address import URL
from livectx.definition.body_kind import body_kind
from livectx.definition.model import Context
from livectx.definition.template import blanked, escape
from livectx.definition.variables import secret_names

# Matched against a field's name in lower case, without punctuation.
_ALWAYS = re.compile(
    r".*(authorization|authentication|cookie|password|passwd|passphrase|secret|credentials?|apikey|accesskey"
    r"|secretkey|servicekey|authkey|privatekey|subscriptionkey|accesstoken|authtoken|apitoken)|pwd|pass"
)
_IF_LONG = re.compile(r".*(key|token|signature|jwt|auth|sessionid)|appid|sig|session|bearer")
_NEVER = re.compile(
    r"(.*(page|next|continuation|cursor|sync|max|sort|order|group|project|issue|space|board|idempotency|partition"
    r"|row|primary|foreign|cache|search|routing|location|public|start|mon|tur|hoc|don|whis)(key|token))"
)
_LONG = 8
_SCHEME = re.compile(
    r"\s*(?:(?:bearer|basic|token|bot|apikey|api-key|key|oauth|ssws|kakaoak|client-id)(?:\s+|$))?",
    re.I,
)
_PAIR = re.compile(r"(?:^|&)(?P<field>[^&=]*+)=(?P<value>[^&\r\n]*)")
_MEMBER = re.compile(r'"(?P<field>(?:[^"\\]|\\.)*+)"(?:\s*:\s*"(?P<value>(?:[^"\\]|\\.)*+)")?')
_ELEMENT = re.compile(r"<(?:\w+:)?(?P<field>[\w.-]++)[^<>]*+>\s*(?P<value>[^<]*[^<\s])")


@dataclass(frozen=True)
class Pasted:
    """A key that was found: the name that now stands for it, and the header, parameter or field it was in."""

    secret: str
    field: str


@dataclass(frozen=True)
class _Span:
    field: str
    start: int
    end: int
    decode: Callable[[str], str] = str


def is_credential(field: str, value: str) -> bool:
    name = re.sub(r"[\W_]", "", field).lower()
    if value.lower() in ("", "true", "false", "null") or _NEVER.fullmatch(name):
        return False
    return bool(_ALWAYS.fullmatch(name) or (len(value) >= _LONG and _IF_LONG.fullmatch(name)))


def lift_keys(context: Context) -> tuple[Context, list[Pasted]]:
    """The context with a `${NAME}` for each pasted key, and the keys in its `pasted`."""
    values, found = dict(context.pasted), []
    taken = set(secret_names(context))
    exempt = {field.lower() for field in context.not_secrets}

    def lift(text: str, finder: Callable[[str], Iterator[_Span]]) -> str:
        pieces, done = [], 0
        shape = blanked(text)
        for span in finder(shape):
            raw = shape[span.start : span.end]
            if not raw or "\x00" in raw or span.field.lower() in exempt:
                continue
            name = free_name(suggested_name(context.url, span.field), taken.__contains__)
            taken.add(name)
            values[name] = span.decode(raw.replace("\\{", "{"))
            found.append(Pasted(name, span.field))
            pieces += [text[done : span.start], f"${{{name}}}"]
            done = span.end
        return "".join(pieces) + text[done:]

    url = lift(context.url, _in_url)
    headers = {name: lift(text, _in_header(name)) for name, text in context.headers.items()}
    body = lift(context.body, _IN_BODY[body_kind(context)])
    if auth := context.auth:
        auth = replace(
            auth,
            user=lift(auth.user, _whole("user"))
            if _user_is_key(auth.user, auth.password)
            else auth.user,
            password=lift(auth.password, _whole("password")),
            client_secret=lift(auth.client_secret, _whole("client_secret")),
            token_url=lift(auth.token_url, _in_url),
        )
    return replace(context, url=url, headers=headers, body=body, auth=auth, pasted=values), found


def suggested_name(url: str, field: str) -> str:
    """A secret's name from the site and the field, such as GITHUB_AUTHORIZATION."""
    host = URL.match(blanked(url))
    labels = re.findall(r"[A-Za-z][A-Za-z0-9]+", host["host"] if host else "")
    site = max(
        [label for label in labels[:-1] if label not in ("api", "apis", "www")] or [""], key=len
    )
    name = "_".join(re.findall(r"[A-Za-z0-9]+", f"{site} {re.sub('^[xX]-', '', field)}")).upper()
    return name if name[:1].isalpha() else f"KEY_{name}"


def free_name(name: str, is_taken: Callable[[str], bool], joint: str = "_") -> str:
    """`name`, or the first of `name_2`, `name_3`, ... that is not taken."""
    candidate, number = name, 1
    while is_taken(candidate):
        number += 1
        candidate = f"{name}{joint}{number}"
    return candidate


def rename_secrets(context: Context, names: Mapping[str, str]) -> Context:
    """The context with `${OLD}` written as `${NEW}` throughout."""

    def rename(text: str) -> str:
        return re.sub(r"\$\{(\w+)\}", lambda found: f"${{{names.get(found[1], found[1])}}}", text)

    pasted = {names.get(name, name): value for name, value in context.pasted.items()}
    return replace(_rewritten(context, rename), pasted=pasted)


def moved_keys(draft: Context, saved: Context) -> list[str]:
    """The names under which saving put a draft's pasted keys in the secret store."""
    pairs = zip(secret_names(draft), secret_names(saved), strict=False)
    return [stored for name, stored in pairs if name in draft.pasted]


def restore_key(context: Context, name: str, value: str) -> Context:
    """The context with a value that is no key back in place of `${name}`, and its field in `not_secrets`."""
    hole = f"${{{name}}}"
    in_body = {
        "json": json.dumps(value, ensure_ascii=False)[1:-1],
        "form": quote_plus(value),
        "xml": html.escape(value),
    }
    body = context.body.replace(hole, escape(in_body.get(body_kind(context), value)))
    restored = _rewritten(
        replace(context, body=body), lambda text: text.replace(hole, escape(value))
    )
    return replace(
        restored, not_secrets=[*context.not_secrets, *(key.field for key in lift_keys(restored)[1])]
    )


def _rewritten(context: Context, change: Callable[[str], str]) -> Context:
    auth = context.auth
    return replace(
        context,
        url=change(context.url),
        body=change(context.body),
        headers={name: change(text) for name, text in context.headers.items()},
        auth=auth
        and replace(
            auth, **{field: change(getattr(auth, field)) for field in auth.__struct_fields__}
        ),
    )


def _user_is_key(user: str, password: str) -> bool:
    """Many APIs take their key as the user, beside no password or a fixed word such as `X`."""
    return not password or bool(re.fullmatch(r"(?=.*([0-9]|[a-z][A-Z].*[A-Z]))[\w=+/-]{16,}", user))


def _whole(field: str) -> Callable[[str], Iterator[_Span]]:
    return lambda text: iter([_Span(field, 0, len(text))])


def _in_header(name: str) -> Callable[[str], Iterator[_Span]]:
    def find(text: str) -> Iterator[_Span]:
        scheme = _SCHEME.match(text)
        start = scheme.end() if scheme else 0
        if is_credential(name, text[start:]) or text.lower().startswith("bearer "):
            yield _Span(name, start, len(text))

    return find


def _in_url(text: str) -> Iterator[_Span]:
    found = URL.match(text)
    assert found is not None
    if found["user"]:
        user, _, password = found["user"].partition(":")
        start = found.start("user")
        if _user_is_key(user, password):
            yield _Span("user", start, start + len(user))
        yield _Span("password", found.end("user") - len(password), found.end("user"))
    if found["query"]:
        yield from _fields(_PAIR, found["query"], str, offset=found.start("query"))


def _fields(
    pattern: re.Pattern[str], text: str, decode: Callable[[str], str], offset: int = 0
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
    "json": lambda text: _fields(_MEMBER, text, _json_string),
    "form": lambda text: _fields(_PAIR, text, unquote_plus),
    "xml": lambda text: _fields(_ELEMENT, text, html.unescape),
    "text": lambda text: _fields(_PAIR, text, str),
}
