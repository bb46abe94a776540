"""What a request costs."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from livectx.models.destination import Destination, closed_name
from livectx.models.messages import Usage

if TYPE_CHECKING:
    from livectx.models.model import Model

Costs = tuple[float, float]
"""USD for the input, and for the output."""


def priced(
    usage: Usage, model: "Model", destination: Destination, billed: float | None = None
) -> Usage:
    """`usage` with its costs. `billed` is what the server says that it charged."""
    costs = _usual_costs(usage, model, destination)
    if billed is not None:
        costs = _divide(billed, costs, usage)
    input_cost, output_cost = costs or (None, None)

    choice = model.choice
    if choice.input_price is not None:
        input_cost = usage.input_tokens * choice.input_price / 1e6
    if choice.output_price is not None:
        output_cost = usage.output_tokens * choice.output_price / 1e6
    return replace(usage, input_cost=input_cost, output_cost=output_cost)


def _usual_costs(usage: Usage, model: "Model", destination: Destination) -> Costs | None:
    presumed_local = destination.unconfirmed and not model.price_list
    if destination.place == "machine" or presumed_local:
        return 0.0, 0.0
    return listed_costs(usage, model)


def listed_costs(usage: Usage, model: "Model") -> Costs | None:
    """By the price table: at this server, else at this provider, else from the model's maker."""
    import genai_prices

    cached = min(usage.cached_tokens, usage.input_tokens)
    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=cached,
        cache_write_tokens=min(usage.cache_write_tokens, usage.input_tokens - cached),
    )
    name = model.choice.name.removeprefix("models/")
    lookups: list[dict[str, Any]] = [{"model_ref": name, "provider_api_url": model.url}]
    if model.price_list:
        lookups.append({"model_ref": name, "provider_id": model.price_list})
    if closed_name(name):
        lookups.append({"model_ref": closed_name(name)})

    # The table also lists models without a price. Zero is believed only where there is a reason.
    may_be_free = name.endswith(":free") or usage.input_tokens + usage.output_tokens == 0
    for lookup in lookups:
        try:
            found = genai_prices.calc_price(tokens, **lookup)
        except (LookupError, ValueError):
            continue
        if found.total_price or may_be_free:
            return float(found.input_price), float(found.total_price - found.input_price)
    return None


def _divide(total: float, listed: Costs | None, usage: Usage) -> Costs:
    """Divide a bill between input and output as the listed prices would, else by tokens."""
    if listed and sum(listed):
        input_share = listed[0] / sum(listed)
    else:
        input_share = usage.input_tokens / (usage.input_tokens + usage.output_tokens)
    input_cost = total * input_share
    return input_cost, total - input_cost
