"""A chosen model. Each provider is a subclass, which overrides what is particular to it."""

import asyncio
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from livectx import network
from livectx.errors import ModelError, UsageError
from livectx.models import pricing
from livectx.models.connection import ModelConnection
from livectx.models.destination import Destination, ServerFacts, closed_name, locate
from livectx.models.errors import NoToolsError
from livectx.models.messages import Message, ToolSpec, Usage
from livectx.shrink.tokens import count_tokens
from livectx.store import Store
from livectx.store.settings import ModelChoice

if TYPE_CHECKING:
    from pydantic_ai.models import Model as Client
    from pydantic_ai.settings import ModelSettings

    from livectx.models.server import Server

Progress = Callable[[str, float | None], object]
"""Takes what is being done and, if it can be measured, how much of it is done, from 0 to 1."""

_TEST_QUESTION = "How many umbrellas are in stock?"
_TEST_TOOL = ToolSpec(
    "get_stock",
    "How many of a product are in stock.",
    {"type": "object", "properties": {"product": {"type": "string"}}, "required": ["product"]},
)


@dataclass(frozen=True)
class Trial:
    """What trying a model showed."""

    ms: float
    calls_tools: bool
    window: int
    destination: Destination
    usage: Usage
    no_tools_cause: str
    """What the server said or lacks, if it could not take the tool."""


