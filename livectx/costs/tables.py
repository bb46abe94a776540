"""A bill in words and rounded figures, for the page and the command."""

from livectx.costs.bill import FEES, Bill, Line
from livectx.costs.forecast import WAYS, Forecast, Month
from livectx.units import Money, number

Table = list[dict[str, str]]

MEASURES = {
    "Total cost": "cost",
    "API cost": "api_cost",
    "Model cost": "model_cost",
    "Requests": "requests",
    "Tokens": "tokens",
}
_NOT_OFFERED = "not possible"


def lines(bill: Bill, money: Money) -> Table:
    """Contexts whose API is free have no line of fees."""
    return [_line(line, money) for line in bill.lines if line.part != FEES or line.price]


def comparison(bill: Bill, money: Money, measure: str = "Total cost") -> Table:
    return [
        {"Context": row.context.name, "Now": WAYS[row.way]}
        | {label: _month(getattr(row, way), measure, money) for way, label in WAYS.items()}
        for row in bill.comparison
    ]


def workings(bill: Bill, money: Money) -> Table:
    """The figures that `comparison` is worked out from."""
    return [_working(row, money) for row in bill.comparison]


def _line(line: Line, money: Money) -> dict[str, str]:
    if line.part == FEES:
        price = f"{money(line.price)} each"
    elif line.price is None:
        price = money(None)
    else:
        price = f"{money(line.price * 1e6)} a million"
    return {
        "Part": line.part,
        "Context": line.context,
        "Size": _amount(line.each, line.unit),
        "× a message": number(line.times),
        "× messages": number(line.messages),
        "× price": price,
        "= cost": money(line.cost),
        "Basis": line.basis,
    }


def _month(month: Month, measure: str, money: Money) -> str:
    if not month.offered:
        return _NOT_OFFERED
    value = getattr(month, MEASURES[measure])
    if measure == "Total cost" and value is None:
        text = money.at_least(month.api_cost or 0, complete=False)
    elif measure.endswith("cost"):
        text = money(value)
    else:
        text = _amount(value)
    return f"{text}, over its cap" if month.over_cap else text


def _working(row: Forecast, money: Money) -> dict[str, str]:
    basis = "measured" if row.pull_rate_logged else "assumed"
    return {
        "Context": row.context.name,
        "Result": _amount(row.tokens_per_call),
        "Prompt": number(row.prompt_tokens),
        "Schema": number(row.schema_tokens),
        "Pull calls": f"{number(row.pull_rate)}, {basis}",
        "Result sends": number(row.pull_result_sends),
        "Requests a call": number(row.requests_per_call),
        "Fee": money(row.context.price_per_call),
        "Misses in Push": _misses(row.cached, row.cache_seconds),
        "Misses in Pull": _misses(row.pull, row.context.cache_seconds),
    }


def _misses(month: Month, seconds: float) -> str:
    if month.cache_hit_rate is None:
        return _NOT_OFFERED
    cache = f"{number(seconds)} s" if seconds else "no cache"
    return f"{number(100 - month.cache_hit_rate * 100)}%, {cache}"


def _amount(value: float | None, plural: str = "") -> str:
    if value is None:
        return "unknown"
    unit = plural.removesuffix("s") if value == 1 else plural
    return f"{number(value)} {unit}".strip()
