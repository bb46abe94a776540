"""What the model is sent: the parts of each request of a turn, in order, within its window."""

import asyncio
from dataclasses import dataclass, field

from msgspec.structs import replace

from livectx.engine import window
from livectx.engine.events import Noticed
from livectx.engine.history import recall
from livectx.engine.overhead import instructions, language_instruction
from livectx.engine.results import Results, Slot
from livectx.engine.toolbox import Toolbox, query_offer
from livectx.engine.turn import Turn
from livectx.store.chat_records import Part


@dataclass
class Prompt:
    """It grows with each round of calls."""

    turn: Turn
    toolbox: Toolbox
    results: Results
    room: int
    """The most tokens to send."""
    result_tokens: int | None
    """The most tokens of one result that the model reads well, if it has such a limit."""
    names_language: bool
    """A tiny model that is told to answer in Korean tends to repeat the question."""
    pushed: list[Slot] = field(default_factory=list)
    steps: list[Slot] = field(default_factory=list)
    """What the model has said and been told in this turn."""
    offered: list[str] | None = None
    """The names of the tools on offer; None for all."""
    closing: str = ""
    """An instruction to follow the question."""
    too_long: set[str] = field(default_factory=set)
    """The names of the contexts whose results did not fit the window."""
    forgotten: int = 0
    """How many of the earliest turns the latest request left out."""

    async def compose(self, *, with_push: bool = True) -> list[Part]:
        """The next request. Results that are too large for it are cut."""
        pushed = self.pushed if with_push else []
        slots = pushed + self.steps
        if self.result_tokens:
            await self._refit(slots, self.result_tokens)
            await self._cut(slots, self.result_tokens)
        while True:  # a cut brings the query tool, which takes room too
            head, question = self._head(), self._question(after_data=bool(pushed))
            budget = await asyncio.to_thread(self._budget, head + question, slots)
            cut = await self._cut(slots, budget.data_limit)
            self.too_long.update(slot.part.source for slot in cut)
            if self._head() == head:
                break
        self.forgotten = budget.forgotten
        parts = [*head, *budget.history, *(slot.part for slot in pushed), *question]
        return await asyncio.to_thread(window.counted, parts + [slot.part for slot in self.steps])

    def notices(self) -> list[Noticed]:
        notices = []
        for name in sorted(self.too_long):
            text = f"{name} was too long for the model's window, so the model got part of it."
            notices.append(Noticed(text, "partial"))
        if self.forgotten:
            earliest = "message" if self.forgotten == 1 else f"{self.forgotten} messages"
            lost = f"The earliest {earliest} and what was answered"
            notices.append(Noticed(f"{lost} no longer fit the model's window.", "forgotten"))
        return notices

    def _head(self) -> list[Part]:
        offers = self.toolbox.offers(self.offered)
        turn = self.turn
        text = instructions(turn.today, has_tools=bool(offers), system=turn.system)
        is_choosing = bool(offers) and not self.steps  # it would write its call as an answer
        if self.names_language and not is_choosing:
            text += language_instruction(turn.question)
        if self.results.queryable():
            offers.append(query_offer())
        return [Part("system", "Instructions", text), *offers]

    def _question(self, *, after_data: bool) -> list[Part]:
        lead = "Question: " if after_data else ""
        question = Part("user", "Question", self.turn.question, lead=lead)
        added = self.turn.added_prompt.strip()
        parts = [Part("user", "Added prompt", added), question] if added else [question]
        return [*parts, Part("user", "Instructions", self.closing)] if self.closing else parts

    def _budget(self, fixed: list[Part], slots: list[Slot]) -> window.Budget:
        uncut = [replace(slot.part, text="") if slot.made else slot.part for slot in slots]
        sizes = [slot.tokens for slot in slots if slot.made]
        tools = self.toolbox.tools.values()
        with_queries = bool(self.results.queryable())
        history = [
            recall(number, reply, tools, with_queries=with_queries)
            for number, reply in enumerate(self.turn.history)
        ]
        return window.budget(fixed + uncut, sizes, history, self.room)

    async def _refit(self, slots: list[Slot], limit: int) -> None:
        """A result that its context's own limit cut is cut again, in this model's way."""
        for slot in slots:
            result = slot.made.result if slot.made else None
            if result and result.processed and result.truncated and not slot.part.cut:
                await self.results.cut(slot, min(limit, result.processed.max_tokens))

    async def _cut(self, slots: list[Slot], limit: int) -> list[Slot]:
        large = [slot for slot in slots if slot.tokens > limit]
        for slot in large:
            await self.results.cut(slot, limit)
        return large
