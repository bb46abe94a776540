"""Where a model's input goes. `locate` is the one rule, for consent, prices and labels alike."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from livectx.models.model import Model

# A server that offers one of these is a gateway: their weights are not published.
_CLOSED_MODEL = re.compile(
    r"""(?:^|(?<=[/.:@]))
    (?: (?:chat)?gpt-?\d(?<!gpt2)(?<!gpt-2)(?!all) | gpt-chat | o\d(?:-|$) | claude | gemini | grok
      | sonar | deepseek-(?:chat|reasoner) | qwen[\d.]*-(?:max|plus|turbo|flash)
      | \w+stral-\w+-latest | nova-(?:micro|lite|pro|premier) ).*""",
    re.IGNORECASE | re.VERBOSE,
)
# How gateways name a model that they pass on to a seller.
_ROUTED_MODEL = re.compile(
    r"(?:anthropic|azure|azure_ai|bedrock|fireworks_ai|groq|openrouter|together_ai|vertex_ai)/",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Destination:
    """Who gets the data that is sent to a model."""

    name: str
    """The server that gets the request. Consent is given to this name."""
    place: Literal["machine", "network", "hosted", "unconfirmed"]
    """Unconfirmed is a server on loopback that may or may not pass requests on."""
    sentence: str

    @property
    def hosted(self) -> bool:
        return self.place == "hosted"

    @property
    def stays(self) -> bool:
        """Whether the data is known to stay on this machine, or inside the user's network."""
        return self.place in ("machine", "network")

    @property
    def unconfirmed(self) -> bool:
        return self.place == "unconfirmed"

    @property
    def question(self) -> str:
        """What to ask the workspace's owner of an unconfirmed server."""
        return (
            f"Does the server at {self.name} run its models on this machine? "
            "A gateway passes your data on to a hosted provider. You are asked once."
        )


@dataclass(frozen=True)
class ServerFacts:
    """What a server says of a model. Most say nothing."""

    runs_it: bool = False
    relay: str = ""
    """The host that it passes requests on to."""
    calls_tools: bool = True


def locate(model: "Model", facts: ServerFacts) -> Destination:
    server = model.server_name
    if facts.relay:
        route = f"{facts.relay} through {server}"
        return Destination(route, "hosted", f"Data goes through {server} to {facts.relay}")

    if not model.on_loopback and not model.inside_network:
        return Destination(server, "hosted", f"Data goes to {server}")

    through = Destination(server, "hosted", f"Data goes through {server} to a hosted model")
    name = model.choice.name
    if name.lower().endswith("cloud"):
        return through
    if not facts.runs_it and (_ROUTED_MODEL.match(name) or model.is_sold()):
        return through

    if not model.on_loopback:
        return Destination(server, "network", f"Data stays inside your network, at {server}")
    if facts.runs_it or model.declared_local:
        return Destination(server, "machine", "Data stays on this machine")
    if model.declared_local is None:
        return Destination(server, "unconfirmed", f"Data goes to {server}, which may pass it on")
    return through


def closed_name(name: str) -> str:
    """The maker's own name for a model that only a provider can run; empty for any other."""
    found = _CLOSED_MODEL.search(name)
    return found[0] if found else ""
