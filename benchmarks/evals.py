"""How a run's time grows with its cases, against a scripted model on loopback."""

import tempfile
import time

from benchmarks.timing import heading
from livectx import Workspace
from livectx.evals import Case, ExpectedCall, Suite
from tests.model_server import ModelServer, calls, echoes


def reads_weather(body):
    if body["messages"][-1]["role"] == "tool":
        return echoes(body)
    return calls(("city_weather", {"city": "Seoul"}))(body)


def seconds(count, server):
    """The time and the CPU time of reading, running and scoring a suite, in a new workspace."""
    call = ExpectedCall("City weather", {"city": "Seoul"})
    cases = [Case(f"Rain in Seoul? ({n})", calls=[call], contains=["rain"]) for n in range(count)]
    with tempfile.TemporaryDirectory() as home, Workspace(home) as ws:
        ws.evals.save(Suite("Many", ["City weather"], cases=cases))
        started, cpu_started = time.perf_counter(), time.process_time()
        report = ws.evaluate("Many", models=[ws.models.parse("scripted", server.url)])
        assert report.score().passed == count
        return time.perf_counter() - started, time.process_time() - cpu_started


def main():
    with ModelServer(reads_weather) as server:
        seconds(10, server)  # loads the model's library
        few, many = seconds(100, server), seconds(1000, server)
    heading("100 cases")
    for work, ours, theirs in zip(["time", "CPU time"], many, few, strict=True):
        print(f"| 1,000 cases, {work} | {ours:.1f} s | {theirs:.1f} s | {ours / theirs:.1f} |")


if __name__ == "__main__":
    main()
