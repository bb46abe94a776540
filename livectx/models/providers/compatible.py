"""Any server that speaks OpenAI's Chat Completions."""

from typing import TYPE_CHECKING, Any

from livectx.models.model import Model

if TYPE_CHECKING:
    from pydantic_ai.models import Model as Client


class Compatible(Model):
    provider = "compatible"
    title = "OpenAI-compatible"

    def client(self, access: dict[str, Any]) -> "Client":
        from livectx.models.compatible import chat_completions

        return chat_completions(self.choice.name, access)
