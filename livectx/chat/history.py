"""Which of the stored replies stand, for the person and for the model.

Every attempt at a question is stored, and nothing is deleted by Retry. So whenever a retry ends,
and however it does, a good answer and the record of a request that went out are still there.
"""

from collections.abc import Iterable
from itertools import groupby

from msgspec.structs import replace

from livectx.chat.lanes import CONTINUES
from livectx.definition import Context
from livectx.store.chat_records import Provenance, Reply


def standing(replies: Iterable[Reply]) -> list[list[Reply]]:
    """For each question, the replies that stand. None of `replies` is still being written."""
    turns = []
    for _, of_turn in groupby(replies, lambda reply: reply.turn):
        kept: list[Reply] = []
        for _, attempt in groupby(of_turn, lambda reply: reply.attempt):
            kept = _after_retry(kept, [_ended(reply) for reply in attempt])
        turns.append(kept)
    return turns


def history_of(lane: str, turns: list[list[Reply]]) -> list[Reply]:
    """The reply to each question that this lane continues from. It may have none for some."""
    history = []
    for replies in turns:
        by_lane = {reply.lane: reply for reply in replies}
        usable = [by_lane[key] for key in CONTINUES[lane] if key in by_lane]
        if lane in by_lane:
            history.append(by_lane[lane])
        elif usable:
            best = next((reply for reply in usable if reply.state == "done"), usable[0])
            history.append(_with_actions_of(best, [reply for reply in usable if reply is not best]))
    return history


def what_went_out(reply: Reply) -> Reply:
    """All that a retry's model is told of the attempt before."""
    return replace(reply, answer="", calls=[], earlier_actions=reply.actions)


def with_current_flags(history: list[Reply], saved: list[Context]) -> list[Reply]:
    """Apply each context's current `local_only` flag to earlier replies."""
    local = {context.id for context in saved if context.local_only}

    def flagged(source: Provenance) -> Provenance:
        return replace(source, local_only=True) if source.id in local else source

    return [replace(reply, provenance=list(map(flagged, reply.provenance))) for reply in history]


def _with_actions_of(reply: Reply, others: Iterable[Reply]) -> Reply:
    """The reply, with the requests that the others sent and the provenance that they had."""
    for other in others:
        if other.actions:
            reply = replace(
                reply,
                earlier_actions=reply.earlier_actions + other.actions,
                provenance=list(dict.fromkeys(reply.provenance + other.provenance)),
            )
    return reply


def _ended(reply: Reply) -> Reply:
    """A reply is stored as running if its process ended before it did."""
    return replace(reply, state="stopped") if reply.state == "running" else reply


def _after_retry(old: list[Reply], new: list[Reply]) -> list[Reply]:
    """A retry takes the place of what there was, unless that would lose the better answer."""
    if max(map(_worth, new)) < max(map(_worth, old), default=0):
        kept = old
    else:
        before = {reply.lane: reply for reply in old}
        kept = [max(reply, before.get(reply.lane, reply), key=_worth) for reply in new]
    lanes = {reply.lane for reply in kept}
    dropped = [reply for reply in old + new if reply not in kept]
    retried = {reply.lane: reply for reply in new}
    settled = []
    for reply in kept:
        own = [other for other in dropped if other.lane == reply.lane]
        if reply is kept[-1]:
            own += [other for other in dropped if other.lane not in lanes]
        if reply in old:
            reply = replace(reply, retry_failure=_failure(retried.get(reply.lane, new[-1])))
        settled.append(_with_actions_of(reply, own))
    return settled


def _worth(reply: Reply) -> int:
    """A whole answer is worth more than part of one, and that more than none."""
    if reply.state == "done":
        return 2
    return 1 if reply.answer else 0


def _failure(retry: Reply) -> str:
    if retry.error:
        return f"Retry failed, so the earlier answer stays. {retry.error}"
    return "Retry was stopped, so the earlier answer stays."
