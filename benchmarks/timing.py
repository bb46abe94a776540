"""Timing two things against each other."""

import statistics
import time
from collections.abc import Callable

Measure = Callable[[], float]


def timed(work: Callable[[], object], times: int = 1) -> Measure:
    """A measure: the median seconds of `work`."""

    def measure() -> float:
        seconds = []
        for _ in range(times):
            started = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - started)
        return statistics.median(seconds)

    return measure


def heading(against: str = "Against") -> None:
    print(f"| Work | livectx | {against} | Ratio | Target |\n|---|--:|--:|--:|--:|")


def compare(
    work: str, ours: Measure, theirs: Measure, target: float | None = None, rounds: int = 7
) -> None:
    """Prints a row. The two take turns, after a round to warm up, so that a busy moment slows both."""
    pairs = [(ours(), theirs()) for _ in range(rounds + 1)][1:]
    mine, other = (statistics.median(side) for side in zip(*pairs, strict=True))
    print(
        f"| {work} | {mine * 1e3:,.2f} ms | {other * 1e3:,.2f} ms | {mine / other:.2f} | {target or ''} |",
        flush=True,
    )
