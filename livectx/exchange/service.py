"""`Workspace.exchange`: reading what is to be imported, saving it, and writing contexts out."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from livectx import background
from livectx.call import Pipeline
from livectx.definition import Connection, Context, from_table, to_table
from livectx.definition.keys import free_name
from livectx.definition.model import name_key
from livectx.definition.tool import tools
from livectx.errors import ConflictError, UsageError
from livectx.exchange import bundle, clients, gallery, snippets, sources
from livectx.exchange.bundle import Bundle
from livectx.exchange.files import key_warning, shareable, shareable_connection, write_definitions
from livectx.exchange.offer import Item, Offer
from livectx.exchange.review import Review, review
from livectx.exchange.saving import save_all
from livectx.store import Store
from livectx.store.disk import storage_error, write

Named = str | Context
GALLERY = "gallery:"


class Exchange:
    def __init__(self, store: Store, pipeline: Pipeline) -> None:
        self._store, self._pipeline = store, pipeline

    # In. Nothing is saved before `add`.

    def read(self, source: str | bytes, *, address: str = "", base_url: str = "") -> Offer:
        """What a curl command, an OpenAPI document or a livectx file holds.

        `address` is where a document came from, and `base_url` stands in for its servers.
        """
        return sources.read_source(source, address, base_url)

    def download(self, url: str) -> tuple[bytes, str]:
        """The document at `url`, and its address after redirects."""
        return background.run(sources.download(url, self._store.settings.get().ca_file))

    def open(self, location: str | os.PathLike[str], *, base_url: str = "") -> Offer:
        """`read` for a file, a URL, a folder of livectx files, or `gallery:ID`."""
        where = os.fspath(location)
        if re.match(r"\s*https?://", where, re.IGNORECASE):
            data, address = self.download(where)
            return self.read(data, address=address, base_url=base_url)
        if where.startswith(GALLERY):
            entries = {GALLERY + entry.id: entry.context for entry in self.gallery()}
            if where not in entries:
                raise UsageError(f"The gallery has: {', '.join(entries)}.")
            return Offer("livectx", [Item(where, entries[where].name, entries[where])])
        # Path.is_dir would raise for a name that is too long.
        if not os.path.isdir(where):  # noqa: PTH112
            return self.read(sources.read_file(Path(where)), base_url=base_url)
        paths = sorted(Path(where).glob("[!.]*.toml"))
        if not paths:
            raise UsageError(f"{where} holds no .toml file.")
        return self.read_files((path.name, sources.read_file(path)) for path in paths)

    def read_files(self, files: Iterable[tuple[str, bytes]]) -> Offer:
        """Several livectx files, each with its name, as one offer."""
        items = []
        connections: list[Connection] = []
        for name, data in files:
            try:
                offer = self.read(data)
            except UsageError as error:
                raise type(error)(f"{name}: {error}") from None
            if offer.kind != "livectx":
                raise UsageError(f"{name} is not a livectx file.")
            items += offer.items
            connections += offer.connections
        return Offer("livectx", items, connections=tuple(connections))

    def bundle(self, offer: Offer, contexts: Sequence[Context]) -> Bundle:
        """These contexts of an offer as they would be saved, with the connections they need."""
        if offer.kind == "openapi" and offer.connections:
            return bundle.connected(self._store, list(contexts), offer.connections[0])
        return bundle.carried(self._store, list(contexts), offer.connections)

    def gallery(self) -> tuple[gallery.Entry, ...]:
        return gallery.entries()

    def renamed(self, context: Context, name: str) -> Context:
        return from_table(to_table(context) | {"name": name}, of=context)

    def with_free_names(self, contexts: Sequence[Context]) -> list[Context]:
        """The same contexts, with a number after each name that is taken."""
        existing = {name_key(context.name) for context in self._store.contexts.all()}
        taken = existing | {name_key(context.name) for context in contexts}
        free = []
        for context in contexts:
            if name_key(context.name) in existing:
                name = free_name(context.name[:190], lambda name: name_key(name) in taken, " ")
                context = replace(context, name=name)
                taken.add(name_key(context.name))
            free.append(context)
        return free

    def kept_apart(self, imported: Bundle) -> Bundle:
        """The bundle under names that replace nothing."""
        contexts, connections = bundle.renamed_apart(self._store, imported)
        return Bundle(self.with_free_names(contexts), connections)

    def review(self, contexts: Sequence[Context], connections: Sequence[Connection] = ()) -> Review:
        """Which names are taken, and where secrets that the workspace holds would go."""
        return review(self._store, contexts, connections)

    def add(
        self,
        contexts: Sequence[Context],
        connections: Sequence[Connection] = (),
        *,
        overwrite: bool = False,
        allow_secrets: bool = False,
    ) -> list[Context]:
        """Save all of them, or none. Pasted keys move to the secret store.

        Raises ConflictError if a name is taken, unless `overwrite`. An overwritten context keeps
        its id, and so its history. Raises UsageError if one of them names a secret that the
        workspace holds, unless `allow_secrets`, which lets it go where these contexts send it.
        """
        counts = Counter(name_key(context.name) for context in contexts)
        twins = [context.name for context in contexts if counts[name_key(context.name)] > 1]
        if twins:
            raise ConflictError(
                f"Two of the definitions have the name '{twins[0]}'. Nothing was imported."
            )
        found = self.review(contexts, connections)
        if found.taken and not overwrite:
            others = len(found.taken) - 1
            more = f", as are {others} more" if others else ""
            raise ConflictError(
                f"The name '{found.taken[0]}' is taken{more}. Nothing was imported."
            )
        if found.exposures and not allow_secrets:
            exposures = "; ".join(map(str, found.exposures))
            raise UsageError(
                f"This names a secret that you already hold: {exposures}. Nothing was imported."
            )
        saved = save_all(self._store, contexts, connections)
        for exposure in found.exposures:
            if self._store.secrets.is_stored(exposure.secret):
                self._store.secrets.allow(exposure.secret, *exposure.would_go_to)
        return saved

    # Out. No value of a secret is in any of it.

    def export(self, contexts: Sequence[Named]) -> str:
        """One livectx file that holds these contexts and their connections."""
        chosen = {name_key(context.name): context for context in map(self._shareable, contexts)}
        if not chosen:
            raise UsageError("Name a context to export.")
        names = dict.fromkeys(context.connection for context in chosen.values())
        connections = {name: self._shareable_connection(name) for name in names if name}
        exported = [
            replace(context, connection=connections[context.connection].name)
            if context.connection
            else context
            for context in chosen.values()
        ]
        by_name = {connection.name: connection for connection in connections.values()}
        return write_definitions(exported, list(by_name.values()))

    def key_warning(self, context: Named) -> str | None:
        """A sentence, if the context's exports hold a value that may be a key."""
        shared = self._shareable(context)
        warning = key_warning(shared.name, to_table(shared))
        if warning or not self._store.connections.of(shared):
            return warning
        return key_warning(shared.connection, self._shareable_connection(shared.connection).table)

    def export_to(
        self, folder: Path, contexts: Sequence[Named], *, overwrite: bool = False
    ) -> list[Path]:
        """A file for each context, named by its id."""
        files = {
            folder / f"{context.id}.toml": self.export([context])
            for context in map(self._get, contexts)
        }
        present = [path for path in files if path.exists()]
        if present and not overwrite:
            raise ConflictError(f"{present[0]} exists. Nothing was written.")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for path, text in files.items():
                write(path, text)
        except OSError as error:
            raise storage_error(error, folder) from None
        return list(files)

    def as_curl(self, context: Named, arguments: Mapping[str, Any] | None = None) -> str:
        """A curl command, with a shell variable for each secret. A bad value raises CallError."""
        shared = self._shareable(self._standalone(context))
        values = snippets.sample_arguments(shared, arguments or {})
        held = self._store.secrets.values() | self._resolved(context).pasted
        return background.run(snippets.as_curl(self._pipeline, shared, values, held))

    def as_python(self, context: Named, arguments: Mapping[str, Any] | None = None) -> str:
        shared = self._shareable(context)
        values = snippets.sample_arguments(shared, arguments or {})
        return snippets.as_python(self._store.home, self._environment([context]), shared, values)

    def as_schema(self, contexts: Sequence[Named], style: Literal["openai", "anthropic"]) -> str:
        chosen = [replace(self._shareable(one), id=self._get(one).id) for one in contexts]
        return snippets.as_schema(tools(chosen, among=self._store.contexts.all()), style)

    def as_mcp_config(self, contexts: Sequence[Named]) -> str:
        """The `mcpServers` entry that serves these contexts."""
        names = [self.for_mcp(context).name for context in contexts]
        return snippets.as_mcp_config(self._store.home, self._environment(contexts), names)

    def serve_commands(self, context: Named) -> str:
        """The commands that make a client's key and serve the context."""
        return clients.serve_commands(self.for_mcp(context), self._environment([context]))

    def as_msty(self, context: Named) -> clients.MstyForm:
        """The fields of a Live Context in Msty Studio."""
        shared = self._shareable(self._standalone(self.for_mcp(context)))
        tool = tools([shared], among=self._store.contexts.all())[0]
        return clients.msty_form(tool, self.serve_commands(context))

    def for_mcp(self, context: Named) -> Context:
        """The context, if it may be served at all."""
        found = self._get(context)
        if self._store.resolved(found).local_only:
            raise UsageError(f"'{found.name}' is local-only, so it is never served.")
        return found

    def _get(self, context: Named) -> Context:
        return self._store.contexts.get(context) if isinstance(context, str) else context

    def _resolved(self, context: Named) -> Context:
        flat = self._store.resolved(self._get(context))
        if flat.problem:
            raise UsageError(flat.problem)
        return flat

    def _standalone(self, context: Named) -> Context:
        """The context with its connection's keys as its own."""
        flat = self._resolved(context)
        shared = flat.resolution
        if not shared:
            return flat
        return replace(
            flat,
            connection="",
            resolution=None,
            max_calls_per_day=flat.max_calls_per_day or shared.max_calls_per_day,
            max_calls_per_month=flat.max_calls_per_month or shared.max_calls_per_month,
        )

    def _environment(self, contexts: Sequence[Named]) -> str:
        """The chosen environment, if it makes a difference to any of these."""
        return max((self._resolved(context).environment for context in contexts), default="")

    def _shareable_connection(self, name: str) -> Connection:
        return shareable_connection(self._store.connections.get(name), self._store.secrets.values())

    def _shareable(self, context: Named) -> Context:
        return shareable(self._get(context), self._store.secrets.values())
