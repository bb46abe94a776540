"""The process in which JavaScript runs. It is started as a script, and imports nothing of livectx.

Each message, either way, is an 8-byte length and that many bytes. A job is two messages: JSON, then
the data. A reply is a line with the job's number, a line of JSON, then the result.
"""

import json
import os
import queue
import re
import signal
import struct
import sys
import threading
from pathlib import Path
from typing import Any

from py_mini_racer import JSEvalException, MiniRacer

LENGTH = struct.Struct("<Q")
RUNNER = Path(__file__).with_name("runner.js").read_text("utf-8")
QUERY = Path(__file__).with_name("query.js").read_text("utf-8")
# The user's first line stays line 1, and the inner function lets it declare a `data` of its own.
WRAPPERS = {
    "function": "((data, placeholders, response) => (function () {{ {}\n}})())",
    "expression": "((data, placeholders, response, now, message) => ( {}\n))",
}


def listen(messages: queue.SimpleQueue[bytes]) -> None:
    """Ends the process as soon as its parent has gone, even in the middle of an endless loop."""
    while True:
        prefix = sys.stdin.buffer.read(LENGTH.size)
        if len(prefix) < LENGTH.size:
            os._exit(0)
        messages.put(sys.stdin.buffer.read(LENGTH.unpack(prefix)[0]))


def send(message: bytes) -> None:
    sys.stdout.buffer.writelines([LENGTH.pack(len(message)), message])
    sys.stdout.buffer.flush()


def answer(engine: MiniRacer, run: Any, job: dict[str, Any], data: str) -> str:
    try:
        if job["kind"] == "query":
            source = f"{QUERY}({json.dumps(job['code'])})"
        else:
            source = WRAPPERS[job["kind"]].format(job["code"]) + "\n//# sourceURL=user.js"
        function = engine.eval(source)
        if job["scope"] is None:
            return '{"console": []}\n'
        return str(run(function, job["kind"], job["scope"], job["json"], data))
    except JSEvalException as error:
        found = re.match(r"[^\n]*?:(\d+): (?:Uncaught )?([^\n]*)", str(error))
        line, message = (int(found[1]), found[2]) if found else (0, str(error)[:300])
        return json.dumps({"error": message, "line": line, "console": []}) + "\n"


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=listen, args=(messages,), daemon=True).start()
    greeted = False
    while True:
        with MiniRacer() as engine:  # made while no job is waiting
            run = engine.eval(RUNNER)
            if not greeted:
                send(b"")
                greeted = True
            job = json.loads(messages.get())
            reply = answer(engine, run, job, messages.get().decode())
            send(f"{job['number']}\n{reply}".encode())
            del run


if __name__ == "__main__":
    try:
        main()
    finally:
        os._exit(1)
