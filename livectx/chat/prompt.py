"""What the model is sent: its parts, their order, and how they are cut to fit its window."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

from msgspec.structs import replace

from livectx.definition import Context
from livectx.definition.tool import Tool
from livectx.errors import ModelError
from livectx.shrink import jsontext
from livectx.shrink.fit import fit
from livectx.shrink.tokens import count_each, count_tokens
from livectx.store.chat_records import Call, Part, Reply

EARLIER = "Earlier in the chat"
_PER_PART = 6  # what a chat template adds around a message
_TOOL_PREAMBLE = 150
_HISTORY_SHARE = 0.25  # of the room, kept for history however much data there is


@dataclass(frozen=True)
class Past:
    """An earlier turn, with and without the calls that the model made in it."""

    full: list[Part]
    brief: list[Part]


@dataclass(frozen=True)
class Prompt:
    parts: list[Part]
    forgotten: int
    """How many of the earliest turns did not fit."""

    @property
    def tokens(self) -> int:
        return _size(self.parts)

    def shares(self) -> dict[str, int]:
        """The tokens of each context's text and schema, by its id."""
        shares: dict[str, int] = {}
        for part in self.parts:
            if part.context_id:
                shares[part.context_id] = shares.get(part.context_id, 0) + part.tokens
        return shares


def instructions(today: date, *, has_tools: bool) -> Part:
    """The same all day, so that providers can cache it."""
    text = f"Current date: {today:%A}, {today.isoformat()}."
    if has_tools:
        text += " You have access to live information through the tools. Never guess: look it up."
    return Part("system", "Instructions", text)


def offer(tool: Tool) -> Part:
    return Part(
        "tool", tool.context.name, jsontext.dumps(tool.as_openai()["function"]), tool.context.id
    )


def lead(context: Context) -> str:
    """What stands before Push data: the Prompt, then the Notes."""
    return f"{context.prompt.strip()}\n{context.name}: {context.notes.strip()}".strip() + "\n"


def pushed(context: Context, call: Call) -> Part:
    return _data(Part("user", context.name, "", context.id, lead(context)), call)


def returned(call: Call, tool: str, call_id: str) -> Part:
    return _data(
        Part("result", call.context, "", call.context_id, tool=tool, call_id=call_id), call
    )


def asked(question: str, added: str, *, after_data: bool) -> list[Part]:
    before = [Part("user", "Added prompt", added)] if added else []
    return [*before, Part("user", "Question", question, lead="Question: " if after_data else "")]


def past(reply: Reply, tools: Collection[Tool]) -> Past:
    """Push data is left out, since only its newest copy is sent; so are the calls to contexts that are now off."""
    question = [Part("user", EARLIER, reply.question)]
    if not reply.answer.strip():
        return Past(question, question)
    offered = {tool.context.id: tool for tool in tools}
    calls, results = [], []
    for number, call in enumerate(reply.calls):
        if (
            call.mode == "pull"
            and call.result
            and call.result.ok
            and (tool := offered.get(call.context_id))
        ):
            call_id = hashlib.sha256(f"{reply.id}{number}".encode()).hexdigest()[
                :9
            ]  # a form that all providers take
            names = {variable: alias for alias, variable in tool.aliases.items()}
            values = {
                names.get(name, name): value
                for name, value in jsontext.loads(call.arguments).items()
            }
            arguments = {
                name: value for name, value in values.items() if name in tool.schema["properties"]
            }
            calls.append(
                Part("call", EARLIER, jsontext.dumps(arguments), tool=tool.name, call_id=call_id)
            )
            results.append(returned(call, tool.name, call_id))
    answer = [Part("assistant", EARLIER, reply.answer)]
    return Past([*question, *calls, *results, *answer], [*question, *answer])


def arrange(
    head: list[Part], history: list[Part], data: list[Part], question: list[Part]
) -> list[Part]:
    """Where Push data stands. `benchmarks.placement` scores the alternatives."""
    return [*head, *history, *data, *question]


def compose(
    head: list[Part],
    history: Sequence[Past],
    data: list[Part],
    question: list[Part],
    steps: list[Part],
    room: int,
) -> Prompt:
    """A request of at most `room` tokens. The earliest turns go first, then the largest data is cut."""
    head, data, question, steps = (_counted(parts) for parts in (head, data, question, steps))
    elastic = [part for part in (*data, *steps) if _is_data(part)]
    wanted = [part.tokens - count_tokens(part.lead) for part in elastic]
    free = room - (_size([*head, *data, *question, *steps]) - sum(wanted))
    if free < 20 * len(elastic):
        raise ModelError(
            f"The question and the contexts' descriptions alone take about {room - free:,} tokens, and this model has "
            f"room for {room:,}. Shorten the question, turn some contexts off, or choose a model with a larger window."
        )
    kept, turns = _recall(history, max(free - sum(wanted), int(free * _HISTORY_SHARE)))
    limit = _level(wanted, free - _size(kept))
    cuts = {
        id(part): _cut(part, limit)
        for part, tokens in zip(elastic, wanted, strict=True)
        if tokens > limit
    }
    data, steps = ([cuts.get(id(part), part) for part in parts] for parts in (data, steps))
    return Prompt([*arrange(head, kept, data, question), *steps], len(history) - turns)


def room_in(window: int) -> int:
    """How many tokens to send at most: the answer needs some, and other families' tokenizers count more than ours."""
    return int((window - min(window // 8, 8192)) * 0.8)


def _data(part: Part, call: Call) -> Part:
    assert call.result
    lead = f"{part.lead}{call.recording}\n" if call.recording else part.lead
    return replace(
        part, lead=lead, text=call.result.text if call.result.ok else call.result.for_model
    )


def _is_data(part: Part) -> bool:
    return bool(part.context_id) and part.role in ("user", "result")


def _counted(parts: list[Part]) -> list[Part]:
    counts = count_each([part.whole for part in parts])
    return [replace(part, tokens=tokens) for part, tokens in zip(parts, counts, strict=True)]


def _size(parts: Sequence[Part]) -> int:
    preamble = _TOOL_PREAMBLE if any(part.role == "tool" for part in parts) else 0
    return preamble + sum(part.tokens + _PER_PART for part in parts)


def _recall(history: Sequence[Past], room: int) -> tuple[list[Part], int]:
    """The latest turns that fit, and their number."""
    kept: list[list[Part]] = []
    for turn in reversed(history):
        forms = (_counted(form) for form in (turn.full, turn.brief))
        if (parts := next((form for form in forms if _size(form) <= room), None)) is None:
            break
        kept.append(parts)
        room -= _size(parts)
    return [part for parts in reversed(kept) for part in parts], len(kept)


def _level(sizes: list[int], room: int) -> int:
    """The largest size that may stay whole, such that small data is untouched and large data shares the rest."""
    for done, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - done) > room:
            return max(room // (len(sizes) - done), 1)
        room -= size
    return max(sizes, default=0)


def _cut(part: Part, limit: int) -> Part:
    try:
        is_json = isinstance(jsontext.loads(part.text), dict | list)
    except ValueError:
        is_json = False
    fitted = fit(part.text, limit, is_json=is_json)
    return replace(
        part, text=fitted.text, tokens=fitted.tokens + count_tokens(part.lead), cut=fitted.notice
    )
