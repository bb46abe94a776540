"""The sample API at `http://sample.invalid`, served in this process. All of its data is made up."""

import json
import random
import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import cache
from typing import Any

import httpx2

from livectx.definition.model import name_key
from livectx.paths import SHIPPED

HOST = "sample.invalid"

_LABEL = {"source": "sample data"}
_STOP_WORDS = {"the", "and", "how", "what", "for", "can"}


def respond(request: httpx2.Request) -> httpx2.Response:
    route = _ROUTES.get((request.method, request.url.path.strip("/").partition("/")[0]))
    if route is None:
        return _reply(
            404,
            {
                "error": "No such endpoint.",
                "endpoints": [f"{verb} /{path}" for verb, path in _ROUTES],
            },
        )
    return route(request)


def _reply(status: int, body: dict[str, Any]) -> httpx2.Response:
    text = json.dumps(_LABEL | body, ensure_ascii=False, indent=2)
    return httpx2.Response(
        status, headers={"Content-Type": "application/json"}, content=text.encode()
    )


@cache
def _data(name: str) -> Any:
    return json.loads((SHIPPED / "data" / "samples" / "api" / f"{name}.json").read_text("utf-8"))


def _notices(request: httpx2.Request) -> httpx2.Response:
    return _reply(200, {"date": date.today().isoformat(), "notices": _data("notices")})


def _rates(request: httpx2.Request) -> httpx2.Response:
    return _reply(200, {"date": date.today().isoformat(), "base": "USD", "rates": _data("rates")})


def _weather(request: httpx2.Request) -> httpx2.Response:
    asked = name_key(request.url.path.strip("/").partition("/")[2].partition(",")[0])
    for city in _data("weather"):
        if asked in map(name_key, [city["city"], *city["also"]]):
            return _reply(200, {key: value for key, value in city.items() if key != "also"})
    return _reply(
        404, {"error": "Unknown city.", "cities": [city["city"] for city in _data("weather")]}
    )


def _orders(request: httpx2.Request) -> httpx2.Response:
    return _reply(200, {"currency": "USD", "orders": orders(2000)})


def orders(count: int, seed: int = 1) -> list[dict[str, Any]]:
    """Made-up orders, spread over 2026. A seed always gives the same ones."""
    chance = random.Random(seed)
    return [_order(number, number * 365 // count, chance) for number in range(count)]


def _order(number: int, day: int, chance: random.Random) -> dict[str, Any]:
    shop = _data("shop")
    language = chance.choice(["korean", "english"])
    family = chance.choice(shop[language]["family"])
    given = chance.choice(shop[language]["given"])
    product = chance.choice(list(shop["prices"]))
    quantity = chance.randint(1, 5)
    share_paid = chance.uniform(0.8, 1)
    return {
        "id": f"ORD-{10001 + number}",
        "date": (date(2026, 1, 1) + timedelta(days=day)).isoformat(),
        "customer": family + given if language == "korean" else f"{given} {family}",
        "city": chance.choice(shop[language]["cities"]),
        "product": product,
        "quantity": quantity,
        "amount": round(shop["prices"][product] * quantity * share_paid, 2),
        "status": chance.choices(list(shop["statuses"]), list(shop["statuses"].values()))[0],
    }


def _search(request: httpx2.Request) -> httpx2.Response:
    try:
        query = str(json.loads(request.content)["query"])
    except (ValueError, KeyError, TypeError):
        return _reply(400, {"error": 'Send JSON such as {"query": "refund"}.'})
    stems = {word[:5] for word in re.findall(r"[a-z0-9]{3,}", query.lower())} - _STOP_WORDS
    stems |= {word[:2] for word in re.findall("[가-힣]{2,}", query)}  # without its particle
    scores = [_score(article, stems) for article in _data("articles")]
    best = sorted(range(len(scores)), key=lambda number: -scores[number])[:3]
    hits = [_hit(number, scores[number]) for number in best if scores[number]]
    return _reply(
        200, {"query": query, "total": len(hits), "page": {"number": 1, "size": 3}, "hits": hits}
    )


def _score(article: dict[str, Any], stems: set[str]) -> int:
    in_title = [stem for stem in stems if stem in article["title"].lower()]
    anywhere = [stem for stem in stems if stem in str(article).lower()]
    return 2 * len(in_title) + len(anywhere)


def _hit(number: int, score: int) -> dict[str, Any]:
    """An article, wrapped in as much bookkeeping as search APIs tend to send."""
    article = _data("articles")[number]
    url = f"http://{HOST}/articles/{1001 + number}"
    team = article["team"].lower()
    lead = f'<p class="lead">{article["body"]}</p>'
    return {
        "id": 1001 + number,
        "score": score,
        "title": article["title"],
        "body": article["body"],
        "body_html": f'<article class="help-article" lang="en">{lead}</article>',
        "keywords": article["keywords"],
        "updated_at": f"{date.today() - timedelta(days=9 * number + 2)}T09:00:00Z",
        "owner": {
            "team": article["team"],
            "url": f"http://{HOST}/teams/{team}",
            "avatar_url": f"http://{HOST}/static/avatars/teams/{team}.png?size=256",
        },
        "permissions": {
            "read": True,
            "comment": True,
            "edit": False,
            "delete": False,
            "share": True,
        },
        "links": {
            name: f"{url}/{name}"
            for name in ("comments", "revisions", "attachments", "translations", "votes")
        },
    }


_ROUTES: dict[tuple[str, str], Callable[[httpx2.Request], httpx2.Response]] = {
    ("GET", "notices"): _notices,
    ("GET", "rates"): _rates,
    ("GET", "orders"): _orders,
    ("GET", "weather"): _weather,
    ("POST", "search"): _search,
}
