"""The columns that a question is answered in. Each has its own history, so none sees another's data."""

from dataclasses import dataclass

from livectx.definition import Context
from livectx.definition.model import Mode
from livectx.errors import UsageError
from livectx.models import providers
from livectx.store.chat_records import Comparison, Setup
from livectx.store.settings import ModelChoice

COMPARISONS: dict[Comparison, str] = {
    "": "Off",
    "contexts": "Without and with contexts",
    "modes": "Push and Pull",
    "models": "Two models",
}


@dataclass(frozen=True)
class Lane:
    key: str
    heading: str
    model: ModelChoice
    contexts: list[Context]
    mode: Mode | None = None
    """In place of each context's own."""

    def mode_of(self, context: Context) -> Mode:
        return self.mode or context.mode


def lanes(setup: Setup, contexts: list[Context], model: ModelChoice) -> list[Lane]:
    match setup.compare:
        case "contexts":
            return [
                Lane("without", "Without contexts", model, []),
                Lane("main", "With contexts", model, contexts),
            ]
        case "modes":
            return [
                Lane("push", "As Push", model, contexts, "push"),
                Lane("pull", "As Pull", model, contexts, "pull"),
            ]
        case "models":
            if not setup.rival:
                raise UsageError("Choose the second model under Side by side.")
            return [
                Lane("main", providers.label(model), model, contexts),
                Lane("rival", providers.label(setup.rival), setup.rival, contexts),
            ]
    return [Lane("main", "", model, contexts)]
