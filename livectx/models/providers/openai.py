"""OpenAI's Responses API, at OpenAI or at another URL such as Azure OpenAI's."""

from typing import TYPE_CHECKING, Any

from livectx.models.model import Model

if TYPE_CHECKING:
    from pydantic_ai.models import Model as Client
    from pydantic_ai.settings import ModelSettings


class OpenAI(Model):
    provider = "openai"
    title = "OpenAI"
    default_url = "https://api.openai.com/v1"
    key_variable = "OPENAI_API_KEY"
    price_list = "openai"
    has_own_library = True

    @property
    def url(self) -> str:
        return super().url.removesuffix("/responses")

    def client(self, access: dict[str, Any]) -> "Client":
        from pydantic_ai.models.openai import OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider

        return OpenAIResponsesModel(self.choice.name, provider=OpenAIProvider(**access))

    def request_settings(self, *, has_tools: bool) -> "ModelSettings":
        from pydantic_ai.models.openai import OpenAIResponsesModelSettings

        return OpenAIResponsesModelSettings(openai_store=False)
