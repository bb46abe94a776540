"""The columns that a question is answered in. None sees another's answer to the same question."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from livectx.definition import Context
from livectx.errors import UsageError
from livectx.models import Model, Models
from livectx.store.chat_records import Comparison, Setup

COMPARISONS: dict[Comparison, str] = {
    "": "Off",
    "contexts": "Without and with contexts",
    "modes": "Push and Pull",
    "models": "Two models",
}

CONTINUES = {
    "main": ("main", "pull", "push"),
    "second": ("second", "main", "pull", "push"),
    "push": ("push", "main"),
    "pull": ("pull", "main"),
    "without": ("without",),
}
"""For each lane, the lanes whose earlier replies it takes as its history, best first."""


@dataclass(frozen=True)
class Lane:
    key: str
    heading: str
    model: Model
    contexts: list[Context]
    """In the mode that this lane uses them in."""
    values: dict[str, dict[str, Any]]
    """What was typed for them, by context name."""


def lanes(setup: Setup, contexts: list[Context], model: Model, models: Models) -> list[Lane]:
    typed = {context.name: setup.values.get(context.id, {}) for context in contexts}
    for_push = {context.name: typed[context.name] for context in contexts if context.mode == "push"}
    match setup.compare:
        case "contexts":
            return [
                Lane("without", "Without contexts", model, [], {}),
                Lane("main", "With contexts", model, contexts, for_push),
            ]
        case "modes":
            pushed = [replace(context, mode="push") for context in contexts]
            pulled = [replace(context, mode="pull") for context in contexts]
            return [
                Lane("push", "As Push", model, pushed, typed),
                Lane("pull", "As Pull", model, pulled, for_push),
            ]
        case "models":
            if not setup.second_model:
                raise UsageError("Choose the second model to compare with.")
            second = models.get(setup.second_model)
            return [
                Lane("main", model.label, model, contexts, for_push),
                Lane("second", second.label, second, contexts, for_push),
            ]
    return [Lane("main", "", model, contexts, for_push)]
