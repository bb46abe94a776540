"""Saving the contexts of one import: all of them, or none."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec.structs import replace

from livectx.definition import Context, secret_names
from livectx.definition.keys import free_name, rename_secrets
from livectx.definition.model import name_key
from livectx.errors import LivectxError
from livectx.exchange.review import review
from livectx.store import Store
from livectx.store.disk import Folder, storage_error


def save_all(store: Store, contexts: Sequence[Context]) -> list[Context]:
    """A context whose name is taken replaces the one that has it, and keeps its id."""
    ids = {name_key(context.name): context.id for context in store.contexts.all()}
    held = set(store.secrets.sources())
    awaited = set(review(store, contexts).missing)
    pasted = {key.strip() for context in contexts for key in context.pasted.values()}
    saved = []
    with ExitStack() as undo:
        undo.callback(_remove_keys, store, held, pasted)
        for context in contexts:
            old_id = ids.get(name_key(context.name), "")
            if old_id:
                path = _path(store, old_id)
                undo.callback(_put_back, store, path, _read(path))
            ready = replace(_keys_apart(context, awaited), id=old_id, revision="")
            saved.append(store.contexts.save(ready, overwrite=True))
            if not old_id:
                undo.callback(_put_back, store, _path(store, saved[-1].id), None)
        undo.pop_all()
    return saved


def _keys_apart(context: Context, awaited: set[str]) -> Context:
    """A pasted key must not take a name that another definition of the same import asks for."""
    taken = awaited | set(secret_names(context))
    names = {name: free_name(name, taken.__contains__) for name in awaited & set(context.pasted)}
    return rename_secrets(context, names)


def _path(store: Store, context_id: str) -> Path:
    return store.contexts.path / f"{context_id}.toml"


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
