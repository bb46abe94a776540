"""What an import would change, for a person to see before it does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from livectx.definition import Connection, Context
from livectx.definition.keys import secret_origins
from livectx.definition.model import name_key
from livectx.definition.resolve import in_each_environment
from livectx.store import Store
from livectx.store.origins import listed


@dataclass(frozen=True)
class Exposure:
    """A secret that the workspace holds, and where an imported definition would send it."""

    secret: str
    would_go_to: tuple[str, ...]
    belongs_to: tuple[str, ...]

    def __str__(self) -> str:
        text = f"{self.secret} would be sent to {', '.join(self.would_go_to)}"
        if self.belongs_to:
            text += f" (it belongs to {listed(self.belongs_to)})"
        return text


@dataclass(frozen=True)
class Review:
    taken: list[str]
    """The names that contexts or connections in the workspace have already."""
    exposures: list[Exposure]
    missing: list[str]
    """The secrets that are still to be entered."""


def review(store: Store, contexts: Sequence[Context], connections: Sequence[Connection]) -> Review:
    existing = {name_key(context.name) for context in store.contexts.all()}
    taken = [context.name for context in contexts if name_key(context.name) in existing]
    existing = {name_key(connection.name) for connection in store.connections.all()}
    replaced = [one.name for one in connections if name_key(one.name) in existing]
    # A connection that is replaced takes the workspace's own contexts to its server too.
    keys = set(map(name_key, replaced))
    moved = [context for context in store.contexts.all() if name_key(context.connection) in keys]
    held = store.secrets.sources()
    exposures = []
    missing = []
    for context in _as_called(store, [*contexts, *moved], connections):
        for name, origins in secret_origins(context).items():
            if name in context.pasted:
                continue
            if name not in held:
                missing.append(name)
            elif origins:
                belongs_to = store.secrets.origins(name)
                exposures.append(Exposure(name, tuple(origins), tuple(belongs_to)))
    return Review(taken + replaced, list(dict.fromkeys(exposures)), list(dict.fromkeys(missing)))


def _as_called(
    store: Store, contexts: Sequence[Context], connections: Sequence[Connection]
) -> Iterator[Context]:
    """Each context in each of its environments, once the connections are saved."""
    by_name = {name_key(connection.name): connection for connection in connections}
    for context in contexts:
        connection = by_name.get(name_key(context.connection)) or store.connections.of(context)
        yield from in_each_environment(context, connection)
