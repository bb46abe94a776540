"""Everything that a workspace keeps on disk."""

from pathlib import Path

from livectx.store.bodies import Bodies
from livectx.store.cache import Cache
from livectx.store.caps import Caps
from livectx.store.contexts import Contexts
from livectx.store.database import Database
from livectx.store.disk import Folder
from livectx.store.log import Log
from livectx.store.secrets import Secrets
from livectx.store.settings import SettingsFile


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home
        folder = Folder(home)
        self.db = Database(folder)
        self.secrets = Secrets(folder, lambda: self.contexts.all())
        self.settings = SettingsFile(folder)
        self.contexts: Contexts = Contexts(folder, self.db, self.secrets)
        self.secrets.bind_earlier_secrets()
        self.bodies = Bodies(self.db, self.settings)
        self.cache = Cache(self.db, self.settings)
        self.caps = Caps(self.db)
        self.log = Log(self.db, self.bodies, self.cache, self.contexts)

    def close(self) -> None:
        self.db.close()
