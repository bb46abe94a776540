"""A workspace with a long, made-up log."""

import random
import time
from itertools import accumulate

from livectx import Workspace
from livectx.definition import Context

_CALL = """
    INSERT INTO calls (
        at, context_id, mode, caller, outcome, variables, status, ms, requests, raw_bytes,
        raw_tokens, bytes, tokens, truncated, cost, error, repeated)
    VALUES (
        :at, :context, :mode, :caller, :outcome, :variables, :status, :ms, :requests, :raw * 4,
        :raw, :tokens * 4, :tokens, 0, :cost, :error, :repeated)"""
_USAGE = """
    INSERT INTO model_usage (
        at, caller, model, context_id, mode, input_tokens, output_tokens, cached_tokens,
        estimated, cost, opens_message)
    VALUES
        (:at, 'chat', 'openai:gpt-4o-mini', :context, :mode, :tokens, 0, 0, 0, :tokens * 15e-8, 1),
        (:at, 'chat', 'openai:gpt-4o-mini', '', '', 200, 100, 0, 0, 9e-5, 1)"""
_CALLERS = ["chat"] * 3 + ["python"] * 3 + ["mcp", "cli", "playground", "check"]
_OUTCOMES = ["ok"] * 70 + ["cached"] * 20 + ["failed"] * 5 + ["replayed"] * 3 + ["refused"] * 2
_BATCH = 50_000


def populate(ws: Workspace, calls: int, contexts: int, days: float = 29) -> None:
    """Add made-up calls over the latest `days`, with model usage for those from chats.

    They go to the first `contexts` of the workspace's contexts; any that are lacking are added.
    """
    for number in range(len(ws.contexts()), contexts):
        mode, query = ("pull", "?q={q}") if number % 2 else ("push", "")
        url = f"http://sample.invalid/rates{query}"
        ws.add(name=f"Context {number:03}", url=url, mode=mode, price_per_call=number % 4 * 0.0005)
    saved = ws.contexts()[:contexts]
    rng = random.Random(0)
    sizes = [rng.randrange(200, 4000) for _ in saved]
    for context, size in zip(saved, sizes, strict=True):
        ws.store.log.expect_size(context, size)
    popularity = list(accumulate(1 / rank for rank in range(1, contexts + 1)))
    now = time.time()
    times = sorted(now - rng.random() * days * 86_400 for _ in range(calls))
    for start in range(0, calls, _BATCH):
        batch = times[start : start + _BATCH]
        ranks = rng.choices(range(contexts), cum_weights=popularity, k=len(batch))
        rows = [
            _call(rng, at, saved[rank], rank, sizes[rank])
            for at, rank in zip(batch, ranks, strict=True)
        ]
        with ws.store.db.write() as connection:
            connection.executemany(_CALL, rows)
            connection.executemany(_USAGE, [row for row in rows if row["caller"] == "chat"])


def _call(rng: random.Random, at: float, context: Context, rank: int, size: int) -> dict:
    outcome = rng.choice(_OUTCOMES)
    requests = 1 if outcome in ("ok", "failed") else 0
    is_good = outcome not in ("failed", "refused")
    raw_tokens = int(size * rng.uniform(0.8, 1.2)) if is_good else 0
    repeat_rate = 0.94 if rank % 10 == 0 else 0.1
    return {
        "at": at,
        "context": context.id,
        "mode": context.mode,
        "caller": rng.choice(_CALLERS),
        "outcome": outcome,
        "variables": f'{{"q":"{rng.randrange(9)}"}}' if context.mode == "pull" else "{}",
        "status": {"failed": 503, "refused": None}.get(outcome, 200),
        "ms": round(rng.lognormvariate(5, 0.6), 2) if requests else 1,
        "requests": requests,
        "raw": raw_tokens,
        "tokens": raw_tokens // (1 + rank % 5),
        "cost": context.price_per_call * requests,
        "error": None if is_good else "A made-up failure.",
        "repeated": outcome == "ok" and rng.random() < repeat_rate,
    }
