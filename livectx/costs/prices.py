"""The prices that a forecast uses for the model's tokens."""

from collections.abc import Mapping
from typing import NamedTuple

from livectx.costs.assumptions import Assumptions
from livectx.costs.totals import Totals
from livectx.errors import UsageError
from livectx.models import Models

_TOKENS = 1000


class Prices(NamedTuple):
    """USD per token; None if unknown."""

    model_id: str
    label: str
    input: float | None
    output: float | None
    as_billed: bool = False
    """`input` is the mean that the logged chats paid, so it holds discounts for cached prompts."""

    def overridden(self, assumed: Assumptions) -> "Prices":
        """With the prices that `assumed` names in place of these."""
        prices = self
        if assumed.input_price is not None:
            prices = prices._replace(input=assumed.input_price / 1e6, as_billed=False)
        if assumed.output_price is not None:
            prices = prices._replace(output=assumed.output_price / 1e6)
        return prices


def prices_of(models: Models, logged: Mapping[str, Totals]) -> Prices:
    """Of the model in Settings. `logged` holds the usage of each model in chats."""
    try:
        model = models.get()
    except UsageError:
        return Prices("", "", None, None)
    usage = model.estimate(_TOKENS, _TOKENS)
    listed = Prices(
        model.id,
        model.label,
        None if usage.input_cost is None else usage.input_cost / _TOKENS,
        None if usage.output_cost is None else usage.output_cost / _TOKENS,
    )
    billed = logged.get(model.id, Totals())
    is_fixed = model.choice.input_price is not None or listed.input == 0
    if is_fixed or billed.unpriced_tokens or not (billed.model_cost and billed.input_tokens):
        return listed
    output = billed.model_cost / billed.model_tokens if listed.output is None else listed.output
    input_cost = billed.model_cost - billed.output_tokens * output
    if input_cost <= 0:
        return listed
    return listed._replace(input=input_cost / billed.input_tokens, output=output, as_billed=True)
