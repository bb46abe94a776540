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
    print(f"| Work | livectx | {against} | Ratio |\n|---|--:|--:|--:|")


def compare(work: str, ours: Measure, theirs: Measure, rounds: int = 7) -> None:
    """Prints a row. After a round to warm up, the two take turns, so a busy moment slows both."""
    pairs = [(ours(), theirs()) for _ in range(rounds + 1)][1:]
    mine, other = (statistics.median(side) for side in zip(*pairs, strict=True))
    times = f"{mine * 1e3:,.1f} ms | {other * 1e3:,.1f} ms"
    print(f"| {work} | {times} | {mine / other:.2f} |", flush=True)
