"""The gallery. Its APIs are never called: each entry is pointed at a server on loopback."""

import json
import re

import pytest
from msgspec.structs import replace

from livectx.definition import inputs, secret_names
from livectx.exchange.gallery import entries
from tests.conftest import needs_recordings
from tests.recorded import RESPONSES
from tests.servers import Reply

ENTRIES = {entry.id: entry for entry in entries()}
CONTACT = "WIKIMEDIA_CONTACT_EMAIL"
ATOM = '<feed xmlns="http://www.w3.org/2005/Atom"><title>T</title>{}</feed>'
PAPER = (
    "<entry><id>http://arxiv.org/abs/1</id><title>On\n  tea</title>"
    "<published>2020-01-02T00:00:00Z</published>"
    "<summary> Hot. </summary><author><name>Tea Collaboration</name></author></entry>"
)
NOW = {"time": "2026-01-16T22:15", "weather_code": 3, "relative_humidity_2m": 72}
MEASURES = ("temperature_2m", "apparent_temperature", "wind_speed_10m")
DAILY = {
    "time": ["2026-01-16"],
    "weather_code": [71],
    "temperature_2m_min": [-6],
    "temperature_2m_max": [0],
}


@pytest.fixture
def run(ws, api):
    def call(entry_id, reply):
        api.answer(reply)
        ws.secrets.set(CONTACT, "me@example.com")
        context = ENTRIES[entry_id].context
        context = replace(context, url=re.sub(r"^https://[^/]+", api.url, context.url))
        result = ws.test(context, {item.name: item.sample for item in inputs(context)})
        assert result.ok, result.error
        assert not re.search(r"undefined|NaN|\[object|\bnull\b", result.text)
        return result

    return call


@pytest.mark.parametrize("entry", entries(), ids=ENTRIES)
def test_an_entry_is_ready_to_try_and_imports_without_a_call(ws, entry):
    context = entry.context
    assert context.has_function
    assert context.method == "GET"
    assert secret_names(context) == ([CONTACT] if "wikipedia" in entry.id else [])
    assert context.notes
    assert entry.docs.startswith("https://")
    assert all(item.sample is not None for item in inputs(context) if item.required)
    assert ws.exchange.add(ws.exchange.open(f"gallery:{entry.id}").contexts)[0].name == context.name
    assert ws.log() == []


@pytest.mark.parametrize(
    ("entry_id", "reply", "expected"),
    [
        (
            "weather-forecast",
            {
                "timezone": "UTC",
                "current": NOW | dict.fromkeys(MEASURES, 1),
                "current_units": dict.fromkeys(MEASURES, "°C"),
            }
            | {"daily": DAILY | {"precipitation_probability_max": [40]}},
            "2026-01-16: snow, -6 to 0°C, chance of precipitation 40%",
        ),
        (
            "place-search",
            {
                "results": [
                    {
                        "name": "Lisbon",
                        "country": "Portugal",
                        "latitude": 38.7,
                        "longitude": -9.1,
                        "timezone": "WET",
                    }
                ]
            },
            "Lisbon, Portugal: latitude 38.7, longitude -9.1, WET",
        ),
        ("place-search", {"generationtime_ms": 1}, "No place"),
        (
            "currency-rates",
            {"base": "USD", "date": "2026-01-02", "rates": {"EUR": 0.9}},
            "1 USD = 0.9 EUR",
        ),
        (
            "hacker-news",
            {"hits": [{"title": "Ask", "points": 3, "url": None, "objectID": "7"}]},
            "item?id=7",
        ),
        (
            "wikipedia-search",
            {
                "query": {
                    "pages": [
                        {"title": "B", "index": 2},
                        {"title": "A", "index": 1, "extract": "a"},
                    ]
                }
            },
            "# A\na\n\n# B",
        ),
        ("wikipedia-search", {"batchcomplete": True}, "No article"),
        ("wikipedia-most-read", {"tfa": {}}, "not published"),
        ("github-repositories", {"total_count": 0, "items": []}, "0 repositories"),
        (
            "earthquakes",
            {"metadata": {"title": "Past Hour"}, "features": []},
            "Past Hour: 0 earthquakes.",
        ),
        (
            "arxiv-papers",
            ATOM.format(PAPER),
            "# On tea\nTea Collaboration, 2020-01-02, http://arxiv.org/abs/1\nHot.",
        ),
        ("arxiv-papers", ATOM.format(""), "No paper"),
        ("news-feed", ATOM.format(PAPER), "- On tea (2020-01-02T00:00:00Z): Hot."),
    ],
)
def test_a_function_on_a_made_up_response(run, entry_id, reply, expected):
    assert expected in run(entry_id, reply).text


@needs_recordings
@pytest.mark.parametrize(
    ("entry_id", "file", "expected"),
    [
        (
            "weather-forecast",
            "open_meteo_forecast.json",
            "clear, -5.3°C, feels like -9.2°C, humidity 72%",
        ),
        (
            "github-repositories",
            "github_search_repositories.json",
            "77 repositories match.\n- cjauvin/tetris-c64 (",
        ),
        ("earthquakes", "usgs_earthquakes_week.geojson", "The strongest:\n- M6.4, "),
        ("wikipedia-most-read", "wikipedia_mostread.json", "- Elizabeth II (505068 views)"),
        ("news-feed", "heise.atom", "- Java-Anwendungsserver: Red Hat gibt WildFly 10 frei ("),
        ("news-feed", "jornal_noticias_latin1.rss", "- Mãe de utente é a nova presidente"),
    ],
)
def test_a_function_on_a_recorded_response(run, entry_id, file, expected):
    data = (RESPONSES / file).read_bytes()
    # This recording is one member of the feed's response.
    result = run(
        entry_id, {"mostread": json.loads(data)} if "mostread" in file else Reply(data, type=None)
    )
    assert expected in result.text
    assert result.tokens < result.raw_tokens / 3


def test_a_date_in_the_path_is_computed(run, api):
    run("wikipedia-most-read", {})
    assert re.fullmatch(r"/api/rest_v1/feed/featured/20\d\d/\d\d/\d\d", api.seen[0].path)


@pytest.mark.parametrize("entry_id", ["wikipedia-search", "wikipedia-most-read"])
def test_wikimedia_is_told_whom_to_contact(run, api, entry_id):
    run(entry_id, {})
    assert api.seen[0].headers["User-Agent"] == "livectx (me@example.com)"
