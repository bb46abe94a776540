"""Contexts together with the connections that they need."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from livectx.definition import Connection, Context, connection_from
from livectx.definition.keys import free_name, url_origins
from livectx.definition.model import name_key
from livectx.definition.sharing import joined, shared_keys
from livectx.errors import ConflictError
from livectx.store import Store


class Bundle(NamedTuple):
    contexts: list[Context]
    connections: list[Connection]
    """Those that the workspace lacks, or has in another form."""


def carried(store: Store, contexts: list[Context], connections: Sequence[Connection]) -> Bundle:
    """The contexts of livectx files, with those of the files' connections that are news."""
    named = {name_key(context.connection) for context in contexts}
    held = [connection.table for connection in store.connections.all()]
    by_name: dict[str, Connection] = {}
    for connection in connections:
        if by_name.setdefault(name_key(connection.name), connection).table != connection.table:
            raise ConflictError(f"Two different connections have the name '{connection.name}'.")
    needed = [connection for key, connection in by_name.items() if key in named]
    return Bundle(contexts, [one for one in needed if one.pasted or one.table not in held])


def connected(store: Store, contexts: list[Context], api: Connection) -> Bundle:
    """An API's operations, on one connection: that of an earlier import if it fits, else a new one.

    An operation that has a server of its own elsewhere stays by itself.
    """
    origins = url_origins(api.url, {})
    members = [one for one in contexts if url_origins(one.url, one.variables) == origins]
    if not members:
        return Bundle(contexts, [])
    table = api.table | shared_keys(members, api.url)
    fitting = [other for other in store.connections.all() if _fits(other, table)]
    if fitting:
        connection = fitting[0]
    else:
        connection = connection_from(table | {"name": store.connections.free_name(api.name)})
    on_it = {id(context): joined(context, connection) for context in members}
    contexts = [on_it.get(id(context), context) for context in contexts]
    return Bundle(contexts, [] if fitting else [connection])


def renamed_apart(store: Store, bundle: Bundle) -> Bundle:
    """The bundle with a number after each connection's name that is taken."""
    taken = {name_key(connection.name) for connection in store.connections.all()}
    names = {}
    connections = []
    for connection in bundle.connections:
        name = free_name(connection.name[:190], lambda name: name_key(name) in taken, " ")
        taken.add(name_key(name))
        names[name_key(connection.name)] = name
        connections.append(connection_from(connection.table | {"name": name}, of=connection))
    contexts = [
        replace(context, connection=names.get(name_key(context.connection), context.connection))
        for context in bundle.contexts
    ]
    return Bundle(contexts, connections)


def _fits(connection: Connection, wanted: dict[str, object]) -> bool:
    """Whether it has the wanted address, and would add nothing that the operations do not send."""
    headers = wanted.get("headers", {})
    assert isinstance(headers, dict)
    return (
        connection.url == wanted["url"]
        and connection.table.get("headers", {}).items() <= headers.items()
        and connection.table.get("auth") in (None, wanted.get("auth"))
    )
