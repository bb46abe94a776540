"""Questions to start an empty chat with."""

from collections.abc import Sequence

from livectx import samples
from livectx.definition import Context, inputs
from livectx.definition.values import as_text

_FOR_SAMPLES = {
    "weather": "What is the weather in Seoul?",
    "notices": "What time is the fire drill today?",
    "rates": "How many Korean won is one US dollar?",
    "orders": "Who placed order ORD-11873?",
    "search": "How many days do I have to get a refund?",
}
_SHOWN = 5


def starters(on: Sequence[Context], available: Sequence[Context]) -> list[tuple[Context, str]]:
    """A question for the first few contexts that are on or, if none is, that are ready to be."""
    chosen = on or [context for context in available if _is_ready(context)]
    return [(context, _question(context)) for context in chosen[:_SHOWN]]


def _is_ready(context: Context) -> bool:
    if context.confirm:
        return False
    return context.mode == "pull" or not any(item.required for item in inputs(context))


def _question(context: Context) -> str:
    host, _, path = context.url.partition("://")[2].partition("/")
    route = path.partition("/")[0]
    if host == samples.HOST and route in _FOR_SAMPLES:
        return _FOR_SAMPLES[route]
    if context.mode == "pull":
        examples = context.checks[0].variables if context.checks else {}
        values = (examples.get(item.name, item.sample) for item in inputs(context) if item.required)
        subject = ", ".join(as_text(value) for value in values if value is not None)
        if subject:
            return f"What does {context.name} say about {subject}?"
        if any(item.required for item in inputs(context)):
            return f"What can you look up with {context.name}?"
    return f"Summarise the latest from {context.name}."
