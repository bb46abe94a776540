"""Waste that the log proves."""

from collections.abc import Iterator
from typing import NamedTuple

from livectx.costs.report import Report
from livectx.costs.totals import Totals

_ENOUGH = 10
"""With fewer calls than this, a share says little."""


class Waste(NamedTuple):
    context_id: str
    finding: str
    advice: str
    times: int
    cost: float
    """In USD."""


def waste(report: Report) -> list[Waste]:
    """The costliest first."""
    found = [
        Waste(context_id, *finding)
        for context_id, totals in report.contexts.items()
        for finding in _findings(totals, every_outcome=not report.filter.outcomes)
    ]
    return sorted(found, key=lambda item: (item.cost, item.times), reverse=True)


def _findings(totals: Totals, *, every_outcome: bool) -> Iterator[tuple[str, str, int, float]]:
    if totals.live >= _ENOUGH and totals.repeated >= totals.live / 2:
        share = _share(totals.repeated, totals.live)
        yield (
            f"{share} live responses were the same as the one before.",
            "Give it a cache, or a longer one.",
            totals.repeated,
            totals.live_cost * totals.repeated / totals.live,
        )
    if every_outcome and totals.calls >= _ENOUGH and totals.failed >= totals.calls / 5:
        yield (
            f"{_share(totals.failed, totals.calls)} calls failed.",
            "The log gives the cause of each.",
            totals.failed,
            totals.failed_cost,
        )
    if totals.results >= _ENOUGH and totals.truncated >= totals.results / 2:
        yield (
            f"{_share(totals.truncated, totals.results)} results were cut to fit its token limit.",
            "Ask the API for less, or pick the fields that matter.",
            totals.truncated,
            0,
        )
    if not totals.calls and totals.messages >= _ENOUGH:
        yield (
            f"It was offered to the model with {totals.messages:,} messages, and never called.",
            "Turn it off, or say in its Notes when to use it.",
            totals.messages,
            totals.model_cost,
        )


def _share(part: int, whole: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{part * 100 // whole}% of its {whole:,}"
