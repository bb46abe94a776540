"""Moving what contexts have in common to a connection, so that their requests stay the same."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from livectx.definition.connection import DEFAULT, Connection
from livectx.definition.files import to_table
from livectx.definition.model import Auth, Context
from livectx.definition.template import Slot, parse


def shared_keys(contexts: Sequence[Context], base: str) -> dict[str, Any]:
    """The headers and the sign-in that all of them have, for a connection whose URL is `base`."""
    first = contexts[0]
    headers = {
        name: text
        for name, text in first.headers.items()
        if text
        and name.lower() != "content-type"  # it belongs to a body
        and not has_variable(text)
        and not first.pasted
        and all(other.header(name) == text for other in contexts)
    }
    table: dict[str, Any] = {"headers": headers}
    if first.auth and not first.pasted and all(other.auth == first.auth for other in contexts):
        table["auth"] = to_table(replace(first, auth=_relative_auth(first.auth, base)))["auth"]
    table["not_secrets"] = sorted({field for context in contexts for field in context.not_secrets})
    return {key: value for key, value in table.items() if value}


def joined(context: Context, connection: Connection) -> Context:
    """The context on the connection, less what it now gets from there."""
    shared, base = connection.shared[DEFAULT], connection.url
    auth = context.auth and _relative_auth(context.auth, base)
    return replace(
        context,
        connection=connection.name,
        url=_relative(context.url, base),
        headers={name: text for name, text in context.headers.items() if not shared.header(name)},
        auth=None if auth == shared.auth else auth,
        follow=context.follow and replace(context.follow, url=_relative(context.follow.url, base)),
    )


def has_variable(template: str) -> bool:
    return any(isinstance(hole, Slot) for hole in parse(template).holes)


def _relative(url: str, base: str) -> str:
    """A URL under `base` is written as a path, so that it follows the environment."""
    if url == base:
        return "/"
    return url.removeprefix(base) if url.startswith((f"{base}/", f"{base}?")) else url


def _relative_auth(auth: Auth, base: str) -> Auth:
    return replace(auth, url=_relative(auth.url, base), token_url=_relative(auth.token_url, base))
