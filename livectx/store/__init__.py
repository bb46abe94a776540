"""Everything that a workspace keeps on disk."""

from pathlib import Path

from msgspec.structs import replace

from livectx.definition import Context
from livectx.store.bodies import Bodies
from livectx.store.cache import Cache
from livectx.store.caps import Caps
from livectx.store.client_keys import ClientKeys
from livectx.store.contexts import Contexts
from livectx.store.database import Database
from livectx.store.disk import Folder
from livectx.store.log import Log, is_draft, log_id
from livectx.store.secrets import Secrets
from livectx.store.settings import SettingsFile


class Store:
    def __init__(self, home: Path, *, samples: bool = True) -> None:
        self.home = home
        folder = Folder(home)
        self.db = Database(folder)
        self.secrets = Secrets(folder, lambda: self.contexts.all())
        self.settings = SettingsFile(folder)
        self.contexts: Contexts = Contexts(folder, self.db, self.secrets, samples=samples)
        self.secrets.bind_earlier_secrets()
        self.bodies = Bodies(self.db, self.settings)
        self.cache = Cache(self.db, self.settings)
        self.caps = Caps(self.db)
        self.client_keys = ClientKeys(self.db, self.contexts, self.caps)
        self.log = Log(self.db, self.bodies, self.cache, self.contexts)

    def save_context(self, context: Context, *, overwrite: bool = False) -> Context:
        """Write a definition. A new one keeps the calls that were made while it was a draft."""
        draft_id = log_id(context)
        if not is_draft(draft_id):
            return self.contexts.save(context, overwrite=overwrite)
        saved = self.contexts.save(replace(context, id=""))
        self.log.adopt(draft_id, saved.id)
        return saved

    def close(self) -> None:
        self.db.close()