class Model(ABC):
    provider: str
    """Its name in `settings.toml`, and before the colon in PROVIDER:NAME."""
    title: str
    default_url = ""
    key_variable = ""
    """The environment variable that usually holds the key. A provider that has one needs a key."""
    price_list = ""
    """The provider's id in the price table, genai-prices."""
    has_own_library = False
    """Whether its client is its own vendor's, and so may add what the environment holds for it."""
    tells_where_it_runs = False
    """Whether `inspect` finds that out."""
    has_server = True
    """Whether it has a URL, a key and a list of models."""

    chooses_calls_first = False
    """Whether it gets one round of calls, from a shortlist of tools, before it sees any data."""
    result_tokens: int | None = None
    """The most tokens of one result that it reads quickly and well; None for any that fit."""
    plain_results = False
    """Whether figures that the question did not ask for mislead it."""
    can_judge = True
    """Whether its verdict on an eval's rubric means anything."""
    caution = ""
    """What a person should know before relying on it."""

    def __init__(self, store: Store, choice: ModelChoice) -> None:
        self.store = store
        self.choice = choice

    @classmethod
    def serves(cls, choice: ModelChoice) -> bool:
        return choice.provider == cls.provider

    @property
    def id(self) -> str:
        return f"{self.choice.provider}:{self.choice.name}"

    @property
    def label(self) -> str:
        return self.choice.name

    @property
    def download_note(self) -> str:
        """What the first connection will download; empty if nothing."""
        return ""

    def check(self) -> None:
        """Raises UsageError if the choice is incomplete."""
        self.check_server()
        if not self.choice.name.strip():
            raise UsageError(f"Name a model of {self.title}.")

    # Its server

    @property
    def url(self) -> str:
        """The root of the API, also when a whole endpoint was pasted."""
        url = self.choice.base_url.strip() or self.default_url
        return url.rstrip("/").removesuffix("/chat/completions")

    @property
    def is_official(self) -> bool:
        return self.choice.provider == self.provider and self.url == self.default_url

    @property
    def server_name(self) -> str:
        """The provider's name, or the server's address where it is not the provider's own."""
        return self.title if self.is_official else urlsplit(self.url).netloc

    @property
    def server_id(self) -> str:
        """What a key and a declaration are stored under: neither passes to another server."""
        if self.is_official:
            return self.provider
        address = urlsplit(self.url)
        return f"{address.scheme}://{address.netloc.lower()}"

    def check_server(self) -> None:
        try:
            address = urlsplit(self.url)
            usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise UsageError(
                "The server's URL must be a web address, such as http://127.0.0.1:8080/v1."
            )
        if "@" in address.netloc or address.query:
            raise UsageError(
                "The server's URL cannot hold a password or a query. "
                "Its API key has a field of its own."
            )

    # Its key

    @property
    def needs_key(self) -> bool:
        return bool(self.key_variable) and self.is_official

    @property
    def key_source(self) -> str:
        """Where its key comes from: "workspace", the name of an environment variable, or ""."""
        if self.store.secrets.model_key(self.server_id):
            return "workspace"
        return self.key_variable if self.stored_key() else ""

    def stored_key(self) -> str:
        """The key saved for this server; else, at the provider's own address, the environment's."""
        key = self.store.secrets.model_key(self.server_id)
        if not key and self.needs_key:
            key = os.environ.get(self.key_variable)
        return (key or "").strip()

    # Where its data goes

    @property
    def on_loopback(self) -> bool:
        return network.is_loopback(urlsplit(self.url).hostname or "")

    @property
    def inside_network(self) -> bool:
        return self.choice.inside_network and not self.is_official

    @property
    def can_be_declared(self) -> bool:
        """Whether only the user can tell if its server runs it on this machine."""
        return self.on_loopback and not self.tells_where_it_runs

    @property
    def declared_local(self) -> bool | None:
        """Whether the user says that this loopback server runs its models; None if not asked."""
        said = self.store.settings.get().local_servers.get(self.server_id)
        if said is None and self.inside_network:
            return True
        return said

    def declare(self, stays_here: bool) -> None:
        """Store whether this loopback server runs its models on this machine."""
        servers = self.store.settings.get().local_servers
        self.store.settings.update(local_servers=servers | {self.server_id: stays_here})

    def is_sold(self) -> bool:
        """Whether the model's name is one that a hosted provider sells."""
        if closed_name(self.choice.name):
            return True
        if not self.price_list:
            return False
        return pricing.listed_costs(Usage(self.id, 1, 1), self) is not None

    def destination(self) -> Destination:
        """Quick enough for every redraw of a page. Each connection asks the server afresh."""
        return locate(self, ServerFacts())

    def estimate(self, input_tokens: int, output_tokens: int) -> Usage:
        """What a request of this size would cost. On the event loop, ask the connection."""
        usage = Usage(self.id, input_tokens, output_tokens, estimated=True)
        return pricing.priced(usage, self, self.destination())

    # Asking it

    async def connect(self, progress: Progress, key: str = "") -> ModelConnection:
        """A connection, to use in `async with`. `key` stands in for the stored one."""
        server = await self.open_server(progress, key)
        try:
            return await ModelConnection.open(self, server)
        except BaseException:
            await server.http.aclose()
            raise

    async def open_server(self, progress: Progress, key: str) -> "Server":
        progress("Connecting to the model", None)
        key = key.strip() or self.stored_key()
        if not key and self.needs_key:
            raise ModelError(
                f"{self.title} needs an API key. Add it in Settings, or set {self.key_variable}."
            )
        if not (key.isascii() and key.isprintable()):
            raise ModelError(
                "The API key holds a character that no key has. Paste it again in Settings."
            )
        return await asyncio.to_thread(self.server_at, self.url, key)

    def server_at(self, url: str, key: str, timeout: float = 300) -> "Server":
        from livectx.models.server import Server

        return Server(self, url, key, timeout)

    async def try_out(self, progress: Progress, key: str = "") -> Trial:
        """Ask one short question that calls for a tool."""
        async with await self.connect(progress, key) as connection:
            progress("Asking the model", None)
            started = time.perf_counter()
            cause = ""
            try:
                response = await connection.ask([Message("user", _TEST_QUESTION)], [_TEST_TOOL])
            except NoToolsError as error:
                cause = error.cause
                response = await connection.ask([Message("user", "Say OK.")])
            ms = (time.perf_counter() - started) * 1000
        usage = response.usage
        if usage is None:
            usage = connection.estimate(count_tokens(connection.sent), count_tokens(response.text))
        calls_tools = bool(response.calls)
        return Trial(ms, calls_tools, connection.window, connection.destination, usage, cause)

    # What a provider overrides

    @abstractmethod
    def client(self, access: dict[str, Any]) -> "Client":
        """pydantic-ai's model. `access` holds `base_url`, `api_key` and `http_client`.

        Import the provider's library here, so that it loads only if it is used.
        """

    def request_settings(self, *, has_tools: bool) -> "ModelSettings":
        return {}

    async def inspect(self, server: "Server") -> ServerFacts:
        return ServerFacts()

    async def served_window(self, server: "Server") -> int | None:
        """The window that the server runs the model with, if it tells."""
        return None

    async def list_names(self, server: "Server") -> list[str]:
        listing = await server.json("GET", f"{server.url}/models")
        entries = listing if isinstance(listing, list) else listing["data"]
        return [entry["id"] for entry in entries]
