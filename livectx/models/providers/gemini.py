"""Google's Gemini API."""

from typing import TYPE_CHECKING, Any

from livectx.models.model import Model

if TYPE_CHECKING:
    from pydantic_ai.models import Model as Client

    from livectx.models.server import Server


class Gemini(Model):
    provider = "gemini"
    title = "Gemini"
    default_url = "https://generativelanguage.googleapis.com"
    key_variable = "GEMINI_API_KEY"
    price_list = "google"
    has_own_library = True

    @property
    def url(self) -> str:
        return super().url.removesuffix("/v1beta")

    def client(self, access: dict[str, Any]) -> "Client":
        from google.genai.types import HttpRetryOptions
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        # The other libraries make three attempts by default. This one makes one.
        retries = HttpRetryOptions(attempts=3, initial_delay=0.5, jitter=0.25)
        provider = GoogleProvider(**access, retry_options=retries)
        return GoogleModel(self.choice.name, provider=provider)

    async def list_names(self, server: "Server") -> list[str]:
        url = f"{server.url}/v1beta/models?pageSize=1000"
        listing = await server.json("GET", url, headers={"x-goog-api-key": server.key})
        return [
            entry["name"].removeprefix("models/")
            for entry in listing["models"]
            if "generateContent" in entry.get("supportedGenerationMethods", [])
        ]
