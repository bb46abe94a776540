"""`Workspace.calls`: what the log holds of past calls, and the responses pinned for Replay."""

from livectx.definition import Context
from livectx.errors import UsageError
from livectx.store import Store
from livectx.store.caps import RequestsSent
from livectx.store.log import log_id
from livectx.store.records import Result

Named = str | Context


class CallLog:
    def __init__(self, store: Store) -> None:
        self._store = store

    def latest(self, context: Named | None, limit: int) -> list[Result]:
        log = self._store.log
        if context is None:
            found = log.select(limit=limit)
        else:
            found = log.select("context_id = ?", self.id_of(context), limit=limit)
        return list(map(self._store.bodies.filled, found))

    def id_of(self, context: Named) -> str:
        """The id under which a context's calls are logged, though it may have been deleted."""
        try:
            return log_id(self._context(context))
        except UsageError:
            deleted = self._store.log.last_id_named(str(context))
            if not deleted:
                raise
            return deleted

    def get(self, call_id: int) -> Result:
        """One call, with its request, response and text if they are still stored."""
        return self._store.log.get(call_id)

    def history(self, context: Named) -> list[Result]:
        """The context's calls whose response is still stored, newest first."""
        return self._store.log.history(self.id_of(context))

    def pin(self, context: Named, call_id: int) -> None:
        """Keep this call's response for good, for Replay. Each set of values has one pin."""
        self._store.bodies.pin(self.id_of(context), call_id)

    def unpin(self, call_id: int) -> None:
        self._store.bodies.unpin(call_id)

    def pins(self, context: Named) -> list[int]:
        """The numbers of the context's pinned calls, in the environment that is chosen."""
        flat = self._store.resolved(self._context(context))
        return self._store.bodies.pins(flat.id, flat.environment)

    def requests_sent(self, context: Named) -> RequestsSent:
        """What the context's caps are held to."""
        return self._store.caps.used(self.id_of(context))

    def stored_bytes(self) -> int:
        return self._store.bodies.size()

    def purge(self) -> None:
        """Erase the cache, and all of each call but its figures. Pinned responses stay."""
        self._store.log.purge()

    def _context(self, context: Named) -> Context:
        return self._store.contexts.get(context) if isinstance(context, str) else context
