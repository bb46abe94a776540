"""What a forecast takes for granted."""

import math
from dataclasses import astuple, dataclass

from livectx.errors import UsageError

DAYS = 30
"""In a month."""


@dataclass(frozen=True)
class Assumptions:
    messages_per_day: float = 1000
    hours_per_day: float = 8
    """The messages come at random within this many hours."""
    cache_seconds: float = 300
    """For "Push with a cache", of a context that has no cache of its own."""
    pull_rate: float = 0.2
    """Calls per message, for a context whose own rate the log does not show."""
    input_price: float | None = None
    """USD per million tokens, in place of the price of the model in Settings."""
    output_price: float | None = None
    messages_per_conversation: float = 4
    question_tokens: float = 30
    answer_tokens: float = 200
    use_chats: bool = True
    """Whether what the logged chats show comes before these assumptions."""

    def __post_init__(self) -> None:
        if not all(0 <= amount < math.inf for amount in astuple(self) if amount is not None):
            raise UsageError("Each assumption must be a number, and none can be negative.")
        if not 0 < self.hours_per_day <= 24:
            raise UsageError("The hours in use a day must be above 0 and at most 24.")
        if self.messages_per_conversation < 1:
            raise UsageError("A conversation has at least 1 message.")

    @property
    def messages(self) -> float:
        """In a month."""
        return self.messages_per_day * DAYS

    @property
    def earlier_messages(self) -> float:
        """How many messages come before the average one in its conversation."""
        return (self.messages_per_conversation - 1) / 2
