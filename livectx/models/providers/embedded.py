"""llama.cpp in a child process, with the default model or any GGUF file."""

import asyncio
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from livectx.models import embedded
from livectx.models.destination import Destination, ServerFacts, locate
from livectx.models.embedded.weights import DefaultWeights, weights_named
from livectx.models.model import Model, Progress
from livectx.store import Store
from livectx.store.settings import ModelChoice

if TYPE_CHECKING:
    from pydantic_ai.models import Model as Client
    from pydantic_ai.settings import ModelSettings

    from livectx.models.server import Server


class Embedded(Model):
    provider = "embedded"
    title = "Embedded"
    default_url = "http://127.0.0.1"  # the port is known once it has started
    tells_where_it_runs = True
    has_server = False

    def __init__(self, store: Store, choice: ModelChoice) -> None:
        self._weights = weights_named(choice.name)
        self._window = choice.window or embedded.WINDOW
        super().__init__(store, replace(choice, name=self._weights.name, base_url=""))
        if isinstance(self._weights, DefaultWeights):
            self.caution = embedded.TINY_NOTE
            self.chooses_calls_first = True  # measured on benchmarks/eval_suites
            self.result_tokens = 600
            self.plain_results = True
            self.can_judge = False  # it passes every answer

    @property
    def label(self) -> str:
        return f"{self._weights.label} (embedded)"

    @property
    def server_name(self) -> str:
        return "The embedded model"

    @property
    def download_note(self) -> str:
        return "" if self._weights.path.is_file() else self._weights.download_note

    def check(self) -> None:
        self._weights.check()

    def destination(self) -> Destination:
        return locate(self, ServerFacts(runs_it=True))

    async def open_server(self, progress: Progress, key: str) -> "Server":
        from livectx.models.embedded import server

        if not self._weights.path.is_file():
            await self._weights.install(self.store.settings.get().ca_file, progress)
        progress("Starting the model", None)
        running = await asyncio.to_thread(server.running, self._weights, self._window)
        return await asyncio.to_thread(self.server_at, running.base_url, running.key)

    def client(self, access: dict[str, Any]) -> "Client":
        from livectx.models.compatible import chat_completions

        return chat_completions(self._weights.label, access)

    def request_settings(self, *, has_tools: bool) -> "ModelSettings":
        return {
            "temperature": 0,
            "max_tokens": self._window // 8,
            # A reasoning model would spend minutes of a CPU, and all those tokens, on thinking.
            "extra_body": {"chat_template_kwargs": {"enable_thinking": False}},
        }

    async def inspect(self, server: "Server") -> ServerFacts:
        return ServerFacts(runs_it=True)

    async def served_window(self, server: "Server") -> int:
        """llama.cpp gives a model no more than it was trained with."""
        properties = await server.json("GET", f"{server.url.removesuffix('/v1')}/props")
        return int(properties["default_generation_settings"]["n_ctx"])
