"""How a reply's calls and figures read, in the page, on a terminal and in exports."""

import re
from dataclasses import dataclass
from datetime import datetime, tzinfo

from msgspec.structs import replace

from livectx import units
from livectx.chat import failures
from livectx.definition import Context
from livectx.engine import Overhead
from livectx.shrink import jsontext
from livectx.store.chat_records import Call, CallResult, Reply
from livectx.units import Money

OWN_HISTORY = "This column does not see the earlier questions that only other columns answered."

_FILE_NAME_LENGTH = 60
_USD = Money()


@dataclass(frozen=True)
class Card:
    """One call, in words."""

    title: str
    mode: str
    """Push, Pull or Query."""
    state: str
    """live, cached, replayed, computed, failed, refused, waiting or stopped."""
    arguments: str
    """For a query, its code."""
    facts: str = ""
    note: str = ""
    """What must not be missed: the error, what was cut, or what a recording was made for."""
    data: str = ""


def cards(
    reply: Reply, money: Money = _USD, zone: tzinfo | None = None, *, data: bool = True
) -> list[Card]:
    """A card for each call, after one for each request that another attempt sent."""
    made = []
    unfinished = "waiting" if reply.state == "running" else "stopped"
    for calls, earlier in ((reply.earlier_actions, True), (reply.calls, False)):
        for call in calls if data else map(_without_data, calls):
            made.append(_card(call, "stopped" if earlier else unfinished, money, zone, earlier))
    return made


def notices(reply: Reply) -> list[str]:
    return [*reply.notices, reply.retry_failure] if reply.retry_failure else reply.notices


def remark(reply: Reply) -> str:
    """Says so if an answer was stopped, or if it rests on no call."""
    if reply.state == "stopped":
        return "Stopped."
    if reply.calls or reply.state != "done":
        return ""
    if reply.provenance:
        return (
            "No context was called for this answer. "
            "It rests on the chat so far and on the model alone."
        )
    if reply.offered:
        return "No context was called: this answer comes from the model alone."
    return "No context was on: this answer comes from the model alone."


def figures(reply: Reply, money: Money = _USD) -> dict[str, str]:
    """Calls, tokens, time and cost."""
    usage = reply.usage
    about = "about " if usage.estimated else ""
    count = len(reply.calls)
    return {
        "Calls": "1 call" if count == 1 else f"{count or 'no'} calls",
        "Tokens": f"{about}{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out",
        "Time": units.duration(reply.ms / 1000),
        "Cost": _cost(reply, money),
    }


def footer(reply: Reply, money: Money = _USD) -> str:
    shown = figures(reply, money)
    if reply.usage.requests:
        return " · ".join([reply.model, *shown.values()])
    return f"{reply.model} · {shown['Time']}" if reply.ms else reply.model


def usual_cost(context: Context, usual_tokens: int | None) -> str:
    """What a context adds to the model's input, given what its calls have lately delivered."""
    overhead = Overhead(context)
    if context.mode == "pull":
        per_call = "" if usual_tokens is None else f" + {usual_tokens:,} a call"
        return f"{units.tokens(overhead.pull_tokens)} a message{per_call}"
    if usual_tokens is None:
        return "size known after its next call"
    return f"{units.tokens(usual_tokens + overhead.push_tokens)} a message"


def moment(at: float, zone: tzinfo | None = None) -> str:
    return f"{datetime.fromtimestamp(at).astimezone(zone):%Y-%m-%d %H:%M %Z}"


def file_name(title: str, suffix: str) -> str:
    stem = "-".join(re.findall(r"\w+", title.lower()))[:_FILE_NAME_LENGTH]
    return (stem or "conversation") + suffix


def _cost(reply: Reply, money: Money) -> str:
    model_cost = reply.usage.cost
    for_apis = f"{money(reply.api_cost)} for APIs"
    if model_cost is None:
        return f"{for_apis}, model price unknown" if reply.api_cost else "price unknown"
    if not model_cost:
        return for_apis if reply.api_cost else money(0)
    about = "about " if reply.usage.estimated else ""
    total = about + money(model_cost + reply.api_cost)
    return f"{total} ({for_apis})" if reply.api_cost else total


def _without_data(call: Call) -> Call:
    """An error can quote the response, so only its kind is told."""
    if not call.result:
        return call
    error = None if call.result.ok else failures.sentence(call.failure)
    return replace(call, result=replace(call.result, text="", error=error))


def _card(call: Call, unfinished: str, money: Money, zone: tzinfo | None, earlier: bool) -> Card:
    values = [f"{name}: {jsontext.dumps(value)}" for name, value in call.variables.items()]
    arguments = call.code or ", ".join(values)
    mode = "Query" if call.code else call.mode.title()
    sent = "Sent by another attempt at this question. " if earlier else ""
    result = call.result
    if result is None:
        if call.acted and unfinished == "stopped":
            sent += "The request may have gone out, and taken effect."
        return Card(call.context, mode, unfinished, arguments, note=sent.strip())
    state: str = result.outcome
    if state == "ok":
        state = "computed" if call.code else "live"
    note = sent + (result.error or _notice(call, result))
    facts = _facts(call, result, money, zone)
    return Card(call.context, mode, state, arguments, facts, note.strip(), result.text)


def _notice(call: Call, result: CallResult) -> str:
    """A recording's date is among the card's facts already."""
    if result.replayed and result.caveats and not call.substitute:
        return result.notice.removeprefix(result.caveats[0]).strip()
    return result.notice


def _facts(call: Call, result: CallResult, money: Money, zone: tzinfo | None) -> str:
    facts = [result.environment] if result.environment else []
    if call.fetched is not None and result.replayed:
        facts.append(f"recorded {moment(call.fetched, zone)}")
    elif call.fetched is not None:
        facts.append(f"{units.duration(result.at - call.fetched)} old")
    facts.append(units.duration(result.ms / 1000))
    if result.ok:
        facts += [units.size(result.bytes), units.tokens(result.tokens)]
    if result.cost:
        facts.append(money(result.cost))
    return " · ".join(facts)
