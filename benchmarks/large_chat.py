"""Right answers through the chat, over a response of about 25,000 tokens.

With no argument, the embedded model gets look-up and counting questions. With the path of a GGUF
file, that model gets counting and filtering questions, some of which need `query_result`. The
wordings are model-written, and the right values come from the data. Answers go to standard error.
"""

import json
import random
import re
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from livectx import Workspace, samples
from livectx.store.settings import ModelChoice

Orders = list[dict[str, Any]]
Case = tuple[str, object]

ORDERS = 540
LOOK_UPS = {
    "seen": [
        ("Who placed order {id}?", "customer"),
        ("What is the amount of order {id}?", "amount"),
        ("What is the status of {id}?", "status"),
        ("{id} 주문의 금액은?", "amount"),
    ],
    "held out": [
        ("Which city did {id} go to?", "city"),
        ("What was bought in {id}?", "product"),
        ("How much did {id} come to?", "amount"),
        ("{id}の顧客は誰ですか？", "customer"),
    ],
}
COUNTS = {
    "seen": [
        "How many orders are {status}?",
        "How many orders did {customer} place?",
        "How many {status} orders are from {city}?",
        "{city} 주문은 몇 건이야?",
    ],
    "held out": [
        "What is the number of orders for the {product}?",
        "Count the orders from {city}.",
        "In {city}, how many times was a {product} ordered?",
        "{customer}の注文は何件？",
    ],
}


def simple_cases(orders: Orders, part: str, chance: random.Random) -> Iterator[Case]:
    for wording, field in LOOK_UPS[part]:
        for order in chance.sample(orders, 3):
            yield wording.format(**order), order[field]
    for wording in COUNTS[part]:
        named = re.findall(r"{(\w+)}", wording)
        for order in chance.sample(orders, 3):
            alike = [other for other in orders if all(other[key] == order[key] for key in named)]
            yield wording.format(**order), len(alike)


def filtering_cases(orders: Orders, part: str, chance: random.Random) -> Iterator[Case]:
    one = chance.choice(orders)
    city, product, status = one["city"], one["product"], one["status"]
    in_city = [order for order in orders if order["city"] == city]
    of_product = [order for order in orders if order["product"] == product]
    if part == "seen":
        alike = [order for order in in_city if order["status"] == status]
        yield f"How many {status} orders are from {city}?", len(alike)
        dear = [order for order in orders if order["amount"] > 500]
        yield "How many orders have an amount over 500?", len(dear)
        units = sum(order["quantity"] for order in of_product)
        yield f"What is the total quantity of {product} orders?", units
        kims = [order for order in orders if order["customer"].startswith("김")]
        yield "How many orders have a customer whose name starts with 김?", len(kims)
        even = [order for order in orders if order["quantity"] % 2 == 0]
        yield "How many orders have an even quantity?", len(even)
        cheap = [order for order in orders if order["amount"] / order["quantity"] < 20]
        yield "In how many orders is the amount divided by the quantity less than 20?", len(cheap)
        return
    late = [order for order in in_city if order["date"] >= "2026-07-01"]
    yield f"How many orders from {city} are dated July 2026 or later?", len(late)
    middling = [order for order in orders if 100 <= order["amount"] <= 200]
    yield "Count the orders with an amount between 100 and 200.", len(middling)
    buyers = {order["customer"] for order in of_product}
    yield f"How many different customers bought a {product}?", len(buyers)
    sevens = [order for order in orders if order["id"].endswith("7")]
    yield "How many order ids end in 7?", len(sevens)
    bulk = [order for order in in_city if order["quantity"] >= 4]
    yield f"{city} 주문 중 수량이 4 이상인 것은 몇 건이야?", len(bulk)
    times = Counter(order["customer"] for order in orders)
    yield "How many customers ordered exactly once?", list(times.values()).count(1)


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: object) -> None:
        pass


@contextmanager
def served(orders: Orders) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "orders.json").write_text(json.dumps({"orders": orders}))
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{server.server_port}/orders.json"
            server.shutdown()


def is_right(answer: str, expected: object) -> bool:
    answer = re.sub(r"(?<=\d),(?=\d{3})", "", answer)
    pattern = rf"(?<![\d.-]){re.escape(str(expected))}0?(?!\.?\d)"
    if isinstance(expected, int):
        pattern = rf"(?<![\d.-]){expected}(?!\.?\d)"
    return bool(re.search(pattern, answer, re.IGNORECASE))


def measure(part: str, seed: int, gguf: str) -> None:
    orders = samples.orders(ORDERS, seed)
    make_cases = filtering_cases if gguf else simple_cases
    cases = list(make_cases(orders, part, random.Random(seed)))
    right = tokens = queried = 0
    seconds = []
    with tempfile.TemporaryDirectory() as home, Workspace(home) as ws, served(orders) as url:
        ws.add(name="Orders", url=url, max_tokens=500 if gguf else 20_000)
        for question, expected in cases:
            started = time.perf_counter()
            reply = ws.chat.ask(question, ["Orders"], model=ModelChoice(name=gguf))
            seconds.append(time.perf_counter() - started)
            codes = [call.code for call in reply.calls if call.code]
            verdict = is_right(reply.answer, expected)
            right += verdict
            tokens += reply.usage.input_tokens
            queried += bool(codes)
            print(verdict, question, expected, codes, reply.error or reply.answer, file=sys.stderr)
    print(
        f"| {part} | {right} of {len(cases)} | {queried} | {tokens / max(right, 1):,.0f} "
        f"| {seconds[0]:.1f} s |",
        flush=True,
    )


def main() -> None:
    gguf = sys.argv[1] if len(sys.argv) > 1 else ""
    print("| Wordings | Right | Queried | Input tokens for each right answer | First answer |")
    print("|---|--:|--:|--:|--:|")
    for seed, part in enumerate(LOOK_UPS, start=1):
        measure(part, seed, gguf)


if __name__ == "__main__":
    main()
