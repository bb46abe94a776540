"""Results on their way to the model: cut to suit it, and kept whole for `query_result`."""

import asyncio
import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from livectx.engine.calls import Calls, Made
from livectx.engine.turn import CallPath
from livectx.shrink.fit import Question
from livectx.store.chat_records import Call, Part


@dataclass
class Slot:
    """A place in each request of a turn. If it holds a good result, its part may yet be cut."""

    part: Part
    made: Made | None = None
    tokens: int = 0
    """Those of the result's text, as it is now."""


class Results:
    def __init__(self, path: CallPath, calls: Calls, earlier: Iterable[Call], plain: bool) -> None:
        """`earlier` has the calls of earlier turns that this model may know of."""
        self._path = path
        self._calls = calls
        self._earlier = list(earlier)
        self._plain = plain

    def slot(self, part: Part, made: Made) -> Slot:
        """`part`, filled in with the result or with its failure."""
        result = made.result
        if not result.ok:
            return Slot(replace(part, text=result.for_model))
        lead = part.lead + result.for_model.removesuffix(result.text)
        return Slot(replace(part, lead=lead, text=result.text), made, result.tokens)

    async def cut(self, slot: Slot, limit: int) -> None:
        """Fit the result to `limit` tokens. It starts from the whole text, never from a cut."""
        assert slot.made
        number, result = slot.made.number, slot.made.result
        assert result.processed
        options = self._calls.options
        handle = self._path.hold(options.scope, result) if options.scope else ""
        question = Question(options.message, slot.made.arguments, options.earlier, options.today)
        fitted = await asyncio.to_thread(
            result.processed.fit, limit, question=question, handle=handle, plain=self._plain
        )
        slot.part = replace(slot.part, text=fitted.text, cut=fitted.notice)
        slot.tokens = fitted.tokens
        record = self._calls.records[number].result
        assert record
        record = replace(
            record,
            text=fitted.text,
            tokens=fitted.tokens,
            bytes=len(fitted.text.encode()),
            truncated=fitted.truncated,
            notice=" ".join([*result.caveats, fitted.notice]),
        )
        self._calls.change(number, result=record, handle=handle)

    async def end_queries(self, slots: Iterable[Slot]) -> None:
        """For a model that turns out to have no tools: no result names `query_result` any more."""
        self._calls.options = dataclasses.replace(self._calls.options, scope="")
        for slot in slots:
            if slot.made and self._calls.records[slot.made.number].handle:
                await self.cut(slot, slot.tokens)

    def queryable(self) -> dict[str, Call]:
        """The calls whose results were cut, by handle."""
        if not self._calls.options.scope:
            return {}
        return {call.handle: call for call in self._all() if call.handle}

    def latest(self) -> Call | None:
        """The last result that was cut, unless its context has given a newer one."""
        fetched = [call for call in self._all() if not call.code]
        newest = {call.context_id: call for call in fetched}
        cut = [call for call in fetched if call.handle and call is newest[call.context_id]]
        return cut[-1] if cut else None

    def _all(self) -> list[Call]:
        return self._earlier + self._calls.records
