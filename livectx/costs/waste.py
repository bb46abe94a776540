"""Waste that the log proves."""

from collections.abc import Iterator
from typing import NamedTuple

from livectx.costs.report import GOOD, Report

_ENOUGH = 10
"""With fewer calls than this, a share says little."""


class Waste(NamedTuple):
    context_id: str
    finding: str
    advice: str
    times: int
    cost: float
    """What the wasted requests cost, in USD."""


def waste(report: Report) -> list[Waste]:
    """The costliest first."""
    return sorted(
        [*_in_calls(report), *_never_called(report)], key=lambda found: (-found.cost, -found.times)
    )


def _in_calls(report: Report) -> Iterator[Waste]:
    sums = report.call_sums
    figures = (
        sums.of("rows"),
        sums.of("rows", "ok"),
        sums.of("repeated", "ok"),
        sums.of("cost", "ok"),
        sums.of("rows", "failed"),
        sums.of("cost", "failed"),
        sums.of("rows", *GOOD),
        sums.of("truncated", *GOOD),
    )
    for context, *row in zip(sums.contexts, *(figure.tolist() for figure in figures), strict=True):
        calls, live, same, live_cost, failed, failed_cost, good, cut = row
        if live >= _ENOUGH and same >= live / 2:
            finding = f"{_share(same, live)} of its {live:,.0f} live responses were the same as the one before."
            yield Waste(
                context,
                finding,
                "Give it a cache, or a longer one.",
                int(same),
                live_cost * same / live,
            )
        if calls >= _ENOUGH and failed >= calls / 5 and not report.filter.outcomes:
            finding = f"{_share(failed, calls)} of its {calls:,.0f} calls failed."
            yield Waste(
                context, finding, "The log gives the cause of each.", int(failed), failed_cost
            )
        if good >= _ENOUGH and cut >= good / 2:
            finding = (
                f"{_share(cut, good)} of its {good:,.0f} results were cut to fit its token limit."
            )
            yield Waste(
                context,
                finding,
                "Ask the API for less, or pick the fields that matter.",
                int(cut),
                0,
            )


def _never_called(report: Report) -> Iterator[Waste]:
    called, usage = set(report.call_sums.contexts), report.usage_sums
    for context, messages, cost in zip(
        usage.contexts, usage.of("messages"), usage.of("cost"), strict=True
    ):
        if context and context not in called and messages >= _ENOUGH:
            finding = (
                f"It was offered to the model with {messages:,.0f} messages, and never called."
            )
            yield Waste(
                context,
                finding,
                "Turn it off, or say in its Notes when to use it.",
                int(messages),
                float(cost),
            )


def _share(part: float, whole: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{int(part * 100 // whole)}%"
