"""Starts the embedded engine: a server for each model, on loopback, behind a random key."""

import atexit
import secrets
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from livectx.errors import ModelError
from livectx.models import embedded
from livectx.models.embedded.weights import DefaultWeights, Weights

_MOST_RUNNING = 2  # the two columns of a comparison


@dataclass(frozen=True)
class Worker:
    process: "subprocess.Popen[str]"
    base_url: str
    key: str

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()


_lock = threading.Lock()
_workers: dict[tuple[Path, int], Worker] = {}  # by file and window, the latest used last


def running(weights: Weights | None = None, window: int = embedded.WINDOW) -> Worker:
    """The model's server, started if there is none or it has died. Blocks until it has loaded."""
    weights = weights or DefaultWeights()
    wanted = (weights.path, window)
    with _lock:
        worker = _workers.pop(wanted, None)
        if worker and worker.process.poll() is not None:
            worker.stop()
            worker = None
        if len(_workers) == _MOST_RUNNING:
            least_recent = next(iter(_workers))
            _workers.pop(least_recent).stop()
        _workers[wanted] = worker or _start(weights, window)
        return _workers[wanted]


@atexit.register
def stop() -> None:
    while _workers:
        _, worker = _workers.popitem()
        worker.stop()


def _start(weights: Weights, window: int) -> Worker:
    key = secrets.token_urlsafe(32)
    script = Path(__file__).with_name("worker.py")
    command = [sys.executable, "-P", str(script), str(weights.path), str(window)]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
        )
        assert process.stdin and process.stdout
        print(key, file=process.stdin, flush=True)
        address = process.stdout.readline().strip()
        if address:
            return Worker(process, f"{address}/v1", key)
        process.communicate()
        log.seek(0)
        lines = log.read().decode(errors="replace").strip().splitlines()

    # llama.cpp's first error is the cause, such as an unknown architecture.
    errors = [line for line in lines if "error" in line.lower()]
    cause = (errors or lines[-1:] or [f"exit status {process.returncode}"])[0]
    advice = "Choose another model in Settings."
    if weights.download_note:
        advice = f"If the file is damaged, delete it and it will be downloaded again. {advice}"
    raise ModelError(f"The embedded model {weights.path} did not start ({cause}). {advice}")
