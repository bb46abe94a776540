"""The calls that one turn makes: Push before the model is asked, and Pull when it asks."""

import dataclasses
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from livectx.call import CallOptions, Request, Result
from livectx.definition import Context
from livectx.engine.events import CallChanged, CallEnded, CallStarted, Emit
from livectx.engine.history import fate
from livectx.engine.permissions import Ask, Permissions, StopTurn
from livectx.engine.turn import CallPath
from livectx.errors import ArgumentError, RefusedError
from livectx.shrink import jsontext
from livectx.store.chat_records import Call, CallResult

_CONFIRM = "It asks for approval of each call."


@dataclass(frozen=True)
class Made:
    """A call that has ended, with what it takes to fit its result again."""

    number: int
    result: Result
    arguments: Mapping[str, Any]
    """As the model or the user gave them."""


class Calls:
    """Makes each call, asks for approval where that is needed, and reports on both."""

    def __init__(
        self, path: CallPath, options: CallOptions, permissions: Permissions, emit: Emit
    ) -> None:
        self.options = options
        self.records: list[Call] = []
        """By number."""
        self.stopped = False
        """Whoever was asked for approval ended the turn."""
        self._path = path
        self._permissions = permissions
        self._emit = emit

    async def call(self, context: Context, arguments: Mapping[str, Any], risk: str = "") -> Made:
        """`risk` is a reason of privacy to ask for approval, if there is one."""
        reason = risk or (_CONFIRM if context.confirm else "")
        acts = context.confirm or (context.mode == "pull" and context.method != "GET")
        call = Call(
            context=context.name,
            context_id=context.id,
            mode=context.mode,
            arguments=jsontext.dumps(dict(arguments)),
            acted=acts and not reason and not self.options.replay,
        )
        number = self._start(call)
        options = self.options
        if reason:
            options = dataclasses.replace(options, approve=self._approver(number, reason, acts))
        result = await self._path.call(context, arguments, options)
        masked = jsontext.dumps(result.variables)
        call = replace(call, arguments=masked, acted=acts and result.requests > 0)
        self._end(number, call, result)
        return Made(number, result, arguments)

    async def query(self, code: str, queried: Call) -> Made:
        """Run `code` over the whole result of an earlier call."""
        call = Call(context=queried.context, context_id=queried.context_id, mode="pull", code=code)
        number = self._start(call)
        try:
            result = await self._path.query(code, queried.handle, self.options)
        except ArgumentError:
            result = Result(
                context=call.context,
                context_id=call.context_id,
                mode="query",
                caller=self.options.caller,
                at=time.time(),
                outcome="failed",
                error=f"That result is no longer kept. Call {call.context} again.",
            )
        self._end(number, call, result)
        return Made(number, result, {})

    def change(self, number: int, **fields: Any) -> None:
        self.records[number] = replace(self.records[number], **fields)
        self._emit(CallChanged(number, self.records[number]))

    def _start(self, call: Call) -> int:
        number = len(self.records)
        self.records.append(call)
        self._emit(CallStarted(number, call))
        return number

    def _end(self, number: int, call: Call, result: Result) -> None:
        recorded_for = result.response.variables if result.response else call.arguments
        self.records[number] = replace(
            call,
            result=msgspec.convert(result, CallResult, from_attributes=True),
            handle=result.handle if self.options.scope and not call.code else "",
            fetched=None if result.age is None else result.at - result.age,
            substitute=result.replayed and recorded_for != call.arguments,
        )
        if call.acted:
            self._permissions.actions.append(self.records[number])
        self._emit(CallEnded(number, self.records[number], result))

    def _approver(
        self, number: int, reason: str, acts: bool
    ) -> Callable[[Request], Awaitable[bool]]:
        async def approve(request: Request) -> bool:
            if self._permissions.audience == "nobody":
                raise RefusedError(
                    f"This call needs a person's approval, and nobody can be asked here. {reason}"
                )
            call = self.records[number]
            warning = self._repeat_warning(call)
            question = f"Call {call.context}? {reason} {warning}".strip()
            facts = (call, bool(warning), reason != _CONFIRM)
            try:
                approved = await self._permissions.ask(
                    Ask("approval", question, str(request), "Approve", "Decline", *facts)
                )
            except StopTurn:
                self.stopped = True
                raise RefusedError("The turn was ended before this call was sent.") from None
            if approved and acts:
                self.change(number, acted=True)
            return approved

        return approve

    def _repeat_warning(self, call: Call) -> str:
        earlier = [one for one in self._permissions.actions if one.context_id == call.context_id]
        if not earlier:
            return ""
        same = [one for one in earlier if call.variables.items() <= one.variables.items()]
        if same:
            return f"This request was already sent in this conversation. {fate(same[-1])}"
        return f"It was already called in this conversation, with {earlier[-1].arguments}."
