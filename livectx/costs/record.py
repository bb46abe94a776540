"""Recording a request to a model, at the price that it had."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from livectx import tracing
from livectx.store import Store

if TYPE_CHECKING:
    from livectx.engine import Share
    from livectx.models import Usage

REST = ""
"""The `context_id` of what no context accounts for: the conversation and the answer."""

_INSERT = """
    INSERT INTO model_usage (
        at, chat_id, turn, reply_id, caller, model, estimated, context_id, mode, input_tokens,
        output_tokens, cached_tokens, description_tokens, history_tokens, cost, environment,
        client, opens_message)
    VALUES (
        :at, :chat_id, :turn, :reply_id, :caller, :model, :estimated, :context_id, :mode, :input,
        :output, :cached, :description, :history, :cost, :environment, :client,
        :turn NOT NULL AND NOT EXISTS (
            SELECT 1 FROM model_usage
            WHERE chat_id = :chat_id AND turn = :turn AND reply_id = :reply_id
                AND context_id = :context_id AND mode = :mode))"""


def record_usage(
    store: Store,
    usage: "Usage",
    *,
    caller: str,
    chat_id: str | None = None,
    turn: int | None = None,
    reply_id: str = "",
    shares: Sequence["Share"] = (),
    history_tokens: int = 0,
    client: str = "",
) -> None:
    """Store one request, as a row for each context's share of its input and one for the rest.

    `history_tokens` are those of the earlier questions and answers. The requests of one
    `reply_id` count as one message.
    """
    # Shares are counted with our tokenizer and the whole with the model's, so they could exceed it.
    counted = max(sum(share.tokens for share in shares), usage.input_tokens, 1)
    rows = []
    tokens_left = usage.input_tokens
    cost_left = usage.cost
    for share in shares:
        tokens = share.tokens * usage.input_tokens // counted
        tokens_left -= tokens
        share_cost = None
        if usage.input_cost is not None:
            share_cost = usage.input_cost * tokens / max(usage.input_tokens, 1)
        if cost_left is not None:
            share_cost = min(share_cost or 0, cost_left)
            cost_left -= share_cost
        rows.append(
            {
                "context_id": share.context_id,
                "mode": share.mode,
                "input": tokens,
                "description": share.description_tokens,
                "cost": share_cost,
            }
        )
    rows.append(
        {
            "context_id": REST,
            "mode": "",
            "input": tokens_left,
            "output": usage.output_tokens,
            "cached": usage.cached_tokens,
            "history": min(history_tokens, tokens_left),
            "cost": cost_left,
        }
    )
    request = {
        "at": time.time(),
        "chat_id": chat_id,
        "turn": turn,
        "reply_id": reply_id,
        "caller": caller,
        "environment": store.environment,
        "client": client,
        "model": usage.model,
        "estimated": usage.estimated,
    }
    defaults = dict.fromkeys(("output", "cached", "description", "history"), 0)
    attributes: dict[str, str | float | None] = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": usage.model,
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "livectx.cached_tokens": usage.cached_tokens,
        "livectx.cost": usage.cost,
        "livectx.caller": caller,
    }
    with store.db.write() as connection:
        connection.executemany(_INSERT, [request | defaults | row for row in rows])
    tracing.record_span(f"chat {usage.model}", usage.seconds, attributes)
