"""Everything that a workspace keeps on disk."""

from copy import copy
from pathlib import Path

from msgspec.structs import replace

from livectx.definition import Context
from livectx.definition.resolve import in_each_environment
from livectx.store.bodies import Bodies
from livectx.store.cache import Cache
from livectx.store.caps import Caps
from livectx.store.client_keys import ClientKeys
from livectx.store.connections import ConnectionFiles
from livectx.store.contexts import Contexts
from livectx.store.database import Database
from livectx.store.disk import Folder
from livectx.store.log import Log, is_draft, log_id
from livectx.store.secrets import Secrets
from livectx.store.settings import SettingsFile


class Store:
    def __init__(self, home: Path, *, samples: bool = True, environment: str = "") -> None:
        self.home = home
        self.environment = environment
        folder = Folder(home)
        self.db = Database(folder)
        self.secrets = Secrets(folder, self.all_resolved)
        self.settings = SettingsFile(folder)
        self.connections = ConnectionFiles(folder, self.secrets)
        self.contexts = Contexts(folder, self.db, self.secrets, self.connections, samples=samples)
        self.secrets.bind_earlier_secrets()
        self.bodies = Bodies(self.db, self.settings)
        self.cache = Cache(self.db, self.settings)
        self.caps = Caps(self.db)
        self.client_keys = ClientKeys(self.db, self.contexts, self.caps)
        self.log = Log(self.db, self.bodies, self.cache, self.contexts)

    def in_environment(self, environment: str) -> "Store":
        """The same files and database, for someone who has chosen this environment."""
        view = copy(self)
        view.environment = environment
        return view

    def resolved(self, context: Context) -> Context:
        """The context as it is called: with its connection's keys for the chosen environment."""
        return self.connections.resolved(context, self.environment)

    def all_resolved(self) -> list[Context]:
        """Every saved context as it is called, once for each of its environments."""
        return [
            flat
            for context in self.contexts.all()
            for flat in in_each_environment(context, self.connections.of(context))
        ]

    def save_context(self, context: Context, *, overwrite: bool = False) -> Context:
        """Write a definition. A new one keeps the calls that were made while it was a draft."""
        draft_id = log_id(context)
        if not is_draft(draft_id):
            return self.contexts.save(context, overwrite=overwrite, environment=self.environment)
        saved = self.contexts.save(replace(context, id=""), environment=self.environment)
        self.log.adopt(draft_id, saved.id)
        return saved

    def close(self) -> None:
        self.db.close()
