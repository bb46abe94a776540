"""livectx files: one definition, or several under `[[contexts]]` with their `[[connections]]`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from livectx.call.mask import Mask, unmask
from livectx.definition import (
    Connection,
    Context,
    connection_from,
    dumps,
    from_table,
    secret_names,
    to_table,
)
from livectx.definition.auth import EXPRESSIONS
from livectx.definition.connection import connection_text
from livectx.definition.files import read_toml
from livectx.definition.keys import is_credential, may_hold_key
from livectx.definition.template import blanked
from livectx.errors import DefinitionError
from livectx.exchange.offer import Item, Offer

T = TypeVar("T")

_TEMPLATES = ("url", "headers", "body", "auth", "follow", "environments")


def read_definitions(text: str) -> Offer:
    """One unusable definition fails them all."""
    table = read_toml(text)
    connections = []
    if set(table) - {"connections"} == {"contexts"}:
        contexts = _several(table, "contexts", from_table)
        if "connections" in table:
            connections = _several(table, "connections", connection_from)
    else:
        contexts = [from_table(table)]
    items = [Item(context.name, context.name, context) for context in contexts]
    return Offer("livectx", items, connections=tuple(connections))


def _several(file: Mapping[str, Any], key: str, build: Callable[[dict[str, Any]], T]) -> list[T]:
    tables = file[key]
    if not tables or not isinstance(tables, list) or not all(isinstance(t, dict) for t in tables):
        raise DefinitionError(f"Write [[{key}]], with two brackets, above each definition.")
    built = []
    for number, table in enumerate(tables, 1):
        try:
            built.append(build(table))
        except DefinitionError as error:
            name = table.get("name", "no name")
            raise DefinitionError(f"Definition {number} ({name}): {error}") from None
    return built


def shareable(context: Context, held: Mapping[str, str]) -> Context:
    """The context without any key, even one that was typed into its path, Notes or function."""
    table = to_table(context)
    clean = _without_keys(table, {**held, **context.pasted})
    if clean != table:
        context = from_table(clean)
    return replace(context, pasted={})


def shareable_connection(connection: Connection, held: Mapping[str, str]) -> Connection:
    return connection_from(_without_keys(connection.table, {**held, **connection.pasted}))


def _without_keys(table: Mapping[str, Any], secrets: Mapping[str, str]) -> dict[str, Any]:
    mask = Mask.for_writing(secrets)
    holes = {name: f"${{{name}}}" for name in secrets}

    def cleaned(value: Any, *, is_template: bool) -> Any:
        if isinstance(value, dict):
            return {key: cleaned(item, is_template=is_template) for key, item in value.items()}
        if isinstance(value, list):
            return [cleaned(item, is_template=is_template) for item in value]
        if not isinstance(value, str):
            return value
        masked = mask(value)
        return unmask(masked, holes) if is_template and masked != value else masked

    return {key: cleaned(value, is_template=key in _TEMPLATES) for key, value in table.items()}


def key_warning(name: str, table: Mapping[str, Any]) -> str | None:
    """Where a shareable definition still has something that looks like a key."""
    places = [key for key, value in table.items() if _looks_like_key(key, value)]
    if not places:
        return None
    return (
        f"'{name}' has a value in its {' and '.join(places)} that looks like a key. "
        "If it is one, store it as a secret and write ${NAME} there before you share this."
    )


def _looks_like_key(field: str, value: Any) -> bool:
    if isinstance(value, list):
        return any(_looks_like_key(field, item) for item in value)
    if isinstance(value, dict):
        return any(_looks_like_key(_field_of(key, field), item) for key, item in value.items())
    if not isinstance(value, str):
        return False
    literal = blanked(value)
    return may_hold_key(literal) or ("\x00" not in literal and is_credential(field, literal))


def _field_of(key: str, table: str) -> str:
    """The name by which to judge the value of `key` in `table`."""
    if key in ("default", "example"):  # values of the field that the variable is named after
        return table
    if table == "auth" and key in EXPRESSIONS:  # a login's `token` is code that finds one
        return "code"
    return key


def write_definitions(contexts: Sequence[Context], connections: Sequence[Connection]) -> str:
    names = {name for context in contexts for name in secret_names(context)}
    names |= {name for connection in connections for name in connection.secret_names}
    head = f"# Secrets to set after importing this: {', '.join(sorted(names))}\n" if names else ""
    if len(contexts) == 1 and not connections:
        return head + dumps(contexts[0])
    texts = [_as_array("contexts", list(map(dumps, contexts)))]
    if connections:
        texts.append(_as_array("connections", list(map(connection_text, connections))))
    return head + "\n".join(texts)


def _as_array(key: str, files: list[str]) -> str:
    import tomlkit

    tables = tomlkit.aot()
    for text in files:
        table = tomlkit.table()
        table.update(tomlkit.parse(text))
        tables.append(table)
    return tomlkit.dumps({key: tables})
