"""Getting a chosen model ready to answer, and trying it out."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from livectx import background
from livectx.costs.usage import record_usage
from livectx.errors import ModelError
from livectx.models import embedded, providers
from livectx.models.errors import NoToolsError
from livectx.models.providers import Destination
from livectx.shrink import jsontext
from livectx.store import Store
from livectx.store.chat_records import Part
from livectx.store.settings import ModelChoice

if TYPE_CHECKING:
    from livectx.models.connection import Connection

Progress = Callable[[str, float | None], object]
"""Takes what is being done and, if it can be measured, how much of it is done, from 0 to 1."""

_PROBE = {
    "name": "get_stock",
    "description": "How many of a product are in stock.",
    "parameters": {
        "type": "object",
        "properties": {"product": {"type": "string"}},
        "required": ["product"],
    },
}


@dataclass(frozen=True)
class Trial:
    """What trying a model showed."""

    ms: float
    calls_tools: bool
    window: int
    destination: Destination


async def connect(
    store: Store, choice: ModelChoice, progress: Progress, key: str | None = None
) -> "Connection":
    """A line to the model. The embedded one is downloaded and started if it has to be."""
    ca_file = store.settings.get().ca_file
    if choice.provider == "embedded":
        from livectx.models.embedded import install, server

        if not embedded.installed():
            await install.install(ca_file, progress)
        progress("Starting the model", None)
        running = await asyncio.to_thread(server.running)
        url, key = running.base_url, running.key
    else:
        progress("Connecting to the model", None)
        url, key = providers.api_url(choice), (key or providers.api_key(store, choice)).strip()
        if not key and providers.needs_key(choice):
            provider = providers.PROVIDERS[choice.provider]
            raise ModelError(
                f"{provider.label} needs an API key. Add it in Settings, or set {provider.key_variable}."
            )
        if not (key.isascii() and key.isprintable()):
            raise ModelError(
                "The API key holds a character that no key has. Paste it again in Settings."
            )
    return await asyncio.to_thread(_open, choice, url, key, ca_file)


def _open(choice: ModelChoice, url: str, key: str, ca_file: str) -> "Connection":
    from livectx.models.connection import Connection

    return Connection(choice, url, key, ca_file)


def destination(store: Store, choice: ModelChoice) -> Destination:
    """Where the model's input goes, quickly enough for every redraw of a page. Each turn asks afresh."""
    known = providers.destination(choice)
    if known.hosted or not providers.is_ollama(choice):
        return known
    return providers.destination(
        choice, _relay(choice, store.settings.get().ca_file, time.monotonic() // 60)
    )


@lru_cache(maxsize=8)
def _relay(choice: ModelChoice, ca_file: str, minute: float) -> str:
    from livectx.models import ollama

    return background.run(ollama.relay(providers.api_url(choice), choice.name, ca_file))


async def list_names(store: Store, choice: ModelChoice, key: str | None) -> list[str]:
    providers.check(choice, named=False)
    unnamed = providers.sibling(choice, "any/model")
    async with await connect(store, unnamed, lambda *_: None, key) as connection:
        return await connection.names()


async def try_out(
    store: Store, choice: ModelChoice, progress: Progress, key: str | None = None
) -> Trial:
    """Asks one short question that calls for a tool."""
    providers.check(choice)
    async with await connect(store, choice, progress, key) as connection:
        await connection.inspect()
        window = await connection.window()
        progress("Asking the model", None)
        question = Part("user", "Question", "How many umbrellas are in stock?")
        started = time.perf_counter()
        try:
            response = await connection.ask(
                [Part("tool", "Test", jsontext.dumps(_PROBE)), question], lambda _: None
            )
        except NoToolsError:
            response = await connection.ask([Part("user", "Question", "Say OK.")], lambda _: None)
        ms = (time.perf_counter() - started) * 1000
    record_usage(
        store,
        choice,
        chat_id=None,
        caller="check",
        input_tokens=response.input_tokens,
        output_tokens=response.output_tokens,
        cached_tokens=response.cached_tokens,
        estimated=not response.input_tokens,
        shares={},
        hosted=connection.destination.hosted,
    )
    return Trial(ms, bool(response.calls), window, connection.destination)
