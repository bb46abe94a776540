"""Which tools to offer a tiny model, and which of its calls to believe.

Given every tool, such a model calls the first that it can, with a value that it makes up. Words
that the question shares with a context's name and Notes are better evidence.
"""

import re
from collections.abc import Iterable, Sequence

from livectx.definition import Context
from livectx.definition.tool import Tool
from livectx.engine.results import Slot
from livectx.engine.turn import Turn
from livectx.models import ToolCall
from livectx.shrink import jsontext
from livectx.shrink.fit.language import fold
from livectx.shrink.fit.question import Query, Term


class Shortlist:
    def __init__(self, turn: Turn, tools: Iterable[Tool], pushed: Sequence[Slot]) -> None:
        self._turn = turn
        self._tools = {tool.name: tool for tool in tools}
        terms = self._terms(turn.question)
        push_notes = "\n".join(_about(one) for one in turn.contexts if one.mode == "push")
        others = [term for term in terms if not term.is_in(push_notes)]
        self.named = [
            name
            for name, tool in self._tools.items()
            if any(term.is_in(_about(tool.context)) for term in others)
        ]
        """The tools whose Notes have a word of the question that no Push context's have."""
        self.is_about_push = len(others) < len(terms) or _covers(pushed, terms)

    @property
    def offered(self) -> list[str]:
        if self.named or self.is_about_push:
            return self.named
        return list(self._tools)

    def believes(self, call: ToolCall) -> bool:
        """Unless the question points at the tool, its text must come from the conversation."""
        if call.name not in self.offered:
            return False
        if call.name in self.named:
            return True
        try:
            arguments = jsontext.loads(call.arguments.strip() or "{}")
        except (ValueError, RecursionError):
            return False
        values = arguments.values() if isinstance(arguments, dict) else []
        texts = [value for value in values if isinstance(value, str)]
        return not texts or any(self._has_source(text, self._tools[call.name]) for text in texts)

    def _has_source(self, text: str, tool: Tool) -> bool:
        from anyascii import anyascii

        said = [f"{reply.question}\n{reply.answer}" for reply in self._turn.history]
        conversation = "\n".join([*said, self._turn.question])
        choices = [str(value) for spec in tool.context.variables.values() for value in spec.enum]
        known = fold("\n".join([conversation, _about(tool.context), *choices]))
        terms = [term for term in self._terms(text) if term.text not in tool.schema["properties"]]
        if any(term.is_in(known) for term in terms):
            return True
        spelled = re.sub(r"\W", "", anyascii(text)).lower()  # Busan, for 부산
        if not spelled or conversation.isascii():
            return False
        return spelled in anyascii(conversation).lower()

    def _terms(self, text: str) -> list[Term]:
        """Dates such as "today" say nothing of the subject."""
        query = Query(text, self._turn.today)
        dated = {place for date in query.dates for place in range(date.start, date.end)}
        return [term for term in query.terms if term.start not in dated]


def _about(context: Context) -> str:
    return fold(f"{context.name}\n{context.notes}")


def _covers(pushed: Sequence[Slot], terms: list[Term]) -> bool:
    """Whether one Push result holds most of the question's words."""
    for slot in pushed:
        processed = slot.made.result.processed if slot.made else None
        data = fold(processed.text) if processed else ""
        if 2 * sum(term.is_in(data) for term in terms) > len(terms):
            return True
    return False
