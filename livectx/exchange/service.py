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
from livectx.definition import Context, from_table, to_table
from livectx.definition.keys import free_name
from livectx.definition.model import name_key
from livectx.definition.tool import tools
from livectx.errors import ConflictError, UsageError
from livectx.exchange import clients, gallery, snippets, sources
from livectx.exchange.files import key_warning, shareable, write_definitions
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
        for name, data in files:
            try:
                offer = self.read(data)
            except UsageError as error:
                raise type(error)(f"{name}: {error}") from None
            if offer.kind != "livectx":
                raise UsageError(f"{name} is not a livectx file.")
            items += offer.items
        return Offer("livectx", items)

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

    def review(self, contexts: Sequence[Context]) -> Review:
        """Which names are taken, and where secrets that the workspace holds would go."""
        return review(self._store, contexts)

    def add(
        self, contexts: Sequence[Context], *, overwrite: bool = False, allow_secrets: bool = False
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
        found = self.review(contexts)
        if found.taken and not overwrite:
            others = len(found.taken) - 1
            more = f", as are {others} more" if others else ""
            raise ConflictError(
                f"The name '{found.taken[0]}' is taken{more}. Nothing was imported. "
                "Overwrite with --replace, or choose another name with --name."
            )
        if found.exposures and not allow_secrets:
            exposures = "; ".join(map(str, found.exposures))
            raise UsageError(
                f"This names a secret that you already hold: {exposures}. "
                "Nothing was imported. If that is what you want, add --allow-secrets."
            )
        saved = save_all(self._store, contexts)
        if allow_secrets:
            for context in saved:
                self._store.secrets.allow_context(context)
        return saved

    # Out. No value of a secret is in any of it.

    def export(self, contexts: Sequence[Named]) -> str:
        """One livectx file that holds these contexts."""
        chosen = {name_key(context.name): context for context in map(self._shareable, contexts)}
        if not chosen:
            raise UsageError("Name a context to export.")
        return write_definitions(list(chosen.values()))

    def key_warning(self, context: Named) -> str | None:
        """A sentence, if the context's exports hold a value that may be a key."""
        return key_warning(self._shareable(context))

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
            raise ConflictError(
                f"{present[0]} exists. Nothing was written. Overwrite with --replace."
            )
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for path, text in files.items():
                write(path, text)
        except OSError as error:
            raise storage_error(error, folder) from None
        return list(files)

    def as_curl(self, context: Named, arguments: Mapping[str, Any] | None = None) -> str:
        """A curl command, with a shell variable for each secret. A bad value raises CallError."""
        shared = self._shareable(context)
        values = snippets.sample_arguments(shared, arguments or {})
        held = self._store.secrets.values() | self._get(context).pasted
        return background.run(snippets.as_curl(self._pipeline, shared, values, held))

    def as_python(self, context: Named, arguments: Mapping[str, Any] | None = None) -> str:
        shared = self._shareable(context)
        return snippets.as_python(
            self._store.home, shared, snippets.sample_arguments(shared, arguments or {})
        )

    def as_schema(self, contexts: Sequence[Named], style: Literal["openai", "anthropic"]) -> str:
        return snippets.as_schema(list(map(self._shareable, contexts)), style)

    def as_mcp_config(self, contexts: Sequence[Named]) -> str:
        """The `mcpServers` entry that serves these contexts."""
        return snippets.as_mcp_config(
            self._store.home, [self.for_mcp(context).name for context in contexts]
        )

    def as_msty(self, context: Named) -> clients.MstyForm:
        """The fields of a Live Context in Msty Studio."""
        shared = self._shareable(self.for_mcp(context))
        return clients.msty_form(tools([shared], among=self._store.contexts.all())[0])

    def for_mcp(self, context: Named) -> Context:
        """The context, if it may be served at all."""
        found = self._get(context)
        if self._store.resolved(found).local_only:
            raise UsageError(f"'{found.name}' is local-only, so it is never served.")
        return found

    def _get(self, context: Named) -> Context:
        return self._store.contexts.get(context) if isinstance(context, str) else context

    def _shareable(self, context: Named) -> Context:
        return shareable(self._get(context), self._store.secrets.values())
