"""How a model's window is shared between the question, the data and the history."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from livectx.engine.history import Past
from livectx.errors import ModelError
from livectx.shrink.tokens import count_each
from livectx.store.chat_records import Part

_PER_PART = 6  # what a chat template adds around a message
_TOOL_PREAMBLE = 150
_LEAST_DATA = 20
_HISTORY_SHARE = 0.25  # of the room, kept for history however much data there is


@dataclass(frozen=True)
class Budget:
    history: list[Part]
    """The latest turns that fit."""
    forgotten: int
    """How many of the earliest turns did not."""
    data_limit: int
    """The most tokens that one result may take."""


def room_in(window: int) -> int:
    """How many tokens to send at most.

    The answer needs some of the window, and other families' tokenizers count more than ours.
    """
    for_answer = min(window // 8, 8192)
    return int((window - for_answer) * 0.8)


def budget(fixed: list[Part], data: list[int], history: Sequence[Past], room: int) -> Budget:
    """Share `room` between the parts that cannot be cut, results of the given sizes, and history.

    The earliest turns go first, then the largest results are cut.
    """
    taken = size(counted(fixed))
    needed = taken + sum(min(tokens, _LEAST_DATA) for tokens in data)
    if needed > room:
        raise ModelError(
            f"The question and the contexts need at least {needed:,} tokens, and this model has "
            f"room for {room:,}. Shorten the question, turn some contexts off, or choose a model "
            "with a larger window."
        )
    free = room - taken
    for_history = max(free - sum(data), int((room - needed) * _HISTORY_SHARE))
    turns = _latest(history, for_history)
    parts = [part for turn in turns for part in turn]
    return Budget(parts, len(history) - len(turns), _fair_limit(data, free - size(parts)))


def counted(parts: list[Part]) -> list[Part]:
    counts = count_each([part.whole for part in parts])
    return [replace(part, tokens=tokens) for part, tokens in zip(parts, counts, strict=True)]


def size(parts: Sequence[Part]) -> int:
    """The tokens that counted parts take in a request."""
    preamble = _TOOL_PREAMBLE if any(part.role == "tool" for part in parts) else 0
    return preamble + sum(part.tokens + _PER_PART for part in parts)


def _latest(history: Sequence[Past], room: int) -> list[list[Part]]:
    """The latest turns that fit, oldest first."""
    kept = []
    for turn in reversed(history):
        parts = counted(turn.full)
        if size(parts) > room:
            parts = counted(turn.brief)
        if size(parts) > room:
            break
        kept.append(parts)
        room -= size(parts)
    return kept[::-1]


def _fair_limit(sizes: list[int], room: int) -> int:
    """The largest size that may stay whole. Small data is untouched, and large shares the rest."""
    left = len(sizes)
    for tokens in sorted(sizes):
        if tokens * left > room:
            return max(room // left, 1)
        room -= tokens
        left -= 1
    return max(sizes, default=0)
