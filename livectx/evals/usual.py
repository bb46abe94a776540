"""The variants that most suites are worth running with."""

from collections.abc import Mapping, Sequence
from typing import Any

from livectx.definition import Context, to_table
from livectx.definition.model import DEFAULT_PROCESS
from livectx.errors import UsageError
from livectx.evals.suite import Variant

DRAFT = "unsaved draft"


def usual_variants(contexts: Sequence[Context]) -> list[Variant]:
    """Those of unprocessed, compact, push and pull that differ from the saved contexts."""
    unprocessed = {"process": DEFAULT_PROCESS, "picks": [], "most_items": 0, "compact": False}
    changes: list[tuple[str, dict[str, Any], list[Context]]] = [
        ("unprocessed", unprocessed, [one for one in contexts if _is_processed(one)]),
        ("compact", {"compact": True}, [one for one in contexts if not one.compact]),
        ("push", {"mode": "push"}, [one for one in contexts if _can_be_pushed(one)]),
        ("pull", {"mode": "pull"}, [one for one in contexts if one.mode == "push"]),
    ]
    return [
        Variant(name, contexts={context.name: dict(keys) for context in changed})
        for name, keys, changed in changes
        if changed
    ]


def draft_variant(edits: Sequence[tuple[Context, Context]]) -> Variant | None:
    """From pairs of a saved context and its draft. None if no draft differs in what a run uses."""
    contexts = {}
    for saved, draft in edits:
        if draft.pasted != saved.pasted:
            raise UsageError(f"The draft of {saved.name} holds a new key. Save it to run it.")
        keys = _differences(to_table(saved), to_table(draft))
        keys.pop("checks", None)
        if keys:
            contexts[saved.name] = keys
    return Variant(DRAFT, contexts=contexts) if contexts else None


def _is_processed(context: Context) -> bool:
    return context.has_function or context.compact or any(context.all_picks)


def _can_be_pushed(context: Context) -> bool:
    """A Pull POST may change something, and Push would send it for every case."""
    return context.mode == "pull" and not context.confirm and context.method == "GET"


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """What a variant must override to make `new` of `old`."""
    keys: dict[str, Any] = dict.fromkeys(old.keys() - new.keys())
    for key, value in new.items():
        if old.get(key) == value:
            continue
        are_tables = isinstance(value, dict) and isinstance(old.get(key), dict)
        keys[key] = _differences(old[key], value) if are_tables else value
    return keys
