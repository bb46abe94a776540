"""What fitting gives back."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kept:
    """A part of the whole result that the model gets, and why, in words for a person."""

    part: str
    reason: str


@dataclass(frozen=True)
class Fitted:
    """A result as the model gets it. `notice` tells the person what was left out."""

    text: str
    tokens: int
    truncated: bool = False
    notice: str = ""
    kept: tuple[Kept, ...] = ()
