"""Where Push data should stand in a request, scored on the embedded model with all four samples on.

An answer is right if it holds the labelled fact and the context that knows it was really called.
Each answer is printed to standard error.
"""

import re
import sys
import tempfile
import unicodedata
from unittest.mock import patch

from msgspec.structs import replace

from benchmarks.placement_questions import HELD_OUT, HELP, NOTICES, RATES, TUNING, WEATHER
from livectx import Workspace
from livectx.engine import prompt
from livectx.store.chat_records import Part


def _exchange(data):
    ids = [f"push{number:05}" for number in range(len(data))]
    calls = [Part("call", "Push", "{}", tool="live_data", call_id=call_id) for call_id in ids]
    results = [
        replace(part, role="result", tool="live_data", call_id=i)
        for part, i in zip(data, ids, strict=True)
    ]
    return [*calls, *results]


def in_system(head, history, data, question):
    return [*head, *(replace(part, role="system") for part in data), *history, *question]


def exchange_before(head, history, data, question):
    return [*head, *history, *_exchange(data), *question]


def own_turn(head, history, data, question):
    return [*head, *history, *data, Part("assistant", "Push", "OK."), *question]


# How the parts are arranged, and whether the model first chooses its calls without the data.
PLACEMENTS = {
    "In the user's message, after choosing calls without it": (prompt.arrange, True),
    "In the user's message": (prompt.arrange, False),
    "In the system prompt": (in_system, False),
    "As a finished tool exchange before the question": (exchange_before, False),
    "As a turn of its own before the question": (own_turn, False),
}


def score(ws, questions):
    """How many answers were right, and how many calls went to a Pull context for nothing."""
    right = needless = 0
    for question, context, fact in questions:
        reply = ws.chat.ask(question, [NOTICES, RATES, WEATHER, HELP])
        called = any(
            call.context == context and call.result and call.result.ok for call in reply.calls
        )
        answer = unicodedata.normalize("NFKC", reply.answer).replace("*", "")
        is_right = called and bool(re.search(fact, answer, re.IGNORECASE | re.DOTALL))
        print(
            "right" if is_right else "wrong", question, repr(reply.error or answer), file=sys.stderr
        )
        right += is_right
        needless += sum(call.mode == "pull" and call.context != context for call in reply.calls)
    return right, needless


def main():
    scores = f"Right, of {len(TUNING)} | Right, of {len(HELD_OUT)} held out"
    print(f"| Push data stands | {scores} | Needless calls |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home, Workspace(home) as ws:
        for name, (arrange, choose_first) in PLACEMENTS.items():
            with (
                patch.object(prompt, "arrange", arrange),
                patch.object(type(ws.models.get()), "chooses_calls_first", choose_first),
            ):
                (tuned, first), (held_out, second) = score(ws, TUNING), score(ws, HELD_OUT)
            print(f"| {name} | {tuned} | {held_out} | {first + second} |", flush=True)


if __name__ == "__main__":
    main()
