"""Ollama. Its own API tells what its OpenAI-compatible one does not."""

import time
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from livectx import background
from livectx.errors import ModelError
from livectx.models.destination import Destination, ServerFacts, locate
from livectx.models.providers.compatible import Compatible
from livectx.store import Store
from livectx.store.settings import ModelChoice

if TYPE_CHECKING:
    from livectx.models.server import Server

_PORT = 11434
_USUAL_WINDOW = 4096


class Ollama(Compatible):
    provider = "ollama"
    title = "Ollama"
    default_url = f"http://127.0.0.1:{_PORT}/v1"
    tells_where_it_runs = True

    @classmethod
    def serves(cls, choice: ModelChoice) -> bool:
        on_its_port = f":{_PORT}/" in f"{choice.base_url.strip()}/"
        return super().serves(choice) or (Compatible.serves(choice) and on_its_port)

    @property
    def url(self) -> str:
        return super().url.removesuffix("/api").removesuffix("/v1") + "/v1"

    def destination(self) -> Destination:
        if not self.on_loopback and not self.inside_network:
            return super().destination()
        minute = int(time.monotonic() // 60)
        return locate(self, _recent_facts(self.store, self.choice, self.stored_key(), minute))

    async def inspect(self, server: "Server") -> ServerFacts:
        from httpx2 import HTTPStatusError

        name = self.choice.name
        try:
            shown = await server.json("POST", self._api("show"), {"model": name})
        except HTTPStatusError as error:
            if error.response.status_code != 404:
                raise
            raise ModelError(
                f"Ollama has no model '{name}'. Run `ollama pull {name}`, "
                "or choose another in Settings."
            ) from None
        listed = self._entry(await server.json("GET", self._api("tags")))
        remote = shown.get("remote_host") or listed.get("remote_host") or ""
        return ServerFacts(
            runs_it=not remote,
            relay=urlsplit(remote).hostname or remote,
            calls_tools="tools" in shown.get("capabilities", ["tools"]),
        )

    async def served_window(self, server: "Server") -> int:
        """The window that the model is loaded with. Ollama silently drops what goes beyond it."""
        from httpx2 import HTTPStatusError

        load_only = {"model": self.choice.name, "stream": False}
        try:
            await server.json("POST", self._api("generate"), load_only)
            loaded = self._entry(await server.json("GET", self._api("ps")))
        except HTTPStatusError:
            return _USUAL_WINDOW
        return int(loaded.get("context_length") or _USUAL_WINDOW)

    def _api(self, path: str) -> str:
        return f"{self.url.removesuffix('/v1')}/api/{path}"

    def _entry(self, listing: dict[str, Any]) -> dict[str, Any]:
        name = self.choice.name.lower()
        entries: list[dict[str, Any]] = listing.get("models") or []
        for entry in entries:
            if entry.get("name", "").lower() in (name, f"{name}:latest"):
                return entry
        return {}


@lru_cache(maxsize=8)
def _recent_facts(store: Store, choice: ModelChoice, key: str, minute: int) -> ServerFacts:
    return background.run(_quick_look(Ollama(store, choice), key))


async def _quick_look(model: Ollama, key: str) -> ServerFacts:
    """Nothing is known of a server that does not answer within a second."""
    from httpx2 import HTTPError

    server = model.server_at(model.url, key, timeout=1)
    async with server.http:
        try:
            return await model.inspect(server)
        except (HTTPError, ModelError, AttributeError, ValueError):
            return ServerFacts()
