"""Large responses in many shapes, and questions that are generated from their data.

The wordings are model-written. Fitting was developed with the `seen` ones in view, and never
changed for a failure of a `held out` one.
"""

import csv
import io
import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from livectx.shrink import jsontext

Orders = list[dict[str, Any]]

WORDINGS = {
    "seen": {
        "by id": [
            "What is the amount of order {id}?",
            "{id} 주문 금액은?",
            "{id}の金額は？",
            "pls check {id}, what did it come to",
            "주문번호 {id}짜리 얼마였더라",
            "注文番号{id}について教えてください",
        ],
        "by name": [
            "How much did {customer} pay on {month_name} {day}?",
            "{customer}님이 {month}월 {day}일에 주문한 금액은?",
            "{month}月{day}日の{customer}さんの注文はいくら？",
            "On {day} {month_name} 2026 {customer} bought something. For what sum?",
            "{customer}씨가 2026년 {month}월 {day}일에 산 거 얼마예요?",
            "{customer}様が2026年{month}月{day}日に支払った額を教えて",
        ],
        "highest": [
            "Which order has the highest amount?",
            "가장 비싼 주문은?",
            "一番高い注文は？",
            "Which single purchase brought in more money than any other?",
            "결제액 1위 주문 알려줘",
            "最も高額だった注文はどれですか",
        ],
        "highest in": [
            "What is the largest order in {city}?",
            "{city}에서 금액이 가장 큰 주문은?",
            "{city}で金額が最大の注文は？",
            "Show me the priciest thing anyone in {city} ordered",
            "{city} 주문 중 제일 비쌌던 건 뭐야?",
            "{city}の注文のうち、いちばん高かったのは？",
        ],
        "count": [
            "How many orders are {status}?",
            "{customer}의 주문은 몇 건이야?",
            "{city}の注文は何件？",
            "Give me a tally of {status} orders.",
            "{customer} 고객은 총 몇 번 주문했나요?",
            "{city}からの注文数を教えて",
        ],
        "count both": [
            "How many {status} orders are from {city}?",
            "{city}에서 {status} 상태인 주문은 몇 개?",
            "{city}で{status}の注文はいくつ？",
            "In {city}, what's the number of orders that got {status}?",
            "{status}인 {city} 주문 건수 좀",
            "{city}の{status}は全部で何件ありますか",
        ],
    },
    "held out": {
        "by id": [
            "I need the figure on {id}.",
            "{id}건 결제 얼마로 잡혀 있어?",
            "{id}って、いくらだったっけ",
        ],
        "by name": [
            "{customer}, {month}/{day}/2026: what was charged?",
            "{month}월{day}일자 {customer} 고객님 결제 내역 부탁해요",
            "{customer}による{month}月{day}日分の購入額",
        ],
        "highest": [
            "Record sale of the year?",
            "역대급으로 크게 지른 주문이 뭐지",
            "売上トップの注文を知りたい",
        ],
        "highest in": [
            "Nobody in {city} spent more than who?",
            "{city} 쪽 1등 주문 좀",
            "{city}でトップの注文は",
        ],
        "count": [
            "{status} orders: what's the volume?",
            "{customer} 이 사람 주문 횟수 궁금해",
            "{city}宛ての注文はどれくらいある？",
        ],
        "count both": [
            "Quantify the {city} orders marked {status}.",
            "{city}지역 {status}건이 얼마나 돼?",
            "{status}になった{city}の注文の総数は",
        ],
    },
}


@dataclass(frozen=True)
class Asked:
    """A question, and the patterns that a result must hold for it to be answered."""

    kind: str
    question: str
    patterns: list[str]

    def is_held_by(self, text: str) -> bool:
        return all(re.search(pattern, text) for pattern in self.patterns)


def questions(orders: Orders, part: str, chance: random.Random, each: int) -> Iterator[Asked]:
    """`each` question in every wording, about orders drawn by chance."""
    for kind, wordings in WORDINGS[part].items():
        for wording in wordings:
            for order in chance.sample(orders, each if "{" in wording else 1):
                day = date.fromisoformat(order["date"])
                words = {"day": day.day, "month": day.month, "month_name": f"{day:%B}"}
                named = [key for key in ("city", "status", "customer") if f"{{{key}}}" in wording]
                alike = [other for other in orders if all(other[k] == order[k] for k in named)]
                yield _asked(kind, wording.format(**order, **words), order, named, alike)


def _asked(
    kind: str, question: str, order: dict[str, Any], named: list[str], alike: Orders
) -> Asked:
    if kind.startswith("by"):
        return Asked("find", question, [order["id"], re.escape(str(order["amount"]))])
    if kind.startswith("highest"):
        best = max(other["amount"] for other in alike)
        holders = [other["id"] for other in alike if other["amount"] == best]
        return Asked("extreme", question, ["|".join(holders)])
    value = "|".join(order[key] for key in named)
    return Asked("count", question, [rf"(?:{value})\W{{1,6}}{len(alike):,}(?!,?\d)"])


def _as_csv(orders: Orders) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(orders[0]))
    writer.writeheader()
    writer.writerows(orders)
    return text.getvalue()


def _by_month(orders: Orders) -> dict[str, Any]:
    months = defaultdict(list)
    for order in orders:
        months[order["date"][:7]].append(order)
    return {"months": [{"month": month, "orders": group} for month, group in months.items()]}


def _in_korean(order: dict[str, Any]) -> dict[str, str]:
    names = ["주문번호", "주문일", "고객", "도시", "상품", "수량", "금액", "상태"]
    return dict(zip(names, map(str, order.values()), strict=True))


def _nested(order: dict[str, Any]) -> dict[str, Any]:
    buyer = {"name": order["customer"], "address": {"city": order["city"]}}
    rest = {key: value for key, value in order.items() if key not in ("customer", "city")}
    return {"node": rest | {"buyer": buyer, "url": f"https://shop.example.com/{order['id']}"}}


def _as_markdown(orders: Orders) -> str:
    sentence = "{customer} of {city} paid {amount} on {date} for {product}. It is {status}."
    return "\n\n".join(f"## {order['id']}\n\n{sentence.format(**order)}" for order in orders)


SHAPES: dict[str, Callable[[Orders], Any]] = {
    "list": lambda orders: {"total": len(orders), "orders": orders},
    "nested objects": lambda orders: {"data": {"edges": [_nested(order) for order in orders]}},
    "lists in a list": _by_month,
    "among other lists": lambda orders: {
        "events": [{"n": n, "kind": f"event {n % 7}"} for n in range(900)],
        "orders": orders,
        "products": [{"name": f"Part {n}", "stock": n * 7 % 90} for n in range(400)],
    },
    "map by id": lambda orders: {
        order["id"]: {key: value for key, value in order.items() if key != "id"} for order in orders
    },
    "parallel lists": lambda orders: {key: [order[key] for order in orders] for key in orders[0]},
    "header and rows": lambda orders: {
        "columns": list(orders[0]),
        "rows": [list(order.values()) for order in orders],
    },
    "strings, Korean keys": lambda orders: [_in_korean(order) for order in orders],
    "CSV text": _as_csv,
    "Markdown": _as_markdown,
}


def response(shape: str, orders: Orders) -> tuple[str, bool]:
    """The orders as a response of this shape, and whether that is JSON."""
    value = SHAPES[shape](orders)
    if isinstance(value, str):
        return value, False
    return jsontext.dumps(value), True
