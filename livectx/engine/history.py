"""An earlier turn, as the model is reminded of it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from livectx.call import QUERY_TOOL
from livectx.definition.tool import Tool
from livectx.shrink import jsontext
from livectx.store.chat_records import Call, Part, Reply

EARLIER = "Earlier in the chat"
_NO_ANSWER = "(This question got no answer.)"
_CALL_ID_LENGTH = 9  # a form that all providers take


@dataclass(frozen=True)
class Past:
    """An earlier turn, with and without the calls that the model made in it."""

    full: list[Part]
    brief: list[Part]


def recall(number: int, reply: Reply, tools: Iterable[Tool], *, with_queries: bool) -> Past:
    """Push data is left out, since only its newest copy is sent. So is data of contexts now off.

    A request that may have changed something is always named, even if no answer came of it.
    """
    offered = {tool.context.id: tool for tool in tools}
    made = reply.earlier_actions + reply.calls if reply.answer.strip() else reply.actions
    shown = [call for call in made if _has_data(call) and call.context_id in offered]
    if not with_queries:
        shown = [call for call in shown if not call.code]

    calls, results = [], []
    for place, call in enumerate(shown):
        assert call.result
        call_id = hashlib.sha256(f"{number}.{place}".encode()).hexdigest()[:_CALL_ID_LENGTH]
        name, arguments = _as_asked(call, offered[call.context_id])
        calls.append(Part("call", EARLIER, arguments, tool=name, call_id=call_id))
        text, lead = call.result.text, call.result.lead
        results.append(Part("result", call.context, text, call.context_id, lead, name, call_id))

    question = Part("user", EARLIER, reply.question)
    unshown = [call for call in reply.actions if call not in shown]
    return Past(
        full=[question, *calls, *results, _answer(reply, unshown)],
        brief=[question, _answer(reply, reply.actions)],
    )


def fate(call: Call) -> str:
    """What became of a request that went out."""
    if not call.result:
        return "It was stopped before a response came, and may have taken effect."
    if not call.result.ok:
        return f"It may have taken effect, though the call failed: {call.result.error}"
    return "It succeeded."


def _has_data(call: Call) -> bool:
    return call.mode == "pull" and call.result is not None and call.result.ok


def _as_asked(call: Call, tool: Tool) -> tuple[str, str]:
    """The tool's name and its arguments, as the model would have written them."""
    if call.code:
        return QUERY_TOOL.name, jsontext.dumps({"code": call.code})
    aliases = {variable: alias for alias, variable in tool.aliases.items()}
    values = {aliases.get(name, name): value for name, value in call.variables.items()}
    known = {name: value for name, value in values.items() if name in tool.schema["properties"]}
    return tool.name, jsontext.dumps(known)


def _answer(reply: Reply, actions: list[Call]) -> Part:
    notes = [
        f"(A request was sent to {call.context}, with {call.arguments}. {fate(call)})"
        for call in actions
    ]
    answer = reply.answer if reply.answer.strip() else _NO_ANSWER
    return Part("assistant", EARLIER, "\n".join([*notes, answer]))
