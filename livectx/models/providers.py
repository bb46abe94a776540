"""The providers that livectx can talk to, and where a chosen model's data goes."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from livectx import network
from livectx.errors import UsageError
from livectx.models import embedded
from livectx.store import Store
from livectx.store.settings import ModelChoice


@dataclass(frozen=True)
class Provider:
    label: str
    base_url: str = ""
    key_variable: str = ""
    """The environment variable that usually holds its key. A provider that has one needs a key."""


PROVIDERS = {
    "embedded": Provider("Embedded"),
    "ollama": Provider("Ollama", "http://127.0.0.1:11434/v1"),
    "openai": Provider("OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": Provider("Anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    "gemini": Provider("Gemini", "https://generativelanguage.googleapis.com", "GEMINI_API_KEY"),
    "openrouter": Provider("OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "compatible": Provider("OpenAI-compatible"),
}
_OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Destination:
    """Who gets the data that is sent to a model."""

    name: str
    hosted: bool
    sentence: str


def parse_model(model: str | None, base_url: str | None, current: ModelChoice) -> ModelChoice:
    """The model that `--model` and `--base-url` name. `current`, from Settings, fills in what it knows of it."""
    if base_url:
        if not model:
            raise UsageError("--base-url needs --model, the name of a model on that server.")
        choice = ModelChoice(provider="compatible", name=model, base_url=base_url.strip())
    elif model:
        provider, _, name = model.partition(":")
        if provider.lower() not in PROVIDERS:
            raise UsageError(
                f"Write the model as PROVIDER:NAME, where PROVIDER is one of {', '.join(PROVIDERS)}; or add --base-url."
            )
        provider = provider.lower()
        choice = ModelChoice(
            provider=provider, name=name, base_url=current.base_url * (provider == current.provider)
        )
    else:
        return current
    check(choice)
    if (choice.provider, api_url(choice)) != (current.provider, api_url(current)):
        return choice
    return current if choice.name == current.name else sibling(current, choice.name)


def sibling(choice: ModelChoice, name: str) -> ModelChoice:
    """Another model on the same server."""
    return ModelChoice(
        provider=choice.provider,
        name=name,
        base_url=choice.base_url,
        inside_network=choice.inside_network,
    )


def check(choice: ModelChoice, *, named: bool = True) -> None:
    """Raises if the choice is incomplete. Without `named`, it is enough that it gives a server."""
    if choice.provider not in PROVIDERS:
        raise UsageError(
            f"There is no provider '{choice.provider}'. Choose one of {', '.join(PROVIDERS)}."
        )
    if choice.provider == "embedded":
        return
    try:
        address = urlsplit(api_url(choice))
        usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UsageError(
            "The server's URL must be a web address, such as http://127.0.0.1:8080/v1."
        )
    if "@" in address.netloc or address.query:
        raise UsageError(
            "The server's URL cannot hold a password or a query. Its API key has a field of its own."
        )
    if named and not choice.name.strip():
        raise UsageError(f"Name a model of {PROVIDERS[choice.provider].label}.")


def api_url(choice: ModelChoice) -> str:
    """The root of the API, also when a whole endpoint or Ollama's bare address was pasted."""
    url = choice.base_url.strip() or PROVIDERS.get(choice.provider, Provider("")).base_url
    url = url.rstrip("/").removesuffix("/chat/completions")
    return (
        url.removesuffix("/api").removesuffix("/v1") + "/v1"
        if _is_ollama(choice.provider, url)
        else url
    )


def is_ollama(choice: ModelChoice) -> bool:
    return _is_ollama(choice.provider, api_url(choice))


def _is_ollama(provider: str, url: str) -> bool:
    return provider == "ollama" or (provider == "compatible" and f":{_OLLAMA_PORT}/" in f"{url}/")


def label(choice: ModelChoice) -> str:
    return f"{embedded.NAME} (embedded)" if choice.provider == "embedded" else choice.name


def server_name(choice: ModelChoice) -> str:
    """The provider's name, or the server's address where it is not the provider's own."""
    if choice.provider == "embedded":
        return "The embedded model"
    return (
        PROVIDERS[choice.provider].label
        if _is_official(choice)
        else urlsplit(api_url(choice)).netloc
    )


def destination(choice: ModelChoice, relay: str = "") -> Destination:
    """Where the model's input goes. `relay` is the host that the server says it passes requests on to."""
    name = server_name(choice)
    if choice.provider != "embedded":
        if not relay and choice.name.lower().endswith((":cloud", "-cloud")):
            relay = "ollama.com"
        if relay:
            return Destination(relay, True, f"Data goes through {name} to {relay}")
        if not network.is_loopback(urlsplit(api_url(choice)).hostname or ""):
            if choice.inside_network and not _is_official(choice):
                return Destination(name, False, f"Data stays inside your network, at {name}")
            return Destination(name, True, f"Data goes to {name}")
    return Destination(name, False, "Data stays on this machine")


def key_slot(choice: ModelChoice) -> str:
    """The name that the model's key is held under. A key belongs to one server, and is never sent to another."""
    if _is_official(choice):
        return choice.provider
    address = urlsplit(api_url(choice))
    return f"{address.scheme}://{address.netloc.lower()}"


def api_key(store: Store, choice: ModelChoice) -> str:
    """The key saved for this server; else, for a provider's own address only, the one in its usual variable."""
    variable = PROVIDERS[choice.provider].key_variable if _is_official(choice) else ""
    return (
        store.secrets.model_key(key_slot(choice)) or (variable and os.environ.get(variable)) or ""
    ).strip()


def needs_key(choice: ModelChoice) -> bool:
    return bool(PROVIDERS[choice.provider].key_variable) and _is_official(choice)


def _is_official(choice: ModelChoice) -> bool:
    return api_url(choice) == PROVIDERS[choice.provider].base_url
