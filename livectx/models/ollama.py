"""What Ollama's own API knows about a model, and its OpenAI-compatible one does not say."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2

from livectx.errors import ModelError
from livectx.models.transport import http_client

_USUAL_WINDOW = 4096


@dataclass(frozen=True)
class Facts:
    relay: str
    """The host that really runs the model, if it is one of Ollama's cloud models."""
    calls_tools: bool


async def facts(http: httpx2.AsyncClient, api_url: str, name: str) -> Facts:
    response = await http.post(_native(api_url, "show"), json={"model": name})
    if response.status_code == 404:
        raise ModelError(
            f"Ollama has no model '{name}'. Run `ollama pull {name}`, or choose another in Settings."
        )
    shown = response.raise_for_status().json()
    listed = _entry((await http.get(_native(api_url, "tags"))).raise_for_status().json(), name)
    remote = shown.get("remote_host") or listed.get("remote_host") or ""
    return Facts(
        urlsplit(remote).hostname or remote, "tools" in shown.get("capabilities", ["tools"])
    )


async def relay(api_url: str, name: str, ca_file: str) -> str:
    """A quick look, for a label. A server that does not answer relays nothing."""
    async with http_client(api_url, ca_file, patience=1) as http:
        try:
            return (await facts(http, api_url, name)).relay
        except (httpx2.HTTPError, ModelError, ValueError):
            return ""


async def window(http: httpx2.AsyncClient, api_url: str, name: str) -> int:
    """The window that the model is loaded with. Ollama drops what goes beyond it without a word."""
    await http.post(
        _native(api_url, "generate"), json={"model": name, "stream": False}
    )  # no prompt: only loads it
    loaded = await http.get(_native(api_url, "ps"))
    return int(
        (loaded.is_success and _entry(loaded.json(), name).get("context_length")) or _USUAL_WINDOW
    )


def _native(api_url: str, path: str) -> str:
    return f"{api_url.removesuffix('/v1')}/api/{path}"


def _entry(listing: dict[str, Any], name: str) -> dict[str, Any]:
    names = (name.lower(), f"{name.lower()}:latest")
    return next(
        (model for model in listing.get("models") or [] if model.get("name", "").lower() in names),
        {},
    )
