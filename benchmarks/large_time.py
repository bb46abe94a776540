"""The CPU time and the memory of fitting, from 1 MB to 30 MB, beside parsing and counting."""

import time
import tracemalloc
from collections.abc import Callable

from benchmarks.large_questions import response
from livectx import samples
from livectx.shrink import jsontext
from livectx.shrink.fit import Question, fit
from livectx.shrink.tokens import count_tokens

QUESTION = Question("What is the largest order of 김민준 in March?")
SHAPES = ["list", "nested objects", "CSV text", "Markdown"]
MEGABYTES = [1, 10, 30]


def cpu_seconds(work: Callable[[], object], times: int) -> float:
    seconds = []
    for _ in range(times):
        started = time.process_time()
        work()
        seconds.append(time.process_time() - started)
    return min(seconds)


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure(shape: str, megabytes: int) -> None:
    order_size = len(response(shape, samples.orders(1000))[0].encode()) / 1000
    text, is_json = response(shape, samples.orders(int(megabytes * 1e6 / order_size)))

    def read() -> None:
        count_tokens(text)
        if is_json:
            jsontext.loads(text)

    def fit_it() -> None:
        fit(text, 2000, is_json=is_json, question=QUESTION, handle="r1")

    times = 5 if megabytes == 1 else 1
    reading = cpu_seconds(read, times) * 1000
    fitting = cpu_seconds(fit_it, times) * 1000
    peak = peak_bytes(fit_it) / 1e6
    print(f"| {shape} | {megabytes} MB | {reading:,.0f} ms | {fitting:,.0f} ms | {peak:,.0f} MB |")


def main() -> None:
    print("| Shape | Size | Counting and parsing | Fitting | Peak memory |")
    print("|---|--:|--:|--:|--:|")
    for shape in SHAPES:
        for megabytes in MEGABYTES:
            measure(shape, megabytes)


if __name__ == "__main__":
    main()
