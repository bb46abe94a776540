"""What a model charges. An unknown price is None, never zero."""

import re
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from livectx import network
from livectx.store.settings import ModelChoice

# The price table's names for providers.
_LISTED = {
    "openai": "openai",
    "anthropic": "anthropic",
    "gemini": "google",
    "openrouter": "openrouter",
}
# Nobody runs these on a machine of their own: a server that offers one is a gateway to its maker.
_CLOSED = re.compile(r"(?:[\w-]+/)?((?:gpt-(?!oss)|o\d|claude|gemini|grok).*)", re.IGNORECASE)


class Charge(NamedTuple):
    """USD for the two sides of one request."""

    input: float | None
    output: float | None

    @property
    def total(self) -> float | None:
        return None if self.input is None or self.output is None else self.input + self.output


def charge(
    choice: ModelChoice, sent: int, received: int, cached: int = 0, *, hosted: bool = False
) -> Charge:
    """`cached` is the part of `sent` that the provider had cached. `hosted` is true if the server said it relays."""
    if choice.input_price is not None and choice.output_price is not None:
        usual = Charge(None, None)
    elif not hosted and _runs_here(choice):
        usual = Charge(0.0, 0.0)
    else:
        usual = _listed(choice, sent, received, min(cached, sent))
    return Charge(
        usual.input if choice.input_price is None else sent * choice.input_price / 1e6,
        usual.output if choice.output_price is None else received * choice.output_price / 1e6,
    )


def _runs_here(choice: ModelChoice) -> bool:
    if choice.provider == "embedded":
        return True
    if (
        choice.provider in _LISTED
        or _CLOSED.match(choice.name)
        or choice.name.lower().endswith((":cloud", "-cloud"))
    ):
        return False
    try:
        return not choice.base_url.strip() or network.is_loopback(
            urlsplit(choice.base_url.strip()).hostname or ""
        )
    except ValueError:
        return False


def _listed(choice: ModelChoice, sent: int, received: int, cached: int) -> Charge:
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=sent, output_tokens=received, cache_read_tokens=cached)
    name = choice.name.strip().removeprefix("models/")
    provider = _LISTED.get(choice.provider)
    lookups: list[tuple[str, dict[str, Any]]] = [
        (
            name,
            {"provider_id": provider}
            if provider
            else {"provider_api_url": choice.base_url.strip()},
        )
    ]
    if closed := _CLOSED.match(name):
        lookups.append((closed[1], {}))
    for model, seller in lookups:
        try:
            found = calc_price(usage, model, **seller)
        except (LookupError, ValueError):
            continue
        # The table also lists models without a price. Only one that calls itself free is taken to be so.
        if found.total_price or not (sent or received) or name.endswith(":free"):
            return Charge(float(found.input_price), float(found.total_price - found.input_price))
    return Charge(None, None)
