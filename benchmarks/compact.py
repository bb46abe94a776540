"""Tokens that the compact form saves on recorded responses, and how its time grows."""

import json
import statistics
import timeit
from collections.abc import Callable
from typing import Any

from livectx.shrink import jsontext
from livectx.shrink.compact import compact, expand
from livectx.shrink.fields import field_weights, shape_of
from livectx.shrink.tokens import count_tokens
from tests.recorded import RESPONSES, WITHOUT


def orders(count: int) -> dict[str, Any]:
    """A made-up response with nested objects, lists, URLs and repeated values."""
    items = [
        {
            "id": 100_000 + n * 7,
            "url": f"https://shop.example.com/api/orders/{100_000 + n * 7}",
            "status": ("open", "paid", "sent")[n % 3],
            "customer": {"id": n % 997, "name": f"Customer {n % 997}", "country": "KR"},
            "lines": [
                {"sku": f"A-{n * line % 5003}", "price": n * line % 900 / 10}
                for line in range(1, n % 4 + 2)
            ],
        }
        for n in range(count)
    ]
    return {"total": count, "items": items}


def savings() -> None:
    print("| Response | Minified JSON | Compact | Times fewer |\n|---|--:|--:|--:|")
    ratios = []
    for path in sorted(RESPONSES.glob("*json")):
        value = json.loads(path.read_bytes())
        text = compact(value)
        assert expand(text) == value
        before, after = count_tokens(jsontext.dumps(value)), count_tokens(text)
        ratios.append(before / after)
        print(f"| {path.stem} | {before:,} | {after:,} | {before / after:.2f} |")
    print(f"| **Geometric mean** | | | **{statistics.geometric_mean(ratios):.2f}** |\n")


def jobs(count: int) -> dict[str, Callable[[], object]]:
    value = orders(count)
    text, short = jsontext.dumps(value), compact(value)
    tokens = count_tokens(text)
    return {
        "counting tokens, for scale": lambda: count_tokens(text),
        "compact": lambda: compact(value),
        "expand": lambda: expand(short),
        "field weights": lambda: field_weights(shape_of(value), tokens),
    }


def growth() -> None:
    counts = (10, 1_000, 10_000)
    sizes = " | ".join(f"{len(jsontext.dumps(orders(count))) / 1000:,.0f} KB" for count in counts)
    print(f"| Work | {sizes} | Growth for 10 times the input |\n|---|--:|--:|--:|--:|")
    work = [jobs(count) for count in counts]
    for name in work[0]:
        times = [min(timeit.repeat(job[name], number=1, repeat=5)) * 1000 for job in work]
        cells = " | ".join(f"{ms:,.1f} ms" for ms in times)
        print(f"| {name} | {cells} | {times[2] / times[1]:.1f} |")


def main() -> None:
    if RESPONSES.is_dir():
        savings()
    else:
        print(f"Token savings skipped: {WITHOUT}.\n")
    growth()


if __name__ == "__main__":
    main()
