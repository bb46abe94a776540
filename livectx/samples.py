"""The sample API at `http://sample.invalid`, served in this process. All of its data is made up."""

import json
import re
from collections.abc import Callable
from datetime import date, timedelta
from functools import cache
from typing import Any

import httpx

from livectx.definition.model import name_key
from livectx.paths import SHIPPED

HOST = "sample.invalid"

_LABEL = {"source": "sample data"}


def respond(request: httpx.Request) -> httpx.Response:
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


def _reply(status: int, body: dict[str, Any]) -> httpx.Response:
    text = json.dumps(_LABEL | body, ensure_ascii=False, indent=2)
    return httpx.Response(
        status, headers={"Content-Type": "application/json"}, content=text.encode()
    )


@cache
def _data(name: str) -> Any:
    return json.loads((SHIPPED / "data" / "samples" / "api" / f"{name}.json").read_text("utf-8"))


def _notices(request: httpx.Request) -> httpx.Response:
    return _reply(200, {"date": date.today().isoformat(), "notices": _data("notices")})


def _rates(request: httpx.Request) -> httpx.Response:
    return _reply(200, {"date": date.today().isoformat(), "base": "USD", "rates": _data("rates")})


def _weather(request: httpx.Request) -> httpx.Response:
    asked = name_key(request.url.path.strip("/").partition("/")[2].partition(",")[0])
    for city in _data("weather"):
        if asked in map(name_key, [city["city"], *city["also"]]):
            return _reply(200, {key: value for key, value in city.items() if key != "also"})
    return _reply(
        404, {"error": "Unknown city.", "cities": [city["city"] for city in _data("weather")]}
    )


def _search(request: httpx.Request) -> httpx.Response:
    try:
        query = str(json.loads(request.content)["query"])
    except (ValueError, KeyError, TypeError):
        return _reply(400, {"error": 'Send JSON such as {"query": "refund"}.'})
    stems = {word[:5] for word in re.findall(r"\w{3,}", query.lower())} - {
        "the",
        "and",
        "how",
        "what",
        "for",
        "can",
    }
    scored = [
        (
            sum(
                2 * (stem in article["title"].lower()) + (stem in str(article).lower())
                for stem in stems
            ),
            number,
        )
        for number, article in enumerate(_data("articles"))
    ]
    hits = [
        _hit(number, score)
        for score, number in sorted(scored, key=lambda pair: -pair[0])[:3]
        if score
    ]
    return _reply(
        200, {"query": query, "total": len(hits), "page": {"number": 1, "size": 3}, "hits": hits}
    )


def _hit(number: int, score: int) -> dict[str, Any]:
    """An article, wrapped in as much bookkeeping as search APIs tend to send."""
    article = _data("articles")[number]
    url = f"http://{HOST}/articles/{1001 + number}"
    team = article["team"].lower()
    return {
        "id": 1001 + number,
        "score": score,
        "title": article["title"],
        "body": article["body"],
        "body_html": f'<article class="help-article" lang="en"><p class="lead">{article["body"]}</p></article>',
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


_ROUTES: dict[tuple[str, str], Callable[[httpx.Request], httpx.Response]] = {
    ("GET", "notices"): _notices,
    ("GET", "rates"): _rates,
    ("GET", "weather"): _weather,
    ("POST", "search"): _search,
}
