"""What an import would change, for a person to see before it does."""

from collections.abc import Sequence
from dataclasses import dataclass

from livectx.definition import Context
from livectx.definition.keys import secret_origins
from livectx.definition.model import name_key
from livectx.store import Store
from livectx.store.origins import listed


@dataclass(frozen=True)
class Exposure:
    """A secret that the workspace holds, and where an imported definition would send it."""

    secret: str
    would_go_to: tuple[str, ...]
    belongs_to: tuple[str, ...]

    def __str__(self) -> str:
        text = f"{self.secret} would be sent to {', '.join(self.would_go_to)}"
        if self.belongs_to:
            text += f" (it belongs to {listed(self.belongs_to)})"
        return text


@dataclass(frozen=True)
class Review:
    taken: list[str]
    """The names that contexts in the workspace have already."""
    exposures: list[Exposure]
    missing: list[str]
    """The secrets that are still to be entered."""


def review(store: Store, contexts: Sequence[Context]) -> Review:
    existing = {name_key(context.name) for context in store.contexts.all()}
    taken = [context.name for context in contexts if name_key(context.name) in existing]
    held = store.secrets.sources()
    exposures = []
    missing = []
    for context in contexts:
        for name, origins in secret_origins(context).items():
            if name in context.pasted:
                continue
            if name in held:
                belongs_to = store.secrets.origins(name)
                exposures.append(Exposure(name, tuple(origins), tuple(belongs_to)))
            else:
                missing.append(name)
    return Review(taken, list(dict.fromkeys(exposures)), list(dict.fromkeys(missing)))
