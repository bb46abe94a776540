"""The `[auth]` table: which keys each type takes, and which of them are templates."""

from collections.abc import Callable, Iterator

from msgspec.structs import fields, replace

from livectx.definition import address
from livectx.definition.model import Auth, Context
from livectx.definition.tables import key_error
from livectx.definition.template import Slot, parse
from livectx.errors import DefinitionError

KEYS = {
    "basic": ("user", "password"),
    "oauth2": ("token_url", "client_id", "client_secret", "scope", "form"),
    "login": ("url", "method", "headers", "body", "token", "expires_in", "send"),
    "hmac": ("key", "message", "timestamp", "digest", "encoding", "send"),
    "aws": ("access_key", "secret_key", "session_token", "region", "service"),
}
EXPRESSIONS = ("token", "expires_in", "message", "timestamp")
"""The keys that are JavaScript."""
CREDENTIALS = ("password", "client_secret", "key", "access_key", "secret_key", "session_token")
"""The keys whose whole value is a secret."""

_REQUIRED = {
    "basic": (),
    "oauth2": ("token_url", "client_id"),
    "login": ("url",),
    "hmac": ("key", "message", "send"),
    "aws": ("access_key", "secret_key", "region", "service"),
}
_SEND_VARIABLES = {"login": ["token"], "hmac": ["signature", "timestamp"]}
_NOT_TEMPLATES = ("method", "digest", "encoding", *EXPRESSIONS)
_DEFAULTS = {field.name: field.default for field in fields(Auth)}


def templates(auth: Auth) -> Iterator[tuple[str, str]]:
    """Each template, with its key. A table has one for each of its values."""
    for key in KEYS[auth.type]:
        value = getattr(auth, key)
        if key not in _NOT_TEMPLATES:
            for text in value.values() if isinstance(value, dict) else [value]:
                yield key, text


def rewritten(auth: Auth, change: Callable[[str], str]) -> Auth:
    """The table with `change` applied to each template."""
    changed: dict[str, object] = {}
    for key, _ in templates(auth):
        value = getattr(auth, key)
        if isinstance(value, dict):
            changed[key] = {name: change(text) for name, text in value.items()}
        else:
            changed[key] = change(value)
    return replace(auth, **changed)


def sign_in_url(auth: Auth) -> str:
    """Where the credentials are sent, if that is not the API itself."""
    return (auth.token_url or auth.url).strip()


def login_request(auth: Auth) -> Context:
    """A login's request as a context, so that it is rendered and searched for keys as one."""
    return Context("", auth.url.strip(), method=auth.method, headers=auth.headers, body=auth.body)


def sent_headers(auth: Auth) -> dict[str, str]:
    """The templates of the headers that carry a token, cookies or a signature."""
    if auth.send:
        return auth.send
    if auth.type == "login" and not auth.token:
        return {"Cookie": "{token}"}
    return {"Authorization": "Bearer {token}"} if auth.type in ("oauth2", "login") else {}


def exclusive_headers(auth: Auth) -> list[str]:
    """The headers, in lower case, that a request cannot have beside this sign-in."""
    names = [name.lower() for name in sent_headers(auth) or ["Authorization"]]
    return [name for name in names if name != "cookie"]


def check(auth: Auth, context: Context) -> None:
    _check_keys(auth)
    for key, text in templates(auth):
        _check_template(auth, key, text)
    if sign_in_url(auth):
        address.check(sign_in_url(auth), {}, ("auth", "token_url" if auth.token_url else "url"))
    if auth.send:
        carried = _SEND_VARIABLES[auth.type][0]
        if not any(carried in _variables(text) for text in auth.send.values()):
            raise key_error(("auth", "send"), f"One of these headers must hold {{{carried}}}.")
    for name in sent_headers(auth) or ["Authorization"]:
        if context.header(name) and name.lower() != "cookie":
            raise DefinitionError(
                f"Both [auth] and a header give {name}. Remove one of them.",
                ("auth",),
                f"Both the sign-in and a header give {name}. Remove one of them.",
            )


def _check_keys(auth: Auth) -> None:
    allowed = KEYS[auth.type]
    for key in auth.__struct_fields__:
        value = getattr(auth, key)
        if value and value != _DEFAULTS[key] and key not in ("type", *allowed):
            problem = f"A sign-in of type {auth.type} takes {', '.join(allowed)}."
            raise key_error(("auth", key), problem)
    if auth.type == "basic" and not (auth.user or auth.password):
        raise key_error(("auth", "user"), "A Basic sign-in needs a user and a password.")
    required = list(_REQUIRED[auth.type])
    if auth.type == "oauth2" and "grant_type" not in auth.form:
        required.append("client_secret")
    for key in required:
        if not getattr(auth, key):
            raise key_error(("auth", key), "This sign-in needs it.")


def _check_template(auth: Auth, key: str, text: str) -> None:
    try:
        variables = _variables(text)
    except DefinitionError as error:
        raise DefinitionError(str(error), ("auth", key)) from None
    allowed = _SEND_VARIABLES[auth.type] if key == "send" else []
    if variables - set(allowed):
        but = " but " + " and ".join(f"{{{name}}}" for name in allowed) if allowed else ""
        raise key_error(
            ("auth", key),
            f"This can hold secrets, such as ${{PASSWORD}}, and no variables{but}. "
            "Write a brace as \\{.",
        )


def _variables(text: str) -> set[str]:
    return {hole.name for hole in parse(text).holes if isinstance(hole, Slot)}
