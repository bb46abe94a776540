"""Recording each request to a model, at the price of that moment."""

import time
from collections.abc import Mapping

from livectx.models.prices import charge
from livectx.store import Store
from livectx.store.records import Caller
from livectx.store.settings import ModelChoice

REST = ""
"""The `context_id` of the part of a request that no context accounts for: the conversation and the answer."""

_INSERT = """
    INSERT INTO model_usage (
        at, chat_id, turn, caller, model, estimated, context_id, mode, input_tokens, output_tokens, cached_tokens,
        cost, opens_message)
    VALUES (
        :at, :chat, :turn, :caller, :model, :estimated, :context, :mode, :sent, :received, :cached, :cost,
        :turn NOT NULL AND NOT EXISTS (
            SELECT 1 FROM model_usage WHERE chat_id = :chat AND turn = :turn AND context_id = :context AND mode = :mode
        ))"""


def record_usage(
    store: Store,
    choice: ModelChoice,
    *,
    chat_id: str | None,
    caller: Caller,
    input_tokens: int,
    output_tokens: int,
    cached_tokens: int,
    estimated: bool,
    shares: Mapping[str, int],
    modes: Mapping[str, str] | None = None,
    hosted: bool = False,
) -> float | None:
    """Store one request and return its cost in USD, or None if the price is unknown.

    `shares` holds the tokens of each context's text and schema, by id, and `modes` the mode that each was used in,
    where that is not the one it is saved with. `hosted` is true if a server on this machine relays to a cloud.
    """
    cost = charge(choice, input_tokens, output_tokens, cached_tokens, hosted=hosted)
    # Shares are counted with our tokenizer and the whole with the model's, so they could exceed it.
    counted = max(sum(shares.values()), input_tokens, 1)
    rows, tokens_left, cost_left = [], input_tokens, cost.total
    for context_id, tokens in shares.items():
        sent = tokens * input_tokens // counted
        share = None if cost.input is None else cost.input * sent / max(input_tokens, 1)
        saved = store.contexts.by_id(context_id)
        mode = (modes or {}).get(context_id) or (saved.mode if saved else "")
        rows.append(
            {
                "context": context_id,
                "mode": mode,
                "sent": sent,
                "received": 0,
                "cached": 0,
                "cost": share,
            }
        )
        tokens_left -= sent
        cost_left = None if cost_left is None or share is None else max(cost_left - share, 0)
    rest = {
        "sent": tokens_left,
        "received": output_tokens,
        "cached": cached_tokens,
        "cost": cost_left,
    }
    rows.append({"context": REST, "mode": "", **rest})
    with store.db.write() as connection:
        request = {
            "at": time.time(),
            "chat": chat_id,
            "turn": connection.execute(
                "SELECT max(turn) FROM replies WHERE chat_id = ?", (chat_id,)
            ).fetchone()[0],
            "caller": caller,
            "model": f"{choice.provider}:{choice.name}",
            "estimated": estimated,
        }
        connection.executemany(_INSERT, [request | row for row in rows])
    return cost.total
