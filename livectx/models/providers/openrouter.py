"""OpenRouter, which sells many makers' models and reports what it billed for each request."""

from typing import TYPE_CHECKING, Any

from livectx.models.model import Model
from livectx.models.providers.anthropic import prompt_caching
from livectx.models.providers.compatible import Compatible
from livectx.store.settings import ModelChoice

if TYPE_CHECKING:
    from pydantic_ai.models import Model as Client
    from pydantic_ai.settings import ModelSettings


class OpenRouter(Model):
    provider = "openrouter"
    title = "OpenRouter"
    default_url = "https://openrouter.ai/api/v1"
    key_variable = "OPENROUTER_API_KEY"
    price_list = "openrouter"

    @classmethod
    def serves(cls, choice: ModelChoice) -> bool:
        at_its_url = choice.base_url.strip().startswith(cls.default_url)
        return super().serves(choice) or (Compatible.serves(choice) and at_its_url)

    def client(self, access: dict[str, Any]) -> "Client":
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        from livectx.models.compatible import MUST_FINISH

        provider = OpenRouterProvider(**access)
        return OpenRouterModel(self.choice.name, provider=provider, profile=MUST_FINISH)

    def request_settings(self, *, has_tools: bool) -> "ModelSettings":
        if "anthropic/" in self.choice.name:
            return prompt_caching(has_tools=has_tools)
        return {}
