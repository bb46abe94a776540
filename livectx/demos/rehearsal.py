"""What a rehearsal's replies show: what would fail on stage, and what Replay could not cover."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from livectx.chat import Call, Reply

Level = Literal["ok", "warning", "failed"]
Pins = Mapping[str, list[int]]
"""The numbers of the pinned calls, by context id."""


@dataclass(frozen=True)
class Finding:
    """Of one starter, or of a context that no starter used."""

    subject: str
    level: Level
    problems: list[str]
    reply: Reply | None = None


def is_korean(text: str) -> bool:
    return bool(re.search("[가-힣]", text))


def judge(question: str, reply: Reply | None, pins: Pins) -> Finding:
    if reply is None or reply.state in ("running", "stopped"):
        return Finding(question, "failed", ["The rehearsal ended before this was answered."])
    problems = list(_problems(reply, pins))
    levels = [level for level, _ in problems]
    worst: Level = "warning" if levels else "ok"
    if "failed" in levels:
        worst = "failed"
    return Finding(question, worst, [text for _, text in problems], reply)


def _problems(reply: Reply, pins: Pins) -> Iterator[tuple[Level, str]]:
    if reply.error:
        yield "failed", reply.error
    for kind, notice in zip(reply.notice_kinds, reply.notices, strict=True):
        if kind == "withheld":
            yield "failed", f"{notice} An audience is never asked for consent."
        else:
            yield "warning", notice
    for call in reply.calls:
        yield from _call_problems(call, pins.get(call.context_id, []))
    if reply.error:
        return
    if not reply.calls:
        yield "warning", "No context was called: the answer comes from the model alone."
    if is_korean(reply.question) and not is_korean(reply.answer):
        yield "warning", "The question is in Korean, and the answer is not."


def _call_problems(call: Call, pins: list[int]) -> Iterator[tuple[Level, str]]:
    result = call.result
    if result is None:
        return
    if call.failure == "declined":
        yield "warning", f"{call.context} needs approval, so it was not tried or pinned."
    elif not result.ok:
        yield "warning" if call.code else "failed", f"{call.context}: {result.error}"
    elif not call.code and result.id > max(pins, default=0):  # a later pin takes an earlier's place
        yield "warning", f"{call.context} is not pinned, so Replay may have nothing for it."
