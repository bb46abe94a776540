"""The figures of a group of calls and model requests, and the SQL that gives each."""

from dataclasses import dataclass

_GOOD = "outcome IN ('ok', 'cached', 'replayed')"
# An answer of `query_result` is delivered text with no response behind it.
_RESULT = f"{_GOOD} AND mode != 'query'"
_LIVE = "outcome = 'ok' AND mode != 'query'"


def _count(measure: str, where: str = "") -> str:
    only = f" FILTER (WHERE {where})" if where else ""
    return f"coalesce(sum({measure}){only}, 0)"


def _usd(where: str = "") -> str:
    """Rounding removes the noise of subtracting one running total from another."""
    return f"round({_count('cost', where)}, 10)"


CALL_FIGURES = {
    "calls": _count("entries"),
    "live": _count("entries", _LIVE),
    "cached": _count("entries", "outcome = 'cached'"),
    "replayed": _count("entries", "outcome = 'replayed'"),
    "queries": _count("entries", f"{_GOOD} AND mode = 'query'"),
    "failed": _count("entries", "outcome = 'failed'"),
    "refused": _count("entries", "outcome = 'refused'"),
    "requests": _count("requests"),
    "raw_bytes": _count("raw_bytes", _RESULT),
    "raw_tokens": _count("raw_tokens", _RESULT),
    "bytes": _count("bytes"),
    "tokens": _count("tokens"),
    "result_bytes": _count("bytes", _RESULT),
    "result_tokens": _count("tokens", _RESULT),
    "truncated": _count("truncated", _RESULT),
    "repeated": _count("repeated", _LIVE),
    "api_cost": _usd(),
    "live_cost": _usd(_LIVE),
    "failed_cost": _usd("outcome = 'failed'"),
}
USAGE_FIGURES = {
    "model_cost": _usd(),
    "input_tokens": _count("input_tokens"),
    "output_tokens": _count("output_tokens"),
    "unpriced_tokens": _count("unpriced_tokens"),
    "messages": _count("opens_message"),
    "estimated": f"{_count('estimated')} > 0",
}


@dataclass(frozen=True)
class Totals:
    """Costs are in USD."""

    calls: int = 0
    """The sum of the six counts that follow."""
    live: int = 0
    cached: int = 0
    replayed: int = 0
    queries: int = 0
    """Answers of `query_result`."""
    failed: int = 0
    refused: int = 0
    requests: int = 0
    raw_bytes: int = 0
    raw_tokens: int = 0
    bytes: int = 0
    tokens: int = 0
    """Delivered, as `bytes` are."""
    result_bytes: int = 0
    result_tokens: int = 0
    """Delivered, without the answers of `query_result`."""
    truncated: int = 0
    repeated: int = 0
    """Live responses that were the same as the one before."""
    api_cost: float = 0
    live_cost: float = 0
    failed_cost: float = 0
    model_cost: float = 0
    """Of the requests whose price was known."""
    input_tokens: int = 0
    output_tokens: int = 0
    unpriced_tokens: int = 0
    """Unless this is 0, `model_cost` is not the whole cost."""
    messages: int = 0
    """For one context, the messages that it was on with."""
    estimated: bool = False
    """Whether `model_cost` holds contexts' shares, or usage that a server did not report."""

    @property
    def results(self) -> int:
        """The calls that turned a response into a result."""
        return self.live + self.cached + self.replayed

    @property
    def saved_tokens(self) -> int:
        """Negative if processing made the text longer."""
        return self.raw_tokens - self.tokens

    @property
    def model_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def known_model_cost(self) -> float | None:
        """None if no part of it is known."""
        return None if self.unpriced_tokens and not self.model_cost else self.model_cost

    @property
    def known_cost(self) -> float:
        return self.api_cost + self.model_cost

    @property
    def error_rate(self) -> float | None:
        return (self.failed + self.refused) / self.calls if self.calls else None
