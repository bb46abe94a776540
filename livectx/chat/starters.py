"""Questions that the samples can answer. For other contexts, only a demo knows good ones."""

from collections.abc import Sequence

from livectx.definition import Context
from livectx.store.contexts import is_sample

_QUESTIONS = {
    "city-weather": "What is the weather in Seoul?",
    "todays-notices": "What time is the fire drill today?",
    "exchange-rates": "How many Korean won is one US dollar?",
    "shop-orders": "Who placed order ORD-11873?",
    "help-search": "How many days do I have to get a refund?",
}


def starters(on: Sequence[Context], available: Sequence[Context]) -> list[tuple[Context, str]]:
    """For the samples that are on; with none on, for all, until the user has a context too."""
    if not on and all(map(is_sample, available)):
        on = available
    samples = [context for context in on if is_sample(context) and context.id in _QUESTIONS]
    return [(context, _QUESTIONS[context.id]) for context in samples]
