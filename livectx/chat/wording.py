"""How a reply's calls and figures read, in the page, on a terminal and in exports."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, tzinfo

from livectx import units
from livectx.chat import prompt
from livectx.definition import Context
from livectx.definition.tool import tool
from livectx.shrink import jsontext
from livectx.shrink.tokens import count_tokens
from livectx.store.chat_records import Call, Reply

Money = Callable[[float | None], str]


@dataclass(frozen=True)
class Card:
    """One call, in words."""

    title: str
    mode: str
    state: str
    """live, cached, replayed, failed, refused, waiting or stopped."""
    arguments: str
    facts: str
    note: str
    """What must not be missed: the error, what was cut, or what a recording was made for."""
    data: str


def cards(reply: Reply, money: Money = units.money, zone: tzinfo | None = None) -> list[Card]:
    return [_card(call, reply, money, zone) for call in reply.calls]


def no_calls(reply: Reply) -> str:
    """Says so if a finished answer rests on no call."""
    if reply.calls or reply.state != "done":
        return ""
    if reply.held:
        return "No context was called for this answer. It rests on the chat so far and on the model alone."
    return f"No context was {'called' if reply.offered else 'on'}: this answer comes from the model alone."


def figures(reply: Reply, money: Money = units.money) -> dict[str, str]:
    """Calls, tokens, time and cost."""
    usage = reply.usage
    about = "about " if usage.estimated else ""
    if usage.cost is None:
        cost = (
            f"{money(reply.api_cost)} for APIs, model price unknown"
            if reply.api_cost
            else "price unknown"
        )
    elif reply.api_cost and not usage.cost:
        cost = f"{money(reply.api_cost)} for APIs"
    elif reply.api_cost:
        cost = f"{about}{money(usage.cost + reply.api_cost)} ({money(reply.api_cost)} for APIs)"
    else:
        cost = f"{about if usage.cost else ''}{money(usage.cost)}"
    return {
        "Calls": f"{len(reply.calls) or 'no'} call{'' if len(reply.calls) == 1 else 's'}",
        "Tokens": f"{about}{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out",
        "Time": units.duration(reply.ms / 1000),
        "Cost": cost,
    }


def footer(reply: Reply, money: Money = units.money) -> str:
    shown = figures(reply, money)
    return " · ".join([reply.model, *(shown.values() if reply.usage.requests else [shown["Time"]])])


def usual_cost(context: Context, usual_tokens: int | None) -> str:
    """What having the context on adds to the model's input, given what its calls have lately delivered."""
    if context.mode == "pull":
        per_call = "" if usual_tokens is None else f" + {usual_tokens:,} a call"
        return f"{units.tokens(count_tokens(prompt.offer(tool(context)).text))} a message{per_call}"
    if usual_tokens is None:
        return "size known after its next call"
    return f"{units.tokens(usual_tokens + count_tokens(prompt.lead(context)))} a message"


def moment(at: float, zone: tzinfo | None = None) -> str:
    return f"{datetime.fromtimestamp(at).astimezone(zone):%Y-%m-%d %H:%M %Z}"


def _card(call: Call, reply: Reply, money: Money, zone: tzinfo | None) -> Card:
    values = jsontext.loads(call.arguments)
    arguments = ", ".join(f"{name}: {jsontext.dumps(value)}" for name, value in values.items())
    mode, result = call.mode.title(), call.result
    if result is None:
        return Card(
            call.context,
            mode,
            "waiting" if reply.state == "running" else "stopped",
            arguments,
            "",
            "",
            "",
        )
    facts = [units.duration(result.ms / 1000)]
    if result.ok:
        facts += [units.size(result.bytes), units.tokens(result.tokens)]
    if result.cost:
        facts.append(money(result.cost))
    if call.fetched is not None:
        age = units.duration(result.at - call.fetched)
        facts.insert(
            0, f"recorded {moment(call.fetched, zone)}" if result.replayed else f"{age} old"
        )
    note = result.error or (
        result.notice if call.substitute else result.notice.removeprefix(call.recording).strip()
    )
    state = "live" if result.outcome == "ok" else result.outcome
    return Card(call.context, mode, state, arguments, " · ".join(facts), note, result.text)
