"""A connection: what the contexts of one API share, and how its environments differ."""

import re
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from livectx.definition import address
from livectx.definition.files import read_toml, rewritten, to_table
from livectx.definition.keys import lift_keys
from livectx.definition.model import Context, name_key
from livectx.definition.tables import KeyPath, as_table, key_error
from livectx.definition.validation import ANY_BASE, as_written, is_name
from livectx.definition.variables import all_inputs, secret_names
from livectx.errors import DefinitionError

SHARED_KEYS = (
    *("url", "headers", "auth", "timeout_seconds", "charset", "redact", "local_only"),
    *("max_calls_per_day", "max_calls_per_month", "not_secrets"),
)
DEFAULT = ""
"""Stands for no environment: the connection's own keys."""


class Connection(Struct, frozen=True):
    """`connection_from` builds a checked one."""

    name: str
    table: dict[str, Any]
    """The keys of its file, with a secret's name in place of each pasted key."""
    shared: dict[str, Context]
    """What its contexts get, by environment. `DEFAULT` is first, and may have no URL."""
    id: str = ""
    revision: str = ""
    pasted: dict[str, str] = {}

    def __repr__(self) -> str:
        return f"<Connection {self.name!r}: {self.url}>"

    @property
    def url(self) -> str:
        return self.shared[DEFAULT].url

    @property
    def environments(self) -> list[str]:
        return [name for name in self.shared if name != DEFAULT]

    @property
    def secret_names(self) -> list[str]:
        names = [name for shared in self.shared.values() for name in secret_names(shared)]
        return list(dict.fromkeys(names))


def connection_from(table: Mapping[str, Any], of: Connection | None = None) -> Connection:
    """A checked connection from the keys of its file. `of` is the one that this is an edit of."""
    own = deepcopy(dict(table))
    name = own.pop("name", None)
    if not isinstance(name, str) or not is_name(name):
        raise DefinitionError("A connection needs a name, of at most 200 characters.", ("name",))
    name = " ".join(name.split())
    environments = _environments(own.pop("environments", {}))
    pasted = dict(of.pasted) if of else {}
    shared = {DEFAULT: _checked(name, {}, own, pasted, ())}
    for environment, keys in environments.items():
        shared[environment] = _checked(name, own, keys, pasted, ("environments", environment))
        if not shared[environment].url:
            raise key_error(("environments", environment, "url"), "An address is needed.")
    if not environments and not shared[DEFAULT].url:
        raise key_error(("url",), "A connection needs an address, such as https://example.com/api.")
    lifted = {"name": name, **own}
    if environments:
        lifted["environments"] = environments
    connection = Connection(name, lifted, shared, of.id if of else "", of.revision if of else "")
    used = {secret: key for secret, key in pasted.items() if secret in connection.secret_names}
    return replace(connection, pasted=used)


def connection_text(connection: Connection, previous: str = "") -> str:
    """The file's text. What is unchanged since `previous` stays as written, comments included."""
    text = rewritten(previous, read_toml(previous), connection.table)
    if read_toml(text) != connection.table:
        raise DefinitionError(
            "The change cannot be written into this file's layout. Edit the file by hand."
        )
    return text


def with_secrets_renamed(connection: Connection, names: Mapping[str, str]) -> Connection:
    """The connection with `${OLD}` written as `${NEW}` throughout."""

    def renamed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: renamed(item) for key, item in value.items()}
        if not isinstance(value, str):
            return value
        return re.sub(r"\$\{(\w+)\}", lambda hole: f"${{{names.get(hole[1], hole[1])}}}", value)

    pasted = {names.get(name, name): key for name, key in connection.pasted.items()}
    return connection_from(renamed(connection.table), of=replace(connection, pasted=pasted))


def merged_headers(headers: Mapping[str, str], winning: Mapping[str, str]) -> dict[str, str]:
    overridden = {name.strip().lower() for name in winning}
    kept = {name: text for name, text in headers.items() if name.strip().lower() not in overridden}
    return kept | dict(winning)


def _environments(value: Any) -> dict[str, dict[str, Any]]:
    environments: dict[str, dict[str, Any]] = {}
    for name, keys in as_table(value, ("environments",)).items():
        if not is_name(name) or name_key(name) in map(name_key, environments):
            raise key_error(("environments",), "Each environment needs a name of its own.")
        environments[name] = dict(as_table(keys, ("environments", name)))
    return environments


def _checked(
    name: str, inherited: dict[str, Any], own: dict[str, Any], pasted: dict[str, str], at: KeyPath
) -> Context:
    """The keys of one environment, as a context. Keys pasted into `own` move to `pasted`."""
    try:
        for key in own:
            if key not in SHARED_KEYS:
                known = ", ".join(SHARED_KEYS)
                raise DefinitionError(f"Unknown key '{key}'. A connection's keys are: {known}.")
        keys = _overridden(inherited, own)
        if isinstance(keys.get("url"), str):
            address.check(keys["url"].strip(), {})
        context = as_written({"name": name, "connection": name, "url": ANY_BASE} | keys)
        for variable in all_inputs(context):
            raise DefinitionError(
                f"A connection can hold secrets, such as ${{API_KEY}}, but no variable. "
                f"Move {{{variable.name}}} to the contexts that need it."
            )
    except DefinitionError as error:
        if not at:
            raise
        message = f"In the environment {at[-1]}: {error}"
        raise DefinitionError(message, (*at, *error.path), error.problem) from None
    if "url" not in keys:
        context = replace(context, url="")
    context, found = lift_keys(context, taken_names=pasted)
    if found:
        pasted.update(context.pasted)
        _copy_templates(to_table(context), own)
    return replace(context, pasted={})


def _overridden(inherited: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Headers override one by one. So do the keys of an `auth` that gives no `type`."""
    keys = inherited | own
    headers = as_table(own.get("headers", {}), ("headers",))
    keys["headers"] = merged_headers(inherited.get("headers", {}), headers)
    auth = as_table(own.get("auth", {}), ("auth",))
    if auth and "type" not in auth:
        keys["auth"] = {**inherited.get("auth", {}), **auth}
    return keys


def _copy_templates(lifted: Mapping[str, Any], own: dict[str, Any]) -> None:
    for key, value in own.items():
        new = lifted.get(key.strip())
        if isinstance(value, dict) and isinstance(new, dict):
            _copy_templates(new, value)
        elif isinstance(new, str) and "${" in new:
            own[key] = new
