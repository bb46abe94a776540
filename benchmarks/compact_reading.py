"""How often the embedded model looks a value up rightly in JSON, and in its compact form.

Questions are made from the first few records of recorded responses. An answer is right if it
holds the value. The path of a GGUF file, as an argument, names another model.
"""

import json
import re
import sys
from functools import reduce
from operator import getitem
from typing import Any

import httpx2

from livectx.models.embedded import server
from livectx.models.embedded.weights import weights_named
from livectx.shrink import jsontext
from livectx.shrink.compact import compact
from livectx.shrink.tokens import count_tokens
from tests.recorded import RESPONSES, WITHOUT

# File: where its records are, how many to keep, the field that names one, and those to ask for.
CASES = {
    "github_search_repositories.json": (
        "items",
        3,
        "name",
        ["size", "owner.login", "clone_url", "created_at"],
    ),
    "openweather_5day.json": ("list", 4, "dt", ["main.humidity", "wind.speed", "main.feels_like"]),
    "usgs_earthquakes_week.geojson": (
        "features",
        4,
        "properties.place",
        ["properties.mag", "properties.gap", "properties.url"],
    ),
    "weathergov_hourly.json": (
        "properties.periods",
        4,
        "number",
        ["windSpeed", "relativeHumidity.value", "probabilityOfPrecipitation.value"],
    ),
    "wikipedia_mostread.json": ("articles", 4, "title", ["views", "rank", "pageid"]),
}


def at(value: Any, path: str) -> Any:
    return reduce(getitem, path.split("."), value)


def is_right(client: httpx2.Client, data: str, question: str, expected: object) -> bool:
    messages = [
        {"role": "user", "content": f"Data:\n{data}\n\n{question} Answer with the value only."}
    ]
    reply = client.post(
        "chat/completions", json={"messages": messages, "temperature": 0, "max_tokens": 60}
    )
    answer = reply.raise_for_status().json()["choices"][0]["message"]["content"]
    return bool(
        re.search(
            rf"(?<![\w.]){re.escape(str(expected))}(?!\.?\d)",
            re.sub(r"(?<=\d),(?=\d{3})", "", answer),
        )
    )


def main() -> None:
    if not RESPONSES.is_dir():
        print(f"Skipped: {WITHOUT}.")
        return
    weights = weights_named(sys.argv[1] if len(sys.argv) > 1 else "")
    if not weights.path.is_file():
        print("Skipped: this needs the embedded model. Ask one question in Chat to download it.")
        return
    model = server.running(weights)
    headers = {"Authorization": f"Bearer {model.key}"}
    print(
        "| Response | Questions | JSON tokens | Right from JSON "
        "| Compact tokens | Right from compact |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    rows = []
    with httpx2.Client(
        base_url=model.base_url, headers=headers, timeout=600, trust_env=False
    ) as client:
        for file, (place, count, key, fields) in CASES.items():
            records = at(json.loads((RESPONSES / file).read_bytes()), place)[:count]
            questions = [
                (
                    f"What is {field} for the record whose {key} is {at(record, key)}?",
                    at(record, field),
                )
                for record in records
                for field in fields
            ]
            row = [len(questions)]
            for data in (jsontext.dumps(records), compact(records)):
                row += [
                    count_tokens(data),
                    sum(is_right(client, data, *question) for question in questions),
                ]
            rows.append(row)
            print(f"| {file.partition('.')[0]} |", *(f"{number:,} |" for number in row), flush=True)
    print("| **All** |", *(f"**{sum(column):,}** |" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
