"""What an import would change, for a person to see before it does."""

from collections.abc import Sequence
from dataclasses import dataclass

from livectx.definition import Context, Variable, secret_names
from livectx.definition.address import split
from livectx.definition.model import name_key
from livectx.definition.template import Secret, Slot
from livectx.definition.values import as_text
from livectx.definition.variables import auth_holes, request_holes
from livectx.store import Store


@dataclass(frozen=True)
class Exposure:
    """A secret that the workspace holds, and an address that an imported definition would send it to."""

    secret: str
    host: str

    def __str__(self) -> str:
        return f"{self.secret} would be sent to {self.host}"


@dataclass(frozen=True)
class Review:
    taken: list[str]
    """The names that contexts in the workspace have already."""
    exposures: list[Exposure]
    missing: list[str]
    """The secrets that are still to be entered."""


def review(store: Store, contexts: Sequence[Context]) -> Review:
    existing = {name_key(context.name) for context in store.contexts.all()}
    held = store.secrets.sources()
    exposures = [
        found for context in contexts for found in _destinations(context) if found.secret in held
    ]
    needed = [
        name for context in contexts for name in secret_names(context) if name not in context.pasted
    ]
    return Review(
        [context.name for context in contexts if name_key(context.name) in existing],
        list(dict.fromkeys(exposures)),
        [name for name in dict.fromkeys(needed) if name not in held],
    )


def _destinations(context: Context) -> list[Exposure]:
    api = _origin(context.url, context)
    places = [(hole, api) for hole in request_holes(context)]
    if context.auth and context.auth.type == "oauth2":
        sign_in = _origin(context.auth.token_url.strip(), context)
        places += [
            (hole, f"{sign_in}, and the token that it earns to {api}")
            for hole in auth_holes(context)
        ]
    else:
        places += [(hole, api) for hole in auth_holes(context)]
    secrets = [(hole.name, host) for hole, host in places if isinstance(hole, Secret)]
    return [Exposure(name, host) for name, host in secrets if name not in context.pasted]


def _origin(url: str, context: Context) -> str:
    """With the values that a variable in it can take. Letters that could pass for others are written as escapes."""
    address = split(url)
    slots = [
        hole.name for hole in address.template.holes_in(address.origin) if isinstance(hole, Slot)
    ]
    enums = {name: context.variables.get(name, Variable()).enum for name in slots}
    choices = "".join(
        f" ({name}: {' or '.join(map(as_text, enum))})" for name, enum in enums.items() if enum
    )
    return (address.shown_origin() + choices).encode("unicode_escape").decode()
