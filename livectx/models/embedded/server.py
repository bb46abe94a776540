"""Starts the embedded model's server: one per process, on loopback, behind a random key."""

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


@dataclass(frozen=True)
class Server:
    process: "subprocess.Popen[str]"
    base_url: str
    key: str


_lock = threading.Lock()
_server: Server | None = None


def running() -> Server:
    """The server, started first if there is none or it has died. Blocks until the model is loaded."""
    global _server
    with _lock:
        if _server is None or _server.process.poll() is not None:
            stop()
            _server = _start(embedded.model_path())
        return _server


@atexit.register
def stop() -> None:
    global _server
    if _server:
        _server.process.kill()
        _server.process.communicate()
        _server = None


def _start(model: Path) -> Server:
    key = secrets.token_urlsafe(32)
    command = [
        sys.executable,
        "-P",
        str(Path(__file__).with_name("worker.py")),
        str(model),
        str(embedded.WINDOW),
    ]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
        )
        assert process.stdin and process.stdout
        print(key, file=process.stdin, flush=True)
        if address := process.stdout.readline().strip():
            return Server(process, f"{address}/v1", key)
        process.communicate()
        log.seek(0)
        cause = (
            log.read().decode(errors="replace").strip().rpartition("\n")[2]
            or f"exit status {process.returncode}"
        )
    raise ModelError(
        f"The embedded model did not start ({cause}). If its file is damaged, delete {model} and it will be "
        "downloaded again; or choose another model in Settings."
    )
