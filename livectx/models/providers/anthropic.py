"""Anthropic's Messages API."""

from typing import TYPE_CHECKING, Any

from livectx.models.model import Model

if TYPE_CHECKING:
    from pydantic_ai.models import Model as Client
    from pydantic_ai.settings import ModelSettings

    from livectx.models.server import Server


class Anthropic(Model):
    provider = "anthropic"
    title = "Anthropic"
    default_url = "https://api.anthropic.com"
    key_variable = "ANTHROPIC_API_KEY"
    price_list = "anthropic"
    has_own_library = True

    @property
    def url(self) -> str:
        return super().url.removesuffix("/messages").removesuffix("/v1")

    def client(self, access: dict[str, Any]) -> "Client":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(self.choice.name, provider=AnthropicProvider(**access))

    def request_settings(self, *, has_tools: bool) -> "ModelSettings":
        return prompt_caching(has_tools=has_tools)

    async def list_names(self, server: "Server") -> list[str]:
        headers = server.authorization | {"anthropic-version": "2023-06-01"}
        listing = await server.json("GET", f"{server.url}/v1/models?limit=1000", headers=headers)
        return [entry["id"] for entry in listing["data"]]


def prompt_caching(*, has_tools: bool) -> "ModelSettings":
    """Claude caches only what it is asked to, and a write costs 1.25 times the input price.

    The messages are sent again after a tool call. Without tools they end in Push data, which the
    next request replaces, so only the instructions are worth writing.
    """
    return {"cache": {"messages": has_tools}}
