"""Saving what one import holds: all of it, or nothing."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from livectx.definition import Connection, Context, secret_names
from livectx.definition.connection import with_secrets_renamed
from livectx.definition.keys import free_name, rename_secrets
from livectx.definition.model import name_key
from livectx.errors import LivectxError
from livectx.exchange.review import review
from livectx.store import Store
from livectx.store.definitions import Definitions
from livectx.store.disk import Folder, storage_error

Named = TypeVar("Named", Context, Connection)


def save_all(
    store: Store, contexts: Sequence[Context], connections: Sequence[Connection]
) -> list[Context]:
    """A definition whose name is taken replaces the one that has it, and keeps its id."""
    held = set(store.secrets.sources())
    awaited = set(review(store, contexts, connections).missing)
    keys = [one.pasted for one in contexts] + [one.pasted for one in connections]
    pasted = {key.strip() for by_name in keys for key in by_name.values()}
    contexts = [
        rename_secrets(one, _names_apart(one.pasted, secret_names(one), awaited))
        for one in contexts
    ]
    connections = [
        with_secrets_renamed(one, _names_apart(one.pasted, one.secret_names, awaited))
        for one in connections
    ]
    with ExitStack() as undo:
        undo.callback(_remove_keys, store, held, pasted)
        save_connection = partial(store.connections.save, overwrite=True)
        _save_each(store, store.connections, connections, save_connection, undo)
        save_context = partial(store.contexts.save, overwrite=True)
        saved = _save_each(store, store.contexts, contexts, save_context, undo)
        undo.pop_all()
    return saved


def _save_each(
    store: Store,
    folder: Definitions[Named],
    definitions: Sequence[Named],
    save: Callable[[Named], Named],
    undo: ExitStack,
) -> list[Named]:
    ids = {name_key(existing.name): existing.id for existing in folder.all()}
    saved = []
    for definition in definitions:
        old_id = ids.get(name_key(definition.name), "")
        if old_id:
            path = folder.file(old_id)
            undo.callback(_put_back, store, path, _read(path))
        saved.append(save(replace(definition, id=old_id, revision="")))
        if not old_id:
            undo.callback(_put_back, store, folder.file(saved[-1].id), None)
    return saved


def _names_apart(pasted: Iterable[str], named: list[str], awaited: set[str]) -> dict[str, str]:
    """A pasted key must not take a name that another definition of the same import asks for."""
    taken = awaited | set(named)
    return {name: free_name(name, taken.__contains__) for name in awaited & set(pasted)}


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise storage_error(error, path) from None


def _put_back(store: Store, path: Path, data: bytes | None) -> None:
    """Byte for byte, so that comments come back too."""
    with suppress(LivectxError), Folder(store.home).lock("contexts"):
        if data is None:
            path.unlink(missing_ok=True)
        elif path.read_bytes() != data:
            path.write_bytes(data)


def _remove_keys(store: Store, held: set[str], pasted: set[str]) -> None:
    with suppress(LivectxError):
        for name in set(store.secrets.sources()) - held:
            if store.secrets.get(name) in pasted:
                store.secrets.remove(name)
