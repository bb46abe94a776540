"""The providers. To add one, write a subclass of `Model` in a module here, and list it below."""

from pkgutil import resolve_name

from livectx.models.model import Model

# In the order that Settings offers them. The first that serves a choice gets it.
_CLASSES = [
    "embedded:Embedded",
    "ollama:Ollama",
    "openai:OpenAI",
    "anthropic:Anthropic",
    "gemini:Gemini",
    "openrouter:OpenRouter",
    "compatible:Compatible",
]

_kinds = [resolve_name(f"{__name__}.{name}") for name in _CLASSES]
PROVIDERS: dict[str, type[Model]] = {kind.provider: kind for kind in _kinds}
