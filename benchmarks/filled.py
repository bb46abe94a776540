"""A workspace with a long, made-up log."""

import time

import numpy as np

from livectx import Workspace

_CALLS = """INSERT INTO calls (at, context_id, mode, caller, outcome, variables, status, ms, requests, raw_bytes,
    raw_tokens, bytes, tokens, truncated, cost, error, repeated) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,0,?,?,?)"""
_USAGE = """INSERT INTO model_usage (at, caller, model, context_id, mode, input_tokens, output_tokens, cached_tokens,
    estimated, cost, opens_message) VALUES (?, 'chat', 'openai:gpt-4o-mini', ?, ?, ?, 0, 0, 0, ?, 1)"""


def populate(ws: Workspace, calls: int, contexts: int, days: float = 29) -> None:
    """Add made-up calls over the latest `days`, with model usage for those from chats.

    They go to the first `contexts` of the workspace's contexts; any that are lacking are added.
    """
    for number in range(len(ws.contexts()), contexts):
        mode, query = ("pull", "?q={q}") if number % 2 else ("push", "")
        url = f"http://sample.invalid/rates{query}"
        ws.add(name=f"Context {number:03}", url=url, mode=mode, price_per_call=number % 4 * 0.0005)
    saved = ws.contexts()[:contexts]
    ids, modes, prices = (
        np.array([getattr(c, key) for c in saved]) for key in ("id", "mode", "price_per_call")
    )
    random, now = np.random.default_rng(0), time.time()
    popularity = 1 / np.arange(1, contexts + 1)
    usual_size = random.integers(200, 4000, contexts)
    for times in np.array_split(
        np.sort(now - random.random(calls) * days * 86_400), calls // 100_000 + 1
    ):
        count = len(times)
        which = random.choice(contexts, count, p=popularity / popularity.sum())
        caller = random.choice(
            ["chat", "python", "mcp", "cli", "playground", "check"], count, p=[0.3, 0.3] + [0.1] * 4
        )
        outcome = random.choice(
            ["ok", "cached", "failed", "refused", "replayed"], count, p=[0.7, 0.2, 0.05, 0.02, 0.03]
        )
        sent, good = (
            np.isin(outcome, ["ok", "failed"]) * 1,
            ~np.isin(outcome, ["failed", "refused"]),
        )
        raw = (usual_size[which] * random.uniform(0.8, 1.2, count)).astype(int) * good
        tokens = raw // (1 + which % 5)
        values = np.where(
            modes[which] == "pull", random.choice([f'{{"q":"{n}"}}' for n in range(9)], count), "{}"
        )
        status = np.where(good, 200, np.where(sent, 503, None))
        ms = np.where(sent, random.lognormal(5, 0.6, count), 1).round(2)
        error = np.where(good, None, "A made-up failure.")
        repeated = (outcome == "ok") & (random.random(count) < np.where(which % 10 == 0, 0.94, 0.1))
        columns = [
            times,
            ids[which],
            modes[which],
            caller,
            outcome,
            values,
            status,
            ms,
            sent,
            raw * 4,
            raw,
        ]
        columns += [tokens * 4, tokens, prices[which] * sent, error, repeated * 1]
        usage = [times, ids[which], modes[which], tokens, tokens * 0.15e-6]
        with ws.store.db.write() as connection:
            connection.executemany(
                _CALLS, zip(*(column.tolist() for column in columns), strict=True)
            )
            connection.executemany(
                _USAGE, zip(*(column[caller == "chat"].tolist() for column in usage), strict=True)
            )
