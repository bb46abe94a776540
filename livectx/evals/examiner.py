"""One case, from its question to its outcome."""

import asyncio
import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import uuid4

from msgspec.structs import replace

from livectx import background, engine
from livectx.call import CallOptions
from livectx.costs.record import record_usage
from livectx.definition import Context
from livectx.definition.tool import tools
from livectx.engine import Event, Permissions, Reply, Turn
from livectx.engine.events import ModelAsked, Working
from livectx.errors import LivectxError
from livectx.evals.judge import judge
from livectx.evals.plan import Plan, Setup, push_values
from livectx.evals.recorder import Recorder
from livectx.evals.report import Outcome
from livectx.evals.stages import Examination, Fault
from livectx.evals.suite import Case
from livectx.evals.transcript import Transcript
from livectx.models import Model, Usage
from livectx.store.chat_records import Part


@dataclass
class Examiner:
    plan: Plan
    recorder: Recorder
    permissions: Permissions
    among: list[Context]
    """The workspace's contexts, which decide the tools' names."""
    on_activity: Callable[[Working], None]
    _asked: list[ModelAsked] = field(default_factory=list)
    _judged: list[Usage] = field(default_factory=list)

    async def examine(
        self, blank: Outcome, setup: Setup, model: Model
    ) -> tuple[Outcome, list[Part]]:
        """`blank` filled in, and the last request that the model was sent."""
        self._asked = []
        self._judged = []
        try:
            return await self._examine(blank, setup, model)
        finally:  # what a stopped case used has been paid for too
            await background.protected(asyncio.to_thread(self._record_usage))

    async def _examine(
        self, blank: Outcome, setup: Setup, model: Model
    ) -> tuple[Outcome, list[Part]]:
        case = self.plan.suite.cases[blank.case]
        turns = await self._converse(case, setup, model)
        turn = turns[-1]
        if len(turns) > len(case.earlier):
            pulled = [context for context in setup.contexts if context.mode == "pull"]
            names = {tool.name: tool.context.id for tool in tools(pulled, self.among)}
            examination = Examination(
                case, self.plan.contexts, setup.contexts, names, turn, turns[:-1]
            )
            fault = await asyncio.to_thread(examination.first_fault)
        else:
            why = turn.reply.error or "It led to a call that asks for approval."
            fault = Fault("error", f"An earlier message got no answer. {why}")

        if fault:
            outcome = replace(blank, stage=fault.stage, reason=fault.reason)
        elif turn.withheld:
            reason = "Only the call was judged: it asks for approval, so it was not sent."
            outcome = replace(blank, stage=None, reason=reason)
        elif case.judge:
            outcome = await self._judge(blank, case, turn)
        else:
            outcome = replace(blank, stage=None)

        total = Reply(question=case.question)
        for asked in self._asked:
            total = engine.apply(total, asked)
        api_cost = sum(each.reply.api_cost for each in turns)
        outcome = replace(
            outcome,
            answer=turn.reply.answer,
            calls=turn.calls,
            usage=total.usage,
            other_cost=api_cost + sum(usage.cost or 0 for usage in self._judged),
            ms=sum(each.reply.ms for each in turns),
        )
        return outcome, turn.last.parts

    async def _converse(self, case: Case, setup: Setup, model: Model) -> list[Transcript]:
        """A transcript for each message, up to the first that gets no answer."""
        values = {
            context.name: push_values(case, saved, context)
            for saved, context in zip(self.plan.contexts, setup.contexts, strict=True)
            if context.mode == "push"
        }
        options = CallOptions("eval", scope=uuid4().hex)
        turns: list[Transcript] = []
        for message in [*case.earlier, case.question]:
            turn = Turn(
                message,
                setup.contexts,
                history=[earlier.reply for earlier in turns],
                system=setup.system,
                values=values,
                options=options,
                today=self.recorder.today,
                among=self.among,
            )
            transcript = Transcript(Reply(question=message))
            path = dataclasses.replace(self.recorder, fetches=transcript.fetches)
            permissions = dataclasses.replace(self.permissions, actions=[])
            await transcript.follow(engine.answer(turn, model, path, permissions), self._watch)
            turns.append(transcript)
            if transcript.reply.state != "done":
                break
        return turns

    async def _judge(self, blank: Outcome, case: Case, turn: Transcript) -> Outcome:
        model = self.plan.judge
        try:
            passed, why = await judge(case, turn, model, self.permissions, self._judged.append)
        except LivectxError as error:
            return replace(blank, stage="error", reason=f"The judge gave no verdict. {error}")
        reason = f"A model's verdict ({model.label}): {why or 'It gave no reason.'}"
        stage = None if passed else "answer"
        return replace(blank, stage=stage, reason=reason, judged_by=model.label)

    def _watch(self, event: Event) -> None:
        if isinstance(event, ModelAsked):
            self._asked.append(event)
        elif isinstance(event, Working):
            self.on_activity(event)

    def _record_usage(self) -> None:
        store = self.recorder.store
        for asked in self._asked:
            if asked.usage:
                record_usage(
                    store,
                    asked.usage,
                    caller="eval",
                    shares=asked.shares,
                    history_tokens=asked.history_tokens,
                )
        for usage in self._judged:
            record_usage(store, usage, caller="eval")
