"""One turn: a question answered by a model that is given live contexts.

`answer` yields events, and stores nothing. `apply` adds an event to a `Reply`, which can be the
history of a later turn:

    reply = Reply(question=turn.question)
    async for event in answer(turn, model, pipeline):
        reply = apply(reply, event)
"""

from livectx.engine import events
from livectx.engine.dialogue import EmptyAnswerError, EndlessCallsError, answer
from livectx.engine.events import Event, Share, apply
from livectx.engine.overhead import Overhead, instructions
from livectx.engine.permissions import Ask, Audience, Permissions, StopTurn, provenance_of
from livectx.engine.turn import CallPath, Turn, identified, typed_values
from livectx.store.chat_records import Call, Provenance, Reply

__all__ = [
    "Ask",
    "Audience",
    "Call",
    "CallPath",
    "EmptyAnswerError",
    "EndlessCallsError",
    "Event",
    "Overhead",
    "Permissions",
    "Provenance",
    "Reply",
    "Share",
    "StopTurn",
    "Turn",
    "answer",
    "apply",
    "events",
    "identified",
    "instructions",
    "provenance_of",
    "typed_values",
]
