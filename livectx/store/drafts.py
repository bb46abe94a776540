"""The folder of unsaved drafts.

A draft may hold a pasted key, and in half-typed text a key cannot be told from the rest. So drafts
stay out of the database, in files that only their owner can read, as `secrets.toml` is.
"""

import hashlib
from pathlib import Path

from livectx.store.disk import Folder, storage_error, write


class DraftFiles:
    """The drafts of one person."""

    def __init__(self, home: Path, owner: str) -> None:
        self._folder = Folder(home)
        self._path = home / "drafts"
        self._prefix = _digest(owner)

    def read_all(self) -> list[bytes]:
        try:
            paths = self._path.glob(f"{self._prefix}-*.json")
            return [path.read_bytes() for path in sorted(paths)]
        except OSError as error:
            raise storage_error(error, self._path) from None

    def write(self, draft_id: str, text: str) -> None:
        with self._folder.lock("drafts"):
            self._path.mkdir(mode=0o700, exist_ok=True)
            write(self._file(draft_id), text, 0o600)

    def remove(self, draft_id: str) -> None:
        if self._file(draft_id).exists():
            with self._folder.lock("drafts"):
                self._file(draft_id).unlink(missing_ok=True)

    def _file(self, draft_id: str) -> Path:
        return self._path / f"{self._prefix}-{_digest(draft_id)}.json"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]
