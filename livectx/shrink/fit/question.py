"""What was asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Question:
    """The user's message, a Pull call's arguments, and the user's message before this one."""

    message: str = ""
    arguments: Mapping[str, object] = field(default_factory=dict)
    earlier: str = ""
